"""Floors and wall coverings that suit a room."""

import colorsys
from random import Random

from eqa.house.model import Finish, Pattern

_Choices = tuple[tuple[Pattern, ...], tuple[Pattern, ...]]
_USUAL: _Choices = (("planks", "planks", "carpet"), ("plaster", "plaster", "stripes", "bricks"))
_BY_ROOM: dict[str, _Choices] = {
    "kitchen": (("tiles", "tiles", "planks"), ("plaster", "tiles", "bricks")),
    "bathroom": (("tiles",), ("tiles", "tiles", "plaster")),
    "bedroom": (("carpet", "carpet", "planks"), ("plaster", "stripes")),
}


def choose_finishes(room_type: str, rng: Random) -> tuple[Finish, Finish]:
    """A floor and a wall finish, in muted tints against which the named colours stand out."""
    floors, walls = _BY_ROOM.get(room_type, _USUAL)
    floor = rng.choice(floors)
    if floor == "planks":
        tint = _rgb(rng.uniform(0.06, 0.11), rng.uniform(0.25, 0.45), rng.uniform(0.6, 0.88))
    else:
        tint = _rgb(rng.random(), rng.uniform(0.05, 0.2), rng.uniform(0.62, 0.9))
    paint = _rgb(rng.random(), rng.uniform(0.06, 0.2), rng.uniform(0.82, 0.95))
    return Finish(pattern=floor, rgb=tint), Finish(pattern=rng.choice(walls), rgb=paint)


def _rgb(hue: float, saturation: float, value: float) -> tuple[int, int, int]:
    red, green, blue = (round(255 * channel) for channel in colorsys.hsv_to_rgb(hue, saturation, value))
    return red, green, blue
