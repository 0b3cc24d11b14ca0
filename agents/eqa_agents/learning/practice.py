"""What the stages share: episodes to practise on, and the optimiser."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from eqa.errors import InputError
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation.motion import HEADINGS
from eqa_envs.protocol import Agent
from eqa_envs.randomness import seed_of
from eqa_envs.rollout import Step, rollout
from eqa_envs.vector_env import EmbodiedQAVectorEnv

Report = dict[str, float]
"""Measurements of one iteration. `steps` is how much of the stage's budget has been spent."""

_NEAREST_ACTIONS, _LEAST_RANGE_ACTIONS = 2, 12
# Time for a whole look around, and for a detour.
_SPARE_ACTIONS = HEADINGS + 15


class Practice:
    """A vector env on the training houses, whose episodes start part of the way along the expert's walk."""

    def __init__(
        self,
        dataset: Dataset,
        frame_size: tuple[int, int],
        envs: int,
        sensors: Sequence[str] = ("rgb",),
        **settings: Any,
    ) -> None:
        self._questions = dataset.select("train")
        if not len(self._questions):
            raise InputError(f"{dataset.folder}: has no training questions")
        width, height = frame_size
        self.env = EmbodiedQAVectorEnv(envs, dataset, sensors=sensors, width=width, height=height, **settings)
        self._lengths = np.array([len(dataset.summaries[number].walk) for number in self._questions])

    def play(self, agent: Agent, share: float, rng: np.random.Generator) -> Iterator[Step]:
        """Play a batch of episodes that start anywhere in the last `share` of their walks, facing any way."""
        count = self.env.num_envs
        chosen = rng.integers(len(self._questions), size=count)
        farthest = np.maximum(share * self._lengths[chosen], _LEAST_RANGE_ACTIONS).astype(np.int64)
        back = rng.integers(_NEAREST_ACTIONS, farthest + 1)
        episodes = self.env.dataset.episodes_along(self._questions[chosen], back, rng.integers(HEADINGS, size=count))
        episodes["limit"] = back + _SPARE_ACTIONS
        return rollout(self.env, agent, episodes, rng.integers(2**63, size=count, dtype=np.uint64))

    def __enter__(self) -> Practice:
        return self

    def __exit__(self, *error: object) -> None:
        self.env.close()


def iteration_rng(seed: int, stage: str, iteration: int, runner: int = 0) -> np.random.Generator:
    """All of an iteration's randomness, torch's included, comes from these four values."""
    mixed = seed_of(seed, stage, iteration, runner)
    torch.manual_seed(mixed)
    return np.random.default_rng(mixed)


class Descent:
    """AdamW on one network, with a rate that rises briefly and then falls to nothing over the stage."""

    def __init__(self, network: nn.Module, learning_rate: float, weight_decay: float = 0.01) -> None:
        self._parameters, self._peak = list(network.parameters()), learning_rate
        self._optimiser = torch.optim.AdamW(self._parameters, weight_decay=weight_decay, betas=(0.9, 0.98), fused=True)

    def step(self, loss: Tensor, progress: float) -> None:
        """One update, at `progress` from 0 to 1 through the stage."""
        if not loss.isfinite():
            raise FloatingPointError("the loss is not finite; the last finished stage's weights are intact")
        self._optimiser.param_groups[0]["lr"] = self._peak * min(0.1 + 30 * progress, 1, max(2 * (1 - progress), 0.02))
        self._optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._optimiser.step()


def batches(count: int, size: int, updates: int, rng: np.random.Generator) -> Iterator[NDArray[np.int64]]:
    """Index arrays for some updates, each a random `size` of `count` items."""
    for _ in range(updates):
        yield rng.choice(count, min(size, count), replace=False)
