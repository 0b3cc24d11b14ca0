"""Timing random walks through the Gymnasium API."""

import contextlib
import importlib
import io
import os
import pkgutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol
from unittest.mock import patch

import gymnasium
import numpy as np

from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation.motion import STOP
from eqa_envs.render.gl_context import load_triton_first
from eqa_experiments.console import progress

WIDTH, HEIGHT, STEPS = 120, 90, 500
_ENV = "eqa_envs:EmbodiedQA-v0"

Walk = Callable[[], int]
"""Resets an env, walks it at random, and returns the env steps taken."""


class Timed(Protocol):
    @property
    def threads(self) -> int: ...

    @property
    def open(self) -> Callable[[contextlib.ExitStack], Walk]: ...


@dataclass(frozen=True)
class Case:
    """A way to use the simulator. Each walk deals the envs different houses, from the dataset's first `houses`.

    With `envs=None` it is the single env.
    """

    dataset: Dataset
    envs: int | None = 64
    houses: int = 64
    width: int = WIDTH
    height: int = HEIGHT
    sensors: tuple[str, ...] = ("rgb", "depth", "semantic")
    backend: str = "cpu"
    threads: int = 1
    start: str = "anywhere"
    steps: int = STEPS
    cuda: bool = False

    def open(self, stack: contextlib.ExitStack) -> Walk:
        names = "dataset", "width", "height", "sensors", "backend", "threads", "start"
        settings: dict[str, Any] = {name: getattr(self, name) for name in names} | {"split": "all"}
        env: Any = gymnasium.make_vec(_ENV, self.envs, **settings) if self.envs else gymnasium.make(_ENV, **settings)
        stack.callback(env.close)
        if self.cuda:
            pkgutil.resolve_name("eqa_agents.cuda_frames:use_cuda_frames")(env)
        rng, shape = np.random.default_rng(0), (self.envs,) if self.envs else ()
        numbers = self.dataset.select("all", self.start)
        homes = self.dataset.tasks.questions["house"][numbers]
        by_house = [numbers[homes == house] for house in np.unique(homes)[: self.houses]]
        # Every house is met once beforehand, since it is meshed only once for all runs.
        scenes = self.dataset.scenes()
        for house in np.unique(homes)[: self.houses]:
            scenes.require(np.array([house]))

        def walk() -> int:
            dealt = np.resize(rng.permutation(len(by_house)), self.envs or 1)
            env.reset(options={"question": np.reshape([rng.choice(by_house[house]) for house in dealt], shape)})
            for action in _actions(rng, self.steps, *shape):
                observation = env.step(action)[0]
            if self.cuda:
                observation["rgb"].sum().item()  # waits for the card
            return self.steps * len(dealt)

        return walk


class Miniworld:
    """FourRooms, with RGB alone. It does not expect its GL context to be switched, so keep `gl` cases apart."""

    threads = 1

    def open(self, stack: contextlib.ExitStack) -> Walk:
        load_triton_first()
        importlib.import_module("pyglet").options["headless"] = sys.platform == "linux"
        with contextlib.redirect_stdout(io.StringIO()):  # it prints its multisampling fallbacks
            env = gymnasium.make("miniworld:MiniWorld-FourRooms-v0", obs_width=WIDTH, obs_height=HEIGHT)
        env.set_wrapper_attr("max_episode_steps", STEPS)
        rng = np.random.default_rng(0)
        stack.callback(env.close)

        def walk() -> int:
            env.reset(seed=int(rng.integers(2**31)))
            for steps, move in enumerate(_actions(rng, STEPS)[:, 0], start=1):
                if env.step(move)[2]:
                    return steps
            return STEPS

        return walk


def measure(cases: Mapping[str, Timed], seconds: float, rounds: int) -> dict[str, float]:
    """Median steps a second, each case on as many cores as it has threads.

    The cases take turns, so that a change in the machine's speed touches all. A first round is not counted.
    """
    rates: dict[str, list[float]] = {name: [] for name in cases}
    with contextlib.ExitStack() as stack, progress("Timing", (rounds + 1) * len(cases)) as advance:
        # Mesa's software driver is told to use no threads, which is also its fastest on one core.
        stack.enter_context(patch.dict(os.environ, LP_NUM_THREADS="0"))
        walks = {name: case.open(stack) for name, case in cases.items()}
        for _ in range(rounds + 1):
            for name, walk in walks.items():
                with _on_cores(cases[name].threads):
                    start, steps = time.perf_counter(), walk()
                    while time.perf_counter() - start < seconds:
                        steps += walk()
                    rates[name].append(steps / (time.perf_counter() - start))
                advance()
    return {name: statistics.median(each[1:]) for name, each in rates.items()}


@contextlib.contextmanager
def _on_cores(count: int) -> Iterator[None]:
    """Pins a lone thread. Several are left free, since the pool's threads would inherit the pinning for good."""
    with contextlib.ExitStack() as stack:
        if sys.platform == "linux" and count == 1:
            cores = os.sched_getaffinity(0)
            stack.callback(os.sched_setaffinity, 0, cores)
            os.sched_setaffinity(0, {min(cores)})
        yield


def _actions(rng: np.random.Generator, *shape: int) -> np.ndarray:
    moves = rng.integers(STOP, size=shape)
    return np.stack([moves, np.zeros_like(moves)], axis=-1)
