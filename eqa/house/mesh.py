"""Objects as coloured faces. `primitives` says what a face is."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from eqa.house.catalogue import style_of
from eqa.house.colors import COLORS, TRIMS
from eqa.house.model import House, Object
from eqa.house.models import Model
from eqa.house.plan import to_world
from eqa.house.primitives import PRIMITIVES, Faces


@dataclass(frozen=True)
class Mesh:
    """Faces (n, 4, 3) that lie close together and share a class, with their colours (n, 3)."""

    faces: Faces
    rgb: NDArray[np.float64]
    label: str
    pattern: str = "plain"

    @property
    def normals(self) -> NDArray[np.float64]:
        """Each as long as twice its face's area."""
        return np.cross(self.faces[:, 2] - self.faces[:, 0], self.faces[:, 3] - self.faces[:, 1])


def object_meshes(house: House) -> list[Mesh]:
    """One for each object, in order. An enclosed object's is empty."""
    nothing = np.zeros((0, 4, 3)), np.zeros((0, 3))
    return [Mesh(*nothing, obj.category) if obj.enclosed else object_mesh(obj, house.models) for obj in house.objects]


def object_mesh(obj: Object, models: Mapping[str, Model]) -> Mesh:
    """The object's model or parts, fitted to its box."""
    if obj.model is not None:
        corners, rgb, main = models[obj.model].unpacked()
        faces = (corners[:, [0, 1, 2, 2]] - 0.5) * obj.size
        rgb[main] = COLORS[obj.color] if obj.color else rgb[main]
    else:
        style = style_of(obj)
        unit, part = _unit_faces(style.shapes)
        boxes = style.boxes(obj.size)[part]
        faces, rgb = boxes[:, :1] + unit * (boxes[:, 1:] - boxes[:, :1]), _paints(style.paints, obj.color)[part]
    faces[..., ::2] = to_world(obj, faces[..., ::2])
    faces[..., 1] += obj.center[1]
    return Mesh(faces, rgb, obj.category)


@lru_cache(maxsize=4096)
def _unit_faces(shapes: tuple[str, ...]) -> tuple[Faces, NDArray[np.intp]]:
    solids = [PRIMITIVES[shape] for shape in shapes]
    return np.concatenate(solids), np.repeat(np.arange(len(solids)), [len(solid) for solid in solids])


@lru_cache(maxsize=8192)
def _paints(paints: tuple[str, ...], color: str | None) -> NDArray[np.float64]:
    main = COLORS[color] if color else TRIMS["wood"]
    known = {**COLORS, **TRIMS, "main": main, "shade": np.multiply(main, 0.85)}
    return np.array([known[paint] for paint in paints], dtype=float)
