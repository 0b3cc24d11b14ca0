"""A SUNCG room's outline, walls and holes, from the triangles of its floor and walls."""

import numpy as np
import shapely
from numpy.typing import NDArray

from eqa.formats.drawing import THRESHOLD_M, Drawing, Hole
from eqa.house.model import Wall
from eqa.house.plan import ring_edges

_NEAR_M, _USUAL_WALL_M, _LEAST_HOLE_M = 0.25, 0.1, 0.2


def floor_outlines(corners: NDArray[np.float64]) -> list[shapely.Polygon]:
    triangles = shapely.polygons(corners[..., ::2])
    floor = shapely.union_all(triangles[shapely.area(triangles) > 1e-8], grid_size=1e-3)
    return [shapely.Polygon(part.exterior).simplify(0.005) for part in shapely.get_parts(floor) if part.area > 0.3]


def add_walls(drawing: Drawing, outline: shapely.Polygon, corners: NDArray[np.float64]) -> None:
    """Each side of the outline gets a wall if triangles stand along it, with holes where they leave gaps."""
    for start, end in ring_edges(outline):
        length = float(np.linalg.norm(end - start))
        along = (end - start) / length
        outward = along[::-1] * (1, -1)
        u, offset = ((corners[..., ::2] - start) @ axis for axis in (along, outward))
        seen = shapely.polygons(np.stack([u, corners[..., 1]], axis=-1))
        mine = (np.abs(offset).max(axis=1) < _NEAR_M) & (np.ptp(offset, axis=1) < 0.02) & (shapely.area(seen) > 1e-6)
        mine &= (u.max(axis=1) > _NEAR_M / 2) & (u.min(axis=1) < length - _NEAR_M / 2)
        if not mine.any():
            continue
        inner_m, outer_m = offset[mine].min(), offset[mine].max()
        thickness_m = round(outer_m - inner_m if outer_m - inner_m > 0.03 else _USUAL_WALL_M, 3)
        origin = start + outward * (inner_m + thickness_m / 2)
        first, last = _points(origin, along, 0, length)
        drawing.walls.append(Wall(start=first, end=last, thickness_m=thickness_m))
        gaps = shapely.box(0, 0, length, drawing.height_m) - shapely.union_all(seen[mine], grid_size=1e-3)
        # Shrinking first parts a doorway from any sliver that runs along the floor or a corner.
        gaps = gaps.buffer(-_LEAST_HOLE_M / 2, join_style="mitre").buffer(_LEAST_HOLE_M / 2, join_style="mitre")
        for u0, bottom_m, u1, top_m in (
            [] if gaps.is_empty else shapely.bounds(shapely.get_parts(gaps)).round(3).tolist()
        ):
            glazed = bottom_m > THRESHOLD_M and top_m < drawing.height_m
            first, last = _points(origin, along, u0, u1)
            hole = Hole(first, last, bottom_m, top_m, thickness_m + 2 * _USUAL_WALL_M, glazed)
            if not any(_same(hole, other) for other in drawing.holes):
                drawing.holes.append(hole)


def _points(origin: NDArray[np.float64], along: NDArray[np.float64], *distances: float) -> list[tuple[float, float]]:
    return [(x, z) for x, z in (origin + np.outer(distances, along)).round(4).tolist()]


def _same(a: Hole, b: Hole) -> bool:
    """The rooms on both sides of a wall each have its holes."""
    apart_m = abs(complex(*a.start) + complex(*a.end) - complex(*b.start) - complex(*b.end)) / 2
    return apart_m < _LEAST_HOLE_M and abs(a.bottom_m - b.bottom_m) < _LEAST_HOLE_M
