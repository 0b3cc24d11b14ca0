"""What a set of houses usually holds, so that questions about what is absent are as natural as the others."""

from collections import Counter
from dataclasses import dataclass, field

from eqa.house.model import UNKNOWN, House, Object

Usual = dict[str, dict[str, float]]
"""For each room type, the share of such rooms that have each conspicuous category."""

_RAREST_SHARE, _CONSPICUOUS_SHARE = 0.08, 0.9
# This much of a side, at the distance from which a probe is seen, is enough pixels to count as seen.
_LEAST_SIDE_M2, _HIGHEST_M = 0.1, 1.9


@dataclass
class Survey:
    rooms: Counter[str] = field(default_factory=Counter)
    holding: Counter[tuple[str, str]] = field(default_factory=Counter)
    conspicuous: Counter[tuple[str, bool]] = field(default_factory=Counter)

    @staticmethod
    def of(house: House) -> Survey:
        types = {room.id: room.type for room in house.rooms}
        held = {(obj.room, obj.category) for obj in house.objects}
        return Survey(
            Counter(types.values()),
            Counter((types[room], category) for room, category in held),
            Counter((obj.category, is_conspicuous(obj)) for obj in house.objects),
        )

    def add(self, other: Survey) -> None:
        for name, counts in vars(other).items():
            getattr(self, name).update(counts)

    def usual(self) -> Usual:
        usual: Usual = {room_type: {} for room_type in sorted(self.rooms) if room_type != UNKNOWN}
        for (room_type, category), count in sorted(self.holding.items()):
            plain, missable = (self.conspicuous[category, each] for each in (True, False))
            share, known = count / self.rooms[room_type], UNKNOWN not in (room_type, category)
            if known and share >= _RAREST_SHARE and plain >= _CONSPICUOUS_SHARE * (plain + missable):
                usual[room_type][category] = share
        return usual


def is_conspicuous(obj: Object) -> bool:
    """Whether a look round the room would hardly miss it."""
    width, height, depth = obj.size
    return not obj.enclosed and max(width, depth) * height >= _LEAST_SIDE_M2 and obj.bottom_m < _HIGHEST_M
