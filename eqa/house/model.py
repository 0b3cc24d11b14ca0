"""The House: what every importer and furnisher makes, and everything else reads.

Metres and degrees; Y is up and the axes are right-handed. Points on the plan are (x, z). Something
with yaw θ faces (sin θ, cos θ), so a growing yaw turns it to its left.
"""

from collections import Counter
from typing import Annotated, Literal, Self

import shapely
from pydantic import AfterValidator, Field, model_validator

from eqa.files import Record, digest
from eqa.house.models import Model
from eqa.house.parts import compile_style

MAX_SIDE_M = 100.0
MAX_OBJECT_COUNT = 10_000
_MAX_MODEL_CHARACTERS = 2_000_000 * 22 * 4 // 3
UNKNOWN = "unknown"
BUILDING_CLASSES = ("wall", "floor", "ceiling", "door", "window")

Coordinate = Annotated[float, Field(ge=-10_000, le=10_000)]
Length = Annotated[float, Field(gt=0, le=MAX_SIDE_M)]
Point = tuple[Coordinate, Coordinate]
Channel = Annotated[int, Field(ge=0, le=255)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Pattern = Literal[
    "plain",
    "planks",
    "tiles",
    "carpet",
    "bricks",
    "stripes",
    "plaster",
    "parquet",
    "checker",
    "marble",
    "concrete",
    "panels",
    "dots",
]


def _check_parts(lines: tuple[str, ...]) -> tuple[str, ...]:
    compile_style(lines)
    return lines


Parts = Annotated[tuple[str, ...], Field(max_length=200), AfterValidator(_check_parts)]


class Finish(Record):
    """The look of a floor or wall: a repeating pattern in one tint."""

    pattern: Pattern = "plain"
    rgb: tuple[Channel, Channel, Channel] = (225, 220, 210)


class Room(Record):
    """A piece of floor. Its outline runs along the middle of its walls and is not closed."""

    id: Name
    type: Annotated[str, Field(min_length=1, max_length=40)]
    outline: tuple[Point, ...] = Field(min_length=3, max_length=1000)
    floor: Finish = Finish(pattern="planks", rgb=(190, 155, 115))
    walls: Finish = Finish(pattern="plaster")
    outdoor: bool = False

    @property
    def polygon(self) -> shapely.Polygon:
        return shapely.Polygon(self.outline)

    @model_validator(mode="after")
    def _is_simple(self) -> Self:
        if not self.polygon.is_valid:
            raise ValueError(f"the outline of room {self.id!r} crosses itself or has no area")
        return self


class Segment(Record):
    start: Point
    end: Point

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.start == self.end:
            raise ValueError("start and end are the same point")
        return self


class Wall(Segment):
    """A straight wall from floor to ceiling, given by its middle line."""

    thickness_m: float = Field(default=0.1, ge=0.01, le=2)


class Opening(Segment):
    """A hole in the wall that it lies along. A `doorway` has nothing in it, and may also be a hatch or
    the air above a low wall. `depth_m` cuts deeper than the nearest wall, for walls that are doubled or curved.
    """

    kind: Literal["doorway", "closed door", "window"]
    bottom_m: float = Field(default=0.0, ge=0)
    top_m: Length = 2.1
    depth_m: float = Field(default=0.0, ge=0, le=4)

    @model_validator(mode="after")
    def _has_height(self) -> Self:
        if self.bottom_m >= self.top_m:
            raise ValueError("bottom_m must be below top_m")
        return self


class Object(Record):
    """A thing in a box: `size` is its width, height and depth before it is turned by `yaw_deg`.

    Its shape is the house's `model` of that name, or else its own `parts`, or else its category's `style`.
    """

    id: Name
    category: Name
    color: Name | None = None
    room: Name
    center: tuple[Coordinate, Coordinate, Coordinate]
    size: tuple[Length, Length, Length]
    yaw_deg: float = 0.0
    style: Name | None = None
    parts: Parts | None = None
    model: Name | None = None
    support: Name | None = None
    enclosed: bool = False

    @property
    def bottom_m(self) -> float:
        return self.center[1] - self.size[1] / 2

    @property
    def top_m(self) -> float:
        return self.center[1] + self.size[1] / 2


class House(Record):
    """One storey of rooms, walls and objects."""

    format: Literal["eqa-house"] = "eqa-house"
    version: Literal[1] = 1
    id: Name
    height_m: float = Field(default=2.6, ge=1.8, le=20)
    rooms: tuple[Room, ...] = Field(min_length=1, max_length=1000)
    walls: tuple[Wall, ...] = Field(default=(), max_length=10_000)
    openings: tuple[Opening, ...] = Field(default=(), max_length=10_000)
    objects: tuple[Object, ...] = Field(default=(), max_length=MAX_OBJECT_COUNT)
    models: dict[str, Model] = Field(default_factory=dict)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The rooms' least x and z, then their greatest."""
        xs, zs = zip(*(point for room in self.rooms for point in room.outline), strict=True)
        return min(xs), min(zs), max(xs), max(zs)

    @property
    def layout_key(self) -> str:
        """The same for houses with the same floor plan, whatever their ids and furniture."""
        outlines = sorted(sorted(room.outline) for room in self.rooms)
        return digest(repr(outlines).encode())

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        x0, z0, x1, z1 = self.bounds
        if (side := max(x1 - x0, z1 - z0)) > MAX_SIDE_M:
            raise ValueError(f"the house is {side:.0f} m across, over the limit of {MAX_SIDE_M:.0f}; use metres")
        rooms, objects = Counter(room.id for room in self.rooms), Counter(obj.id for obj in self.objects)
        for kind, ids in (("room", rooms), ("object", objects)):
            if repeated := [name for name, count in ids.items() if count > 1]:
                raise ValueError(f"two {kind}s have the id {repeated[0]!r}")
        for obj in self.objects:
            if obj.room not in rooms:
                raise ValueError(f"object {obj.id!r} is in room {obj.room!r}, which does not exist")
            if obj.support is not None and (obj.support not in objects or obj.support == obj.id):
                raise ValueError(f"object {obj.id!r} stands on {obj.support!r}, which is not another object")
            if obj.model is not None and obj.model not in self.models:
                raise ValueError(f"object {obj.id!r} has the model {obj.model!r}, which does not exist")
        points = [obj.center[::2] for obj in self.objects]
        points += [end for segment in (*self.walls, *self.openings) for end in (segment.start, segment.end)]
        if far := [(x, z) for x, z in points if max(x0 - x, x - x1, z0 - z, z - z1) > MAX_SIDE_M]:
            raise ValueError(f"something at {far[0]} is more than {MAX_SIDE_M:.0f} m from the rooms")
        if sum(len(self.models[obj.model].triangles) for obj in self.objects if obj.model) > _MAX_MODEL_CHARACTERS:
            raise ValueError("the objects' models add up to more than the limit of 2 million triangles")
        return self
