"""A house as coloured faces. `primitives` says what a face is."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import shapely
from numpy.typing import NDArray

from eqa.house.catalogue import COLORS, TRIMS, Rgb, style_of
from eqa.house.model import Finish, House, Object, Opening, Room
from eqa.house.plan import opening_shapes, ring_edges, to_world, wall_shape
from eqa.house.primitives import PRIMITIVES, Faces

_CEILING = Finish(rgb=(250, 250, 246))
_SKY = Finish(rgb=(185, 220, 255))
_DOOR = Finish(pattern="stripes", rgb=(165, 125, 85))
_FRAME = Finish(rgb=(240, 238, 232))


@dataclass(frozen=True)
class Mesh:
    """Faces (n, 4, 3) that lie close together and share a class, with their colours (n, 3)."""

    faces: Faces
    rgb: NDArray[np.float64]
    label: str
    pattern: str = "plain"


def object_mesh(obj: Object) -> Mesh:
    """The category's parts, fitted to the object's box."""
    style = style_of(obj)
    unit, part = _unit_faces(tuple(part.shape for part in style.parts))
    boxes = style.boxes(obj.size)[part]
    faces = boxes[:, :1] + unit * (boxes[:, 1:] - boxes[:, :1])
    faces[..., ::2] = to_world(obj, faces[..., ::2])
    faces[..., 1] += obj.center[1]
    return Mesh(faces, _paints(tuple(part.paint for part in style.parts), obj.color)[part], obj.category)


def shell_meshes(house: House) -> tuple[list[Mesh], NDArray[np.float64]]:
    """The floors, ceilings, walls, doors and windows; and the wall faces (n, 2, 2) that run floor to ceiling."""
    walls, cuts = wall_shape(house), opening_shapes(house)
    solid = shapely.difference(walls, shapely.union_all(cuts))
    shapely.prepare([walls, solid])
    near = shapely.STRtree(cuts)
    meshes: list[Mesh] = []
    full_height = []
    for room in house.rooms:
        polygon = room.polygon
        edges = _edges_against(polygon.difference(solid), solid)
        full_height.append(edges)
        upright = [_upright(edges, 0, house.height_m)]
        for index in near.query(polygon, predicate="intersects"):
            opening, hole = house.openings[index], shapely.intersection_all([cuts[index], walls, polygon])
            if hole.area > 1e-6:
                front = _edges_against(cuts[index].intersection(polygon).difference(walls), walls & cuts[index])
                upright.append(_upright(front, 0, opening.bottom_m))
                upright.append(_upright(front, opening.top_m, house.height_m))
                meshes += _fittings(opening, hole, room)
        floor = _level(polygon, 0)
        meshes += [
            _painted(np.concatenate(upright), room.walls, "wall"),
            _painted(floor, room.floor, "floor"),
            _painted(floor[:, ::-1] + (0, house.height_m, 0), _CEILING, "ceiling"),
        ]
    return [mesh for mesh in meshes if len(mesh.faces)], np.concatenate(full_height)


def _fittings(opening: Opening, hole: shapely.Geometry, room: Room) -> Iterator[Mesh]:
    """The room's half of an opening: its lintel and sill, and the pane or leaf that closes it."""
    lintel = _level(hole, opening.top_m)[:, ::-1]
    sill = _level(hole, opening.bottom_m) if opening.bottom_m > 0 else lintel[:0]
    yield _painted(np.concatenate([lintel, sill]), _FRAME, "wall")
    if opening.kind == "doorway":
        return
    edge = np.array([[opening.start, opening.end]])
    if np.dot(_inward(edge)[0], np.array(hole.centroid.coords[0]) - opening.start) < 0:
        edge = edge[:, ::-1]
    if opening.kind == "closed door":
        yield _painted(_upright(edge, opening.bottom_m, opening.top_m), _DOOR, "door")
        return
    shares = np.array([[0, 0.04], [0.48, 0.52], [0.96, 1], [0.04, 0.48], [0.52, 0.96]])[..., None]
    strips = _upright(edge[0, 0] + shares * (edge[0, 1] - edge[0, 0]), opening.bottom_m, opening.top_m)
    yield Mesh(strips, np.array([_FRAME.rgb] * 3 + [_SKY.rgb] * 2, dtype=float), "window")


def _edges_against(space: shapely.Geometry, solid: shapely.Geometry) -> NDArray[np.float64]:
    """The edges of `space` that have `solid` right behind them."""
    edges = ring_edges(space)
    behind = edges.mean(axis=1) - 0.002 * _inward(edges)
    return edges[shapely.contains_xy(solid, behind[:, 0], behind[:, 1])]


def _inward(edges: NDArray[np.float64]) -> NDArray[np.float64]:
    along = edges[:, 1] - edges[:, 0]
    return along[:, ::-1] * (-1, 1) / np.linalg.norm(along, axis=1, keepdims=True)


def _upright(edges: NDArray[np.float64], bottom_m: float, top_m: float) -> Faces:
    faces = np.empty((len(edges) if top_m > bottom_m else 0, 4, 3))
    faces[..., ::2] = edges[: len(faces), [0, 1, 1, 0]]
    faces[..., 1] = bottom_m, bottom_m, top_m, top_m
    return faces


def _level(shape: shapely.Geometry, height_m: float) -> Faces:
    """Faces that cover a shape and look up."""
    edges = ring_edges(shape)
    if len(edges) == 4 and shape.convex_hull.area - shape.area < 1e-9:
        corners = edges[None, ::-1, 0]
    else:
        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(shape))
        corners = shapely.get_coordinates(shapely.orient_polygons(triangles, exterior_cw=True)).reshape(-1, 4, 2)
    return np.insert(corners, 1, height_m, axis=2)


def _painted(faces: Faces, finish: Finish, label: str) -> Mesh:
    return Mesh(faces, np.full((len(faces), 3), finish.rgb, dtype=float), label, finish.pattern)


@cache
def _unit_faces(shapes: tuple[str, ...]) -> tuple[Faces, NDArray[np.intp]]:
    solids = [PRIMITIVES[shape] for shape in shapes]
    return np.concatenate(solids), np.repeat(np.arange(len(solids)), [len(solid) for solid in solids])


@cache
def _paints(paints: tuple[str, ...], color: str | None) -> NDArray[np.float64]:
    main: Rgb = COLORS[color] if color else TRIMS["wood"]
    known = {**COLORS, **TRIMS, "main": main, "shade": np.multiply(main, 0.75)}
    return np.array([known[paint] for paint in paints], dtype=float)
