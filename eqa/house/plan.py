"""A house seen from above: the shapes of its walls, openings and objects."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray

from eqa.house.catalogue import style_of
from eqa.house.model import House, Object, Segment, Wall


@lru_cache(maxsize=1024)
def facing(yaw_deg: float) -> tuple[float, float]:
    """The (x, z) direction of a yaw, rounded so that every maths library gives the same."""
    return round(math.sin(math.radians(yaw_deg)), 12), round(math.cos(math.radians(yaw_deg)), 12)


def to_world(obj: Object, points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Plan points (..., 2), from the object's own frame to the house's."""
    sin, cos = facing(obj.yaw_deg)
    x, z, moved = points[..., 0], points[..., 1], np.empty(points.shape)
    moved[..., 0], moved[..., 1] = obj.center[0] + x * cos + z * sin, obj.center[2] - x * sin + z * cos
    return moved


def to_local(obj: Object, x: float, z: float) -> tuple[float, float]:
    """A plan point, from the house's frame to the object's."""
    sin, cos = facing(obj.yaw_deg)
    x, z = x - obj.center[0], z - obj.center[2]
    return x * cos - z * sin, x * sin + z * cos


def footprint(obj: Object) -> NDArray[np.float64]:
    """The rectangles (n, 4, 2) of floor that the object covers: one, unless it is shaped like an L or a U."""
    style, (x, _, z), (width, _, depth) = style_of(obj), obj.center, obj.size
    if style.flagged["foot"] and obj.model is None:
        return to_world(obj, style.boxes(obj.size, "foot")[:, [[0, 0], [1, 0], [1, 1], [0, 1]], [0, 2]])
    sin, cos = facing(obj.yaw_deg)
    corners = ((a * width / 2, b * depth / 2) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1)))
    return np.array([[(x + a * cos + b * sin, z - a * sin + b * cos) for a, b in corners]])


@lru_cache(maxsize=2048)
def footprint_shape(obj: Object) -> shapely.Geometry:
    """`footprint` as one shape."""
    rectangles = shapely.polygons(footprint(obj))
    return rectangles[0] if len(rectangles) == 1 else shapely.union_all(rectangles)


def wall_shape(house: House) -> shapely.Geometry:
    """All the walls, with no openings cut."""
    return _joined(house.walls)


@lru_cache(maxsize=2)
def _joined(walls: tuple[Wall, ...]) -> shapely.Geometry:
    """Corners are rounded, so that walls in line merge without slivers."""
    shapes = shapely.buffer(_lines(walls), [wall.thickness_m / 2 for wall in walls], cap_style="square")
    return shapely.union_all(shapely.transform(shapes, lambda corners: corners.round(4)))


def opening_shapes(house: House) -> NDArray[np.object_]:
    """For each opening, the rectangle that it takes out of the nearest wall, with a little to spare."""
    lines = _lines(house.openings)
    if not house.walls or not house.openings:
        return np.array([shapely.Polygon()] * len(lines), dtype=object)
    nearest = shapely.STRtree(_lines(house.walls)).nearest(shapely.centroid(lines))
    halves = [
        max(house.walls[i].thickness_m, o.depth_m) / 2 + 0.005 for i, o in zip(nearest, house.openings, strict=True)
    ]
    return shapely.buffer(lines, halves, cap_style="flat")


def ring_edges(shape: shapely.Geometry) -> NDArray[np.float64]:
    """The edges (n, 2, 2) of a shape's outlines. The inside lies toward (-dz, dx) from each."""
    parts = [shape] if isinstance(shape, shapely.Polygon) else [p for p in shapely.get_parts(shape) if p.area]
    rings = shapely.get_rings(shapely.orient_polygons(shapely.simplify(np.array(parts, object), 1e-6)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    return np.stack([points[:-1], points[1:]], axis=1)[ring[:-1] == ring[1:]]


def _lines(segments: Sequence[Segment]) -> NDArray[np.object_]:
    return shapely.linestrings(np.reshape([(s.start, s.end) for s in segments], (-1, 2, 2)))
