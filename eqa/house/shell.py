"""The building as coloured faces: floors, ceilings, walls, and what is set into them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray

from eqa.house.mesh import Mesh
from eqa.house.model import Finish, House, Opening
from eqa.house.plan import footprint, opening_shapes, ring_edges, wall_shape
from eqa.house.primitives import Faces

Edges = NDArray[np.float64]
"""(n, 2, 2) on the plan. The open space lies toward (-dz, dx) from each."""

SKY_RGB = (170, 210, 255)

_CEILING, _TRIM = Finish(rgb=(250, 250, 246)), Finish(rgb=(240, 238, 232))
_DOOR, _HANDLE = Finish(pattern="panels", rgb=(170, 130, 88)), Finish(rgb=(215, 215, 220))
_OUTSIDE, _GROUND = Finish(pattern="bricks", rgb=(215, 195, 175)), Finish(pattern="carpet", rgb=(135, 170, 105))
_GARDEN_M, _FRAME_M, _SKIRTING_M = 25.0, 0.06, 0.08
# Trim stands this far off its wall, and each shadow this far off the floor, so that depth tests part them.
_PROUD_M = 0.0015
# The reach beyond an object's footprint, and the light left, of each layer of its shadow.
_SHADOWS = ((0.11, 0.92), (0.04, 0.8))
# How far past the middle of a wall a shadow may run, unseen.
_UNDER_WALL_M = 0.035


@dataclass(frozen=True)
class Shell:
    """`full_height` holds the faces of walls that run from floor to ceiling."""

    meshes: list[Mesh]
    full_height: Edges


def build_shell(house: House) -> Shell:
    """Outer faces and a garden are made only for a house from which they can be seen."""
    walls, rooms = _Walls(house), [room.polygon for room in house.rooms]
    meshes: list[Mesh] = []
    for room, polygon, shadows in zip(house.rooms, rooms, _shadows(house), strict=True):
        floor = _level(polygon, 0)
        meshes += [*walls.facing(polygon, room.walls, not room.outdoor), _painted(floor, room.floor, "floor"), shadows]
        if not room.outdoor:
            meshes.append(_painted(floor[:, ::-1] + (0, house.height_m, 0), _CEILING, "ceiling"))
    if outdoor := [polygon for room, polygon in zip(house.rooms, rooms, strict=True) if room.outdoor]:
        garden = shapely.MultiPolygon(outdoor).envelope.buffer(_GARDEN_M, join_style="mitre") - shapely.union_all(rooms)
        meshes += [*walls.facing(garden, _OUTSIDE, False), _painted(_level(garden, 0), _GROUND, "floor")]
    return Shell([mesh for mesh in meshes if len(mesh.faces)], np.concatenate(walls.full_height))


class _Walls:
    def __init__(self, house: House) -> None:
        self._house, whole, cuts = house, wall_shape(house), opening_shapes(house)
        self._solid = shapely.difference(whole, shapely.union_all(cuts))
        self._near, self._holes = shapely.STRtree(cuts), shapely.intersection(cuts, whole)
        self._spare = shapely.difference(cuts, whole)
        shapely.prepare(self._solid)
        self.full_height: list[Edges] = []

    def facing(self, space: shapely.Geometry, finish: Finish, skirted: bool) -> list[Mesh]:
        """The faces of walls and openings that lie in a space."""
        edges, height_m = _edges_against(space.difference(self._solid), self._solid), self._house.height_m
        self.full_height.append(edges)
        plaster, trim = [_upright(edges, 0, height_m)], [_upright(_proud(edges), 0, _SKIRTING_M * skirted)]
        meshes: list[Mesh] = []
        for index in np.sort(self._near.query(space, predicate="intersects")):
            opening, hole = self._house.openings[index], self._holes[index].intersection(space)
            if hole.area > 1e-6:
                front = _edges_against(self._spare[index] & space, self._holes[index])
                plaster += [_upright(front, 0, opening.bottom_m), _upright(front, opening.top_m, height_m)]
                trim += _frame(opening, hole, front, height_m)
                meshes += _closure(opening, hole)
        return [
            _painted(np.concatenate(plaster), finish, "wall"),
            _painted(np.concatenate(trim), _TRIM, "wall"),
            *meshes,
        ]


def _frame(opening: Opening, hole: shapely.Geometry, front: Edges, ceiling_m: float) -> Iterator[Faces]:
    """The sill and lintel of an opening, and a casing on the wall around it."""
    if opening.bottom_m > 0:
        yield _level(hole, opening.bottom_m)
    if opening.top_m < ceiling_m:
        yield _level(hole, opening.top_m)[:, ::-1]
    if opening.top_m + _FRAME_M <= ceiling_m and len(front):
        front = _proud(front, 2)
        start, end = front[0]
        along = (end - start) / np.linalg.norm(end - start) * _FRAME_M
        bottom_m, top_m = max(opening.bottom_m - _FRAME_M, 0), opening.top_m + _FRAME_M
        if len(front) == 1:
            yield _upright(np.array([[start - along, start], [end, end + along]]), bottom_m, top_m)
        yield _upright(front, opening.top_m, top_m)
        yield _upright(front, bottom_m, opening.bottom_m)


def _closure(opening: Opening, hole: shapely.Geometry) -> Iterator[Mesh]:
    """The leaf of a closed door, or a window's bars and the sky behind them."""
    if opening.kind == "doorway":
        return
    edge, bottom_m, top_m = np.array([[opening.start, opening.end]]), opening.bottom_m, opening.top_m
    if np.dot(_inward(edge)[0], np.array(hole.centroid.coords[0]) - opening.start) < 0:
        edge = edge[:, ::-1]

    def across(*shares: tuple[float, float]) -> Edges:
        return _proud(edge[0, 0] + np.array(shares)[..., None] * (edge[0, 1] - edge[0, 0]))

    if opening.kind == "closed door":
        yield _painted(_upright(edge, bottom_m, top_m), _DOOR, "door")
        yield _painted(_upright(across((0.08, 0.22)), bottom_m + 0.98, min(bottom_m + 1.02, top_m)), _HANDLE, "door")
        return
    heights, haze = np.linspace(bottom_m, top_m, 7), np.linspace(0.6, 0, 6)[:, None]
    sky = [_upright(edge, low, high) for low, high in pairwise(heights)]
    bars = _upright(across((0, 0.03), (0.48, 0.52), (0.97, 1)), bottom_m, top_m)
    rgb = np.concatenate([SKY_RGB + haze * np.subtract(255, SKY_RGB), [_TRIM.rgb] * len(bars)])
    yield Mesh(np.concatenate([*sky, bars]), rgb, "window")


