"""From one storey as a design tool stores it to a House.

Such tools keep floors that end at the walls' faces, do not say where a door leads or what stands on
what, and let rooms go unnamed. All of that is worked out here.
"""

from collections import Counter
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np
import shapely

from eqa.errors import InputError
from eqa.files import validate
from eqa.formats.floors import enclosed_floors, meet_in_walls
from eqa.house.catalogue import catalogue
from eqa.house.free_space import BODY_HEIGHT_M
from eqa.house.model import MAX_OBJECT_COUNT, MAX_SIDE_M, UNKNOWN, House, Point, Wall
from eqa.house.models import Model
from eqa.house.rooms import room_looks, room_type_named, room_types
from eqa.house.support import find_supports

THRESHOLD_M = 0.25
"""A sill no higher than this is stepped over."""
_MOST_PARTS = 2000
_OUTSIDE_M = 0.3


@dataclass(frozen=True)
class Imported:
    """A house, and what its user should know about how it was made."""

    house: House
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Floor:
    polygon: shapely.Polygon
    name: str = ""
    roofless: bool = False


@dataclass(frozen=True)
class Hole:
    """A gap in a wall, along its middle line. One that is `glazed` is a window unless it leads to a room."""

    start: Point
    end: Point
    bottom_m: float
    top_m: float
    depth_m: float
    glazed: bool


@dataclass
class Drawing:
    """`pieces` hold the fields of an `Object`, except its id, room and support."""

    height_m: float
    floors: list[Floor] = field(default_factory=list)
    walls: list[Wall] = field(default_factory=list)
    holes: list[Hole] = field(default_factory=list)
    pieces: list[dict[str, Any]] = field(default_factory=list)
    models: dict[str, Model] = field(default_factory=dict)


def check_extent(points: Any, source: str) -> None:
    """Refuse plan points (n, 2) that spread too far, before any work is done on them."""
    if len(points) and not (side := np.ptp(points, axis=0).max()) <= MAX_SIDE_M:
        raise InputError(f"{source}: the house is {side:.0f} m across, over the limit of {MAX_SIDE_M:.0f}")


def build_house(drawing: Drawing, house_id: str, source: str, rng: Random) -> Imported:
    """`rng` decides the finishes of the rooms."""
    _check(drawing, source)
    doors = [(hole.start, hole.end) for hole in drawing.holes if hole.bottom_m <= THRESHOLD_M]
    drawn = [floor.polygon for floor in drawing.floors]
    floors = drawing.floors + [Floor(polygon) for polygon in enclosed_floors(drawing.walls, drawn, doors)]
    grown = meet_in_walls([floor.polygon for floor in floors], drawing.walls)
    floors = [Floor(new, old.name, old.roofless) for old, new in zip(floors, grown, strict=True) if not new.is_empty]
    if not floors:
        raise InputError(f"{source}: it has no rooms, and no walls that enclose one")
    tree = shapely.STRtree([floor.polygon for floor in floors])

    objects: list[dict[str, Any]] = []
    contents: list[set[str]] = [set() for _ in floors]
    for piece in drawing.pieces:
        for room in tree.query_nearest(shapely.Point(piece["center"][::2]), _OUTSIDE_M)[:1]:
            objects.append({"id": f"object-{len(objects)}", "room": f"room-{room}", **piece})
            contents[room].add(piece["category"])
    sides = [_rooms_beside(hole, tree) for hole in drawing.holes]
    exits = Counter(
        room for hole, rooms in zip(drawing.holes, sides, strict=True) if _is_walked(hole) for room in rooms
    )
    rooms = [_room(index, floor, contents[index], exits[index], rng) for index, floor in enumerate(floors)]
    fields = {
        "id": house_id,
        "height_m": drawing.height_m,
        "rooms": rooms,
        "walls": drawing.walls,
        "openings": [
            _opening(hole, [rooms[index]["outdoor"] for index in beside], drawing.height_m)
            for hole, beside in zip(drawing.holes, sides, strict=True)
            if beside and hole.bottom_m < min(hole.top_m, drawing.height_m)
        ],
        "objects": objects,
        "models": {obj["model"]: drawing.models[obj["model"]] for obj in objects if obj.get("model")},
    }
    house, outside = validate(House, fields, source), len(drawing.pieces) - len(objects)
    notes = (f"{outside} objects outside the rooms are left out",) if outside else ()
    return Imported(house.model_copy(update={"objects": find_supports(house.objects)}), notes)


