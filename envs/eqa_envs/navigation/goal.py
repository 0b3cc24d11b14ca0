"""The geodesic distance from an agent to the free floor nearest its evidence."""

from typing import Any

import numpy as np

from eqa.compiled import inlined, routine
from eqa.house.free_space import CELL_M
from eqa_envs.navigation.geodesic import UNREACHED, add_source, clear_field, is_settled, spread
from eqa_envs.navigation.motion import cell_at
from eqa_envs.navigation.sight import SUCCESS_M, gap_m, target_of, wanted_places
from eqa_envs.questions import ANYWHERE_M
from eqa_envs.scenes import Floor, floor_at
from eqa_envs.state import ROOM, TOUR, Scratch, World

# Floor this little further off than the nearest counts as nearest too, so that a sofa has a whole front.
_AS_NEAR_M = 0.11
# Without rewards, distances serve only to judge a start and an arrival.
_HORIZON_CM = round(100 * ANYWHERE_M) + 20


@routine
def goal_distance_m(world: World, env: Any, about: Any, cm: Any, scratch: Scratch) -> float:
    """How far the env's agent must walk to the nearest place it wants, or 0 if there is none."""
    house, question = world.addresses[env.pose.house], world.questions[env.episode.question]
    floor, wanted = floor_at(house), wanted_places(question, env.unseen)
    if not wanted or (question.aim == TOUR and env.steps and not world.rewards):
        return 0.0
    cell = cell_at(floor.clearance, env.pose.x, env.pose.z)
    if not is_settled(about, cm, env.episode.question, wanted, cell):
        clear_field(cm, floor.clearance, scratch)
        for place in range(question.places):
            target = target_of(house, world.places[question.first_place + place])
            if question.aim == ROOM:
                add_room(floor, target.room, cm, scratch)
            elif wanted >> place & 1:
                add_nearest_floor(floor, target, cm, scratch)
        about.question, about.places = env.episode.question, wanted
        about.settled_cm = spread(
            cm, floor.clearance, cell, UNREACHED if world.rewards else _HORIZON_CM, False, scratch
        )
    return float(cm[cell] / 100)


@inlined
def cells_around(floor: Floor, box: Any, within_m: float) -> tuple[int, int, int, int]:
    """The first and stop rows, then columns, of a window that holds every cell within some distance of a box."""
    half_x = abs(box.cos) * box.half_width + abs(box.sin) * box.half_depth + within_m
    half_z = abs(box.sin) * box.half_width + abs(box.cos) * box.half_depth + within_m
    rows, columns = floor.room.shape
    return (
        max(int((box.z - half_z) / CELL_M), 0),
        min(int((box.z + half_z) / CELL_M) + 1, rows),
        max(int((box.x - half_x) / CELL_M), 0),
        min(int((box.x + half_x) / CELL_M) + 1, columns),
    )


@routine
def add_room(floor: Floor, room: int, cm: Any, scratch: Scratch) -> None:
    for cell in range(floor.room.size):
        if floor.room.flat[cell] == room:
            add_source(cm, cell, scratch)


@routine
def add_nearest_floor(floor: Floor, box: Any, cm: Any, scratch: Scratch) -> None:
    """Only the object's own room counts: the floor behind its wall may be nearer."""
    nearest_m = np.inf
    for within_m in (0.4, SUCCESS_M):
        top, bottom, left, right = cells_around(floor, box, within_m)
        for row in range(top, bottom):
            for column in range(left, right):
                if floor.clearance[row, column] and floor.room[row, column] == box.room:
                    nearest_m = min(nearest_m, gap_m(box, column * CELL_M, row * CELL_M))
        if nearest_m <= within_m:
            break
    top, bottom, left, right = cells_around(floor, box, min(nearest_m, SUCCESS_M) + _AS_NEAR_M)
    for row in range(top, bottom):
        for column in range(left, right):
            near = gap_m(box, column * CELL_M, row * CELL_M) <= nearest_m + _AS_NEAR_M
            if near and floor.room[row, column] == box.room:
                add_source(cm, row * floor.room.shape[1] + column, scratch)