def _shadows(house: House) -> Iterator[Mesh]:
    """For each room, darker floor around what stands on it. The floor's pattern runs on through."""
    standing: dict[str, list[NDArray[np.float64]]] = {room.id: [] for room in house.rooms}
    for obj in house.objects:
        if not obj.enclosed and obj.bottom_m < 0.02 and obj.top_m > 0.1:
            standing[obj.room].extend(footprint(obj))
    for room in house.rooms:
        corners, faces, rgb = np.reshape(standing[room.id], (-1, 4, 2)), [], []
        outward = -_inward(np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 2))
        outward = outward.reshape(-1, 4, 2) + np.roll(outward.reshape(-1, 4, 2), 1, axis=1)
        allowed = room.polygon.buffer(_UNDER_WALL_M, join_style="mitre")
        for layer, (reach_m, light) in enumerate(_SHADOWS, start=1):
            grown = (corners + reach_m * outward)[:, ::-1]
            whole = shapely.contains_xy(allowed, grown[..., 0], grown[..., 1]).all(axis=1)
            cut = (_level(shapely.Polygon(each) & allowed, layer * _PROUD_M) for each in grown[~whole])
            faces.append(np.concatenate([np.insert(grown[whole], 1, layer * _PROUD_M, axis=2), *cut]))
            rgb.append(np.full((len(faces[-1]), 3), room.floor.rgb) * light)
        yield Mesh(np.concatenate(faces), np.concatenate(rgb), "floor", room.floor.pattern)


def _edges_against(space: shapely.Geometry, solid: shapely.Geometry) -> Edges:
    """The edges of `space` that have `solid` right behind them."""
    edges = ring_edges(space)
    behind = edges.mean(axis=1) - 0.002 * _inward(edges)
    return edges[shapely.contains_xy(solid, behind[:, 0], behind[:, 1])]


def _inward(edges: Edges) -> NDArray[np.float64]:
    along = edges[:, 1] - edges[:, 0]
    return along[:, ::-1] * (-1, 1) / np.sqrt((along * along).sum(axis=1, keepdims=True))


def _proud(edges: Edges, layers: int = 1) -> Edges:
    return edges + layers * _PROUD_M * _inward(edges)[:, None]


def _upright(edges: Edges, bottom_m: float, top_m: float) -> Faces:
    faces = np.empty((len(edges) if top_m > bottom_m else 0, 4, 3))
    faces[..., ::2] = edges[: len(faces), [0, 1, 1, 0]]
    faces[..., 1] = bottom_m, bottom_m, top_m, top_m
    return faces


def _level(shape: shapely.Geometry, height_m: float) -> Faces:
    """Faces that cover a shape and look up."""
    corners = shapely.get_coordinates(shape)[None]
    if corners.shape[1] == 5 and shape.geom_type == "Polygon" and shape.convex_hull.area - shape.area < 1e-9:
        corners = corners[:, :0:-1] if shape.exterior.is_ccw else corners[:, :4]
    else:
        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(shape))
        corners = shapely.get_coordinates(shapely.orient_polygons(triangles, exterior_cw=True)).reshape(-1, 4, 2)
    faces = np.full((len(corners), 4, 3), height_m, float)
    faces[..., ::2] = corners
    return faces


def _painted(faces: Faces, finish: Finish, label: str) -> Mesh:
    return Mesh(faces, np.full((len(faces), 3), finish.rgb, dtype=float), label, finish.pattern)
