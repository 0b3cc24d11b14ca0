"""What a stage of training offers the loop that runs, checks and saves it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from eqa_agents.model import Model
from eqa_agents.settings import TrainSettings
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.demonstrations import Demonstrations
from eqa_envs.randomness import seed_of

if TYPE_CHECKING:
    from eqa_agents.learning.crew import Crew

Report = dict[str, float]


@dataclass(frozen=True)
class Job:
    """`crew` gives the run's workers, and starts Ray when it is first called."""

    model: Model
    dataset: Dataset
    settings: TrainSettings
    crew: Callable[[], Crew]
    demonstrations: Demonstrations | None = None


class Stage(ABC):
    """An iteration depends only on its number, the model and `state`, so a run can go on from any of them."""

    def __init__(self, job: Job) -> None:
        self.job, self.model = job, job.model

    @abstractmethod
    def iterate(self, iteration: int, spent: int) -> Report:
        """Learn a little, in `model`. `spent` is the budget used so far, and the report's `steps` is the new total."""

    @abstractmethod
    def validate(self) -> Report:
        """Measurements on the `val` split. Higher is better for the one called `score`."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """All else that it needs to go on, as a `checkpoint.Tree` that later iterations leave unchanged."""

    @abstractmethod
    def restore(self, state: dict[str, Any]) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


def iteration_rng(seed: int, stage: str, iteration: int, runner: int = 0) -> np.random.Generator:
    """All of an iteration's randomness, torch's included, comes from these four values."""
    mixed = seed_of(seed, stage, iteration, runner)
    torch.manual_seed(mixed)
    return np.random.default_rng(mixed)
