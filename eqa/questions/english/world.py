"""The facts that house programs run on. They need only boxes and rooms, so an agent's own map will do as well."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import product
from operator import eq, ge, gt, le, lt
from typing import Any, NamedTuple

from eqa.house.catalogue import catalogue, style_of
from eqa.house.colors import COLORS
from eqa.house.model import House, Object
from eqa.questions.english.geometry import Geometry, openings_of, surface_of
from eqa.questions.english.lexicon import BOUNDS, NUMBERS, OPENINGS, words
from eqa.questions.english.meaning import ROOM, SURFACES, THING
from eqa.questions.executor import Unanswerable
from eqa.questions.parser.trees import EVERYTHING, Aggregate, Row, World

NOTHING = "nothing"

_MEASURES: Mapping[str, Callable[[Object], float]] = {
    "volume": lambda obj: math.prod(obj.size),
    "height": lambda obj: obj.size[1],
    "width": lambda obj: obj.size[0],
    "length": lambda obj: max(obj.size[::2]),
    "elevation": lambda obj: obj.center[1],
}


class Space(NamedTuple):
    """What a world needs to know of a room."""

    type: str
    area_m2: float


class HouseWorld(World):
    """`objects` stand in `rooms`, which are by id. `answer(program)` is a text, such as "2" or "book, vase".

    A door between two rooms is listed in each, under one id. `find_supports` works out what stands on what.
    If `loosely`, borderline cases of on, above, below and next to count too.
    """

    def __init__(self, objects: Sequence[Object], rooms: Mapping[str, Space], loosely: bool = False) -> None:
        super().__init__(self._rows, self._aggregates(), _said)
        self.objects, self._listed = {obj.id: obj for obj in objects}, objects
        self.rooms, self._loosely = {room_key(name): room for name, room in rooms.items()}, loosely

    @staticmethod
    def of(house: House, loosely: bool = False) -> HouseWorld:
        rooms = {room.id: Space(room.type, room.polygon.area) for room in house.rooms}
        return HouseWorld([*house.objects, *openings_of(house)], rooms, loosely)

    def described(self, key: str) -> str:
        """An object or a room, in enough words to tell it from most others."""
        if key in self.rooms:
            return f"the {self.rooms[key].type} of {self._size(key)}"
        obj = self.objects[key]
        return f"the {' '.join(filter(None, (_color_of(obj), obj.category)))} in the {self._room_type(obj)}"

    @cached_property
    def _geometry(self) -> Geometry:
        return Geometry(self._listed, self._loosely)

    def _rows(self, predicate: str) -> Iterable[Row]:
        if predicate == "in":
            return [(obj.id, room_key(obj.room)) for obj in self._listed]
        if measure := _MEASURES.get(predicate):
            areas = [(key, room.area_m2) for key, room in self.rooms.items() if predicate == "volume"]
            return [(key, round(measure(obj), 6)) for key, obj in self.objects.items()] + areas
        keys = self._members(predicate)
        return self._geometry.rows(predicate) if keys is None else zip(keys)

    def _members(self, predicate: str) -> list[str] | None:
        kind, _, name = predicate.partition(":")
        if kind == "id":
            return [name]
        if kind == "room":
            return [key for key, room in self.rooms.items() if name in (ROOM, room.type)]
        if kind == "object" and name == THING:
            return [key for key, obj in self.objects.items() if obj.category not in OPENINGS]
        if kind == "object":
            categories = words().groups.get(name, (name,))
            return [key for key, obj in self.objects.items() if obj.category in categories]
        if predicate in COLORS or predicate in SURFACES:
            look = _color_of if predicate in COLORS else surface_of
            return [key for key, obj in self.objects.items() if look(obj) == predicate]
        if predicate == EVERYTHING:
            return [*self.rooms, *(self._members(f"object:{THING}") or ())]
        return [*self.rooms, *self.objects] if predicate == "anything" else None

    def _aggregates(self) -> dict[str, Aggregate]:
        each: dict[str, Callable[[str], str]] = {
            "which": self.described,
            "kind": lambda key: self.rooms[key].type if key in self.rooms else self.objects[key].category,
            "where": lambda key: self._room_type(self.objects[key]),
            "color": self._color,
            "size": self._size,
            **{name: partial(self._metres, name) for name in ("height", "width", "length")},
        }
        bounds = zip(BOUNDS, (eq, ge, le, gt, lt), strict=True)
        return {
            **{name: partial(map, tell) for name, tell in each.items()},
            **{f"{b} {n}": partial(_amount, test, n) for (b, test), n in product(bounds, range(len(NUMBERS)))},
            "far": lambda metres: [f"{min(metres):.2f} m"] if metres else [],
        }

    def _room_type(self, obj: Object) -> str:
        return self.rooms[room_key(obj.room)].type

    def _color(self, key: str) -> str:
        if color := _color_of(obj := self.objects[key]):
            return color
        raise Unanswerable(f"the {obj.category} has no single colour")

    def _size(self, key: str) -> str:
        if key in self.rooms:
            return f"{self.rooms[key].area_m2:.1f} square metres"
        return "{:.2f} m wide by {:.2f} m high by {:.2f} m deep".format(*self.objects[key].size)

    def _metres(self, measure: str, key: str) -> str:
        return f"{_MEASURES[measure](self.objects[key]):.2f} m"


def room_key(room_id: str) -> str:
    """A room may have the same id as an object."""
    return f"room\0{room_id}"


def _color_of(obj: Object) -> str | None:
    painted = obj.model or obj.category not in catalogue() or "main" in style_of(obj).paints
    return obj.color if painted else None


def _amount(test: Callable[[int, int], bool], number: int, things: Sequence[Any]) -> list[str]:
    return ["yes" if test(len(set(things)), number) else "no"]


def _said(values: frozenset[Any]) -> str:
    return ", ".join(sorted(map(str, values))) or NOTHING
