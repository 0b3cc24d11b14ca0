"""The kinds of object and the named colours. `catalogue.toml` holds the data and explains its notation."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from eqa.files import Record
from eqa.house.model import Object

Rgb = tuple[int, int, int]

COLORS: dict[str, Rgb] = {
    "white": (245, 245, 245),
    "grey": (135, 135, 138),
    "black": (38, 38, 42),
    "red": (215, 35, 35),
    "orange": (250, 135, 20),
    "yellow": (248, 225, 45),
    "green": (45, 160, 60),
    "blue": (40, 90, 220),
    "purple": (130, 55, 180),
    "pink": (252, 150, 195),
    "brown": (120, 72, 38),
}
TRIMS: dict[str, Rgb] = {
    "wood": (175, 135, 90),
    "metal": (185, 190, 196),
    "dark": (25, 27, 32),
    "screen": (22, 36, 52),
    "cream": (236, 228, 208),
    "leaf": (58, 125, 52),
    "glass": (200, 225, 235),
    "water": (90, 175, 205),
}


@dataclass(frozen=True)
class Part:
    """One primitive of a style. Its corners are `share` × the object's size + `offset_m`, each (2, 3)."""

    shape: str
    paint: str
    share: NDArray[np.float64]
    offset_m: NDArray[np.float64]
    flags: frozenset[str]


@dataclass(frozen=True)
class Style:
    """One way to build a category, with its parts' corners stacked as (parts, 2, 3)."""

    parts: tuple[Part, ...]
    share: NDArray[np.float64]
    offset_m: NDArray[np.float64]

    def boxes(self, size: tuple[float, float, float], flag: str | None = None) -> NDArray[np.float64]:
        """Low and high corners (parts, 2, 3) about the object's centre, of all parts or those with `flag`."""
        extent = np.array(size)
        boxes = np.sort(np.clip(self.share * extent + self.offset_m, 0, extent), axis=1) - extent / 2
        return boxes if flag is None else boxes[[flag in part.flags for part in self.parts]]


class Category(Record):
    size: tuple[float, float, float]
    styles: dict[str, tuple[str, ...]]
    colors: tuple[str, ...] = tuple(COLORS)
    synonyms: tuple[str, ...] = ()
    place: Literal["wall", "middle", "hung", "on"] = "on"
    rooms: dict[str, float] = Field(default_factory=dict)
    supports: tuple[str, ...] = ()
    seats: str | None = None


@cache
def catalogue() -> dict[str, Category]:
    """Every category, by name."""
    entries = tomllib.loads(files(__package__).joinpath("catalogue.toml").read_text(encoding="utf-8"))
    return {name: Category(**entry) for name, entry in entries.items()}


def style_of(obj: Object) -> Style:
    """How the object is built: its own style, or its category's first."""
    return _compile(obj.category, obj.style or next(iter(catalogue()[obj.category].styles)))


@cache
def _compile(category: str, style: str) -> Style:
    parts = tuple(part for line in catalogue()[category].styles[style] for part in _parse(line))
    return Style(parts, np.stack([part.share for part in parts]), np.stack([part.offset_m for part in parts]))


def _parse(line: str) -> list[Part]:
    shape, paint, x, y, z, *flags = line.split()
    share, offset_m = np.array([[_coordinate(end) for end in span.split(":")] for span in (x, y, z)]).T
    parts = [Part(shape, paint, share, offset_m, frozenset(flags))]
    for axis, flag in ((0, "x"), (2, "z")):
        if flag in flags:
            parts += [_mirrored(part, axis) for part in parts]
    return parts


def _coordinate(text: str) -> tuple[float, float]:
    if text.endswith("c"):
        return float(text.startswith("-")), float(text[:-1]) / 100
    return float(text) / 100, 0.0


def _mirrored(part: Part, axis: int) -> Part:
    share, offset_m = part.share.copy(), part.offset_m.copy()
    share[:, axis], offset_m[:, axis] = 1 - share[:, axis], -offset_m[:, axis]
    return Part(part.shape, part.paint, share, offset_m, part.flags)
