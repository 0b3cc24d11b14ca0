"""Meshes that a house carries with it, for objects that are not built from parts."""

import base64
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from eqa.files import Record

MAX_TRIANGLES = 200_000
_STEPS = 65535
_TRIANGLE = np.dtype([("corners", "<u2", (3, 3)), ("rgb", "u1", 3), ("main", "u1")])


class Model(Record):
    """Coloured triangles in the unit cube, front toward +z. Those that are `main` take the object's colour.

    `triangles` is base64 of 22 bytes each: nine little-endian uint16 coordinates, RGB, and the flag.
    """

    triangles: str

    @classmethod
    def of(cls, corners: NDArray[np.float64], rgb: NDArray[np.float64], main: NDArray[np.bool_] | bool = False) -> Self:
        """From corners (n, 3, 3) at any scale, counter-clockwise from outside, and colours (n, 3)."""
        low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
        packed = np.zeros(len(corners), _TRIANGLE)
        packed["corners"] = np.rint((corners - low) / np.maximum(high - low, 1e-12) * _STEPS)
        packed["rgb"], packed["main"] = np.clip(rgb, 0, 255), main
        return cls(triangles=base64.b64encode(packed.tobytes()).decode())

    def unpacked(self) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.bool_]]:
        """Corners (n, 3, 3) from 0 to 1, colours (n, 3), and which are main (n,)."""
        packed = np.frombuffer(base64.b64decode(self.triangles, validate=True), _TRIANGLE)
        return packed["corners"] / _STEPS, packed["rgb"].astype(float), packed["main"] > 0

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        count, spare = divmod(len(base64.b64decode(self.triangles, validate=True)), _TRIANGLE.itemsize)
        if spare or not 0 < count <= MAX_TRIANGLES:
            raise ValueError(f"a model is 1 to {MAX_TRIANGLES:,} triangles of {_TRIANGLE.itemsize} bytes")
        return self
