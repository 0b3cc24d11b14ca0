"""What the two renderers have in common to their callers."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Frames = dict[str, NDArray[Any]]

PIXEL_SENSORS: dict[str, tuple[type, tuple[int, ...]]] = {
    "rgb": (np.uint8, (3,)),
    "depth": (np.float32, ()),
    "semantic": (np.int16, ()),
    "instance": (np.int16, ()),
}
POSE = np.dtype([("house", "i8"), ("x", "f8"), ("z", "f8"), ("heading", "i8")])


class Renderer(Protocol):
    def render(self, poses: NDArray[np.void], sensors: tuple[str, ...]) -> Frames:
        """New arrays (poses, height, width[, 3]) of each sensor, for an array of `POSE` in loaded houses.

        Where nothing is drawn there is sky, whose ids are 0 and whose depth is `FAR_M`.
        """

    def close(self) -> None:
        """Release what the renderer holds. It may be called twice."""


def blank_frames(count: int, height: int, width: int, sensors: tuple[str, ...]) -> Frames:
    return {name: np.empty((count, height, width, *PIXEL_SENSORS[name][1]), PIXEL_SENSORS[name][0]) for name in sensors}
