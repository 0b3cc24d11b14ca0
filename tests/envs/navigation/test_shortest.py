"""The expert against a breadth-first search over the real moves, which merges poses in one 5 cm cell."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from eqa_envs.navigation.motion import HEADINGS, STEP_M, TURN_DEG, cell_at, step_forward
from eqa_envs.navigation.sight import SUCCESS_M, gap_m, pixels_of, seen_pixels
from eqa_envs.render.culling import make_lens
from eqa_envs.render.raster import make_canvas
from eqa_envs.scenes import floor_at


@numba.njit(nogil=True)
def search(house, instance, start, most, lens, canvas, seen_px):
    """The fewest actions, with the stop, that end near an object and in sight of it; at worst `most`."""
    floor, level = floor_at(house), [start]
    visited = np.zeros(floor.clearance.size, np.int64)
    for actions in range(1, most):
        after = level[:0]
        for x, z, heading in level:
            left_m = gap_m(floor.boxes[instance - 1], x, z) - SUCCESS_M
            if left_m <= 0 and pixels_of(house, instance, x, z, heading, lens, canvas) >= seen_px:
                return actions
            if actions + left_m / STEP_M < most:
                _, ahead_x, ahead_z = step_forward(floor.clearance, x, z, heading)
                for to_x, to_z, turn in ((ahead_x, ahead_z, 0), (x, z, 1), (x, z, -1)):
                    cell, facing = cell_at(floor.clearance, to_x, to_z), (heading + turn) % HEADINGS
                    if not visited[cell] >> facing & 1:
                        visited[cell] |= 1 << facing
                        after.append((to_x, to_z, facing))
        level = after
    return most


def totals(dataset, episodes=200):
    """The expert's actions and the search's, over `anywhere` starts of questions about one object."""
    numbers = dataset.select("all", types=["location", "color", "color_room"])
    lens, seen_px = make_lens(dataset.camera), seen_pixels(dataset.camera)

    def both(number):
        question, house, scenes = dataset.questions[number], dataset.tasks.questions["house"][number], dataset.scenes()
        scenes.require(np.array([house]))
        start, (x, z), target = question.starts["anywhere"], scenes.origins[house], question.evidence[0].instances[0]
        pose, most = (start.x - x, start.z - z, start.yaw_deg // TURN_DEG), start.expert_steps
        return most, search(scenes.addresses[house], target, pose, most, lens, make_canvas(lens), seen_px)

    with ThreadPoolExecutor(2) as pool:
        return np.sum(list(pool.map(both, np.random.default_rng(0).choice(numbers, episodes, replace=False))), axis=0)


def test_the_expert_is_within_a_tenth_of_the_shortest_walks(sample):
    expert, shortest = totals(sample)
    assert shortest < expert <= 1.1 * shortest
