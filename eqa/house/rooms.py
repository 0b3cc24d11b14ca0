"""The kinds of room, and the looks that suit each. `rooms.toml` holds the data."""

import colorsys
import tomllib
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

from pydantic import Field

from eqa.files import Record
from eqa.house.model import Finish, Pattern
from eqa.house.names import NameFinder

_WOODEN = ("planks", "parquet", "panels")


class RoomType(Record):
    synonyms: tuple[str, ...] = ()
    area_m2: tuple[float, float] = (10, 15)
    opens_to: dict[str, float] = Field(default_factory=dict)
    extra: tuple[float, int, float] = (0, 0, 0)
    floors: tuple[Pattern, ...] = ("planks", "parquet", "carpet")
    walls: tuple[Pattern, ...] = ("plaster", "plaster", "stripes", "bricks", "panels", "dots")
    outdoor: bool = False


@cache
def room_types() -> dict[str, RoomType]:
    entries = tomllib.loads(files(__package__).joinpath("rooms.toml").read_text(encoding="utf-8"))
    return {name: RoomType(**entry) for name, entry in entries.items()}


@cache
def _finder() -> NameFinder:
    return NameFinder({name: kind.synonyms for name, kind in room_types().items()})


def room_type_named(text: str) -> str | None:
    """The type that a name such as "Bedrom #3" or "Küche" means."""
    return _finder().find(text, misspelt=True)


def room_looks(room_type: str, rng: Random) -> dict[str, Any]:
    """A room's `type`, `floor`, `walls` and `outdoor`, in muted tints against which named colours stand out."""
    kind = room_types().get(room_type, RoomType())
    floor, walls = rng.choice(kind.floors), rng.choice(kind.walls)
    finishes = {"floor": _finish(floor, 0.62, rng), "walls": _finish(walls, 0.82, rng)}
    return {"type": room_type, "outdoor": kind.outdoor, **finishes}


def _finish(pattern: Pattern, darkest: float, rng: Random) -> Finish:
    if pattern in _WOODEN:
        hue, saturation = rng.uniform(0.06, 0.11), rng.uniform(0.2, 0.42)
    else:
        hue, saturation = rng.random(), rng.uniform(0.02, 0.06 if pattern == "concrete" else 0.18)
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue, saturation, rng.uniform(darkest, 0.95)))
    return Finish(pattern=pattern, rgb=(red, green, blue))
