"""Where the agent's body fits, on a grid."""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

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
        window, x, z = _window(np.array(each.outline), origin, shape)
        room[window][shapely.intersects_xy(each.polygon, x + origin[0], z + origin[1])] = index

    free = room >= 0
    for corners in _obstacles(house):
        window, x, z = _window(corners, origin, shape)
        free[window] &= _squared_distance(corners - origin, x, z) >= BODY_RADIUS_M**2 - 1e-9

    count, region = cv2.connectedComponents(free.view(np.uint8), connectivity=4)
    if count > 2:
        free = region == np.bincount(region[free]).argmax()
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


def _window(
    points: NDArray[np.float64], origin: NDArray[np.float64], shape: tuple[int, int]
) -> tuple[tuple[slice, slice], NDArray[np.float64], NDArray[np.float64]]:
    """The cells around some points, and those cells' x (1, n) and z (m, 1) from the origin."""
    x0, z0 = np.maximum((points.min(axis=0) - origin - BODY_RADIUS_M) // CELL_M, 0).astype(int).tolist()
    x1, z1 = np.maximum((points.max(axis=0) - origin + BODY_RADIUS_M) // CELL_M + 1, 0).astype(int).tolist()
    x, z = np.arange(x0, min(x1, shape[1])), np.arange(z0, min(z1, shape[0]))
    return (slice(z0, z1), slice(x0, x1)), x[None] * CELL_M, z[:, None] * CELL_M


def _squared_distance(
    corners: NDArray[np.float64], x: NDArray[np.float64], z: NDArray[np.float64]
) -> NDArray[np.float64]:
    (ax, az), (bx, bz), (cx, cz), _ = corners.tolist()
    length = max(((bx - ax) ** 2 + (bz - az) ** 2) ** 0.5, 1e-9)
    width = ((cx - bx) ** 2 + (cz - bz) ** 2) ** 0.5
    ux, uz = (bx - ax) / length, (bz - az) / length
    x, z = x - (ax + cx) / 2, z - (az + cz) / 2
    along = np.maximum(np.abs(x * ux + z * uz) - length / 2, 0)
    across = np.maximum(np.abs(z * ux - x * uz) - width / 2, 0)
    return along * along + across * across
