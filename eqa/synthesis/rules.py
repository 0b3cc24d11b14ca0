"""The rule-based furnisher: each category says where it goes and with what, and spots are tried until one is clear."""

from random import Random
from typing import Any

from eqa.house.catalogue import Catalogue, Category, style_of
from eqa.house.model import House, Object
from eqa.synthesis.company import spots_by
from eqa.synthesis.room_space import FLAT_M, RoomSpace, Size, Spot, Volume

ESSENTIAL = 0.85
_TRIES, _ESSENTIAL_TRIES = 8, 60
_FRONT_CLEARANCE_M, _WALKWAY_M = 0.6, 0.35
# A room of this area gets each category with its listed chance. Larger rooms get more.
_USUAL_M2 = 20
_PLACES = ("wall", "middle", "window", "hung", "ceiling", "on")
_LOWEST_OVERHEAD_M = 2.0


def furnish(house: House, catalogue: Catalogue, rng: Random) -> House:
    """Fill the rectangular rooms of an empty house. A living room stands in for a missing bedroom or kitchen."""
    types = {room.type for room in house.rooms}
    wishes = {name: _wishes(catalogue, name, {"bedroom", "kitchen"} - types) for name in types}
    spaces = [RoomSpace(house, room, rng) for room in house.rooms]
    for space in spaces:
        _Furnisher(space, wishes[space.room.type], catalogue, rng).fill()
    return house.model_copy(update={"objects": tuple(obj for space in spaces for obj, _ in space.placed)})


def _wishes(catalogue: Catalogue, room_type: str, missing: set[str]) -> dict[str, float]:
    """Each category's chance: essentials first, then by place, and large before small."""
    chances = {name: each.rooms[room_type] for name, each in catalogue.items() if room_type in each.rooms}
    for other in sorted(missing) if room_type == "living room" else ():
        chances |= {name: 1.0 for name, each in catalogue.items() if each.rooms.get(other, 0) >= ESSENTIAL}

    def urgency(name: str) -> tuple[bool, int, float]:
        category = catalogue[name]
        later = chances[name] < ESSENTIAL or category.place not in ("wall", "middle")
        return later, later * _PLACES.index(category.place), -category.size[0] * category.size[2]

    return {name: chances[name] for name in sorted(chances, key=urgency)}


def _margin_m(category: Category) -> float:
    return _WALKWAY_M + 0.5 * any(where == "around" for _, where, _ in category.company)


def _clearance(category: Category, spot: Spot) -> Volume | None:
    """The space that must stay free by an object."""
    width, height, depth = spot.size
    if category.place == "ceiling" or (category.place == "middle" and height < FLAT_M):
        return None
    if category.place == "middle":
        return spot.offset(0, 0, (width + 2 * _WALKWAY_M, min(height, 1), depth + 2 * _margin_m(category))).volume
    ahead_m = (depth + _FRONT_CLEARANCE_M) / 2 + 0.01
    return spot.offset(0, ahead_m, (width, height, _FRONT_CLEARANCE_M), spot.bottom_m).volume


