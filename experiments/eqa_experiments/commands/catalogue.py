"""`eqa houses catalogue`."""

from collections.abc import Iterator, Mapping
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from eqa.formats.mesh_pack import load_pack
from eqa.house.catalogue import Catalogue, load_catalogue
from eqa.house.colors import COLORS
from eqa.house.mesh import object_mesh
from eqa.house.model import UNKNOWN, House, Object, Room
from eqa.house.models import Model
from eqa.house.parts import compile_style
from eqa_envs.render.camera import Camera
from eqa_envs.render.cpu import CpuRenderer
from eqa_envs.render.frames import POSE
from eqa_envs.render.top_down import Image
from eqa_envs.scenes import Scenes
from eqa_experiments.console import Result
from eqa_experiments.pictures import check_picture_name, save_picture, shrunk

_COLUMNS, _CELL_PX, _LABEL_PX, _OVERSAMPLING = 16, 112, 16, 3
_CAMERA = Camera(width=_CELL_PX * _OVERSAMPLING, height=_CELL_PX * _OVERSAMPLING, fov_deg=20)
_STUDIO = Room(id="studio", type=UNKNOWN, outline=((-1, -4), (1, -4), (1, 1), (-1, 1)))
_BACKDROP = (222, 226, 232)
_SIN, _COS = np.sin(np.radians(20)), np.cos(np.radians(20))
# The camera is always level, so objects are tipped toward it.
_TIP = np.array([[1, 0, 0], [0, _COS, -_SIN], [0, _SIN, _COS]])


def catalogue(out: Path, catalogue: Path | None = None, meshes: Path | None = None) -> Result:
    """Draw a contact sheet of every category in every style.

    Example: eqa houses catalogue --out catalogue.png

    Args:
        out: The PNG or JPEG file to write.
        catalogue: A TOML file of your own categories, to add to ours.
        meshes: Draw this mesh pack instead. Each mesh should face the lower left.
    """
    check_picture_name(out)
    categories = load_catalogue(catalogue)
    cells = list(_pack_cells(meshes, categories) if meshes else _style_cells(categories))
    blank = [np.full_like(cells[0], _BACKDROP)] * (-len(cells) % _COLUMNS)
    save_picture(out, np.vstack([np.hstack(row) for row in np.reshape(cells + blank, (-1, _COLUMNS, *cells[0].shape))]))
    return Result({"out": str(out), "pictures": len(cells)}, [f"Wrote {len(cells)} pictures to {out}"])


def _style_cells(categories: Catalogue) -> Iterator[Image]:
    colors = cycle(COLORS)
    for name in sorted(set(categories) - {UNKNOWN}):
        category = categories[name]
        for parts in category.styles.values():
            color = next(color for color in colors if color in category.colors) if category.colors else None
            # At its category's usual depth, an L or a U would look straight.
            width, height, depth = category.size
            size = width, height, max(depth, 0.8 * width) if compile_style(parts).flagged["foot"] else depth
            yield _cell(_posed(name, size, color=color, parts=parts), {})


def _pack_cells(table: Path, categories: Catalogue) -> Iterator[Image]:
    for name, meshes in load_pack(table, categories).items():
        for mesh in meshes:
            size = np.divide(mesh.size, max(mesh.size)).clip(0.002).tolist()
            yield _cell(_posed(name, size, model=mesh.name), {mesh.name: mesh.model})


def _posed(category: str, size: object, **looks: object) -> Object:
    place = {"id": "shown", "room": _STUDIO.id, "center": (0, 0, 0), "yaw_deg": -30}
    return Object.model_validate({**place, "category": category, "size": size, **looks})


def _cell(obj: Object, models: Mapping[str, Model]) -> Image:
    mesh = object_mesh(obj, models)
    corners = np.concatenate([mesh.faces[:, [0, 1, 2]], mesh.faces[:, [0, 2, 3]]]) @ _TIP.T
    extent = np.ptp(corners, axis=(0, 1)).clip(1e-4)
    shown = _posed(obj.category, extent / extent[:2].max(), model="tipped", center=(0, _CAMERA.height_m, -3), yaw_deg=0)
    model = Model.of(corners, np.tile(mesh.rgb, (2, 1)))
    scenes = Scenes.of(House(id="studio", rooms=(_STUDIO,), objects=(shown,), models={"tipped": model}))
    pose = np.array([(0, *(np.array([0, 0.4]) - scenes.origins[0]), 20)], POSE)
    frames = CpuRenderer(scenes, _CAMERA, 1).render(pose, ("rgb", "instance"))
    picture = np.where(frames["instance"][0, ..., None] > 0, frames["rgb"][0], np.array(_BACKDROP, np.uint8))
    cell = cv2.copyMakeBorder(shrunk(picture, _OVERSAMPLING), 0, _LABEL_PX, 0, 0, cv2.BORDER_CONSTANT, value=_BACKDROP)
    cv2.putText(cell, obj.category, (3, _CELL_PX + 9), cv2.FONT_HERSHEY_SIMPLEX, 0.38, (30, 30, 35), 1, cv2.LINE_AA)
    return np.asarray(cell, np.uint8)
