"""What stands on what, and setting things down on meshes other than those they were placed on."""

from collections.abc import Mapping, Sequence

import numpy as np
import shapely

from eqa.house.catalogue import catalogue, style_of
from eqa.house.mesh import object_mesh
from eqa.house.model import UNKNOWN, Object
from eqa.house.models import Model
from eqa.house.plan import footprint_shape, to_local

# Furniture with no doors or drawers: whatever it holds is in sight, however low it lies.
_OPEN = {"bed", "sofa", "chair", "armchair", "bookshelf", "sink", "toilet"}
_CONTAINERS = {"refrigerator", "box", "garbage can", "safe", "microwave", "laundry hamper"}
_TOUCH_M = 0.05


def find_supports(objects: Sequence[Object]) -> tuple[Object, ...]:
    """The objects, with each raised one resting on the highest thing that reaches up to it."""
    tree, done = shapely.STRtree([footprint_shape(obj) for obj in objects]), dict(enumerate(objects))
    for index in sorted(done, key=lambda index: objects[index].bottom_m):
        obj = objects[index]
        if obj.bottom_m > _TOUCH_M and (catalogue()[obj.category].place not in ("hung", "ceiling", "window")):
            under = tree.query(shapely.Point(obj.center[::2]), "intersects").tolist()
            under = [other for other in under if _carries(objects[other], obj)]
            if under:
                parent = done[max(under, key=lambda other: (objects[other].top_m, other))]
                done[index] = obj.model_copy(update={"support": parent.id}) if parent.model else rest_on(obj, parent)
    return tuple(done.values())


def _carries(parent: Object, obj: Object) -> bool:
    holds = parent.category in _OPEN and obj.category != UNKNOWN and obj.size[0] < parent.size[0]
    lowest_m = parent.bottom_m if holds else parent.top_m - _TOUCH_M
    return parent.bottom_m < obj.bottom_m and lowest_m <= obj.bottom_m <= parent.top_m + _TOUCH_M


def rest_on(obj: Object, parent: Object) -> Object:
    """The object inside its parent, or set down on the nearest surface of the parent's parts."""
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
    return _set_down(obj, parent, height_m)


def rest_on_mesh(obj: Object, parent: Object, models: Mapping[str, Model]) -> Object | None:
    """The object on the nearest open, level face of its parent that is over or under it; None if there is none."""
    mesh, point = object_mesh(parent, models), shapely.Point(obj.center[::2])
    crossed = shapely.intersects(shapely.polygons(mesh.faces[..., ::2]), point)
    heights, normals = mesh.faces[crossed, :, 1].mean(axis=1), mesh.normals[crossed]
    level = heights[normals[:, 1] > 0.9 * np.linalg.norm(normals, axis=1)].tolist()
    roomy = [low for low in level if not ((heights > low + 0.005) & (heights < low + obj.size[1])).any()]
    # Only open furniture shows what is under its top.
    options = roomy if parent.category in _OPEN else [low for low in roomy if low >= heights.max() - 0.005]
    return _set_down(obj, parent, min(options, key=lambda low: abs(low - obj.bottom_m))) if options else None


def _set_down(obj: Object, parent: Object, height_m: float) -> Object:
    center = (obj.center[0], round(height_m + obj.size[1] / 2, 4), obj.center[2])
    return obj.model_copy(update={"support": parent.id, "center": center})
