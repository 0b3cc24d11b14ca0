"""ProcTHOR houses.

ProcTHOR's axes are left-handed, so x and yaw change sign here. Its meshes live inside Unity and
its objects have no colour: each gets the catalogue's mesh and a colour drawn by seed.
"""

import math
import re
from random import Random
from typing import Any

import shapely
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator
from pydantic.alias_generators import to_camel

from eqa.errors import InputError
from eqa.files import validate
from eqa.formats.procthor_assets import Assets, Vector, identify, shrink_into
from eqa.house.catalogue import catalogue
from eqa.house.model import House, Object, Opening, Point, Room
from eqa.house.rooms import room_looks
from eqa.house.support import rest_on

# The source's walls have no thickness, and its furniture stands right against them.
_WALL_M = 0.02
_NEWEST_SCHEMA = 1


class _Source(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Room(_Source):
    id: str
    room_type: str
    floor_polygon: list[Vector]


class _Wall(_Source):
    id: str
    polygon: list[Vector] = Field(min_length=4)
    empty: bool | None = None


class _Corner(Vector):
    z: float = 0.0


class _Hole(_Source):
    wall0: str
    room0: str
    room1: str | None = None
    corners: tuple[_Corner, _Corner] = Field(validation_alias=AliasChoices("holePolygon", "boundingBox"))

    @field_validator("corners", mode="before")
    @classmethod
    def _from_box(cls, value: Any) -> Any:
        return (value.get("min"), value.get("max")) if isinstance(value, dict) else value


class _Object(_Source):
    id: str
    asset_id: str
    position: Vector
    rotation: Vector
    children: list[_Object] | None = None


class _Metadata(_Source):
    version: str | None = Field(default=None, alias="schema")

    @field_validator("version")
    @classmethod
    def _is_known(cls, value: str | None) -> str | None:
        if (major := re.match(r"\d+", value or "")) and int(major[0]) > _NEWEST_SCHEMA:
            raise ValueError(f"is {value}, and this eqa reads ProcTHOR's schemas up to {_NEWEST_SCHEMA}.x")
        return value


class _House(_Source):
    metadata: _Metadata | None = None
    rooms: list[_Room] = Field(min_length=1)
    walls: list[_Wall] = Field(min_length=1)
    doors: list[_Hole] | None = None
    windows: list[_Hole] | None = None
    objects: list[_Object] | None = None


def convert(data: Any, house_id: str, source: str, assets: Assets | None = None, seed: int = 0) -> House:
    """One ProcTHOR document as a House. `source` names it in errors."""
    given = validate(_House, data, source)
    # Seeded by content, so that a renamed file gives the same house.
    rng = Random(f"{seed} {[room.floor_polygon for room in given.rooms]} {len(given.objects or ())}")
    rooms = [validate(Room, _room(room, rng), f"{source}: room {room.id}") for room in given.rooms]
    walls = {wall.id: wall for wall in given.walls}
    holes = [(door, "closed door" if door.room1 in (door.room0, None) else "doorway") for door in given.doors or ()]
    holes += [(window, "window") for window in given.windows or ()]
    if lost := [hole.wall0 for hole, _ in holes if hole.wall0 not in walls]:
        raise InputError(f"{source}: a door or window is in wall {lost[0]!r}, which does not exist")
    ends = {tuple(sorted(map(_point, wall.polygon[:2]))) for wall in given.walls if not wall.empty}
    openings = [validate(Opening, _opening(hole, kind, walls[hole.wall0]), source) for hole, kind in holes]
    house = {
        "id": house_id,
        "height_m": round(max(corner.y for wall in given.walls for corner in wall.polygon), 3),
        "rooms": rooms,
        "walls": [{"start": start, "end": end, "thickness_m": _WALL_M} for start, end in sorted(ends) if start != end],
        "openings": openings,
        "objects": _Furniture(rooms, openings, assets or {}, rng, source).convert(given.objects or [], None),
    }
    return validate(House, house, source)


def _point(vector: Vector) -> Point:
    return round(0.0 - vector.x, 4), round(vector.z, 4)


def _room(room: _Room, rng: Random) -> dict[str, Any]:
    room_type = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", room.room_type).lower()
    outline = [_point(corner) for corner in room.floor_polygon]
    return {"id": room.id, "outline": outline, **room_looks(room_type, rng)}


def _opening(hole: _Hole, kind: str, wall: _Wall) -> dict[str, Any]:
    a, b = map(_point, wall.polygon[:2])
    length = math.dist(a, b) or 1.0
    start, end = (
        [round(p + (q - p) * corner.x / length, 4) for p, q in zip(a, b, strict=True)] for corner in hole.corners
    )
    bottom_m, top_m = (round(max(corner.y, 0), 3) for corner in hole.corners)
    return {"kind": kind, "start": start, "end": end, "bottom_m": bottom_m, "top_m": top_m}


class _Furniture:
    """Converts one house's tree of objects."""

    def __init__(self, rooms: list[Room], openings: list[Opening], assets: Assets, rng: Random, source: str) -> None:
        self.rooms, self.assets, self.rng, self.source = rooms, assets, rng, source
        self.floors = shapely.STRtree([room.polygon for room in rooms])
        doorways = shapely.MultiLineString([(o.start, o.end) for o in openings if o.kind == "doorway"])
        approaches = doorways.buffer(0.4, cap_style="flat")
        self.spaces = {room.id: room.polygon.buffer(0.03, join_style="mitre") - approaches for room in rooms}
        self.taken: set[str] = set()

    def convert(self, given: list[_Object], parent: Object | None) -> list[Object]:
        objects = []
        for each in given:
            obj = self._object(each, parent)
            # ProcTHOR also files chairs under their table, although they stand on the floor.
            if parent is not None and (obj.bottom_m > 0.02 or parent.category in ("box", "garbage can")):
                obj = rest_on(obj, parent)
            elif each.asset_id not in self.assets:
                obj = shrink_into(obj, self.spaces[obj.room])
            objects += [obj, *self.convert(each.children or [], obj)]
        return objects

    def _object(self, given: _Object, parent: Object | None) -> Object:
        name, style, size = identify(given.asset_id, self.assets, given.position.y, parent is None)
        x, z = _point(given.position)
        object_id = given.id if given.id not in self.taken else f"{given.id}#{len(self.taken)}"
        self.taken.add(object_id)
        obj = {
            "id": object_id,
            "room": parent.room if parent else self.rooms[self.floors.nearest(shapely.Point(x, z))].id,
            "center": (x, round(given.position.y, 4), z),
            "size": [round(max(side, 0.004), 4) for side in _tipped(size, given.rotation)],
            "yaw_deg": round(-given.rotation.y % 360, 2),
            **catalogue().looks(name, self.rng, style),
        }
        return validate(Object, obj, f"{self.source}: object {given.id}")


def _tipped(size: tuple[float, float, float], rotation: Vector) -> tuple[float, float, float]:
    """The box of an object that may lie on its side. Unity rolls about z first, then pitches about x."""
    width, height, depth = size
    if 45 < rotation.z % 180 < 135:
        width, height = height, width
    if 45 < rotation.x % 180 < 135:
        height, depth = depth, height
    return width, height, depth
