"""Houses kept on the card, as blocks of faces in one texture."""

import moderngl
import numpy as np
from numpy.typing import NDArray

from eqa.errors import InputError
from eqa_envs.render.lanes import WIDTH
from eqa_envs.render.packing import LABEL, NORMAL, PAINT
from eqa_envs.scenes import Scenes

BLOCK_TEXELS = 4 * WIDTH
# A texel is a corner's x, y and z, and then by turns its face's paint and label.
_TEXEL_ROWS = np.column_stack([np.arange(NORMAL).reshape(4, 3), [PAINT, LABEL] * 2]).ravel()


class HouseTexture:
    """`first_block[house]` is where a house begins, or -1 if it is not on the card."""

    def __init__(self, context: moderngl.Context, scenes: Scenes, side: int) -> None:
        self._context, self._scenes, self._side = context, scenes, side
        self._texture, self._lines_used = context.texture((1, 1), 4, dtype="i4"), 0
        self.blocks_per_line, self.first_block = side // BLOCK_TEXELS, np.full(len(scenes.addresses), -1)

    def use(self, houses: NDArray[np.int64], unit: int) -> None:
        """Bind the texture, with these houses in it. A full one is replaced by an empty one, larger if it can be."""
        if (self.first_block[houses] < 0).any():
            lines = -(-self._scenes.addresses[:, 1] // self.blocks_per_line)
            missing = np.unique(houses[self.first_block[houses] < 0])
            if self._lines_used + lines[missing].sum() > self._texture.height or not self._lines_used:
                self._replace(int(lines[missing := np.unique(houses)].sum()))
            for house in missing.tolist():
                self._write(house, int(lines[house]))
        self._texture.use(unit)

    def _replace(self, lines: int) -> None:
        if lines > self._side:
            raise InputError("the houses of one batch do not fit in a GL texture; use fewer envs, or backend='cpu'")
        height = min(2 * max(lines, self._texture.height), self._side)
        self._texture.release()
        self._texture = self._context.texture((self._side, height), 4, dtype="i4")
        self.first_block[:], self._lines_used = -1, 0

    def _write(self, house: int, lines: int) -> None:
        blocks = self._scenes.loaded[house].geometry.blocks.view(np.int32)
        texels = np.zeros((lines * self.blocks_per_line, WIDTH, len(_TEXEL_ROWS)), np.int32)
        texels[: len(blocks)] = blocks[:, _TEXEL_ROWS].swapaxes(1, 2)
        self._texture.write(texels, (0, self._lines_used, self._side, lines))
        self.first_block[house] = self._lines_used * self.blocks_per_line
        self._lines_used += lines
