"""What a ProcTHOR asset is, and how large."""

import re
from itertools import product
from pathlib import Path

import shapely
from pydantic import BaseModel, ConfigDict, Field, RootModel

from eqa.files import read_json, validate
from eqa.house.catalogue import catalogue
from eqa.house.model import Object
from eqa.house.plan import footprint_shape

Size = tuple[float, float, float]
Assets = dict[str, tuple[str, Size]]

_FOOT_M = 0.3048
_SHRINKINGS = sorted(product((1, 0.85, 0.7, 0.55, 0.4), repeat=2), key=lambda pair: -pair[0] * pair[1])
_COUNTER_STYLES = {"l": "corner", "c": "horseshoe"}


class Vector(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    x: float
    y: float
    z: float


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