class _Furnisher:
    def __init__(self, space: RoomSpace, wishes: dict[str, float], catalogue: Catalogue, rng: Random) -> None:
        self.space, self.wishes, self.catalogue, self.rng = space, wishes, catalogue, rng
        self.present: set[str] = set()
        self.surfaces: dict[str, list[tuple[Object, Spot]]] = {}
        self.tops: dict[str, list[list[list[float]]]] = {}

    def fill(self) -> None:
        plenty = min(max(self.space.inside.area / _USUAL_M2, 1), 1.8)
        for name, chance in self.wishes.items():
            if name not in self.present and (chance >= ESSENTIAL or self.rng.random() < min(chance * plenty, 0.85)):
                self._place(name, _ESSENTIAL_TRIES if chance >= ESSENTIAL else _TRIES)
                for _ in range(self.rng.randrange(self.catalogue[name].most)):
                    self._place(name, _TRIES)

    def _size(self, category: Category) -> Size:
        """Large furniture varies most in its width."""
        width, height, depth = category.size
        scale, stretch = self.rng.uniform(0.92, 1.08), self.rng.uniform(0.85, 1.15) if width > 0.8 else 1
        return (
            round(width * scale * stretch, 3),
            round(height * self.rng.uniform(0.94, 1.06), 3),
            round(depth * scale, 3),
        )

    def _place(self, name: str, tries: int) -> None:
        category, space = self.catalogue[name], self.space
        size = self._size(category)
        if category.place == "on":
            return self._on_support(name, category, size)
        if category.place == "window":
            return self._at_window(name, size)
        if category.place == "ceiling":
            size = (size[0], round(min(size[1], space.height_m - _LOWEST_OVERHEAD_M), 3), size[2])
        for _ in range(0 if category.place == "ceiling" and space.room.outdoor else tries):
            if space.fits(spot := self._propose(category, size)):
                clearance = _clearance(category, spot)
                if not clearance or spot.volume.top_m < FLAT_M or not clearance.meets(space.solid):
                    return self._add(spot, name, clearance)

    def _propose(self, category: Category, size: Size) -> Spot:
        space = self.space
        if category.place == "ceiling":
            return space.anywhere(size, 0.8, space.height_m - size[1])
        if category.place == "middle":
            return space.anywhere(size, _margin_m(category))
        bottom_m = category.hang_m + self.rng.uniform(0, 0.1) if category.place == "hung" else 0
        return space.backed(space.anywhere(size, 0.02, bottom_m))

    def _add(self, spot: Spot, name: str, clearance: Volume | None = None, looks: dict[str, Any] | None = None) -> None:
        """Put an object in the room, then its company, and only then claim the space around it."""
        obj = self.space.add(spot, looks or self.catalogue.looks(name, self.rng))
        self.present.add(name)
        self.surfaces.setdefault(name, []).append((obj, spot))
        for other, where, chance in self.catalogue[name].company:
            repeats = where in ("around", "sides", "seat") and not self.catalogue[other].company
            if other in self.wishes and (repeats or other not in self.present) and self.rng.random() < chance:
                size, alike = self._size(self.catalogue[other]), self.catalogue.looks(other, self.rng)
                for near in spots_by(spot, where, size, self.catalogue[other], self.space, self.rng):
                    if self.space.fits(near):
                        self._add(near, other, looks=alike)
                        if where not in ("around", "sides"):
                            break
        if clearance:
            self.space.kept_clear.append(clearance)

    def _at_window(self, name: str, size: Size) -> None:
        if self.space.windows:
            window = self.rng.choice(self.space.windows)
            size = (round(window.size[0] + 0.45, 3), round(window.size[1] + 0.15, 3), size[2])
            spot = self.space.backed(window.offset(0, 0, size, window.bottom_m))
            in_the_way = self.space.solid + self.space.doors
            if self.space.inside.contains(spot.volume.rect) and not spot.volume.meets(in_the_way):
                self._add(spot, name)

    def _on_support(self, name: str, category: Category, size: Size) -> None:
        supports = [each for other in category.supports for each in self.surfaces.get(other, ())]
        for support, base in self.rng.choices(supports, k=3) if supports else ():
            if support.id not in self.tops:
                self.tops[support.id] = style_of(support).boxes(support.size, "top").tolist()
            if not (tops := self.tops[support.id]):
                continue
            (x0, _, z0), (x1, top_m, z1) = self.rng.choice(tops)
            headroom_m = min((low[1] - top_m for low, _ in tops if low[1] > top_m), default=size[1])
            if x1 - x0 < size[0] or z1 - z0 < size[2] or headroom_m < size[1]:
                continue
            x, z = (
                self.rng.uniform(x0 + size[0] / 2, x1 - size[0] / 2),
                self.rng.uniform(z0 + size[2] / 2, z1 - size[2] / 2),
            )
            spot = base.offset(x, z, size, support.center[1] + top_m)
            others = list(filter(base.volume.__ne__, self.space.solid))
            if spot.volume.top_m < self.space.height_m and not spot.volume.meets(others):
                self.space.add(spot, self.catalogue.looks(name, self.rng), support.id)
                return
