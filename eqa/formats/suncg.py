"""SUNCG: `house/<id>/house.json`, beside the folders `room/`, `object/` and `texture/`.

Its axes are ours. Objects keep their own meshes, with one colour a triangle.
"""

import io
import math
import stat
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Annotated, Any

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from eqa.errors import InputError
from eqa.files import digest, read_bytes, validate
from eqa.formats.drawing import Drawing, Floor, Imported, build_house, check_extent
from eqa.formats.levels import choose_level
from eqa.formats.mesh_files import Triangles, inside, read_mesh
from eqa.formats.suncg_rooms import add_walls, floor_outlines
from eqa.formats.tables import read_table
from eqa.house.catalogue import catalogue
from eqa.house.colors import color_named
from eqa.house.model import UNKNOWN

MAPPING = "ModelCategoryMapping.csv"
# The walls' own meshes have the holes for these.
_IN_WALLS = {"door", "garage_door", "arch", "window", "roof"}
_MAIN_SHARE = 0.6

Vector = tuple[float, float, float]


class _Source(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False, coerce_numbers_to_str=True)


class _Box(_Source):
    min: Vector
    max: Vector


class _Material(_Source):
    name: str | None = None
    diffuse: str | None = Field(default=None, pattern="^#?[0-9A-Fa-f]{6}$")
    texture: str | None = None


class _Node(_Source):
    type: str = ""
    valid: bool = True
    model_id: str = ""
    bbox: _Box | None = None
    room_types: list[str] = Field(default_factory=list)
    transform: list[Annotated[float, Field(ge=-1e6, le=1e6)]] | None = Field(default=None, min_length=16, max_length=16)
    materials: list[_Material | None] = Field(default_factory=list)


class _Level(_Source):
    nodes: list[_Node] = Field(default_factory=list, max_length=20_000)


class _House(_Source):
    id: str | None = None
    levels: list[_Level] = Field(min_length=1)


def convert(data: Any, path: Path, mapping: Path | None = None, level: str | None = None, seed: int = 0) -> Imported:
    """One level of the house in `data`, which was read from `path`."""
    given, source, folder = validate(_House, data, str(path)), str(path), path.resolve().parent
    root, name = folder.parent.parent, given.id or folder.name
    rooms = inside(root, f"room/{name}")
    if not rooms.is_dir():
        raise InputError(f"{source}: its walls should be in {rooms}; keep house/, room/ and object/ side by side")
    classes = _classes(mapping or _find_mapping(root))
    counts = [sum(node.type == "Object" for node in each.nodes) for each in given.levels]
    number, suffix, notes = choose_level([""] * len(counts), counts, level, source)
    nodes = [node for node in given.levels[number].nodes if node.valid]
    drawing, floor_m = _draw_rooms([node for node in nodes if node.type == "Room"], root, rooms, source)
    rng = Random(f"{seed} {name}")
    for node in nodes:
        if node.type in ("Object", "Box") and classes.get(node.model_id) not in _IN_WALLS:
            _add_object(drawing, node, catalogue().named(classes.get(node.model_id, "")), floor_m, root, rng)
    built = build_house(drawing, name + suffix, source, rng)
    return Imported(built.house, notes + built.notes)


def _is_there(path: Path) -> bool:
    """`Path.is_file` would take a file that cannot be reached for one that the data set lacks."""
    try:
        return stat.S_ISREG(path.stat().st_mode)
    except FileNotFoundError, NotADirectoryError:
        return False


def _find_mapping(root: Path) -> Path:
    for path in (inside(root, MAPPING), inside(root, f"metadata/{MAPPING}")):
        if _is_there(path):
            return path
    raise InputError(f"{root}: has no {MAPPING}; put it there, or name it with --assets")


@lru_cache(maxsize=1)
def _classes(path: Path) -> dict[str, str]:
    rows = read_table(path, ("model_id", "fine_grained_class")).values()
    return {row["model_id"]: row["fine_grained_class"] for row in rows}


