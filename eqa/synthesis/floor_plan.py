"""Empty houses: a rectangle cut into rooms, joined by doorways, with windows and a front door."""

from dataclasses import dataclass
from itertools import combinations
from random import Random

from eqa.house.model import House, Opening, Point, Room, Wall
from eqa.synthesis.finishes import choose_finishes

WALL_M = 0.1
_MIN_ROOM_SIDE_M = 2.6
_MIN_SHARED_WALL_M = 1.6
# Room types in the order in which a growing house gets them, with their relative sizes.
_PROGRAMME = (
    ("living room", 6),
    ("kitchen", 4),
    ("bedroom", 3),
    ("bathroom", 1),
    ("dining room", 5),
    ("office", 2),
    ("bedroom", 3),
)


@dataclass(frozen=True)
class Rect:
    """An upright rectangle on the plan."""

    x0: float
    z0: float
    x1: float
    z1: float

    @property
    def area(self) -> float:
        return (self.x1 - self.x0) * (self.z1 - self.z0)

    @property
    def corners(self) -> tuple[Point, ...]:
        return (self.x0, self.z0), (self.x1, self.z0), (self.x1, self.z1), (self.x0, self.z1)

    def grown(self, by_m: float) -> "Rect":
        return Rect(self.x0 - by_m, self.z0 - by_m, self.x1 + by_m, self.z1 + by_m)

    def overlaps(self, other: "Rect") -> bool:
        return self.x0 < other.x1 and other.x0 < self.x1 and self.z0 < other.z1 and other.z0 < self.z1

    def contains(self, other: "Rect") -> bool:
        return self.x0 <= other.x0 and other.x1 <= self.x1 and self.z0 <= other.z0 and other.z1 <= self.z1

    @staticmethod
    def around(*points: Point) -> "Rect":
        xs, zs = zip(*points, strict=True)
        return Rect(min(xs), min(zs), max(xs), max(zs))


def draw_floor_plan(house_id: str, rng: Random) -> House:
    """A house of four to seven rooms, with nothing in them."""
    count = rng.randint(4, len(_PROGRAMME))
    area, aspect = count * rng.uniform(16, 22), rng.uniform(0.7, 1.4)
    outline = Rect(0, 0, round((area * aspect) ** 0.5, 2), round((area / aspect) ** 0.5, 2))
    rects, walls = _divide(outline, count, rng)
    types = [name for name, _ in sorted(_PROGRAMME[:count], key=lambda entry: entry[1] + rng.uniform(0, 2))]
    rooms = []
    for index, (rect, room_type) in enumerate(zip(sorted(rects, key=lambda rect: rect.area), types, strict=True)):
        floor, paint = choose_finishes(room_type, rng)
        rooms.append(Room(id=f"room-{index}", type=room_type, outline=rect.corners, floor=floor, walls=paint))
    return House(
        id=house_id,
        height_m=round(rng.uniform(2.5, 3.0), 2),
        rooms=tuple(rooms),
        walls=tuple(Wall(start=start, end=end, thickness_m=WALL_M) for start, end in walls),
        openings=(*_doorways(rects, rng), *_outer_openings(rects, outline, rng)),
    )


def _sides(rect: Rect) -> list[tuple[Point, Point]]:
    return [(rect.corners[i - 1], rect.corners[i]) for i in range(4)]


def _divide(outline: Rect, count: int, rng: Random) -> tuple[list[Rect], list[tuple[Point, Point]]]:
    """Cut the largest room across its longer side until there are enough."""
    rects, walls = [outline], _sides(outline)
    while len(rects) < count:
        old = max(rects, key=lambda rect: rect.area)
        wide = old.x1 - old.x0 > old.z1 - old.z0
        low, high = (old.x0, old.x1) if wide else (old.z0, old.z1)
        margin = min(max(_MIN_ROOM_SIDE_M, 0.35 * (high - low)), (high - low) / 2)
        cut = round(rng.uniform(low + margin, high - margin), 2)
        start, end = ((cut, old.z0), (cut, old.z1)) if wide else ((old.x0, cut), (old.x1, cut))
        rects.remove(old)
        rects += [Rect(old.x0, old.z0, *end), Rect(*start, old.x1, old.z1)]
        walls.append((start, end))
    return rects, walls


def _doorways(rects: list[Rect], rng: Random) -> list[Opening]:
    """A random spanning tree of neighbouring rooms, and sometimes a second way round."""
    pairs = list(combinations(range(len(rects)), 2))
    rng.shuffle(pairs)
    group = list(range(len(rects)))
    doorways = []
    for i, j in pairs:
        a, b = rects[i], rects[j]
        start, end = (max(a.x0, b.x0), max(a.z0, b.z0)), (min(a.x1, b.x1), min(a.z1, b.z1))
        shortest, longest = sorted((end[0] - start[0], end[1] - start[1]))
        if shortest == 0 and longest >= _MIN_SHARED_WALL_M and (group[i] != group[j] or rng.random() < 0.2):
            group = [group[i] if each == group[j] else each for each in group]
            width_m = rng.uniform(0.95, min(1.6, longest - 0.5))
            start, end = _somewhere_along(start, end, width_m, rng)
            doorways.append(Opening(kind="doorway", start=start, end=end))
    return doorways


def _outer_openings(rects: list[Rect], outline: Rect, rng: Random) -> list[Opening]:
    inner = outline.grown(-0.01)
    outer = [side for rect in rects for side in _sides(rect) if not Rect.around(*side).overlaps(inner)]
    rng.shuffle(outer)
    start, end = _somewhere_along(*outer.pop(), 0.95, rng)
    openings = [Opening(kind="closed door", start=start, end=end)]
    for side in outer:
        if rng.random() < 0.65:
            start, end = _somewhere_along(*side, rng.uniform(0.9, 1.5), rng)
            openings.append(Opening(kind="window", start=start, end=end, bottom_m=1.0, top_m=2.1))
    return openings


def _somewhere_along(start: Point, end: Point, width_m: float, rng: Random) -> tuple[Point, Point]:
    length = abs(end[0] - start[0]) + abs(end[1] - start[1])
    offset = rng.uniform(0.25, length - width_m - 0.25)

    def at(distance: float) -> Point:
        x, z = (round(a + (b - a) * distance / length, 2) for a, b in zip(start, end, strict=True))
        return x, z

    return at(offset), at(offset + width_m)
