"""The operations of the templates' programs, which the executor runs on a house.

A program is a nested tuple, `(operation, *arguments)`. "What color is the sofa in the bedroom?" is
`("color", ("the", ("objects", "sofa", ("room", "bedroom"))))`. Every value that an operation
returns carries its evidence: the places that one must see to know it.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from eqa.house.catalogue import catalogue, style_of
from eqa.house.model import UNKNOWN, Object, Room
from eqa.house.plan import footprint_shape
from eqa.house.probes import Probe
from eqa.house.relations import CLEAR
from eqa.questions.executor import Program as Program
from eqa.questions.executor import Unanswerable as Unanswerable
from eqa.questions.executor import run
from eqa.questions.facts import Facts

MOST_COUNTED = 9
CLOSER_BY_M = 1.0

Sight = tuple[str, ...] | Probe
"""One place to look: the ids of objects to be seen together, or a probe."""
Evidence = tuple[Sight, ...]


class Result(NamedTuple):
    answer: str
    evidence: Evidence


class _Found(NamedTuple):
    """Objects of one `category` in a `room` (None for anywhere), or else those related to an `anchor`."""

    objects: list[Object]
    category: str = ""
    room: Room | None = None
    anchor: tuple[str, ...] = ()


class _Thing(NamedTuple):
    obj: Object
    seen_with: tuple[str, ...]


def execute(program: Program, facts: Facts) -> Result:
    """Run a program, or raise `Unanswerable`."""
    return run(program, facts, _OPERATIONS)


def _room(facts: Facts, room_type: str) -> Room:
    rooms = facts.by_type.get(room_type, ())
    if len(rooms) != 1:
        raise Unanswerable(f"there are {len(rooms)} rooms of type {room_type}")
    return rooms[0]


def _objects(facts: Facts, category: str, room: Room | None = None) -> _Found:
    here = facts.by_category[room.id if room else None]
    found = here.get(category, [])
    if UNKNOWN in here:
        sizes = [obj.size for obj in found] or [catalogue().get(category, catalogue()[UNKNOWN]).size]
        if any(_could_be(obj, size) for obj in here[UNKNOWN] for size in sizes):
            raise Unanswerable(f"an unknown object could be a {category}")
    return _Found(found, category, room)


def _related(facts: Facts, relation: str, anchor: _Thing) -> _Found:
    found = facts.relations.get((relation, anchor.obj.id), {})
    if any(sureness != CLEAR for sureness in found.values()):
        raise Unanswerable(f"what is {relation} the {anchor.obj.category} is arguable")
    return _Found([facts.objects[name] for name in found], anchor=anchor.seen_with)


def _the(facts: Facts, found: _Found) -> _Thing:
    if len(found.objects) != 1:
        raise Unanswerable(f"{len(found.objects)} objects fit, not one")
    return _Thing(found.objects[0], (*found.anchor, _in_sight(found.objects[0])))


def _color(facts: Facts, thing: _Thing) -> Result:
    obj = thing.obj
    if obj.color is None or (obj.model is None and "main" not in style_of(obj).paints):
        raise Unanswerable(f"the {obj.category} has no single colour")
    return Result(obj.color, (thing.seen_with,))


def _location(facts: Facts, thing: _Thing) -> Result:
    if (room_type := facts.rooms[thing.obj.room].type) == UNKNOWN:
        raise Unanswerable("the room's type is unknown")
    return Result(room_type, (thing.seen_with,))


def _category(facts: Facts, thing: _Thing) -> Result:
    return Result(thing.obj.category, (thing.seen_with,))


def _exists(facts: Facts, found: _Found) -> Result:
    """Of several objects any one would do, which a list of evidence cannot say."""
    if found.objects:
        return Result("yes", (_the(facts, found).seen_with,))
    return Result("no", _count(facts, found).evidence)


def _count(facts: Facts, found: _Found) -> Result:
    for other in facts.by_category[found.room.id if found.room else None]:
        if other.endswith(f" {found.category}"):
            raise Unanswerable(f"a {other} is arguably a {found.category}")
    rooms = [found.room.id] if found.room else facts.rooms
    probes = (probe for room in rooms for probe in facts.probes[room])
    return Result(_number(len(found.objects)), (*((_in_sight(obj),) for obj in found.objects), *probes))


def _count_rooms(facts: Facts, room_type: str) -> Result:
    """Every room must be looked into. Corridors are walked on the way."""
    if UNKNOWN in facts.by_type:
        raise Unanswerable("a room's type is unknown")
    middles = tuple(facts.probes[room.id][0] for room in facts.rooms.values() if room.type != "corridor")
    return Result(_number(len(facts.by_type.get(room_type, ()))), middles)


def _and(facts: Facts, a: Result, b: Result) -> Result:
    return a if a.answer == "no" else b if b.answer == "no" else Result("yes", a.evidence + b.evidence)


def _or(facts: Facts, a: Result, b: Result) -> Result:
    if a.answer == b.answer == "yes":
        raise Unanswerable("either would do as evidence")
    return a if a.answer == "yes" else b


def _closer(facts: Facts, a: _Thing, b: _Thing, c: _Thing) -> Result:
    """By a wide margin, whether one measures between middles or between edges."""
    margins = [math.dist(a.obj.center[::2], c.obj.center[::2]) - math.dist(a.obj.center[::2], b.obj.center[::2])]
    if abs(margins[0]) >= CLOSER_BY_M:
        first, second, third = (footprint_shape(thing.obj) for thing in (a, b, c))
        margins.append(round(first.distance(third) - first.distance(second), 6))
    if min(margins) < CLOSER_BY_M and max(margins) > -CLOSER_BY_M:
        raise Unanswerable("the distances are too alike")
    return Result("yes" if margins[0] > 0 else "no", (a.seen_with, b.seen_with, c.seen_with))


_OPERATIONS: dict[str, Callable[..., Any]] = {
    operation.__name__.lstrip("_"): operation
    for group in (
        (_room, _objects, _related, _the),
        (_color, _location, _category, _exists, _count, _count_rooms, _and, _or, _closer),
    )
    for operation in group
}


def _in_sight(obj: Object) -> str:
    if obj.enclosed or obj.category == UNKNOWN:
        raise Unanswerable("the object is enclosed or unknown")
    return obj.id


def _number(count: int) -> str:
    if count > MOST_COUNTED:
        raise Unanswerable(f"there are more than {MOST_COUNTED}")
    return str(count)


def _could_be(obj: Object, size: tuple[float, float, float]) -> bool:
    """Whether a box is within a factor of two of another, however it is turned."""
    return all(other / 2 <= side <= other * 2 for side, other in zip(sorted(obj.size), sorted(size), strict=True))
