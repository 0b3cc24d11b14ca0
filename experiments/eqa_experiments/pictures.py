"""Smoothing and saving RGB pictures."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from eqa.errors import InputError
from eqa.files import write_new
from eqa_envs.render.top_down import Image


def shrunk(picture: NDArray[Any], factor: int) -> Image:
    """Anti-aliasing: a picture drawn `factor` times too large, averaged down."""
    return np.asarray(cv2.resize(picture, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA), np.uint8)


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{path}: --out must end in .png or .jpg")


def save_picture(path: Path, picture: Image) -> None:
    write_new(path, cv2.imencode(path.suffix.lower(), picture[..., ::-1])[1].tobytes())
