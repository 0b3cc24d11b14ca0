"""Programs, and the executor that runs them on a house.

A program is a nested tuple, `(operation, *arguments)`. "What color is the sofa in the bedroom?" is
`("color", ("the", ("objects", "sofa", ("room", "bedroom"))))`.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from eqa.house.catalogue import style_of
from eqa.house.model import UNKNOWN, House, Object, Room
from eqa.house.relations import CLEAR, find_relations

Program = tuple[Any, ...]


class Unanswerable(Exception):
    """The program has no single sure answer in this house; the message says why."""


class Facts:
    """A house, indexed for questions."""

    def __init__(self, house: House) -> None:
        self.objects = {obj.id: obj for obj in house.objects}
        self.rooms = {room.id: room for room in house.rooms}
        self.relations = find_relations(house)
        self.by_category: dict[str, list[Object]] = defaultdict(list)
        for obj in house.objects:
            self.by_category[obj.category].append(obj)


@dataclass(frozen=True)
class Result:
    """An answer, and the ids of the objects that must be seen to know it, in the order they were used."""

    answer: str
    evidence: tuple[str, ...]


def execute(program: Program, facts: Facts) -> Result:
    """Run a program, or raise `Unanswerable`."""
    run = _Run(facts)
    answer = run.evaluate(program)
    return Result(answer, tuple(run.evidence))


@dataclass
class _Run:
    facts: Facts
    evidence: list[str] = field(default_factory=list)

    def evaluate(self, program: Program) -> Any:
        operation, *arguments = program
        return _OPERATIONS[operation](self, *(a if isinstance(a, str) else self.evaluate(a) for a in arguments))

    def room(self, room_type: str) -> Room:
        rooms = [room for room in self.facts.rooms.values() if room.type == room_type]
        if len(rooms) != 1:
            raise Unanswerable(f"there are {len(rooms)} rooms of type {room_type}")
        return rooms[0]

    def objects(self, category: str, room: Room | None = None) -> list[Object]:
        def here(name: str) -> list[Object]:
            return [obj for obj in self.facts.by_category.get(name, ()) if room is None or obj.room == room.id]

        if any(_could_be(obj, known) for obj in here(UNKNOWN) for known in here(category)):
            raise Unanswerable(f"an unknown object could be a {category}")
        return here(category)

    def related(self, relation: str, anchor: Object) -> list[Object]:
        found = self.facts.relations.get((relation, anchor.id), {})
        if any(sureness != CLEAR for sureness in found.values()):
            raise Unanswerable(f"what is {relation} the {anchor.category} is arguable")
        return [self.facts.objects[name] for name in found]

    def the(self, objects: list[Object]) -> Object:
        if len(objects) != 1:
            raise Unanswerable(f"{len(objects)} objects fit, not one")
        if objects[0].enclosed or objects[0].category == UNKNOWN:
            raise Unanswerable("the object is enclosed or unknown")
        self.evidence.append(objects[0].id)
        return objects[0]

    def color(self, obj: Object) -> str:
        if obj.color is None or (obj.model is None and "main" not in style_of(obj).paints):
            raise Unanswerable(f"the {obj.category} has no single colour")
        return obj.color

    def location(self, obj: Object) -> str:
        if self.facts.rooms[obj.room].type == UNKNOWN:
            raise Unanswerable("the room's type is unknown")
        return self.facts.rooms[obj.room].type

    def category(self, obj: Object) -> str:
        return obj.category


_OPERATIONS: dict[str, Callable[..., Any]] = {
    operation.__name__: operation
    for operation in (_Run.room, _Run.objects, _Run.related, _Run.the, _Run.color, _Run.location, _Run.category)
}


def _could_be(obj: Object, known: Object) -> bool:
    """Whether a box is within a factor of two of a known object's, however it is turned."""
    return all(other / 2 <= side <= other * 2 for side, other in zip(sorted(obj.size), sorted(known.size), strict=True))