def _check(drawing: Drawing, source: str) -> None:
    for name, parts, most in (
        ("rooms", drawing.floors, _MOST_PARTS // 10),
        ("walls", drawing.walls, _MOST_PARTS),
        ("doors and windows", drawing.holes, _MOST_PARTS),
        ("objects", drawing.pieces, MAX_OBJECT_COUNT),
    ):
        if len(parts) > most:
            raise InputError(f"{source}: it has {len(parts):,} {name}, over the limit of {most:,}")
    ends = np.reshape([(wall.start, wall.end) for wall in drawing.walls], (-1, 2))
    check_extent(np.concatenate([ends, shapely.get_coordinates([f.polygon for f in drawing.floors])]), source)
    for number, floor in enumerate(drawing.floors, start=1):
        # A room that merely touches itself, as one drawn round a pillar does, keeps its area when mended.
        if abs(shapely.make_valid(floor.polygon).area - floor.polygon.area) > 0.02 * floor.polygon.area:
            raise InputError(f"{source}: the outline of room {floor.name or number!r} crosses itself")


def _is_walked(hole: Hole) -> bool:
    return hole.bottom_m <= THRESHOLD_M and hole.top_m >= BODY_HEIGHT_M


def _rooms_beside(hole: Hole, floors: shapely.STRtree) -> list[int]:
    """The rooms on its two sides."""
    start, end = np.array([hole.start, hole.end])
    across = (end - start)[::-1] * (1, -1) / np.linalg.norm(end - start) * (hole.depth_m / 2 + 0.12)
    probes = shapely.points([(start + end) / 2 + across, (start + end) / 2 - across])
    return floors.query_nearest(probes, 0.04, all_matches=False)[1].tolist()


def _opening(hole: Hole, outdoor: list[bool], ceiling_m: float) -> dict[str, Any]:
    """`outdoor` has an entry for each side that has a room."""
    walked, open_above = _is_walked(hole), hole.top_m >= ceiling_m and not hole.glazed
    if (len(outdoor) == 2 and (walked or not any(outdoor))) or (open_above and any(outdoor)):
        kind = "doorway"
    else:
        kind = "closed door" if walked and not hole.glazed else "window"
    bottom_m = 0.0 if walked and kind != "window" else max(hole.bottom_m, 0)
    heights = {"bottom_m": round(bottom_m, 3), "top_m": round(min(hole.top_m, ceiling_m), 3)}
    return {"kind": kind, "start": hole.start, "end": hole.end, "depth_m": round(hole.depth_m, 3), **heights}


def _room(index: int, floor: Floor, contents: set[str], exits: int, rng: Random) -> dict[str, Any]:
    room_type = room_type_named(floor.name) or _type_by_contents(contents) or ("corridor" if exits > 2 else UNKNOWN)
    looks = room_looks(room_type, rng)
    looks["outdoor"] |= floor.roofless and room_type == UNKNOWN
    return {"id": f"room-{index}", "outline": floor.polygon.exterior.coords[:-1], **looks}


def _type_by_contents(categories: set[str]) -> str | None:
    """Each category that some room type nearly always has votes for it, the more so the rarer it is elsewhere."""
    votes = dict.fromkeys(room_types(), 0.0)
    for name in sorted(categories):
        chances = catalogue()[name].rooms
        for room_type, chance in chances.items():
            votes[room_type] += chance * chance / sum(chances.values()) if chance >= 0.7 else 0
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] >= 0.4 else None
