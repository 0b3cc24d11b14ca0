"""Styles: shapes written as lists of parts, such as "box main 0:100 -4c:100 0:100 top"."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from eqa.errors import InputError, check_choice
from eqa.house.colors import COLORS, TRIMS
from eqa.house.primitives import PRIMITIVES

_END = r"-?\d+(?:\.\d+)?c|\d+(?:\.\d+)?"
_PART = re.compile(rf"(\w+)\s+(\w+)((?:\s+(?:{_END}):(?:{_END})){{3}})((?:\s+\w+)*)")


@dataclass(frozen=True)
class Part:
    """One primitive. Its corners are `share` × the object's size + `offset_m`, each (2, 3)."""

    shape: str
    paint: str
    share: NDArray[np.float64]
    offset_m: NDArray[np.float64]
    flags: frozenset[str]


class Style:
    """One way to build an object. `flagged[flag]` lists the parts that have a flag."""

    def __init__(self, parts: list[Part]) -> None:
        self.shapes, self.paints = tuple(part.shape for part in parts), tuple(part.paint for part in parts)
        self.flagged = {flag: [i for i, part in enumerate(parts) if flag in part.flags] for flag in ("top", "foot")}
        self._share, self._offset_m = np.stack([p.share for p in parts]), np.stack([p.offset_m for p in parts])

    def boxes(self, size: tuple[float, float, float], flag: str | None = None) -> NDArray[np.float64]:
        """Low and high corners (parts, 2, 3) about the object's centre, of all parts or those with `flag`."""
        extent = np.array(size)
        boxes = np.sort(np.minimum(np.maximum(self._share * extent + self._offset_m, 0), extent), axis=1) - extent / 2
        return boxes if flag is None else boxes[self.flagged[flag]]


@lru_cache(maxsize=4096)
def compile_style(lines: tuple[str, ...]) -> Style:
    if not lines:
        raise InputError("a style needs at least one part")
    return Style([part for line in lines for part in _parse(line)])


def _parse(line: str) -> list[Part]:
    if not (match := _PART.fullmatch(line.strip())):
        raise InputError(f"the part {line!r} is not of the form 'box main 0:100 0:50 5c:-5c'")
    shape, paint, spans, flags = match[1], match[2], match[3].split(), match[4].split()
    check_choice("shape", shape, PRIMITIVES)
    check_choice("paint", paint, ("main", "shade", *COLORS, *TRIMS))
    for flag in flags:
        check_choice("flag", flag, ("x", "z", "top", "foot"))
    share, offset_m = np.array([[_coordinate(end) for end in span.split(":")] for span in spans]).T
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
