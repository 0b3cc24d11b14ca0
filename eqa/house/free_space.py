"""Where the agent's body fits, on a grid."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from eqa.compiled import inlined, kernel
from eqa.house.model import House
from eqa.house.plan import footprint, opening_shapes, ring_edges, wall_shape

CELL_M = 0.05
BODY_RADIUS_M = 0.1
BODY_HEIGHT_M = 1.5
STEP_OVER_M = 0.04
REACHABLE_M2 = 0.5
# What juts out from the furniture it lies on is in the way only if it nears the camera.
_BRUSH_PAST_M = 1.0
# Blocked cells around the grid, more than one move wide, so that nothing indexes outside it.
_BORDER_CELLS = 8


@dataclass(frozen=True)
class FreeSpace:
    """The largest connected region in which the body's centre may be.

    Arrays are indexed [z, x], and cell [0, 0] has its centre at `origin`. `room` is the index of
    the room that each cell lies in, or -1.
    """

    origin: tuple[float, float]
    free: NDArray[np.bool_]
    room: NDArray[np.int16]

    def reachable_rooms(self, house: House) -> NDArray[np.bool_]:
        """For each room, whether `REACHABLE_M2` of it is in the region."""
        cells = np.bincount(self.room[self.free], minlength=len(house.rooms))
        return cells * CELL_M**2 >= REACHABLE_M2

    def points(self, cells: NDArray[np.intp]) -> NDArray[np.float64]:
        """The centres (n, 2) of cells given by flat index."""
        z, x = np.divmod(cells, self.free.shape[1])
        return np.stack([x, z], axis=-1) * CELL_M + self.origin


def free_space(house: House) -> FreeSpace:
    """The cells whose centres are in a room, and a body's radius from every wall and object."""
    x0, z0, x1, z1 = house.bounds
    origin = np.array([x0, z0]) - (_BORDER_CELLS - 0.5) * CELL_M
    shape = (int((z1 - z0) / CELL_M) + 2 * _BORDER_CELLS + 1, int((x1 - x0) / CELL_M) + 2 * _BORDER_CELLS + 1)
    room = np.full(shape, -1, np.int16)
    for index, each in enumerate(house.rooms):
        _fill_polygon(room, np.array(each.outline) - origin, index)
    free = room >= 0
    _block_near(free, np.reshape(_obstacles(house), (-1, 4, 2)) - origin)

    count, region = cv2.connectedComponents(free.view(np.uint8), connectivity=4)
    if count > 2:
        free = region == np.bincount(region[free].astype(np.intp)).argmax()
    return FreeSpace((float(origin[0]), float(origin[1])), free, room)


def _obstacles(house: House) -> list[NDArray[np.float64]]:
    """Rectangles (4, 2) that the body keeps clear of. The faces of walls are ones with no width."""
    passable = [
        opening.kind == "doorway" and opening.bottom_m <= STEP_OVER_M and opening.top_m >= BODY_HEIGHT_M
        for opening in house.openings
    ]
    walls = shapely.difference(wall_shape(house), shapely.union_all(opening_shapes(house)[passable]))
    rectangles = list(ring_edges(walls)[:, [0, 1, 1, 0]])
    for obj in house.objects:
        lowest_m = STEP_OVER_M if obj.support is None else _BRUSH_PAST_M
        if not obj.enclosed and obj.top_m > lowest_m and obj.bottom_m < BODY_HEIGHT_M:
            rectangles.extend(footprint(obj))
    return rectangles


@inlined
def _cells_over(points: Any, axis: int, count: int) -> tuple[int, int]:
    """The first and stop cells along x (axis 0) or z (1) that lie within a body's radius of some points."""
    low, high = np.inf, -np.inf
    for point in points:
        low, high = min(low, point[axis]), max(high, point[axis])
    return max(int((low - BODY_RADIUS_M) / CELL_M), 0), min(int((high + BODY_RADIUS_M) / CELL_M) + 1, count)


@kernel
def _fill_polygon(room: Any, outline: Any, index: int) -> None:
    """By the even-odd rule, under which a cell on the line between two rooms goes to exactly one."""
    for row in range(*_cells_over(outline, 1, room.shape[0])):
        for column in range(*_cells_over(outline, 0, room.shape[1])):
            x, z, inside = column * CELL_M + 1e-7, row * CELL_M + 1e-7, False
            for corner in range(len(outline)):
                a, b = outline[corner - 1], outline[corner]
                if (a[1] > z) != (b[1] > z):
                    inside ^= x < a[0] + (z - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
            if inside:
                room[row, column] = index


@kernel
def _block_near(free: Any, rectangles: Any) -> None:
    for corners in rectangles:
        a, b, c = corners[0], corners[1], corners[2]
        length = max(math.sqrt((b[0] - a[0]) ** 2 + (b[1] - a[1]) ** 2), 1e-9)
        width = math.sqrt((c[0] - b[0]) ** 2 + (c[1] - b[1]) ** 2)
        ux, uz = (b[0] - a[0]) / length, (b[1] - a[1]) / length
        for row in range(*_cells_over(corners, 1, free.shape[0])):
            for column in range(*_cells_over(corners, 0, free.shape[1])):
                x, z = column * CELL_M - (a[0] + c[0]) / 2, row * CELL_M - (a[1] + c[1]) / 2
                along, across = max(abs(x * ux + z * uz) - length / 2, 0), max(abs(z * ux - x * uz) - width / 2, 0)
                free[row, column] &= along * along + across * across >= BODY_RADIUS_M**2 - 1e-9
