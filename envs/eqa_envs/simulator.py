"""A batch of episodes, without pictures. Envs, datasets and rollouts are all built on it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqa.compiled import in_slices, kernel
from eqa.errors import InputError
from eqa_envs.navigation.expert import advise
from eqa_envs.navigation.geodesic import make_scratch
from eqa_envs.navigation.motion import TURN_DEG
from eqa_envs.navigation.sight import seen_pixels
from eqa_envs.render.camera import Camera
from eqa_envs.render.culling import make_lens
from eqa_envs.rules import BEGIN, act, count_evidence, first_misplaced
from eqa_envs.scenes import Scenes
from eqa_envs.state import FIELD, STATE, Fields, Scratch, Tasks, World

Ints = NDArray[np.int64]


class Simulator:
    """`count` independent envs. Each method takes the `rows` to work on, which are distinct.

    `state` is an array of `STATE`, one row an env, and is all there is to save. Without `rewards`,
    which is much cheaper, distances are right only up to `ANYWHERE_M`, and on a tour only at its start.
    """

    def __init__(
        self, scenes: Scenes, tasks: Tasks, camera: Camera, count: int, threads: int = 1, rewards: bool = True
    ) -> None:
        self.scenes, self.state = scenes, np.zeros(count, STATE)
        self._world = World(scenes.addresses, *tasks, make_lens(camera), seen_pixels(camera), rewards)
        self._begun = np.zeros(count, bool)
        self._threads = threads
        self._allocate(cells=0)

    def begin(self, rows: Ints, episodes: NDArray[np.void]) -> None:
        """Start an array of `EPISODE`."""
        fresh = np.zeros(len(rows), STATE)
        fresh["episode"], pose = episodes, fresh["pose"]
        pose["house"], pose["heading"] = self._world.questions["house"][episodes["question"]], episodes["heading"]
        self._load(rows, pose["house"])
        fresh["origin"] = origins = self.scenes.origins[pose["house"]]
        pose["x"], pose["z"] = episodes["x"] - origins[:, 0], episodes["z"] - origins[:, 1]
        self._put(rows, fresh)
        self._act(rows, np.full(len(rows), BEGIN), np.zeros(len(rows), np.int64), least=4)

    def step(self, rows: Ints, moves: Ints, answers: Ints) -> None:
        """Make a move in each row. An answer counts only if its episode ends."""
        self._act(rows, moves, answers, least=64)

    def restore(self, state: NDArray[np.void]) -> None:
        """Go back to a copy of `state` in which every row had begun."""
        rows, questions = np.arange(len(state)), state["episode"]["question"]
        known = (questions >= 0) & (questions < len(self._world.questions))
        if not known.all() or (self._world.questions["house"][questions] != state["pose"]["house"]).any():
            raise InputError("the state's questions are not this simulator's")
        self._load(rows, state["pose"]["house"])
        self._put(rows, state)

    def expert(self, rows: Ints) -> tuple[Ints, Ints]:
        """The expert's next moves, and how many turns it will make before anything else (left is positive)."""
        self.check_begun(rows)
        moves, turns = np.empty((2, len(rows)), np.int64)

        def work(part: slice, scratch: Scratch) -> None:
            advise(self._world, self.state, rows[part], self._routes, scratch, moves[part], turns[part])

        in_slices(work, len(rows), self._scratches, least=16)
        return moves, turns

    def follow_expert(self, row: int) -> tuple[Ints, NDArray[np.float64]]:
        """Let the expert finish one row's episode. Returns its moves, and x and z before each."""
        self.check_begun(rows := np.array([row]))
        left = self.state["episode"]["limit"][row] - self.state["steps"][row]
        (moves, turns), points, scratch = np.empty((2, left), np.int64), np.empty((left, 2)), self._scratches[0]
        steps = _follow(self._world, self.state, rows, self._goals, self._routes, scratch, moves, turns, points)
        return moves[:steps], points[:steps] + self.state["origin"][row]

    def evidence_pixels(self, rows: Ints) -> Ints:
        """How many pixels of the reference frame show any of the evidence."""
        self.check_begun(rows)
        pixels = np.zeros(len(rows), np.int64)
        count_evidence(self._world, self.state, rows, self._scratches[0], pixels)
        return pixels

    def check_begun(self, rows: Ints) -> None:
        if not self._begun[rows].all():
            raise InputError("no episode has begun; call reset() first")

    def ended(self, rows: Ints) -> NDArray[np.bool_]:
        return self.state["stopped"][rows] | self.state["timed_out"][rows]

    def positions(self, rows: Ints) -> NDArray[np.float64]:
        """x, z and yaw in degrees (rows, 3), in the houses' own coordinates."""
        pose, origin = self.state["pose"][rows], self.state["origin"][rows]
        return np.stack([pose["x"] + origin[:, 0], pose["z"] + origin[:, 1], pose["heading"] * TURN_DEG], axis=1)

    def _act(self, rows: Ints, moves: Ints, answers: Ints, least: int) -> None:
        self.check_begun(rows)

        def work(part: slice, scratch: Scratch) -> None:
            act(self._world, self.state, rows[part], moves[part], answers[part], self._goals, scratch)

        in_slices(work, len(rows), self._scratches, least)

    def _load(self, rows: Ints, houses: Ints) -> None:
        self._begun[rows] = False
        self.scenes.require(np.concatenate([houses, self.state["pose"]["house"][self._begun]]))
        if self.scenes.most_cells > self._goals.cm.shape[1]:
            self._allocate(self.scenes.most_cells * 5 // 4)

    def _put(self, rows: Ints, states: NDArray[np.void]) -> None:
        self.state[rows] = states
        if (row := first_misplaced(self._world, self.state, rows)) >= 0:
            raise InputError(
                f"the start or evidence of question number {self.state['episode']['question'][row]} does not fit "
                "its house; build the dataset again"
            )
        self._begun[rows] = True

    def _allocate(self, cells: int) -> None:
        shape = (len(self.state), cells)
        self._goals, self._routes = (Fields(np.zeros(shape[0], FIELD), np.empty(shape, np.uint16)) for _ in range(2))
        self._scratches = [make_scratch(self._world.lens, cells) for _ in range(self._threads)]


@kernel
def _follow(
    world: World,
    state: Any,
    rows: Any,
    goals: Fields,
    routes: Fields,
    scratch: Scratch,
    moves: Any,
    turns: Any,
    points: Any,
) -> int:
    env = state[rows[0]]
    for step in range(len(moves)):
        if env.stopped:
            return step
        points[step, 0], points[step, 1] = env.pose.x, env.pose.z
        advise(world, state, rows, routes, scratch, moves[step:], turns[step:])
        act(world, state, rows, moves[step:], moves[step:], goals, scratch)
    return len(moves)
