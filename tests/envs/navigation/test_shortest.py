"""The expert against a breadth-first search over the real moves, which merges poses in one 5 cm cell."""

import numba
import numpy as np

from eqa_envs.navigation.motion import HEADINGS, cell_at, step_forward
from eqa_envs.navigation.sight import SUCCESS_M, gap_m, pixels_of, seen_pixels
from eqa_envs.render.culling import make_lens
from eqa_envs.render.raster import make_canvas
from eqa_envs.scenes import floor_at


@numba.njit
def search(house, instance, start, lens, canvas, seen_px):
    """The fewest actions, with the stop, that end near an object and in sight of it."""
    floor = floor_at(house)
    visited, level, actions = np.zeros((floor.clearance.size, HEADINGS), np.bool_), [start], 1
    while level:
        after = level[:0]
        for x, z, heading in level:
            near = gap_m(floor.boxes[instance - 1], x, z) <= SUCCESS_M
            if near and pixels_of(house, instance, x, z, heading, lens, canvas) >= seen_px:
                return actions
            _, ahead_x, ahead_z = step_forward(floor.clearance, x, z, heading)
            for pose in (
                (ahead_x, ahead_z, heading),
                (x, z, (heading + 1) % HEADINGS),
                (x, z, (heading - 1) % HEADINGS),
            ):
                if not visited[cell_at(floor.clearance, pose[0], pose[1]), pose[2]]:
                    visited[cell_at(floor.clearance, pose[0], pose[1]), pose[2]] = True
                    after.append(pose)
        level, actions = after, actions + 1
    return -1


def totals(dataset, episodes=200):
    """The expert's actions and the search's, over `anywhere` starts of questions about one object."""
    numbers = dataset.select("all", types=["location", "color", "color_room"])
    scenes, lens, pairs = dataset.scenes(), make_lens(dataset.camera), []
    for number in np.sort(np.random.default_rng(0).choice(numbers, episodes, replace=False)):
        question, house = dataset.questions[number], dataset.tasks.questions["house"][number]
        scenes.require(np.array([house]))
        start, (x, z) = question.starts["anywhere"], scenes.origins[house]
        pose, instance = (start.x - x, start.z - z, start.yaw_deg // 9), question.evidence[0].instances[0]
        fewest = search(scenes.addresses[house], instance, pose, lens, make_canvas(lens), seen_pixels(dataset.camera))
        pairs.append((start.expert_steps, fewest))
    return np.sum(pairs, axis=0)