def _draw_rooms(nodes: list[_Node], root: Path, folder: Path, source: str) -> tuple[Drawing, float]:
    """The level's floors and walls, and the height of its floor."""

    def corners(node: _Node, part: str) -> np.ndarray:
        path = inside(root, f"{node.model_id}{part}.obj", folder)
        return read_mesh(path, root).corners if _is_there(path) else np.zeros((0, 3, 3))

    meshes = [(node, corners(node, "f"), corners(node, "w")) for node in nodes]
    if not any(len(floor) for _, floor, _ in meshes):
        raise InputError(f"{source}: none of the level's rooms has a floor in {folder}")
    everything = np.concatenate([part for _, *parts in meshes for part in parts]).reshape(-1, 3)
    check_extent(everything[:, ::2], source)
    floor_m = float(np.median([floor[..., 1].max() for _, floor, _ in meshes if len(floor)]))
    tops = [walls[..., 1].max() - floor_m for _, _, walls in meshes if len(walls)]
    drawing = Drawing(round(float(np.clip(np.median(tops or [2.7]), 2.2, 20)), 3))
    for node, floor, walls in meshes:
        for outline in floor_outlines(floor):
            drawing.floors.append(Floor(outline, " ".join(reversed(node.room_types))))
            add_walls(drawing, outline, walls - (0, floor_m, 0))
    return drawing, floor_m


def _add_object(drawing: Drawing, node: _Node, category: str, floor_m: float, root: Path, rng: Random) -> None:
    """An object whose mesh is missing keeps its box, and is unknown."""
    path = inside(root, f"object/{node.model_id}/{node.model_id}.obj")
    if node.transform and _is_there(path):
        matrix = np.reshape(node.transform, (4, 4)).T
        yaw = math.atan2(matrix[0, 2], matrix[2, 2])
        turn = np.array([[math.cos(yaw), 0, math.sin(yaw)], [0, 1, 0], [-math.sin(yaw), 0, math.cos(yaw)]])
        mesh = _painted(_shared_mesh(path, root), node.materials, root).transformed(turn.T @ matrix[:3, :3])
        if not mesh.normals.any():
            return
        low, high, model = mesh.corners.min(axis=(0, 1)), mesh.corners.max(axis=(0, 1)), mesh.model()
        center, name = turn @ (low + high) / 2 + matrix[:3, 3], digest(model.triangles.encode())
        drawing.models[name] = model
        color = None if category == UNKNOWN else _color_of(mesh)
        looks = {"category": category, "color": color, "model": name, "yaw_deg": round(math.degrees(yaw) % 360, 2)}
    elif node.bbox:
        low, high = np.array([node.bbox.min, node.bbox.max])
        center, looks = (low + high) / 2, catalogue().looks(UNKNOWN, rng)
    else:
        return
    place = {"center": (center - (0, floor_m, 0)).round(4).tolist(), "size": (high - low).clip(0.004).round(4).tolist()}
    drawing.pieces.append(place | looks)


_shared_mesh = lru_cache(maxsize=256)(read_mesh)


def _painted(mesh: Triangles, materials: list[_Material | None], root: Path) -> Triangles:
    """A node's materials replace the mesh's own, by name or else in order."""
    rgb = mesh.rgb.copy()
    for position, material in enumerate(materials):
        if material and (material.diffuse or material.texture):
            index = mesh.materials.index(material.name) if material.name in mesh.materials else position
            tint = np.frombuffer(bytes.fromhex((material.diffuse or "ffffff").lstrip("#")), np.uint8)
            rgb[mesh.material == index] = tint * (_mean_color(root, material.texture) if material.texture else 1)
    return replace(mesh, rgb=rgb)


@lru_cache(maxsize=4096)
def _mean_color(root: Path, texture: str) -> np.ndarray:
    """From 0 to 1."""
    for path in (inside(root, f"texture/{texture}{suffix}") for suffix in (".jpg", ".png", "")):
        if _is_there(path):
            try:
                image = Image.open(io.BytesIO(read_bytes(path))).convert("RGB")
            except (OSError, Image.DecompressionBombError) as error:
                raise InputError(f"{path}: not a readable picture ({error})") from error
            return np.asarray(image.resize((1, 1), Image.Resampling.BOX))[0, 0] / 255
    return np.full(3, 0.7)


def _color_of(mesh: Triangles) -> str | None:
    main, share = mesh.commonest_color()
    return color_named(mesh.rgb[main][0]) if share >= _MAIN_SHARE else None
