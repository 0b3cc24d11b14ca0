"""`eqa bench`: env steps a second on one core, beside Miniworld's."""

import contextlib
import importlib.util
import io
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest.mock import patch

import gymnasium
import numpy as np

from eqa.errors import InputError
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation.motion import STOP
from eqa_experiments.commands import dataset as dataset_command
from eqa_experiments.commands import houses
from eqa_experiments.console import Result, at_least, complain, progress, table

_WIDTH, _HEIGHT, _WALK_STEPS, _HOUSES = 120, 90, 500, 64
_MINIWORLD = "Miniworld FourRooms, RGB"

Walk = Callable[[], int]
"""Resets an env, walks it at random, and returns the env steps taken."""


def bench(dataset: Path | None = None, seconds: float = 1.5, rounds: int = 3) -> Result:
    """Time 500-step random walks through the Gymnasium API, on one core, at 120×90.

    eqa renders RGB, depth and segmentation and computes rewards; Miniworld renders RGB alone.

    Example: eqa bench

    Args:
        dataset: The houses to walk in. By default, 64 are generated.
        seconds: The least time for one measurement.
        rounds: How many to make of each, in turn. The median is reported.
    """
    at_least(1, rounds=rounds)
    with contextlib.ExitStack() as stack:
        if dataset is None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            houses.generate(folder / "houses", _HOUSES, seed=7)
            dataset_command.build(folder / "houses", dataset := folder / "dataset")
        data = Dataset(dataset)
        stack.enter_context(_one_core())
        walks = {
            "eqa cpu, 64 envs": _vector_walk(data, "cpu", 64, stack),
            "eqa cpu, single env": _single_walk(data, stack),
        }
        if importlib.util.find_spec("miniworld"):
            walks[_MINIWORLD] = _miniworld_walk(stack)
        else:
            complain("Miniworld is not installed, so there is nothing to compare with; install eqa's `bench` extra")
        rates = _measure(walks, seconds, rounds)
        # Last, because Miniworld does not expect its GL context to be switched.
        try:
            rates |= _measure({"eqa gl, 16 envs": _vector_walk(data, "gl", 16, stack)}, seconds, 1)
        except InputError as error:
            complain(f"gl is not measured: {error}")
    peer = rates.get(_MINIWORLD)
    data_rows = {name: {"steps_per_s": rate, "times_miniworld": peer and rate / peer} for name, rate in rates.items()}
    rows = [(name, f"{rate:,.0f}", f"{rate / peer:.1f}" if peer else "") for name, rate in rates.items()]
    return Result(data_rows, [table("One core, 120×90", ("", "steps/s", "× Miniworld"), rows)])


def _measure(walks: dict[str, Walk], seconds: float, rounds: int) -> dict[str, float]:
    """The first round, which compiles and loads houses, is not counted."""
    rates: dict[str, list[float]] = {name: [] for name in walks}
    with progress("Timing", (rounds + 1) * len(walks)) as advance:
        for _ in range(rounds + 1):
            for name, walk in walks.items():
                start, steps = time.perf_counter(), walk()
                while time.perf_counter() - start < seconds:
                    steps += walk()
                rates[name].append(steps / (time.perf_counter() - start))
                advance()
    return {name: statistics.median(each[1:]) for name, each in rates.items()}


@contextlib.contextmanager
def _one_core() -> Iterator[None]:
    """Mesa's software driver is told to use no threads, which is also its fastest on one core."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, LP_NUM_THREADS="0"))
        if sys.platform == "linux":
            cores = os.sched_getaffinity(0)
            stack.callback(os.sched_setaffinity, 0, cores)
            os.sched_setaffinity(0, {min(cores)})
        yield


def _actions(rng: np.random.Generator, *shape: int) -> np.ndarray:
    moves = rng.integers(STOP, size=(_WALK_STEPS, *shape))
    return np.stack([moves, np.zeros_like(moves)], axis=-1)


def _one_from_each_house(data: Dataset, count: int, rng: np.random.Generator) -> np.ndarray:
    """Questions from the first `count` houses, in turn."""
    order = rng.permutation(len(data.questions))
    firsts = np.unique(data.tasks.questions["house"][order], return_index=True)[1]
    return np.resize(order[firsts], count)


def _vector_walk(data: Dataset, backend: str, envs: int, stack: contextlib.ExitStack) -> Walk:
    settings = {"dataset": data, "split": "all", "width": _WIDTH, "height": _HEIGHT, "backend": backend, "threads": 1}
    env, rng = gymnasium.make_vec("eqa_envs:EmbodiedQA-v0", envs, **settings), np.random.default_rng(0)  # type: ignore[arg-type]
    stack.callback(env.close)

    def walk() -> int:
        env.reset(options={"question": _one_from_each_house(data, envs, rng)})
        for action in _actions(rng, envs):
            env.step(action)
        return _WALK_STEPS * envs

    return walk


def _single_walk(data: Dataset, stack: contextlib.ExitStack) -> Walk:
    env = gymnasium.make(
        "eqa_envs:EmbodiedQA-v0", dataset=data, split="all", width=_WIDTH, height=_HEIGHT, backend="cpu"
    )
    rng = np.random.default_rng(0)
    stack.callback(env.close)

    def walk() -> int:
        env.reset(options={"question": rng.choice(_one_from_each_house(data, _HOUSES, rng))})
        for action in _actions(rng):
            env.step(action)
        return _WALK_STEPS

    return walk


def _miniworld_walk(stack: contextlib.ExitStack) -> Walk:
    importlib.import_module("pyglet").options["headless"] = sys.platform == "linux"
    with contextlib.redirect_stdout(io.StringIO()):  # it prints its multisampling fallbacks
        env = gymnasium.make("miniworld:MiniWorld-FourRooms-v0", obs_width=_WIDTH, obs_height=_HEIGHT)
    env.set_wrapper_attr("max_episode_steps", _WALK_STEPS)
    rng = np.random.default_rng(0)
    stack.callback(env.close)

    def walk() -> int:
        env.reset(seed=int(rng.integers(2**31)))
        for steps, move in enumerate(_actions(rng)[:, 0], start=1):
            if env.step(move)[2]:
                return steps
        return _WALK_STEPS

    return walk
