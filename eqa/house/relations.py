"""Spatial relations between objects: on, above, below and next to.

People differ about borderline cases, so a relation is `CLEAR`, `ARGUABLE` or absent. A question is
asked only when nothing arguable competes with its answer.
"""

from collections import defaultdict
from collections.abc import Iterator

import shapely

from eqa.house.free_space import STEP_OVER_M
from eqa.house.model import House, Object
from eqa.house.plan import footprint_shape

RELATIONS = ("on", "above", "below", "next to")
CLEAR, ARGUABLE = True, False

# The widest gap for "next to", between furniture and between things that stand on furniture.
# Twice as far is arguable.
_BESIDE_M, _BESIDE_ON_TOP_M = 0.4, 0.2
# A picture hangs above a sofa although the sofa stands a little off the wall.
_OVER_M = 0.1

Relations = dict[tuple[str, str], dict[str, bool]]


def find_relations(house: House) -> Relations:
    """`result[relation, b][a]` says how surely object `a` is on, above, below or next to object `b`."""
    objects = [obj for obj in house.objects if not obj.enclosed]
    found: Relations = defaultdict(dict)
    for obj in objects:
        if obj.support:
            found["on", obj.support][obj.id] = CLEAR
    if objects:
        tree = shapely.STRtree([footprint_shape(obj) for obj in objects])
        shapes = tree.geometries
        first, second = tree.query(shapes, predicate="dwithin", distance=2 * _BESIDE_M)
        for i, j, gap_m in zip(first, second, shapely.distance(shapes[first], shapes[second]).tolist(), strict=True):
            a, b = objects[i], objects[j]
            if i != j and a.room == b.room:
                for relation, sureness in _relate(a, b, gap_m):
                    found[relation, b.id][a.id] = sureness
    return dict(found)


def _relate(a: Object, b: Object, gap_m: float) -> Iterator[tuple[str, bool]]:
    if min(a.top_m, b.top_m) < STEP_OVER_M and gap_m == 0:
        if b.top_m < STEP_OVER_M <= a.top_m and a.bottom_m < STEP_OVER_M:
            yield "on", footprint_shape(b).contains(footprint_shape(a))
        yield "below" if a.top_m < b.top_m else "above", ARGUABLE
        return
    for relation, upper, lower in (("above", a, b), ("below", b, a)):
        higher = upper.bottom_m >= lower.top_m - 0.05 or upper.support == lower.id
        if higher and gap_m <= 3 * _OVER_M:
            hung = upper.support is None and upper.bottom_m > 0.5
            yield relation, hung and gap_m <= _OVER_M and _shadows(upper, lower)
    beside_m = _BESIDE_ON_TOP_M if b.support else _BESIDE_M
    level = min(a.top_m, b.top_m) > max(a.bottom_m, b.bottom_m)
    if level and gap_m <= 2 * beside_m and a.support != b.id and b.support != a.id:
        yield "next to", gap_m <= beside_m and a.support == b.support


def _shadows(upper: Object, lower: Object) -> bool:
    """Whether the middle of one lies over or under the other, rather than just a corner."""
    return any(
        footprint_shape(one).distance(shapely.Point(other.center[::2])) <= 2 * _OVER_M
        for one, other in ((upper, lower), (lower, upper))
    )
