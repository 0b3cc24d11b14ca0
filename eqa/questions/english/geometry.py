"""The facts that come from where boxes are: the templates' four relations, and the others that people ask about."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from math import atan2, degrees, dist

import numpy as np
import shapely
from numpy.typing import NDArray

from eqa.house.catalogue import catalogue
from eqa.house.free_space import STEP_OVER_M
from eqa.house.model import House, Object
from eqa.house.plan import footprint_shape
from eqa.house.relations import RELATIONS, Relations, find_relations
from eqa.questions.english.lexicon import OPENINGS
from eqa.questions.executor import Unanswerable
from eqa.questions.grounding.spatial import by_room, spatial_facts
from eqa.questions.parser.trees import Row

NEAR_M = 1.0
MOST_MEASURED, _MOST_IN_A_ROOM = 1000, 150
_FRAME_M, _REACH_M = 0.1, 0.3


class Geometry:
    def __init__(self, objects: Sequence[Object], loosely: bool) -> None:
        self._objects, self._loosely = objects, loosely
        # Relations read nothing of a house but its objects.
        self._house = House.model_construct(objects=tuple(objects))

    def rows(self, predicate: str) -> Iterable[Row]:
        if predicate in RELATIONS:
            found = ((b, others) for (relation, b), others in self._relations.items() if relation == predicate)
            return [(a, b) for b, others in found for a, clear in others.items() if clear or self._loosely]
        if predicate == "inside":
            return [(obj.id, obj.support) for obj in self._objects if obj.support]
        if predicate == "distance":
            return _distances(self._objects)
        if predicate == "near":
            pairs = (row[:2] for room in by_room(self._objects) for row in _distances(room) if row[2] <= NEAR_M)
            carried = set(self.rows("inside"))
            return [pair for pair in pairs if pair not in carried and pair[::-1] not in carried]
        if predicate == "between":
            return [row for room in by_room(self._objects) for row in _between(room)]
        return self._sides[predicate]

    @cached_property
    def _relations(self) -> Relations:
        return find_relations(self._house)

    @cached_property
    def _sides(self) -> dict[str, list[tuple[str, str]]]:
        return spatial_facts(self._objects)


def surface_of(obj: Object) -> str | None:
    """What holds up an object that stands on no other."""
    if obj.support or obj.category in OPENINGS:
        return None
    if obj.category in catalogue() and (place := catalogue()[obj.category].place) in ("ceiling", "window"):
        return "on the ceiling" if place == "ceiling" else "on the wall"
    return "on the floor" if obj.bottom_m < STEP_OVER_M else "on the wall"


def openings_of(house: House) -> Iterator[Object]:
    """Windows and doors as boxes, once for each room that they open into."""
    floors = shapely.STRtree([room.polygon for room in house.rooms])
    for number, opening in enumerate(house.openings):
        (x0, z0), (x1, z1), height_m = opening.start, opening.end, opening.top_m - opening.bottom_m
        center = (x0 + x1) / 2, opening.bottom_m + height_m / 2, (z0 + z1) / 2
        for room in floors.query(shapely.Point(center[::2]), "dwithin", _REACH_M).tolist():
            inward = np.subtract(floors.geometries[room].representative_point().coords[0], center[::2])
            across = np.array([z0 - z1, x1 - x0])
            yield Object.model_construct(
                id=f"opening\0{number}",
                category="window" if opening.kind == "window" else "door",
                room=house.rooms[room].id,
                center=center,
                size=(dist(opening.start, opening.end), height_m, _FRAME_M),
                yaw_deg=degrees(atan2(*(across if across @ inward > 0 else -across))),
            )


def _distances(objects: Sequence[Object]) -> list[Row]:
    """The gaps between boxes in a straight line, to the centimetre."""
    if len(objects) > MOST_MEASURED:
        raise Unanswerable(f"distances are measured among at most {MOST_MEASURED:,} objects")
    shapes = np.array([footprint_shape(obj) for obj in objects], object)
    first, second = np.triu_indices(len(objects), 1)
    bottoms, tops = _heights(objects)
    rise = np.maximum(bottoms[first] - tops[second], bottoms[second] - tops[first]).clip(0)
    gaps = np.hypot(shapely.distance(shapes[first], shapes[second]), rise).round(2).tolist()
    ids = [obj.id for obj in objects]
    rows = [(ids[a], ids[b], gap) for a, b, gap in zip(first, second, gaps, strict=True) if ids[a] != ids[b]]
    return rows + [(b, a, gap) for a, b, gap in rows]


def _between(objects: Sequence[Object]) -> Iterator[Row]:
    """The line from one middle to the other passes by the object, which is level with both and inside neither."""
    if len(objects) > _MOST_IN_A_ROOM:
        raise Unanswerable(f"'between' is judged in rooms of at most {_MOST_IN_A_ROOM} objects")
    points, (bottoms, tops) = np.array([complex(*obj.center[::2]) for obj in objects]), _heights(objects)
    level = np.minimum.outer(tops, tops) > np.maximum.outer(bottoms, bottoms) + 0.03
    lines = points[None] - points[:, None]
    lengths = np.abs(lines).clip(1e-9)
    for x, obj in enumerate(objects):
        offsets = (points[x] - points[:, None]) * np.conj(lines) / lengths
        passes = (offsets.real > 0.05) & (offsets.real < lengths - 0.05)
        passes &= np.abs(offsets.imag) <= min(obj.size[::2]) / 2 + _REACH_M
        apart = level[x] & [obj.support != other.id and other.support != obj.id for other in objects]
        yield from ((obj.id, objects[a].id, objects[b].id) for a, b in np.argwhere(passes & np.outer(apart, apart)))


def _heights(objects: Sequence[Object]) -> NDArray[np.float64]:
    return np.array([[obj.bottom_m for obj in objects], [obj.top_m for obj in objects]])
