"""A house, indexed for questions."""

from collections import defaultdict
from functools import cached_property

from eqa.house.model import House, Object, Room
from eqa.house.probes import Probe, find_probes
from eqa.house.relations import Relations, find_relations


class Facts:
    """`by_category[room id][category]` lists objects; the key None stands for the whole house."""

    def __init__(self, house: House) -> None:
        self.house = house
        self.objects = {obj.id: obj for obj in house.objects}
        self.rooms = {room.id: room for room in house.rooms}
        self.by_type: dict[str, list[Room]] = {}
        self.by_category: dict[str | None, dict[str, list[Object]]] = defaultdict(dict)
        for room in house.rooms:
            self.by_type.setdefault(room.type, []).append(room)
        for obj in house.objects:
            for scope in (None, obj.room):
                self.by_category[scope].setdefault(obj.category, []).append(obj)

    @cached_property
    def relations(self) -> Relations:
        return find_relations(self.house)

    @cached_property
    def probes(self) -> dict[str, list[Probe]]:
        return find_probes(self.house)
