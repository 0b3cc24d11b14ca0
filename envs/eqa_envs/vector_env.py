"""The native vector env."""

import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from eqa.compiled import usable_cores
from eqa.errors import InputError, check_choice
from eqa.files import validate
from eqa.questions.vocabulary import QUESTION_LENGTH
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.datasets.starter import open_dataset
from eqa_envs.navigation.motion import MOVES
from eqa_envs.randomness import uniform
from eqa_envs.render.camera import Camera
from eqa_envs.render.frames import Frames
from eqa_envs.render.top_down import Image, TopDownMap
from eqa_envs.sensors import Sensors
from eqa_envs.simulator import Ints, Simulator
from eqa_envs.state import Tasks

_INFO = ("distance_m", "collided", "success", "correct")
_RENDER_WIDTH = 480


class EmbodiedQAVectorEnv(VectorEnv[Frames, Ints, NDArray[Any]]):
    """Walk through a house to answer a question. Each env may be in a different house.

    Action: `MultiDiscrete([4, answers])`. A move (0 forward 0.25 m, 1 left 9°, 2 right 9°, 3 stop),
    and the present answer, which counts when the episode ends. A blocked move goes nowhere.

    Observation: a dict of new arrays. `question` has token ids, and the rest are the `sensors`:
    `rgb` uint8; `depth` in metres along the view axis; `semantic` ids into
    `dataset.vocabulary.classes`; `instance`, n for the house's nth object and 0 for the building;
    `odometry`, metres ahead and left of the start and radians turned left.

    Reward: 1 for each metre of geodesic progress toward the nearest unseen evidence, and then
    toward a single target until it is near; -0.05 for a collision; 2.5 for a right answer.

    End: a stop terminates, and the start's step limit truncates. The next step is a reset, whose
    action is ignored and whose reward is 0.

    Info, which is privileged: `question` (a number into `dataset.questions`), `distance_m`,
    `collided`, `evidence_seen`, and at the end `success` and `correct`.

    Seeding: env i of `reset(seed=s)` plays the episodes of a single env with seed s + i.
    `options={"question": n}` begins with that question, or with one for each env.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    # Gymnasium closes even an env whose constructor failed.
    _opened: tuple[Sensors, ...] = ()

    def __init__(
        self,
        num_envs: int = 1,
        dataset: Dataset | Path | str | None = None,
        split: str = "train",
        start: str = "anywhere",
        sensors: Sequence[str] = ("rgb", "depth", "semantic"),
        width: int = 120,
        height: int = 90,
        backend: str = "auto",
        threads: int | None = None,
        step_limit: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        for name, value in (("num_envs", num_envs), ("threads", threads), ("step_limit", step_limit)):
            if value is not None and value < 1:
                raise InputError(f"{name} must be at least 1, not {value}")
        if render_mode is not None:
            check_choice("render_mode", render_mode, self.metadata["render_modes"])
        self.num_envs, self.render_mode, self.dataset = num_envs, render_mode, open_dataset(dataset)
        numbers, tasks, self._tokens = self._task(split, start)
        self._episodes = self.dataset.episodes(numbers, start)
        if not len(self._episodes):
            raise InputError(f"{self.dataset.folder}: split {split!r} has no questions with a {start!r} start")
        if step_limit is not None:
            self._episodes["limit"] = step_limit

        threads, reference, vocabulary = threads or usable_cores(), self.dataset.camera, self.dataset.vocabulary
        camera = validate(Camera, {**dict(reference), "width": width, "height": height}, "the frame's size")
        self.simulator = Simulator(self.dataset.scenes(), tasks, reference, num_envs, threads)
        self.sensors = Sensors(self.simulator, sensors, camera, backend, threads)
        viewer = reference.resized(_RENDER_WIDTH, _RENDER_WIDTH * reference.height // reference.width)
        self._viewer = Sensors(self.simulator, ["rgb"], viewer, backend, threads)
        self._opened = self.sensors, self._viewer

        question = spaces.Box(0, len(vocabulary.words) - 1, (QUESTION_LENGTH,), np.int64)
        self.single_observation_space = spaces.Dict(
            {"question": question, **self.sensors.spaces(len(vocabulary.classes))}
        )
        self.single_action_space = self._single_action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._action_bounds = np.array([len(MOVES), len(vocabulary.answers)], np.uint64)
        self._rows = np.arange(num_envs)
        self._seeds = np.uint64(secrets.randbits(63)) + self._rows.astype(np.uint64)
        self._draws = np.zeros(num_envs, np.int64)

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Frames, dict[str, Any]]:
        for option in options or ():
            check_choice("reset option", option, ["question"])
        if seed is not None:
            seeds = [int(seed) + i for i in range(self.num_envs)] if isinstance(seed, int | np.integer) else seed
            if len(seeds) != self.num_envs:
                raise InputError(f"give one seed, or one for each of the {self.num_envs} envs, not {len(seeds)}")
            super().reset(seed=int(seeds[0]))
            self._seeds[:], self._draws[:] = [int(each) % 2**64 for each in seeds], 0
        if options:
            self.simulator.begin(self._rows, self._episodes_of(options["question"]))
        else:
            self._begin(self._rows)
        return self._observe(self._rows), self._info()

    def step(self, actions: Ints) -> tuple[Frames, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        moves, answers = self._checked(actions)
        state = self.simulator.state
        ended = state["stopped"] | state["timed_out"]
        if ended.any():
            self.simulator.step(self._rows[~ended], moves[~ended], answers[~ended])
            self._begin(self._rows[ended])
        else:
            self.simulator.step(self._rows, moves, answers)
        return (
            self._observe(self._rows),
            state["reward"].copy(),
            state["stopped"].copy(),
            state["timed_out"].copy(),
            self._info(),
        )

    def reset_ended(self) -> tuple[Ints, Frames]:
        """Begin new episodes now, not at the next step, where one has ended. Returns those rows and what they see."""
        rows = self._rows[self.simulator.ended(self._rows)]
        self._begin(rows)
        return rows, self._observe(rows)

    def expert_actions(self) -> Ints:
        """What the expert would do in each env, with the true answer: (num_envs, 2)."""
        answers = self.dataset.tasks.questions["answer"][self.simulator.state["episode"]["question"]]
        return np.stack([self.simulator.expert(self._rows)[0], answers], axis=1)

    def render(self) -> tuple[Any, ...] | None:
        """Each env's view, larger than the agent's."""
        return tuple(self._viewer.read(self._rows)["rgb"]) if self.render_mode else None

    def top_down(self, row: int = 0, size: int = 480) -> Image:
        """One env's house from above, with its agent."""
        self.simulator.check_begun(self._rows)
        question = self.dataset.summaries[self.simulator.state["episode"]["question"][row]]
        x, z, yaw_deg = self.simulator.positions(self._rows)[row]
        return TopDownMap(self.dataset.house(question.house), size, size).with_walk([x, z], yaw_deg)

    def get_state(self) -> dict[str, Any]:
        """What `set_state`, on an env made with the same arguments, needs to go on exactly."""
        arrays = {"envs": self.simulator.state.copy(), "seeds": self._seeds.copy(), "draws": self._draws.copy()}
        return {"dataset": self.dataset.fingerprint, **arrays}

    def set_state(self, state: dict[str, Any]) -> None:
        if state["dataset"] != self.dataset.fingerprint or len(state["envs"]) != self.num_envs:
            raise InputError("the state was saved by an env with another dataset or another num_envs")
        self.simulator.restore(state["envs"])
        self._seeds[:], self._draws[:] = state["seeds"], state["draws"]

    def close_extras(self, **kwargs: Any) -> None:
        for sensors in self._opened:
            sensors.close()

    def _task(self, split: str, start: str) -> tuple[Ints, Tasks, Ints]:
        """The numbers of the questions to play; and for all the dataset's, the goals and the tokens."""
        return self.dataset.select(split, start), self.dataset.tasks, self.dataset.tokens

    def _single_action_space(self) -> spaces.Space[Any]:
        return spaces.MultiDiscrete([len(MOVES), len(self.dataset.vocabulary.answers)])

    def _begin(self, rows: Ints) -> None:
        choices = (uniform(self._seeds[rows], self._draws[rows]) * len(self._episodes)).astype(np.int64)
        self._draws[rows] += 1
        self.simulator.begin(rows, self._episodes[choices])

    def _episodes_of(self, questions: Any) -> NDArray[np.void]:
        known = self._episodes["question"]
        if np.shape(questions) not in ((), (self.num_envs,)) or not np.isin(questions, known).all():
            raise InputError(f"question {questions!r} is not one or {self.num_envs} of `dataset.select(split, start)`")
        return self._episodes[np.searchsorted(known, np.broadcast_to(questions, self.num_envs))]

    def _checked(self, actions: Any) -> Ints:
        actions = np.asarray(actions)
        if actions.shape != (self.num_envs, 2) or actions.dtype.kind not in "iu":
            raise InputError(
                f"an action is two integers, a move and an answer, for each of {self.num_envs} envs; "
                f"got {actions.dtype} of shape {actions.shape}"
            )
        outside = actions.astype(np.uint64) >= self._action_bounds
        if outside.any():
            raise InputError(f"the action {actions[outside.any(axis=1)][0]} is outside {self.single_action_space}")
        return np.ascontiguousarray(actions.T, np.int64)

    def _observe(self, rows: Ints) -> Frames:
        return {"question": self._tokens[self.simulator.state["episode"]["question"][rows]], **self.sensors.read(rows)}

    def _info(self) -> dict[str, Any]:
        state = self.simulator.state
        info = {name: state[name].copy() for name in _INFO}
        info["question"], info["evidence_seen"] = state["episode"]["question"].copy(), state["unseen"] == 0
        # Gymnasium's wrappers expect a mask beside each entry.
        return info | {
            f"_{name}": mask for name, mask in zip(info, np.ones((len(info), len(state)), bool), strict=True)
        }
