"""Stage 1: the CNN learns to predict a frame's colours and depth, and the class, colour and room of what it shows."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from eqa.questions.vocabulary import UNKNOWN_ID
from eqa_agents.learning.descent import Descent
from eqa_agents.learning.stage import Job, Report, iteration_rng
from eqa_agents.learning.viewing import Viewing
from eqa_agents.learning.views import QuestionPool
from eqa_agents.vision import CELL_PX
from eqa_envs.navigation.motion import HEADINGS

# The end of a walk shows an object best. The other frames are from anywhere along it, facing any way.
_END_SHARE, _END_ACTIONS, _END_TURNS = 0.6, 12, 3
_PER_HOUSE, _LABELLED_PIXELS = 16, 96
# Most pixels are wall, and questions are about the rest: a thing gets labels in proportion to this power of its area.
_AREA_POWER = 0.4
_GROUP_WEIGHTS = {"semantic_loss": 1.0, "color_loss": 0.4, "room_loss": 0.4}
_NORMALISING_WEIGHT = 0.1


class _Frames(NamedTuple):
    rgb: Tensor  # (n, height, width, 3)
    log_depth: Tensor  # (n, 1, rows, columns)
    cells: Tensor  # (n, pixels): the cell of each labelled pixel
    labels: Tensor  # (n, pixels, 3)
    of_objects: Tensor  # (n, pixels)


class Pretraining(Viewing):
    """Each frame is used once."""

    def __init__(self, job: Job) -> None:
        stage = job.settings.pretrain
        super().__init__(job, stage, Descent(job.model.vision, stage.learning_rate), stage.envs)

    def iterate(self, iteration: int, spent: int) -> Report:
        rng = iteration_rng(self.job.settings.seed, "pretrain", iteration)
        frames = self._frames(self._pool, rng)
        self.model.vision.train()
        for batch in self._batches(rng):
            loss, report = self._loss(_Frames(*(each[batch] for each in frames)))
            self._descent.step(loss, spent / self._stage.steps)
            spent += len(batch)
        self.model.vision.eval()
        return {"steps": spent, **report}

    @torch.no_grad()
    def validate(self) -> Report:
        frames = self._frames(QuestionPool(self.job.dataset, "val"), np.random.default_rng(0))
        loss, report = self._loss(frames)
        return {"score": -loss.item(), **report}

    def _frames(self, pool: QuestionPool, rng: np.random.Generator) -> _Frames:
        questions = pool.draw(self._stage.envs, _PER_HOUSE, rng)
        at_end = rng.random(len(questions)) < _END_SHARE
        back = rng.integers(np.where(at_end, _END_ACTIONS, pool.lengths[questions] + 1))
        turns = rng.integers(np.where(at_end, 2 * _END_TURNS + 1, HEADINGS)) - _END_TURNS
        poses = self._views.poses(questions, back, turns)
        frames = self._views.frames(poses, "rgb", "depth", "semantic", "instance")
        pixels, width = _choose_pixels(frames["semantic"], frames["instance"]), frames["depth"].shape[2]
        labels = self._views.labels(poses, frames, pixels)
        cells = pixels // width // CELL_PX * (width // CELL_PX) + pixels % width // CELL_PX
        log_depth = functional.avg_pool2d(torch.as_tensor(frames["depth"])[:, None].clamp(0.1, 20), CELL_PX).log()
        parts = frames["rgb"], log_depth, cells, labels, labels[..., 1] != UNKNOWN_ID
        return _Frames(*(torch.as_tensor(each, device=self.model.device) for each in parts))

    def _loss(self, frames: _Frames) -> tuple[Tensor, Report]:
        vision = self.model.vision
        with self.model.mixed_precision():
            colors, log_depth, semantic = vision.decode(frames.rgb)
            rows = torch.arange(len(semantic), device=semantic.device)[:, None]
            logits = vision.concepts(semantic.permute(0, 2, 3, 1).flatten(1, 2)[rows, frames.cells]).float()
        true_colors = functional.avg_pool2d(frames.rgb.permute(0, 3, 1, 2).float(), CELL_PX) / 255
        losses = {
            "rgb_loss": functional.mse_loss(colors.float(), true_colors),
            "depth_loss": functional.l1_loss(log_depth.float(), frames.log_depth),
        }
        total, groups = (
            losses["rgb_loss"] + 2 * losses["depth_loss"],
            logits.split(self.model.vocabulary.group_sizes, -1),
        )
        for (name, weight), group, truth in zip(_GROUP_WEIGHTS.items(), groups, frames.labels.unbind(-1), strict=True):
            log_sum = group.logsumexp(dim=-1)
            losses[name] = (log_sum - group.gather(-1, truth[..., None])[..., 0]).mean()
            total = total + weight * (losses[name] + _NORMALISING_WEIGHT * log_sum.square().mean())
        right = (groups[0].argmax(dim=-1) == frames.labels[..., 0]) & frames.of_objects
        accuracy = right.sum() / frames.of_objects.sum().clamp_min(1)
        return total, {name: value.item() for name, value in {**losses, "object_accuracy": accuracy}.items()}


def _choose_pixels(semantic: np.ndarray, instance: np.ndarray) -> np.ndarray:
    """Flat indices (n, pixels), out of every other row and column."""
    count, height, width = instance.shape
    things = torch.as_tensor(np.where(instance, instance + semantic.max(), semantic)[:, ::2, ::2]).flatten(1).long()
    areas = torch.zeros(count, int(things.max()) + 1).scatter_add_(1, things, torch.ones(things.shape))
    chosen = torch.multinomial((areas ** (_AREA_POWER - 1)).gather(1, things), _LABELLED_PIXELS, replacement=True)
    return np.arange(height * width).reshape(height, width)[::2, ::2].ravel()[chosen.numpy()]
