"""Timing our workers beside RLlib's stock env runner, and beside the env and model alone.

All get the `demo` preset's networks, untrained and without the trail, which a stock module has nowhere to keep.
The planner is biased against stopping, so that episodes last some 30 steps. The answerer is left out, since a stock
module has no call at the end of an episode; one more case shows what it costs.
"""

import pickle
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import torch

from eqa_agents.learning.crew import Crew, hire
from eqa_agents.learning.reinforce import Reinforce
from eqa_agents.learning.returns import attempt
from eqa_agents.learning.runner import Runner
from eqa_agents.learning.stage import iteration_rng
from eqa_agents.learning.trajectories import compact, record
from eqa_agents.model import Model
from eqa_agents.pacman import Pacman
from eqa_agents.settings import TrainSettings
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation.motion import STOP
from eqa_envs.protocol import Briefing
from eqa_envs.simulator import Ints
from eqa_envs.vector_env import EmbodiedQAVectorEnv
from eqa_experiments.benchmarks.stock_runner import stock_runner
from eqa_experiments.benchmarks.walks import Walk, measure
from eqa_experiments.training.presets import PRESETS

_ENVS, _STEPS, _SHARE, _ITERATIONS = 256, 32, 0.4, 2
_STOP_BIAS = -2.2
_DEMO = PRESETS["demo"]
SETTINGS = _DEMO.model_copy(
    update={
        "model": _DEMO.model.model_copy(update={"trail": False}),
        "reinforce": _DEMO.reinforce.model_copy(update={"envs": _ENVS}),
        "first_share": _SHARE,
    }
)


@dataclass(frozen=True)
class _Sampler:
    open: Callable[[ExitStack], Walk]
    threads: int = 1


def sampling(dataset: Dataset, seconds: float, rounds: int) -> tuple[dict[str, float], dict[str, float]]:
    """Steps a second of each way to sample, and the costs of one of REINFORCE's iterations."""
    torch.manual_seed(0)
    model, threads = Model(SETTINGS.model, dataset.vocabulary), torch.get_num_threads()
    model.navigator.get_parameter("choose.bias").data[STOP] = _STOP_BIAS
    width, height = SETTINGS.model.frame_size
    env = {"dataset": dataset, "start": "t30", "sensors": ("rgb",), "width": width, "height": height}
    env |= {"backend": "cpu", "threads": 1}
    with ExitStack() as stack, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        stack.callback(torch.set_num_threads, threads)
        torch.set_num_threads(1)
        crew = stack.enter_context(hire(dataset, 2))
        cases = {
            "env and model alone": _Sampler(partial(_alone, model, env)),
            "RLlib's stock runner": _Sampler(lambda stack: stock_runner(model, env, _ENVS, _STEPS, stack)),
            "one runner": _Sampler(lambda _: _on_runners(crew, model, 1, _walks)),
            "two runners": _Sampler(lambda _: _on_runners(crew, model, 2, _walks), threads=2),
            "one runner, with answers and returns": _Sampler(lambda _: _on_runners(crew, model, 1, attempt)),
        }
        return measure(cases, seconds, rounds), _costs(crew, model)


def _alone(model: Model, settings: dict[str, Any], stack: ExitStack) -> Walk:
    """A full batch at every step, and nothing is recorded or answered."""
    env, agent, rows = (
        stack.enter_context(closing(EmbodiedQAVectorEnv(_ENVS, **settings))),
        Pacman(model),
        np.arange(_ENVS),
    )
    seen, info = env.reset(seed=0)
    questions = tuple(env.dataset.summaries[number].question for number in info["question"])
    agent.reset(Briefing(questions, (), env.sensors.camera, rows.astype(np.uint64)))

    def walk() -> int:
        for _ in range(_STEPS):
            seen.update(env.step(np.column_stack([agent.act(rows, seen).moves, 0 * rows]))[0])
        return _STEPS * _ENVS

    return walk


class _Silent(Pacman):
    def answer(self, rows: Ints) -> Any:
        return np.zeros((len(rows), len(self._answer_ids)))


def _walks(settings: TrainSettings, iteration: int, number: int, share: float, runner: Runner, model: Model) -> Any:
    agent, practice = _Silent(model), runner.practice(model.settings.frame_size, _ENVS)
    steps = practice.play(agent, share, settings.spare_steps, iteration_rng(0, "bench", iteration, number))
    return compact(record(agent, steps)), None


def _on_runners(crew: Crew, model: Model, runners: int, task: Callable[..., Any]) -> Walk:
    iterations = count()

    def walk() -> int:
        tasks = [partial(task, SETTINGS, next(iterations), 1, _SHARE) for _ in range(runners)]
        return sum(int(played["alive"].sum()) for played, _ in crew.map(tasks, model))

    return walk


def _costs(crew: Crew, model: Model) -> dict[str, float]:
    """For each worker. The learner has one core, and is the limit once it takes as long as the workers do."""
    deal, sampled = crew.map, list[tuple[float, int]]()

    def timed(tasks: Any, shared: Any) -> Any:
        start, results = time.perf_counter(), deal(tasks, shared)
        sampled.append((time.perf_counter() - start, len(pickle.dumps(results))))
        return results

    crew.map = timed  # type: ignore[method-assign]
    algorithm = Reinforce(model, SETTINGS, crew)
    algorithm.train()
    sampled.clear()
    start = time.perf_counter()
    steps = sum(algorithm.train()["env_runners"]["steps"] for _ in range(_ITERATIONS))
    (sampling_s, received), batches = np.sum(sampled, axis=0), _ITERATIONS * SETTINGS.workers
    learning_s = time.perf_counter() - start - sampling_s
    algorithm.stop()
    return {
        "steps from a worker": steps / batches,
        "MB to a worker": len(pickle.dumps(model)) / 1e6,
        "MB from a worker": received / batches / 1e6,
        "learner's share with two workers": learning_s / (learning_s + sampling_s),
        "workers at which it is half": SETTINGS.workers * sampling_s / learning_s,
    }
