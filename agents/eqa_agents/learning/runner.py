"""The worker: an RLlib env runner that plays whole batches through `rollout` and returns arrays.

RLlib's stock runner spends more on episode objects and connectors than our env does on a step. This one also
keeps nothing that matters, since each task brings all it needs. So any runner can take any task, even a new one.
"""

import copy
import io
import traceback
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import ray
import torch
from filelock import FileLock
from gymnasium import spaces
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.env import INPUT_ENV_SPACES
from ray.rllib.env.env_runner import EnvRunner

from eqa.errors import InputError
from eqa.files import cache_folder, output_folder
from eqa_agents.learning.practice import Practice
from eqa_agents.model import Model
from eqa_agents.pacman import Pacman
from eqa_envs.datasets.dataset import Dataset, house_path
from eqa_envs.navigation.motion import MOVES

type Task[Result] = Callable[[Runner, Any], Result]
"""Gets the runner, and what all the tasks of a batch share."""


@dataclass(frozen=True)
class Parcel:
    """A dataset for the workers. Those on the sender's node open its folder, and the others unpack `archive`."""

    folder: Path
    node: str
    fingerprint: str
    archive: ray.ObjectRef[bytes]

    @staticmethod
    def of(dataset: Dataset) -> Parcel:
        houses = (house_path(dataset.folder, house.id) for house in dataset.description.houses)
        with zipfile.ZipFile(content := io.BytesIO(), "w", strict_timestamps=False) as archive:
            for path in (dataset.folder / "dataset.json", dataset.folder / "questions.jsonl", *houses):
                archive.write(path, path.relative_to(dataset.folder))
        return Parcel(dataset.folder, _node(), dataset.fingerprint, ray.put(content.getvalue()))

    def open(self) -> Dataset:
        folder = self.folder
        if _node() != self.node:
            folder = cache_folder() / "datasets" / self.fingerprint
            with FileLock(folder.with_suffix(".lock")):
                if not folder.exists():
                    with output_folder(folder, "dataset") as draft:
                        zipfile.ZipFile(io.BytesIO(ray.get(self.archive))).extractall(draft)
        if (dataset := Dataset(folder)).fingerprint != self.fingerprint:
            raise InputError(f"{folder}: a worker finds another fingerprint there; every node needs the same eqa")
        return dataset


@dataclass(frozen=True)
class Failure:
    """`refusal` is the message of an `InputError`, which trying again would not mend."""

    traceback: str
    refusal: str | None = None


class Runner(EnvRunner):
    """Works on one core, and on a GPU only if Ray has given it one."""

    dataset: Dataset

    def __init__(self, *, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        self._parcel: Parcel | None = None
        self._practice: tuple[Any, Practice] | None = None
        self._shared = lru_cache(maxsize=1)(self._fetch)
        self.has_gpu = bool(config.num_gpus_per_env_runner)

    def sample(self, *, task: Task[Any], parcel: Parcel, shared: list[ray.ObjectRef[Any]]) -> Any:  # type: ignore[override]
        """Carry out a task. `shared` is in a list, or Ray would fetch it anew each time."""
        try:
            if parcel != self._parcel:
                torch.set_num_threads(1)
                self.stop()
                self.dataset, self._parcel = parcel.open(), parcel
            return task(self, self._shared(*shared))
        except Exception as error:
            return Failure(traceback.format_exc(), str(error) if isinstance(error, InputError) else None)

    def practice(self, frame_size: tuple[int, int], envs: int) -> Practice:
        if self._practice is None or self._practice[0] != (frame_size, envs):
            self.stop()
            self._practice = (frame_size, envs), Practice(self.dataset, frame_size, envs, self.backend("auto"))
        return self._practice[1]

    def backend(self, asked: str) -> str:
        return "cpu" if asked == "auto" and not self.has_gpu else asked

    def get_spaces(self) -> dict[str, Any]:
        """RLlib asks for these, and our module ignores them."""
        route = spaces.Box(-np.inf, np.inf, (1,))
        return dict.fromkeys((INPUT_ENV_SPACES, DEFAULT_MODULE_ID), (route, spaces.Discrete(len(MOVES))))

    def set_state(self, state: Any) -> None:
        """RLlib offers the learner's weights, but they come with each task."""

    def assert_healthy(self) -> None:
        """A runner whose constructor returned is healthy."""

    def stop(self) -> None:
        if self._practice:
            self._practice[1].env.close()
            self._practice = None

    def _fetch(self, reference: ray.ObjectRef[Any]) -> Any:
        # Ray's own arrays are read-only.
        shared = copy.deepcopy(ray.get(reference))
        if self.has_gpu and isinstance(model := shared.model if isinstance(shared, Pacman) else shared, Model):
            model.cuda()
        return shared


def _node() -> str:
    return ray.get_runtime_context().get_node_id()
