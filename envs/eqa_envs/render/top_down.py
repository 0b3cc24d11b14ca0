"""The map: a house drawn from above, with x to the right and z downward."""

from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from eqa.house.colors import COLORS, TRIMS
from eqa.house.model import House
from eqa.house.plan import facing, footprint, opening_shapes

Image = NDArray[np.uint8]

_INK = (45, 45, 52)
_OPENINGS = {"doorway": (238, 234, 226), "closed door": (165, 110, 60), "window": (110, 180, 250)}
_FRACTION_BITS = 4
_OVERHEAD_M = 1.9


class TopDownMap:
    """A house fitted into `width` × `height` pixels. `image` is the RGB picture."""

    def __init__(self, house: House, width: int, height: int) -> None:
        x0, z0, x1, z1 = house.bounds
        self._px_per_m = min(width / (x1 - x0 + 0.6), height / (z1 - z0 + 0.6))
        self._offset = np.array([width, height]) / 2 - np.array([x0 + x1, z0 + z1]) / 2 * self._px_per_m
        self.image: Image = np.full((height, width, 3), 255, np.uint8)
        for room in house.rooms:
            self._fill(room.outline, [(channel + 2 * 255) // 3 for channel in room.floor.rgb])
        for obj in sorted(house.objects, key=lambda obj: obj.top_m):
            for corners in () if obj.enclosed or obj.bottom_m > _OVERHEAD_M else footprint(obj):
                self._fill(corners, COLORS[obj.color] if obj.color else TRIMS["metal"])
                self._line(self.image, [*corners, corners[0]], (110, 110, 110), 1)
        for wall in house.walls:
            self._line(self.image, [wall.start, wall.end], _INK, max(2, round(wall.thickness_m * self._px_per_m)))
        for opening, shape in zip(house.openings, opening_shapes(house), strict=True):
            if not shape.is_empty:
                self._fill(
                    shapely.get_coordinates(shape.buffer(1.5 / self._px_per_m)),
                    _OPENINGS[opening.kind] if opening.kind != "doorway" or not opening.bottom_m else (170, 170, 175),
                )
        for room in house.rooms:
            self._label(room.type, room.polygon.representative_point().coords[0])

    def with_walk(self, path: ArrayLike, yaw_deg: float, targets: ArrayLike = ()) -> Image:
        """A copy with a path of (x, z) points, an arrow at its end, and a ring around each target."""
        image, path = self.image.copy(), np.reshape(path, (-1, 2))
        for target in self._pixels(targets).tolist():
            for color, thickness in (((255, 255, 255), 5), ((225, 30, 90), 2)):
                cv2.circle(image, target, 12 << _FRACTION_BITS, color, thickness, cv2.LINE_AA, _FRACTION_BITS)
        self._line(image, path, (20, 110, 235), 2)
        ahead = np.array(facing(yaw_deg)) / self._px_per_m
        side = ahead[::-1] * (1, -1)
        arrow = path[-1] + [10 * ahead, 6 * side - 6 * ahead, -3 * ahead, -6 * side - 6 * ahead]
        cv2.fillPoly(image, [self._pixels(arrow)], (10, 40, 120), cv2.LINE_AA, _FRACTION_BITS)
        return image

    def _pixels(self, points: ArrayLike) -> NDArray[np.int32]:
        pixels = np.reshape(points, (-1, 2)) * self._px_per_m + self._offset
        return np.asarray(np.rint(pixels * (1 << _FRACTION_BITS)), np.int32)

    def _fill(self, points: ArrayLike, color: Any) -> None:
        cv2.fillPoly(self.image, [self._pixels(points)], color, cv2.LINE_AA, _FRACTION_BITS)

    def _line(self, image: Image, points: ArrayLike, color: Any, thickness: int) -> None:
        cv2.polylines(image, [self._pixels(points)], False, color, thickness, cv2.LINE_AA, _FRACTION_BITS)

    def _label(self, text: str, point: ArrayLike) -> None:
        x, y = (self._pixels(point)[0] >> _FRACTION_BITS).tolist()
        (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.42, 1)
        left = x - width // 2
        backdrop = self.image[max(y - height, 0) : y + 4, max(left - 2, 0) : left + width + 2]
        backdrop[:] = backdrop // 4 + 191
        cv2.putText(self.image, text, (left, y), cv2.FONT_HERSHEY_SIMPLEX, 0.42, _INK, 1, cv2.LINE_AA)
