"""Empty houses: a layout given walls, doorways, windows and a front door."""

from collections.abc import Iterator
from itertools import combinations
from random import Random
from typing import Any

from eqa.house.model import House, Opening, Point, Room, Wall
from eqa.house.rooms import room_looks, room_types
from eqa.synthesis.layout import DOOR_UNITS, Plot, lay_out
from eqa.synthesis.rectangles import Rect

WALL_M = 0.1
_PARAPET_M, _JAMB_M = 0.95, 0.22
_SHARED_ROOMS = {"living room", "dining room", "kitchen", "lobby", "corridor"}
_ENTRANCES = ("lobby", "living room", "corridor", "kitchen", "dining room")


def draw_floor_plan(house_id: str, area_m2: float, rng: Random) -> House:
    """A house of about `area_m2`, with nothing in it."""
    unit_m, height_m = round(rng.uniform(0.5, 0.6), 2), round(rng.uniform(2.55, 3.1), 2)
    plots = lay_out(area_m2, unit_m, rng)
    plan = _Plan(plots, unit_m, rng)
    rooms = [
        Room(id=f"room-{index}", outline=tuple(map(plan.metres, plot.rect.corners)), **room_looks(plot.type, rng))
        for index, plot in enumerate(plots)
    ]
    lines = [line for _, line, _ in plan.outer] + [line for _, _, line in plan.shared]
    return House(
        id=house_id,
        height_m=height_m,
        rooms=tuple(rooms),
        walls=tuple(Wall(start=plan.metres(line[:2]), end=plan.metres(line[2:]), thickness_m=WALL_M) for line in lines),
        openings=(*plan.doorways(), *plan.outer_openings(height_m)),
    )


class _Plan:
    """`shared` holds the walls between two rooms; `outer` the others, each with whether it faces open ground."""

    def __init__(self, plots: list[Plot], unit_m: float, rng: Random) -> None:
        self._unit_m, self._rng = unit_m, rng
        self._corner = min(plot.rect.x0 for plot in plots), min(plot.rect.z0 for plot in plots)
        self.shared = [(a, b, line) for a, b in combinations(plots, 2) if (line := a.rect.contact(b.rect))]
        self.outer = []
        for plot in plots:
            taken = [line for a, b, line in self.shared if plot is a or plot is b]
            others = [other.rect for other in plots if other is not plot]
            for line in (part for side in plot.rect.sides for part in _without(side, taken)):
                view = line.grown(3, 0) if line.x0 == line.x1 else line.grown(0, 3)
                self.outer.append((plot, line, not any(map(view.overlaps, others))))

    def metres(self, point: Point) -> Point:
        return round((point[0] - self._corner[0]) * self._unit_m, 2), round(
            (point[1] - self._corner[1]) * self._unit_m, 2
        )

    def doorways(self) -> Iterator[Opening]:
        """One to each room's parent, and sometimes a second way round. Shared rooms often open wide."""
        for a, b, line in self.shared:
            shared_rooms = {a.type, b.type} <= _SHARED_ROOMS
            if b.parent is a or (shared_rooms and line.length >= DOOR_UNITS and self._rng.random() < 0.5):
                wide = (shared_rooms or b.type == "patio") and self._rng.random() < 0.6
                yield self._opening(
                    line, self._rng.uniform(1.4, 2.8) if wide else self._rng.uniform(0.85, 1.1), "doorway"
                )

    def outer_openings(self, height_m: float) -> Iterator[Opening]:
        free = [(plot, line) for plot, line, clear in self.outer if clear and line.length >= DOOR_UNITS]
        self._rng.shuffle(free)
        doors = [next(((p, line) for name in _ENTRANCES for p, line in free if p.type == name), None)]
        doors.append(
            max(((p, line) for p, line in free if p.type == "garage"), key=lambda e: e[1].length, default=None)
        )
        for plot, line in free:
            if (plot, line) in doors:
                yield self._opening(line, 2.6 if plot.type == "garage" else 0.95, "closed door")
            elif not room_types()[plot.type].outdoor and plot.type != "elevator" and self._rng.random() < 0.7:
                width_m, bottom_m = (0.7, 1.4) if plot.type == "bathroom" else (self._rng.uniform(1, 1.7), 0.98)
                yield self._opening(line, width_m, "window", bottom_m=bottom_m)
        for plot, line, _ in self.outer:
            if room_types()[plot.type].outdoor:
                start, end = self._stretch(line, WALL_M / 2, line.length * self._unit_m - WALL_M)
                yield Opening(kind="doorway", start=start, end=end, bottom_m=_PARAPET_M, top_m=height_m)

    def _opening(self, line: Rect, width_m: float, kind: Any, **heights: float) -> Opening:
        room_m = line.length * self._unit_m - 2 * _JAMB_M
        width_m = min(width_m, room_m)
        start, end = self._stretch(line, _JAMB_M + self._rng.uniform(0, room_m - width_m), width_m)
        return Opening(kind=kind, start=start, end=end, **heights)

    def _stretch(self, line: Rect, offset_m: float, width_m: float) -> tuple[Point, Point]:
        (x, z), (dx, dz) = self.metres(line[:2]), (0, 1) if line.x0 == line.x1 else (1, 0)
        start, end = ((round(x + dx * far, 2), round(z + dz * far, 2)) for far in (offset_m, offset_m + width_m))
        return start, end


def _without(side: Rect, taken: list[Rect]) -> Iterator[Rect]:
    """The stretches of a side that no line of `taken` covers."""
    start = side.x0, side.z0
    for line in [*sorted(filter(side.contains, taken)), Rect(side.x1, side.z1, side.x1, side.z1)]:
        if start != line[:2]:
            yield Rect(*start, line.x0, line.z0)
        start = line.x1, line.z1
