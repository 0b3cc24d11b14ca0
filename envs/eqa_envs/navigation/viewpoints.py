"""Finding the spots from which a place's objects are seen well."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqa.house.free_space import CELL_M
from eqa_envs.compiled import kernel
from eqa_envs.navigation.goal import cells_around
from eqa_envs.navigation.sight import SUCCESS_M, fewest_pixels, gap_m, heading_to, seen_pixels, target_of
from eqa_envs.questions import MAX_VIEWPOINTS, Place
from eqa_envs.render.camera import Camera
from eqa_envs.render.culling import Lens, make_lens
from eqa_envs.render.raster import Canvas, make_canvas
from eqa_envs.scenes import Scenes, floor_at
from eqa_envs.state import PLACE

_STRIDE_CELLS = 5
# The expert's steps do not land on a viewpoint, so its reach goes this far beyond.
_SLACK_M = 0.2
_NEAREST_M, _FARTHEST_M = 0.3, SUCCESS_M - _SLACK_M - 0.05


class ViewpointFinder:
    """Tries a lattice of spots in the target's room, in one loaded house."""

    def __init__(self, scenes: Scenes, house: int, camera: Camera) -> None:
        # The scene is held so that its addresses stay good.
        self._scene, self._house = scenes.loaded[house], scenes.addresses[house].copy()
        self._lens, self._seen_px = make_lens(camera), seen_pixels(camera)
        self._canvas = make_canvas(self._lens)
        self._spots = np.empty((self._scene.floor.room.size, 4))

    def find(self, objects: tuple[str, ...], instances: Sequence[int]) -> Place | None:
        """The nearest spots with a view at least half as good as the best, or None if nowhere will do."""
        place = np.zeros(1, PLACE)
        place["objects"], place["instances"][0, : len(instances)] = len(instances), instances
        spots = self._spots[: _survey(self._house, place, self._lens, self._canvas, self._spots)]
        spots = spots[spots[:, 3] >= max(1.25 * self._seen_px, spots[:, 3].max(initial=0) / 2)]
        if not len(spots):
            return None
        within_m = min(max(spots[:, 2].min(), 0.55) + 0.2, _FARTHEST_M)
        points = _spread_out(spots[spots[:, 2] <= within_m, :2]) + self._scene.origin
        return Place(
            objects=objects,
            instances=tuple(instances),
            viewpoints=tuple(map(tuple, points.round(4).tolist())),
            reach_m=round(within_m + _SLACK_M, 2),
        )


def _spread_out(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Up to `MAX_VIEWPOINTS` points, each as far as can be from those before it."""
    chosen, apart = [0], np.full(len(points), np.inf)
    while len(chosen) < min(len(points), MAX_VIEWPOINTS):
        apart = np.minimum(apart, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        chosen.append(int(apart.argmax()))
    return points[chosen]


@kernel
def _survey(house: Any, places: Any, lens: Lens, canvas: Canvas, spots: Any) -> int:
    """Write x, z, distance and pixels for each spot, and return how many there are."""
    floor, place, count = floor_at(house), places[0], 0
    target = target_of(house, place)
    top, bottom, left, right = cells_around(floor, target, _FARTHEST_M)
    for row in range(top, bottom, _STRIDE_CELLS):
        for column in range(left, right, _STRIDE_CELLS):
            x, z = column * CELL_M, row * CELL_M
            roomy = floor.clearance[row, column] > 1 and floor.room[row, column] == target.room
            if roomy and _NEAREST_M <= gap_m(target, x, z) <= _FARTHEST_M:
                spot = spots[count]
                spot[0], spot[1], spot[2] = x, z, gap_m(target, x, z)
                spot[3] = fewest_pixels(house, place, x, z, heading_to(house, place, x, z), lens, canvas)
                count += 1
    return count
