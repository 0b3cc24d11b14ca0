"""Sweet Home 3D: a `.sh3d` archive, or the `Home.xml` that it holds.

Its plan is in centimetres with y pointing down, which is our z seen from above; its angles turn
clockwise there, against our yaw. Pieces get the catalogue's meshes.
"""

import cmath
import math
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Annotated, Any
from xml.etree import ElementTree

import shapely
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from eqa.errors import InputError
from eqa.files import read_limited, validate
from eqa.formats.drawing import THRESHOLD_M, Drawing, Floor, Hole, Imported, build_house
from eqa.formats.levels import choose_level
from eqa.house.catalogue import catalogue
from eqa.house.colors import color_named
from eqa.house.model import UNKNOWN, Point, Wall

_FURNITURE = ("pieceOfFurniture", "light", "shelfUnit", "furnitureGroup", "doorOrWindow")
_ARC_STEP = math.radians(12)
_DEEPEST_GROUP = 50

Centimetres = Annotated[float, Field(ge=-1e9, le=1e9)]
Side = Annotated[float, Field(ge=0, le=1e9)]


class _Element(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False)


class _Point(_Element):
    x: Centimetres
    y: Centimetres


class _Level(_Element):
    height: float = 0
    wall_height: float = 250


class _Wall(_Element):
    x_start: Centimetres
    y_start: Centimetres
    x_end: Centimetres
    y_end: Centimetres
    thickness: Side
    height: float | None = None
    height_at_end: float = 0
    arc_extent: float = Field(default=0, gt=-2 * math.pi, lt=2 * math.pi)


class _Piece(_Point):
    name: str = ""
    catalog_id: str = ""
    width: Side
    depth: Side
    height: Side
    width_in_plan: Side | None = None
    depth_in_plan: Side | None = None
    height_in_plan: Side | None = None
    elevation: float = 0
    angle: float = 0
    color: str | None = Field(default=None, pattern="^[0-9A-Fa-f]{8}$")


def unpack(path: Path) -> bytes:
    """The XML in a `.sh3d`. Nothing else in the archive is read."""
    try:
        with zipfile.ZipFile(path) as archive:
            if "Home.xml" in archive.namelist():
                with archive.open("Home.xml") as file:
                    return read_limited(file, f"{path}: Home.xml")
            old = "Home" in archive.namelist()
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: a damaged or locked archive ({error})") from error
    cause = "saved by a Sweet Home 3D before 5.3; open it in a newer one and save it again"
    raise InputError(f"{path}: {cause if old else 'an archive with no Home.xml, so not a Sweet Home 3D file'}")


def convert(xml: bytes, house_id: str, source: str, level: str | None = None, seed: int = 0) -> Imported:
    """One level of a home: the one named or numbered, or else the one with rooms and most furniture."""
    try:
        home = ElementTree.fromstring(xml)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{source}: not XML, or cut short ({error})") from error
    if home.tag != "home":
        raise InputError(f"{source}: not a Sweet Home 3D file (its XML has no <home>)")
    levels = home.findall("level") or [home]
    furniture = Counter(element.get("level") for element in home if element.tag in _FURNITURE)
    # A roof is often built from more pieces than the storey under it holds.
    with_rooms = {room.get("level") for room in home.findall("room")}
    counts = [furniture[each.get("id")] if each.get("id") in with_rooms or not with_rooms else -1 for each in levels]
    number, suffix, notes = choose_level([each.get("name", "") for each in levels], counts, level, source)
    source += f", level {number}" if len(levels) > 1 else ""
    elements = [each for each in home if len(levels) == 1 or each.get("level") == levels[number].get("id")]

    sizes = validate(_Level, {**home.attrib, **levels[number].attrib}, source)
    drawing = Drawing(min(max((sizes.height or sizes.wall_height) / 100, 2.2), 20))
    for element in elements:
        if element.tag == "wall":
            _add_wall(drawing, validate(_Wall, element.attrib, f"{source}: a wall"), source)
        elif element.tag == "room" and len(element.findall("point")) > 2:
            points = [validate(_Point, point.attrib, f"{source}: a room's point") for point in element.findall("point")]
            outline = shapely.Polygon([_metres(complex(point.x, point.y) / 100) for point in points])
            drawing.floors.append(Floor(outline, element.get("name", ""), element.get("ceilingVisible") == "false"))
    # Seeded by content, so that a renamed file gives the same house, and pieces of one name match.
    key = f"{seed} {drawing.walls[:8]}"
    walls = shapely.STRtree([shapely.LineString([wall.start, wall.end]) for wall in drawing.walls])
    for tag, piece in _pieces(elements, source, 0):
        if tag == "doorOrWindow":
            drawing.holes.extend(_hole(piece, drawing.walls, walls))
        else:
            drawing.pieces.extend(_object(piece, drawing.height_m, Random(f"{key} {piece.name}")))
    built = build_house(drawing, house_id + suffix, source, Random(key))
    return Imported(built.house, notes + built.notes)


def _metres(point: complex) -> Point:
    return round(point.real, 4), round(point.imag, 4)


