"""What the two stages that learn from `Views`, and play no episodes, have in common."""

from typing import Any

import numpy as np

from eqa_agents.learning.descent import Descent
from eqa_agents.learning.stage import Job, Stage
from eqa_agents.learning.views import QuestionPool, Views
from eqa_agents.settings import StageSettings


class Viewing(Stage):
    """`frames` is how many an iteration draws."""

    def __init__(self, job: Job, stage: StageSettings, descent: Descent, frames: int) -> None:
        super().__init__(job)
        self._stage, self._descent, self._pool = stage, descent, QuestionPool(job.dataset, "train")
        self._views = Views(job.dataset, self.model.vocabulary, job.settings.model.frame_size, frames)

    def state(self) -> dict[str, Any]:
        return self._descent.state()

    def restore(self, state: dict[str, Any]) -> None:
        self._descent.restore(state)

    def close(self) -> None:
        self._views.close()

    def _batches(self, rng: np.random.Generator) -> list[np.ndarray]:
        """The rows of each update, in one pass over an iteration's examples."""
        return np.array_split(rng.permutation(self._stage.envs), max(self._stage.envs // self._stage.batch, 1))
