"""The expert: the next move of a short walk that sees all the evidence, from any pose.

It heads for the nearest stored viewpoint of a place that it still wants, and stops short wherever
it is within reach and facing the place shows it.
"""

from typing import Any

import numpy as np

from eqa.compiled import inlined, kernel, routine
from eqa_envs.navigation.geodesic import UNREACHED, add_source, clear_field, is_settled, spread
from eqa_envs.navigation.goal import add_room
from eqa_envs.navigation.motion import (
    DIRECTIONS,
    FORWARD,
    HEADINGS,
    LEFT,
    RIGHT,
    STEP_M,
    STOP,
    cell_at,
    step_forward,
    turns_between,
)
from eqa_envs.navigation.sight import SUCCESS_M, fewest_pixels, gap_m, heading_to, is_close_by, target_of, wanted_places
from eqa_envs.scenes import floor_at
from eqa_envs.state import ROOM, TARGET, TOUR, Fields, Scratch, World

_LOOK_AHEAD_STEPS = 8
# A step's worth of progress outweighs this many actions. Above 1 because the turns still to come
# are not counted; at 4 the expert corrects its course once it is about a turn off.
_ACTIONS_PER_CM = 4 / (100 * STEP_M)
_NO_PLAN = HEADINGS


@kernel
def advise(world: World, state: Any, rows: Any, fields: Fields, scratch: Scratch, moves: Any, turns: Any) -> None:
    """For each of `rows`, write the next move, and the turns to make before going straight (left is positive)."""
    for index, row in enumerate(rows):
        env = state[row]
        turn, arrived = _turns_to_evidence(world, env, scratch)
        if turn == _NO_PLAN:
            turn = _turns_to_route(world, env, fields.about[row], fields.cm[row], scratch)
        if arrived or turn == _NO_PLAN:
            moves[index], turns[index] = STOP, 0
        else:
            moves[index], turns[index] = FORWARD if turn == 0 else LEFT if turn > 0 else RIGHT, turn


@routine
def _turns_to_evidence(world: World, env: Any, scratch: Scratch) -> tuple[int, bool]:
    """The turns that bring a wanted place into view from here, if any do; and whether the walk is over."""
    house, question, pose = world.addresses[env.pose.house], world.questions[env.episode.question], env.pose
    wanted, fewest = wanted_places(question, env.unseen), _NO_PLAN
    if not wanted or question.aim == ROOM:
        return _NO_PLAN, not wanted or env.in_room
    for index in range(question.places):
        place = world.places[question.first_place + index]
        if wanted >> index & 1 and _is_near(house, env, question, place):
            heading = heading_to(house, place, pose.x, pose.z)
            turn = turns_between(pose.heading, heading)
            if abs(turn) <= 1 and question.aim == TARGET and _shows(world, env, place, pose.heading, scratch):
                return 0, True
            if 0 < abs(turn) < abs(fewest) and _shows(world, env, place, heading, scratch):
                fewest = turn
    return fewest, False


@inlined
def _is_near(house: Any, env: Any, question: Any, place: Any) -> bool:
    """On a tour a look from across the room will do. A single target is walked up to."""
    target, pose = target_of(house, place), env.pose
    if question.aim == TOUR:
        return is_close_by(house, target, pose.x, pose.z)
    return bool(env.distance_m <= SUCCESS_M and gap_m(target, pose.x, pose.z) <= place.reach_m)


@routine
def _shows(world: World, env: Any, place: Any, heading: int, scratch: Scratch) -> bool:
    house, pose = world.addresses[env.pose.house], env.pose
    return fewest_pixels(house, place, pose.x, pose.z, heading, world.lens, scratch.canvas) >= world.seen_px


@routine
def _turns_to_route(world: World, env: Any, about: Any, cm: Any, scratch: Scratch) -> int:
    house, question, pose = world.addresses[env.pose.house], world.questions[env.episode.question], env.pose
    clearance, wanted = floor_at(house).clearance, wanted_places(question, env.unseen)
    cell = cell_at(clearance, pose.x, pose.z)
    if not is_settled(about, cm, env.episode.question, wanted, cell):
        clear_field(cm, clearance, scratch)
        for index in range(question.places):
            place = world.places[question.first_place + index]
            if question.aim == ROOM:
                add_room(floor_at(house), target_of(house, place).room, cm, scratch)
            for view in range(place.views if wanted >> index & 1 else 0):
                x, z = place.viewpoints[view, 0] - env.origin[0], place.viewpoints[view, 1] - env.origin[1]
                add_source(cm, cell_at(clearance, x, z), scratch)
        about.question, about.places = env.episode.question, wanted
        about.settled_cm = spread(cm, clearance, cell, UNREACHED, True, scratch)
    turn, _ = _best_leg(clearance, cm, pose.x, pose.z, pose.heading, cm[cell])
    return turn if turn != _NO_PLAN else _best_sidestep(clearance, cm, pose.x, pose.z, pose.heading, cm[cell])


@routine
def _best_leg(clearance: Any, cm: Any, x: float, z: float, heading: int, beat_cm: int) -> tuple[int, float]:
    """Of all ways to turn and then go straight that end nearer than `beat_cm`, the best one's turns and cost."""
    best_turn, best_cost = _NO_PLAN, np.inf
    for order in range(HEADINGS):
        turn = (order + 1) // 2 * (1 if order % 2 else -1)
        facing = (heading + turn) % HEADINGS
        if abs(turn) + _leg_cost(clearance, cm, x, z, facing, beat_cm, False) < best_cost:
            cost = abs(turn) + _leg_cost(clearance, cm, x, z, facing, beat_cm, True)
            if cost < best_cost:
                best_turn, best_cost = turn, cost
    return best_turn, best_cost


@inlined
def _leg_cost(clearance: Any, cm: Any, x: float, z: float, heading: int, beat_cm: int, exact: bool) -> float:
    """The cost of the best number of steps straight on; unless `exact`, a lower bound that checks only their ends."""
    best = np.inf
    for steps in range(1, _LOOK_AHEAD_STEPS + 1):
        if exact and not step_forward(clearance, x, z, heading)[0]:
            break
        x, z = x + STEP_M * DIRECTIONS[heading, 0], z + STEP_M * DIRECTIONS[heading, 1]
        cell = cell_at(clearance, x, z)
        if clearance.flat[cell] == 0:
            break
        if cm[cell] < beat_cm:
            best = min(best, steps + _ACTIONS_PER_CM * cm[cell])
    return best


@routine
def _best_sidestep(clearance: Any, cm: Any, x: float, z: float, heading: int, beat_cm: int) -> int:
    """Where no straight leg gains ground, as before a narrow gap: the turns for one step after which one does."""
    best_turn, best_cost = _NO_PLAN, np.inf
    for turn in range(-HEADINGS // 2, HEADINGS // 2):
        clear, next_x, next_z = step_forward(clearance, x, z, (heading + turn) % HEADINGS)
        if clear:
            cost = abs(turn) + _best_leg(clearance, cm, next_x, next_z, (heading + turn) % HEADINGS, beat_cm)[1]
            if cost < best_cost:
                best_turn, best_cost = turn, cost
    return best_turn