def _add_wall(drawing: Drawing, wall: _Wall, source: str) -> None:
    """A curved wall becomes short straight ones, and a low wall a whole one with a hole above."""
    points = [complex(wall.x_start, wall.y_start) / 100, complex(wall.x_end, wall.y_end) / 100]
    if (count := math.ceil(abs(wall.arc_extent) / _ARC_STEP)) > 1:
        center = sum(points) / 2 + 0.5j * (points[1] - points[0]) / math.tan(wall.arc_extent / 2)
        points = [center + (points[0] - center) * cmath.rect(1, wall.arc_extent * n / count) for n in range(count + 1)]
    height_m = drawing.height_m if wall.height is None else max(wall.height, wall.height_at_end) / 100
    thickness_m = max(round(wall.thickness / 100, 4), 0.01)
    for start, end in pairwise(map(_metres, points)):
        if start != end and height_m > THRESHOLD_M:
            fields = {"start": start, "end": end, "thickness_m": thickness_m}
            drawing.walls.append(validate(Wall, fields, f"{source}: a wall"))
            if height_m < 1.8:
                drawing.holes.append(Hole(start, end, height_m, drawing.height_m, thickness_m, glazed=False))


def _pieces(elements: list[ElementTree.Element], source: str, depth: int) -> Iterator[tuple[str, _Piece]]:
    """A group's members, unless it is one thing modelled from boxes, such as a fireplace."""
    if depth > _DEEPEST_GROUP:
        raise InputError(f"{source}: groups are nested deeper than the limit of {_DEEPEST_GROUP}")
    for element in elements:
        if element.tag in _FURNITURE and element.get("visible") != "false":
            members = list(_pieces(list(element), source, depth + 1))
            known = [name for _, member in members if (name := _category(member)) != UNKNOWN]
            whole = catalogue().named(element.get("name", ""))
            if members and (whole == UNKNOWN or known not in ([], [whole]) or "width" not in element.attrib):
                yield from members
            elif members or element.tag != "furnitureGroup":
                yield element.tag, validate(_Piece, element.attrib, f"{source}: piece {element.get('name')!r}")


def _category(piece: _Piece) -> str:
    """The name comes first, since a box may be renamed; the catalogue's id is English in any language."""
    name = catalogue().named(piece.name)
    name = catalogue().named(piece.catalog_id.rpartition("#")[2]) if name == UNKNOWN else name
    # Its "Box" is a plain solid that people build with.
    return UNKNOWN if name == "box" and "cardboard" not in piece.name.lower() else name


def _style(piece: _Piece) -> str | None:
    """Its "Sink" is a kitchen unit; only a bare washbasin may stand on a pedestal."""
    name = (piece.catalog_id or piece.name).lower()
    return "vanity" if _category(piece) == "sink" and ("basin" not in name or "cabinet" in name) else None


def _hole(piece: _Piece, walls: list[Wall], tree: shapely.STRtree) -> Iterator[Hole]:
    """The hole through the walls that a door or window overlaps and lies along, if there are any."""
    center, along = complex(piece.x, piece.y) / 100, cmath.rect(1, piece.angle)
    axis = shapely.LineString([_metres(center + side * 1j * along * piece.depth / 200) for side in (1, -1)])
    faces = []
    for wall in (walls[index] for index in tree.query(axis, "dwithin", 1.0)):
        start, end = ((complex(*point) - center) / along for point in (wall.start, wall.end))
        parallel = abs((end - start).imag) < 0.35 * abs(end - start)
        if parallel and axis.distance(shapely.LineString([wall.start, wall.end])) <= wall.thickness_m / 2:
            slope = (end - start).imag / (end - start).real
            half_m = wall.thickness_m / 2 + abs(slope) * piece.width / 200
            faces += [start.imag - start.real * slope + side * half_m for side in (1, -1)]
    if faces and piece.width >= 1:
        middle = center + 1j * along * (min(faces) + max(faces)) / 2
        first, last = (_metres(middle + side * along * piece.width / 200) for side in (-1, 1))
        glazed, bottom_m = "window" in f"{piece.name} {piece.catalog_id}".lower(), piece.elevation / 100
        yield Hole(first, last, bottom_m, bottom_m + piece.height / 100, max(faces) - min(faces), glazed)


def _object(piece: _Piece, ceiling_m: float, rng: Random) -> Iterator[dict[str, Any]]:
    """What lies between floor and ceiling. It keeps its colour, if that has a name."""
    bottom_m = max(piece.elevation / 100, 0)
    top_m = min((piece.elevation + (piece.height_in_plan or piece.height)) / 100, ceiling_m)
    size = (piece.width_in_plan or piece.width) / 100, top_m - bottom_m, (piece.depth_in_plan or piece.depth) / 100
    looks = catalogue().looks(_category(piece), rng, _style(piece))
    if piece.color and looks["color"]:
        looks["color"] = color_named(bytes.fromhex(piece.color)[1:]) or looks["color"]
    if top_m > bottom_m:
        yield {
            "center": [round(part, 4) for part in (piece.x / 100, (bottom_m + top_m) / 2, piece.y / 100)],
            "size": [round(max(side, 0.004), 4) for side in size],
            "yaw_deg": round(-math.degrees(piece.angle) % 360, 2),
            **looks,
        }
