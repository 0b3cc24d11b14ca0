"""Finding the spots from which a place's objects are seen well."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqa.compiled import kernel
from eqa.house.free_space import CELL_M
from eqa.house.model import House
from eqa.house.probes import Probe, find_probes
from eqa.questions.programs import Sight
from eqa_envs.navigation.geodesic import clear_field, make_scratch, spread
from eqa_envs.navigation.goal import add_nearest_floor, cells_around
from eqa_envs.navigation.sight import SUCCESS_M, fewest_pixels, gap_m, heading_to, seen_pixels, target_of
from eqa_envs.questions import MAX_VIEWPOINTS, Place
from eqa_envs.render.camera import Camera
from eqa_envs.render.culling import Lens, make_lens
from eqa_envs.scenes import Scenes, floor_at
from eqa_envs.state import PLACE, Scratch

_STRIDE_CELLS, _PROBE_STRIDE_CELLS = 6, 10
# Its distance is 0, so a flood to it goes just the usual 2 m beyond.
_BLOCKED_CELL = 0
# The expert's steps do not land on a viewpoint, so its reach goes this far beyond.
_SLACK_M = 0.2
_NEAREST_M, _FARTHEST_M = 0.3, SUCCESS_M - _SLACK_M - 0.05


class ViewpointFinder:
    """Tries a lattice of spots in the target's room. `scenes` holds just that house."""

    def __init__(self, house: House, scenes: Scenes, camera: Camera) -> None:
        # The scene is held so that its addresses stay good.
        self._scene, self._house = scenes.loaded[0], scenes.addresses[0].copy()
        probes = (probe for each in find_probes(house).values() for probe in each)
        self._numbers = {key: n for n, key in enumerate([*(obj.id for obj in house.objects), *probes], start=1)}
        self._lens, self._seen_px = make_lens(camera), seen_pixels(camera)
        cells = self._scene.floor.room.size
        self._scratch, self._cm = make_scratch(self._lens, cells), np.empty(cells, np.uint16)
        self._spots = np.empty((cells, 4))

    def find(self, sight: Sight) -> Place | None:
        """The nearest spots with a view at least half as good as the best, or None if nowhere will do."""
        instances = [self._numbers[sight]] if isinstance(sight, Probe) else [self._numbers[name] for name in sight]
        place = np.zeros(1, PLACE)
        place["objects"], place["instances"][0, : len(instances)] = len(instances), instances
        spots = self._spots[: _survey(self._house, place, self._lens, self._scratch, self._cm, self._spots)]
        spots = spots[spots[:, 3] >= max(1.25 * self._seen_px, spots[:, 3].max(initial=0) / 2)]
        if not len(spots):
            return None
        within_m = min(max(spots[:, 2].min(), 0.55) + 0.2, _FARTHEST_M)
        near, reach_m = spots[spots[:, 2] <= within_m], round(within_m + _SLACK_M, 2)
        points = _spread_out(near[:, :2], 1 if isinstance(sight, Probe) else MAX_VIEWPOINTS) + self._scene.origin
        what = {"probe": sight[1:]} if isinstance(sight, Probe) else {"objects": sight}
        return Place.model_validate(
            {**what, "instances": instances, "viewpoints": points.round(4).tolist(), "reach_m": reach_m}
        )


def _spread_out(points: NDArray[np.float64], most: int) -> NDArray[np.float64]:
    """Up to `most` points, each as far as can be from those before it."""
    chosen, apart = [0], np.full(len(points), np.inf)
    while len(chosen) < min(len(points), most):
        apart = np.minimum(apart, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        chosen.append(int(apart.argmax()))
    return points[chosen]


@kernel
def _survey(house: Any, places: Any, lens: Lens, scratch: Scratch, cm: Any, spots: Any) -> int:
    """Write x, z, distance and pixels for each spot, and return how many there are.

    A spot must be a short walk from the floor nearest the target, and not across a bed from it.
    """
    floor, place, count = floor_at(house), places[0], 0
    target = target_of(house, place)
    clear_field(cm, floor.clearance, scratch)
    add_nearest_floor(floor, target, cm, scratch)
    spread(cm, floor.clearance, _BLOCKED_CELL, round(100 * SUCCESS_M), False, scratch)
    top, bottom, left, right = cells_around(floor, target, _FARTHEST_M)
    stride = _STRIDE_CELLS if target.half_width else _PROBE_STRIDE_CELLS
    for row in range(top, bottom, stride):
        for column in range(left, right, stride):
            x, z = column * CELL_M, row * CELL_M
            roomy = floor.clearance[row, column] > 1 and floor.room[row, column] == target.room
            walk_m = cm[row * floor.room.shape[1] + column] / 100
            if roomy and walk_m <= _FARTHEST_M and _NEAREST_M <= gap_m(target, x, z) <= _FARTHEST_M:
                spot = spots[count]
                spot[0], spot[1], spot[2] = x, z, gap_m(target, x, z)
                spot[3] = fewest_pixels(house, place, x, z, heading_to(house, place, x, z), lens, scratch.canvas)
                count += 1
    return count
