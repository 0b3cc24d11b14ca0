"""Episodes to practise on."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from eqa_agents.learning.views import QuestionPool
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation.motion import HEADINGS
from eqa_envs.protocol import Agent
from eqa_envs.rollout import Step, rollout
from eqa_envs.vector_env import EmbodiedQAVectorEnv

_NEAREST_ACTIONS, _LEAST_RANGE_ACTIONS = 2, 12
# A batch lasts as long as its longest episode, and a tour of a whole house takes several times this.
_FARTHEST_ACTIONS = 200
_PER_HOUSE = 2


class Practice:
    """A vector env on the training houses, on one thread, whose episodes start along the expert's walk."""

    def __init__(self, dataset: Dataset, frame_size: tuple[int, int], envs: int, backend: str = "cpu") -> None:
        self._pool, (width, height) = QuestionPool(dataset, "train"), frame_size
        self.env = EmbodiedQAVectorEnv(
            envs, dataset, sensors=("rgb",), width=width, height=height, backend=backend, threads=1
        )

    def play(
        self,
        agent: Agent,
        share: float,
        spare_steps: int,
        rng: np.random.Generator,
        first: NDArray[np.void] | None = None,
    ) -> Iterator[Step]:
        """Play a batch of episodes that start anywhere in the last `share` of their walks, facing any way.

        The `first` episodes of the batch may be given.
        """
        questions = self._pool.draw(count := self.env.num_envs, _PER_HOUSE, rng)
        farthest = (share * self._pool.lengths[questions]).astype(int).clip(_LEAST_RANGE_ACTIONS, _FARTHEST_ACTIONS)
        back = rng.integers(_NEAREST_ACTIONS, farthest + 1)
        episodes = self.env.dataset.episodes_along(questions, back, rng.integers(HEADINGS, size=count))
        episodes["limit"] = back + spare_steps
        if first is not None:
            episodes[: len(first)] = first
        return rollout(self.env, agent, episodes, rng.integers(2**63, size=count, dtype=np.uint64))
