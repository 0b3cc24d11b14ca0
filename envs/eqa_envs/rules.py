"""The rules of an episode, as kernels: how it begins, what a step does, and what it earns."""

from typing import Any

import numpy as np

from eqa.compiled import inlined, kernel
from eqa.house.free_space import CELL_M
from eqa_envs.navigation.goal import goal_distance_m
from eqa_envs.navigation.motion import FORWARD, HEADINGS, LEFT, RIGHT, STEP_M, STOP, cell_at, step_forward
from eqa_envs.navigation.sight import SUCCESS_M, gap_m, pixels_of, target_of
from eqa_envs.questions import MAX_OBJECTS
from eqa_envs.scenes import floor_at
from eqa_envs.state import NO_ANSWER, ROOM, TARGET, TOUR, Fields, Scratch, World

REWARD_PER_M = 1.0
COLLISION_REWARD = -0.05
RIGHT_ANSWER_REWARD = 2.5

BEGIN = -1
"""In place of a move: take stock of the pose at which a blank state has been put."""
# Progress toward a target that has been seen stops paying this far inside the expert's reach,
# since a low object leaves the frame of an agent that walks right up to it.
_NEAR_ENOUGH_M = 0.3


@kernel
def act(world: World, state: Any, rows: Any, moves: Any, answers: Any, fields: Fields, scratch: Scratch) -> None:
    """Make one move in each of `rows`."""
    for index, row in enumerate(rows):
        env, about, cm = state[row], fields.about[row], fields.cm[row]
        question, move = world.questions[env.episode.question], moves[index]
        if move == BEGIN:
            for place in range(question.places * (question.aim != ROOM)):
                objects = world.places[question.first_place + place].objects
                env.unseen |= ((1 << objects) - 1) << (MAX_OBJECTS * place)
        else:
            _move(world, env, move)
            env.reward = _progress_m(world, env, about, cm, scratch) * REWARD_PER_M + env.collided * COLLISION_REWARD
            env.steps += 1
        _look(world, env, scratch)
        _take_bearings(world, env, goal_distance_m(world, env, about, cm, scratch))
        env.stopped = move == STOP
        env.timed_out = not env.stopped and env.steps >= env.episode.limit
        if env.stopped or env.timed_out:
            env.success = env.stopped and not env.unseen and _has_arrived(world, env, scratch)
            env.correct = env.success if question.answer == NO_ANSWER else answers[index] == question.answer
            env.reward += env.correct * RIGHT_ANSWER_REWARD


@kernel
def count_evidence(world: World, state: Any, rows: Any, scratch: Scratch, pixels: Any) -> None:
    """Add up the pixels that show any of the evidence, for each of `rows`."""
    for index, row in enumerate(rows):
        question = world.questions[state[row].episode.question]
        for place in world.places[question.first_place : question.first_place + question.places]:
            for each in range(place.objects):
                pixels[index] += _pixels(world, state[row], place.instances[each], scratch)


@kernel
def first_misplaced(world: World, state: Any, rows: Any) -> int:
    """The first of `rows` whose pose or evidence lies outside its house's arrays or free space, or -1.

    The other kernels do not check their indices, and a dataset is a file that anyone can edit.
    """
    for row in rows:
        env = state[row]
        floor, question = floor_at(world.addresses[env.pose.house]), world.questions[env.episode.question]
        fits = _is_free(floor.clearance, env.pose.x, env.pose.z) and 0 <= env.pose.heading < HEADINGS
        for place in world.places[question.first_place : question.first_place + question.places]:
            for index in range(place.objects):
                fits &= 0 < place.instances[index] <= len(floor.boxes)
            for view in range(place.views):
                x, z = place.viewpoints[view, 0] - env.origin[0], place.viewpoints[view, 1] - env.origin[1]
                fits &= _is_free(floor.clearance, x, z)
        if not fits:
            return int(row)
    return -1


@inlined
def _is_free(clearance: Any, x: float, z: float) -> bool:
    inside = 0 <= x <= (clearance.shape[1] - 1) * CELL_M and 0 <= z <= (clearance.shape[0] - 1) * CELL_M
    return bool(inside and clearance.flat[cell_at(clearance, x, z)] > 0)


@inlined
def _move(world: World, env: Any, move: int) -> None:
    pose, clear = env.pose, True
    if move == FORWARD:
        clearance = floor_at(world.addresses[pose.house]).clearance
        clear, pose.x, pose.z = step_forward(clearance, pose.x, pose.z, pose.heading)
        env.walked_m += clear * STEP_M
    pose.heading = (pose.heading + np.int64(move == LEFT) - np.int64(move == RIGHT)) % HEADINGS
    env.collided = not clear


@inlined
def _progress_m(world: World, env: Any, about: Any, cm: Any, scratch: Scratch) -> float:
    """Measured before anything new is seen, so that a change of goal is not taken for a change of place."""
    question = world.questions[env.episode.question]
    least_m = 0.0
    if question.aim == TARGET and not env.unseen:
        least_m = world.places[question.first_place].reach_m - _NEAR_ENOUGH_M
    return float(max(env.distance_m, least_m) - max(goal_distance_m(world, env, about, cm, scratch), least_m))


@inlined
def _pixels(world: World, env: Any, instance: int, scratch: Scratch) -> int:
    house, pose = world.addresses[env.pose.house], env.pose
    return pixels_of(house, instance, pose.x, pose.z, pose.heading, world.lens, scratch.canvas)


@inlined
def _look(world: World, env: Any, scratch: Scratch) -> None:
    question = world.questions[env.episode.question]
    for bit in range(MAX_OBJECTS * question.places):
        place = world.places[question.first_place + bit // MAX_OBJECTS]
        if env.unseen >> bit & 1 and _pixels(world, env, place.instances[bit % MAX_OBJECTS], scratch) >= world.seen_px:
            env.unseen ^= 1 << bit


@inlined
def _take_bearings(world: World, env: Any, distance_m: float) -> None:
    house = world.addresses[env.pose.house]
    rooms = floor_at(house).room
    target = target_of(house, world.places[world.questions[env.episode.question].first_place])
    env.in_room = rooms.flat[cell_at(rooms, env.pose.x, env.pose.z)] == target.room
    env.entered_room |= env.in_room
    if env.steps == 0:
        env.first_distance_m = env.least_distance_m = distance_m
    env.distance_m, env.least_distance_m = distance_m, min(env.least_distance_m, distance_m)


@inlined
def _has_arrived(world: World, env: Any, scratch: Scratch) -> bool:
    question = world.questions[env.episode.question]
    if question.aim != TARGET:
        return bool(question.aim == TOUR or env.in_room)
    place = world.places[question.first_place]
    near = gap_m(target_of(world.addresses[env.pose.house], place), env.pose.x, env.pose.z) <= SUCCESS_M
    return near and _pixels(world, env, place.instances[0], scratch) >= world.seen_px
