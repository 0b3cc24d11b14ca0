"""Stage 2: the answerer learns from frames at the ends of the expert's walks, through the frozen CNN."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from eqa.questions.vocabulary import translate
from eqa_agents.learning.descent import Descent
from eqa_agents.learning.stage import Job, Report, iteration_rng
from eqa_agents.learning.viewing import Viewing
from eqa_agents.learning.views import QuestionPool
from eqa_envs.state import TARGET

# The learner's own views will be less well aimed than the expert's. Evidence in several places is seen along the way.
_TARGET_ACTIONS, _TOUR_ACTIONS, _STRAY_TURNS = 10, 50, 2
_PER_HOUSE = 8


class Answering(Viewing):
    """The reported accuracy is on each iteration's questions, before learning from them."""

    def __init__(self, job: Job) -> None:
        stage = job.settings.answerer
        self._frames = stage.envs * job.settings.model.answer_frames
        super().__init__(job, stage, Descent(job.model.answerer, stage.learning_rate, weight_decay=0.1), self._frames)

    def iterate(self, iteration: int, spent: int) -> Report:
        stage, rng = self._stage, iteration_rng(self.job.settings.seed, "answerer", iteration)
        tokens, looks, truth = examples = self._examples(self._pool, rng)
        report = self._measure(*examples)
        self.model.answerer.train()
        for _ in range(stage.reuse):
            for batch in self._batches(rng):
                with self.model.mixed_precision():
                    loss = functional.cross_entropy(self.model.answerer(tokens[batch], looks[batch]), truth[batch])
                self._descent.step(loss, spent / stage.steps)
        self.model.answerer.eval()
        return {"steps": spent + self._frames, **report}

    def validate(self) -> Report:
        report = self._measure(*self._examples(QuestionPool(self.job.dataset, "val"), np.random.default_rng(0)))
        return {"score": -report["loss"], **report}

    def _examples(self, pool: QuestionPool, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """Tokens, looks and answers."""
        dataset, numbers = self.job.dataset, pool.draw(self._stage.envs, _PER_HOUSE, rng)
        asked = numbers.repeat(self.model.settings.answer_frames)
        back = rng.integers(np.where(dataset.tasks.questions["aim"][asked] == TARGET, _TARGET_ACTIONS, _TOUR_ACTIONS))
        poses = self._views.poses(asked, back, rng.integers(-_STRAY_TURNS, _STRAY_TURNS + 1, len(asked)))
        frames, questions = self._views.frames(poses, "rgb")["rgb"], [dataset.summaries[each] for each in numbers]
        tokens, named = self.model.read([each.question for each in questions])
        truth = torch.as_tensor(translate([each.answer for each in questions], self.model.vocabulary.answers))
        looks = self.model.looks(frames.reshape(len(numbers), -1, *frames.shape[1:]), named)
        return tokens, looks, truth.to(self.model.device)

    @torch.no_grad()
    def _measure(self, tokens: Tensor, looks: Tensor, truth: Tensor) -> Report:
        logits = self.model.answerer(tokens, looks)
        accuracy = (logits.argmax(dim=1) == truth).float().mean()
        return {"loss": functional.cross_entropy(logits, truth).item(), "accuracy": accuracy.item()}
