"""Colouring, smoothing and saving RGB pictures."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from eqa.errors import InputError
from eqa.files import write_new
from eqa_envs.render.top_down import Image

_FARTHEST_M = 8.0


def shrunk(picture: NDArray[Any], factor: int) -> Image:
    """Anti-aliasing: a picture drawn `factor` times too large, averaged down."""
    return np.asarray(cv2.resize(picture, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA), np.uint8)


def in_color(sensor: str, frame: NDArray[Any]) -> Image:
    """A frame of the rgb, depth or semantic sensor as a picture."""
    if sensor == "depth":
        nearness = 255 - cv2.convertScaleAbs(frame, alpha=255 / _FARTHEST_M)
        return np.asarray(cv2.applyColorMap(nearness, cv2.COLORMAP_MAGMA)[..., ::-1])
    if sensor == "semantic":
        return np.dstack([frame.astype(np.uint8) * np.uint8(step) // 4 * 3 + 50 for step in (67, 151, 211)])
    return frame


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{path}: --out must end in .png or .jpg")


def save_picture(path: Path, picture: Image) -> None:
    write_new(path, cv2.imencode(path.suffix.lower(), picture[..., ::-1])[1].tobytes())
