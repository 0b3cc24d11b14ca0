"""The pinhole camera that both renderers use. It is always level."""

import math

from pydantic import Field

from eqa.files import Record

NEAR_M = 0.02
FAR_M = 150.0


class Camera(Record):
    """A frame size in pixels, a horizontal field of view, and a height above the floor."""

    width: int = Field(default=120, ge=1, le=4096)
    height: int = Field(default=90, ge=1, le=4096)
    fov_deg: float = Field(default=90.0, ge=20, le=120)
    height_m: float = Field(default=1.25, ge=0.2, le=1.45)

    @property
    def focal_px(self) -> float:
        """The focal length. Pixels are square, and the principal point is the frame's centre."""
        return round(self.width / 2 / math.tan(math.radians(self.fov_deg) / 2), 6)

    def resized(self, width: int, height: int) -> Camera:
        return Camera(width=width, height=height, fov_deg=self.fov_deg, height_m=self.height_m)
