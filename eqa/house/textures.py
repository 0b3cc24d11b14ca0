"""Procedural patterns for floors and walls: grey images that darken a face's tint.

A pattern is projected along the axis that its face looks down, and repeats every `SIDE` texels.
"""

from functools import cache
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from eqa.house.model import Pattern

PATTERNS: tuple[str, ...] = get_args(Pattern)
SIDE_BITS = 7
SIDE = 1 << SIDE_BITS
LEVELS = SIDE_BITS + 1
TEXELS_PER_M = 64.0
# Keeps texel coordinates positive, so that truncating rounds them down.
TEXEL_OFFSET = 8192.0


@cache
def texels() -> NDArray[np.uint8]:
    """(pattern, level, v, u). Level n is averaged over 2ⁿ texels a side and fills the top-left corner."""
    atlas = np.zeros((len(PATTERNS), LEVELS, SIDE, SIDE), np.uint8)
    for levels, name in zip(atlas, PATTERNS, strict=True):
        image = _pattern(name)
        for level, target in enumerate(levels):
            side = SIDE >> level
            target[:side, :side] = image.reshape(side, -1, side, 1 << level).sum(axis=(1, 3)) >> (2 * level)
    return atlas


def _pattern(name: str) -> NDArray[np.int64]:
    v, u = np.mgrid[:SIDE, :SIDE]
    match name:
        case "planks":
            along = (u + 40 * (v // 8)) % SIDE
            boards = 255 - _noise(along // 64, v // 8, 45) - _noise(u // 16, v, 14)
            return np.where((v % 8 == 0) | (along % 64 == 0), boards - 40, boards)
        case "tiles":
            tiles = 255 - _noise(u // 16, v // 16, 14) - 18 * ((u // 16 + v // 16) % 2)
            return np.where((u % 16 == 0) | (v % 16 == 0), 175, tiles)
        case "bricks":
            along = (u + 8 * (v // 8)) % SIDE
            return np.where((v % 8 == 0) | (along % 16 == 0), 255, 235 - _noise(along // 16, v // 8, 35))
        case "carpet":
            return 255 - _noise(u, v, 36) - _noise(u // 4, v // 4, 12)
        case "stripes":
            return 255 - 24 * (u // 8 % 2)
        case "plaster":
            return 255 - _noise(u // 2, v // 2, 8) - _noise((u + v // 2) % SIDE // 8, v // 8, 6)
        case "parquet":
            across = np.where((u // 32 + v // 32) % 2, u, v)
            strips = 255 - _noise(across // 8, u // 32 * 4 + v // 32, 50) - _noise(u // 3, v // 3, 8)
            return np.where(across % 8 == 0, strips - 35, strips)
        case "checker":
            return 255 - 75 * ((u // 16 + v // 16) % 2) - _noise(u // 2, v // 2, 5)
        case "marble":
            veins = np.abs((u + 2 * v + 3 * _noise(v // 4, u // 64, 3)) % 64 - 32) < 2
            return np.where((u % 64 == 0) | (v % 64 == 0), 200, 255 - 20 * veins - _noise(u // 6, v // 4, 9))
        case "concrete":
            return 245 - _noise(u, v, 14) - _noise(u // 16, v // 16, 10) - 40 * ((u == 0) | (v == 0))
        case "panels":
            return np.where(u % 16 == 0, 190, 255 - _noise(u // 16, 0 * v, 22) - _noise(u, v // 32, 10))
        case "dots":
            return 255 - 38 * (((u + 8 * (v // 16)) % 16 - 8) ** 2 + (v % 16 - 8) ** 2 < 6)
    return np.full((SIDE, SIDE), 255)


def _noise(u: NDArray[np.int64], v: NDArray[np.int64], amplitude: int) -> NDArray[np.int64]:
    """An integer hash rather than a random generator, whose stream may change with numpy."""
    mixed = (u * 73_856_093 ^ (v + 1) * 19_349_663) % 65_521
    return mixed * (mixed + 40_503) % 65_521 % amplitude
