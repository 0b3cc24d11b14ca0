"""What a ProcTHOR asset is, how large it is, and how it rests on the catalogue's furniture."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import shapely
from pydantic import BaseModel, ConfigDict, Field, RootModel

from eqa.files import read_json, validate
from eqa.house.catalogue import catalogue, style_of
from eqa.house.model import Object
from eqa.house.plan import footprint_shape, to_local

Size = tuple[float, float, float]
Assets = dict[str, tuple[str, Size]]

_FOOT_M = 0.3048
_SHRINKINGS = sorted(product((1, 0.85, 0.7, 0.55, 0.4), repeat=2), key=lambda pair: -pair[0] * pair[1])
_COUNTER_STYLES = {"l": "corner", "c": "horseshoe"}
# Furniture with no doors or drawers: whatever it holds is in sight, however low it lies.
_OPEN = {"bed", "sofa", "chair", "armchair", "bookshelf", "sink", "toilet"}
_CONTAINERS = {"refrigerator", "box", "garbage can", "safe", "microwave", "laundry hamper"}


class Vector(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    x: float
    y: float
    z: float = 0.0


class _Asset(BaseModel):
    id: str = Field(alias="assetId")
    box: Vector = Field(alias="boundingBox")


def load_assets(path: Path) -> Assets:
    """Each asset's type and size, from ProcTHOR's `asset-database.json`."""
    database = validate(RootModel[dict[str, list[_Asset]]], read_json(path), f"{path}: not an asset database").root
    return {a.id: (kind, (a.box.x, a.box.y, a.box.z)) for kind, assets in database.items() for a in assets}


def identify(asset_id: str, assets: Assets, center_m: float, free_standing: bool) -> tuple[str, str | None, Size]:
    """An asset's category, its style if only one will do, and its size.

    An asset that the database lacks is known by its name, and gets its category's typical size. If
    it stands on the floor, the height of its centre gives its own height.
    """
    kind, size = assets.get(asset_id, (asset_id, None))
    name = catalogue().named(kind)
    counter = re.match(r"countertop_([a-z]+)_(\d+)x(\d+)", asset_id.lower()) if name == "counter" else None
    if size is None:
        width, height, depth = catalogue()[name].size
        if counter:
            width, depth = int(counter[2]) * _FOOT_M, int(counter[3]) * _FOOT_M
        hung = catalogue()[name].place == "hung" or center_m > max(height, 1.1)
        size = (width, 2 * center_m if free_standing and not hung else height, depth)
    if name == "painting":
        size = (size[0], size[1], max(size[2], 0.05))
    style = _COUNTER_STYLES.get(counter[1] if counter else "", "straight") if name == "counter" else None
    return name, style, size


def shrink_into(obj: Object, space: shapely.Geometry) -> Object:
    """An object whose size was guessed, made as little narrower and shallower as keeps it inside `space`."""
    for across, deep in _SHRINKINGS:
        width, height, depth = obj.size
        smaller = obj.model_copy(update={"size": (round(width * across, 4), height, round(depth * deep, 4))})
        if space.contains(footprint_shape(smaller)):
            return smaller
    return obj


def rest_on(obj: Object, parent: Object) -> Object:
    """The object inside its parent, or set down on the nearest surface of the parent's new mesh."""
    below_top = obj.bottom_m < parent.top_m - (0.02 if parent.category in _CONTAINERS else 0.12)
    if parent.enclosed or (below_top and parent.category not in _OPEN):
        return obj.model_copy(update={"support": parent.id, "enclosed": True})
    tops = style_of(parent).boxes(parent.size, "top")
    height_m = parent.top_m
    if len(tops):
        x, z = to_local(parent, obj.center[0], obj.center[2])
        point = np.array([x, obj.bottom_m - parent.center[1], z])
        nearest = np.clip(point, tops[:, 0], tops[:, 1])
        nearest[:, 1] = tops[:, 1, 1]
        height_m = parent.center[1] + float(nearest[np.linalg.norm(nearest - point, axis=1).argmin(), 1])
    center = (obj.center[0], round(height_m + obj.size[1] / 2, 4), obj.center[2])
    return obj.model_copy(update={"support": parent.id, "center": center})
