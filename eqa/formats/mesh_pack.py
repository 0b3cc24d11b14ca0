"""Mesh packs: a table of GLB or OBJ files whose meshes take the place of the catalogue's."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from eqa.errors import InputError, check_choice
from eqa.files import digest, validate
from eqa.formats.mesh_files import inside, read_mesh
from eqa.formats.tables import read_table
from eqa.house.catalogue import Catalogue, catalogue, style_of
from eqa.house.model import UNKNOWN, House, Object
from eqa.house.models import Model
from eqa.house.support import rest_on_mesh

_AXES = {f"{sign}{name}": way * np.eye(3)[i] for i, name in enumerate("xyz") for sign, way in (("+", 1), ("-", -1))}
# A mesh takes the object's colour on its commonest material, if that covers this share of it.
_MAIN_SHARE = 0.4
# How much more than the best fit a mesh may have to be stretched, as a logarithm.
_STRETCH = 0.3


@dataclass(frozen=True)
class PackedMesh:
    name: str
    model: Model
    size: tuple[float, float, float]
    colorable: bool


Pack = dict[str, list[PackedMesh]]
"""Meshes by category."""


def load_pack(table: Path, categories: Catalogue | None = None) -> Pack:
    """Read a table with the columns `file` and `category`, and perhaps `front` and `up`."""
    pack: Pack = {}
    for line, row in read_table(table, ("file", "category"), ("front", "up")).items():
        try:
            if not row["file"] or not row["category"]:
                raise InputError("needs both a file and a category")
            category = (categories or catalogue()).named(row["category"])
            if category == UNKNOWN:
                check_choice("category", row["category"], categories or catalogue())
            pack.setdefault(category, []).append(_load(table.parent, row))
        except InputError as error:
            raise InputError(f"{table}, line {line}: {error}") from error
    if not pack:
        raise InputError(f"{table}: lists no meshes")
    return pack


def dress(house: House, pack: Pack, seed: int = 0) -> House:
    """The house with the pack's meshes, each fitted to its object's box.

    What stood on a replaced object is set down on the new mesh. A mesh with no place for it is not used there.
    """
    rng, models = Random(f"{seed} {house.layout_key}"), dict(house.models)
    models |= {mesh.name: mesh.model for meshes in pack.values() for mesh in meshes}
    objects, carried = {obj.id: obj for obj in house.objects}, dict[str | None, list[str]]()
    for obj in house.objects:
        if not obj.enclosed:
            carried.setdefault(obj.support, []).append(obj.id)
    for name in sorted(objects, key=lambda name: objects[name].bottom_m):
        old, load = objects[name], [objects[other] for other in carried.get(name, ())]
        for mesh in _candidates(old, pack, rng):
            color = old.color if mesh.colorable else None
            new = old.model_copy(update={"model": mesh.name, "style": None, "parts": None, "color": color})
            # Moving a thing would leave whatever stands on it in the air.
            rested = [None if obj.id in carried else rest_on_mesh(obj, new, models) for obj in load]
            if all(rested):
                objects |= {obj.id: obj for obj in (new, *rested) if obj}
                break
    used = {obj.model: models[obj.model] for obj in objects.values() if obj.model}
    return validate(House, {**dict(house), "objects": list(objects.values()), "models": used}, house.id)


def _load(folder: Path, row: dict[str, str]) -> PackedMesh:
    up = _axis(row.get("up") or "+y")
    front = _axis(row.get("front") or ("-y" if up[2] else "+z"))
    if front @ up:
        raise InputError("front and up are along the same axis")
    mesh = read_mesh(inside(folder, row["file"]), folder).transformed(np.array([np.cross(up, front), up, front]))
    main, share = mesh.commonest_color()
    model, (width, height, depth) = mesh.model(main), np.ptp(mesh.corners, axis=(0, 1)).tolist()
    return PackedMesh(digest(model.triangles.encode()), model, (width, height, depth), share >= _MAIN_SHARE)


def _axis(text: str) -> np.ndarray:
    """A spreadsheet takes "-Z" for a formula unless it follows an apostrophe or is written "Z-"."""
    name = "".join(sorted(text.lower().replace("−", "-").strip("'=").replace(" ", ""))).rjust(2, "+")
    if name not in _AXES:
        raise InputError(f"unknown axis {text!r}; choose from {', '.join(_AXES)}, or write z- in a spreadsheet")
    return _AXES[name]


def _candidates(obj: Object, pack: Pack, rng: Random) -> list[PackedMesh]:
    """In random order, the meshes whose proportions suit. An L-shaped counter keeps its shape."""
    meshes = [] if obj.enclosed or style_of(obj).flagged["foot"] else pack.get(obj.category, [])
    stretches = [np.ptp(np.log(np.divide(obj.size, np.add(mesh.size, 0.02 * max(mesh.size))))) for mesh in meshes]
    fit = [mesh for mesh, stretch in zip(meshes, stretches, strict=True) if stretch <= min(stretches) + _STRETCH]
    return rng.sample(fit, len(fit))
