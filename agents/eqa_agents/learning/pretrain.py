"""Stage 1: the CNN learns to predict a frame's colours, depth and classes."""

from collections.abc import Iterator
from itertools import count

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from eqa.questions.vocabulary import translate
from eqa_agents.learning.practice import Descent, Practice, Report, iteration_rng
from eqa_agents.model import Model
from eqa_agents.settings import TrainSettings
from eqa_agents.vision import CELL_PX
from eqa_envs.baselines import Expert
from eqa_envs.datasets.dataset import Dataset

_SENSORS = ("rgb", "depth", "semantic")
# Neighbouring frames teach much the same, and the last of a walk shows an object best.
_KEEP_CHANCE = 0.2
_SHARE_OF_WALK = 0.3


def pretrain(model: Model, dataset: Dataset, settings: TrainSettings) -> Iterator[Report]:
    """Learn from frames of the expert's walks, each used once."""
    stage, vision, spent = settings.pretrain, model.vision, 0
    descent = Descent(vision, stage.learning_rate)
    class_ids = torch.as_tensor(translate(dataset.vocabulary.classes, model.vocabulary.classes), device=model.device)
    pixels = torch.ones(len(model.vocabulary.classes), device=model.device)
    vision.train()
    with Practice(dataset, settings.model.frame_size, stage.envs, _SENSORS) as practice:
        for iteration in count():
            rng = iteration_rng(settings.seed, "pretrain", iteration)
            rgb, depth, semantic = (torch.as_tensor(array, device=model.device) for array in _frames(practice, rng))
            labels = class_ids[semantic.long()]
            pixels += torch.bincount(labels.flatten(), minlength=len(pixels))
            weights = _class_weights(pixels)
            for batch in torch.as_tensor(rng.permutation(len(rgb))).tensor_split(max(len(rgb) // stage.batch, 1)):
                losses = _losses(vision.decode(rgb[batch]), rgb[batch], depth[batch], labels[batch], weights)
                descent.step(torch.stack(list(losses.values())).sum(), spent / stage.steps)
                spent += len(batch)
            yield {"steps": spent, **{name: loss.item() for name, loss in losses.items()}}
            if spent >= stage.steps:
                break
    vision.eval()


def _frames(practice: Practice, rng: np.random.Generator) -> list[np.ndarray]:
    expert, kept = Expert(), []
    expert.env = practice.env
    for step in practice.play(expert, _SHARE_OF_WALK, rng):
        keep = step.ended | (rng.random(len(step.rows)) < _KEEP_CHANCE)
        kept.append([step.observation[name][keep] for name in _SENSORS])
    return [np.concatenate(parts) for parts in zip(*kept, strict=True)]


def _class_weights(pixels: Tensor) -> Tensor:
    """Most pixels are wall, and questions are about the rest. The mean weight of a pixel is 1."""
    share = pixels / pixels.sum()
    weights = (share + 3e-4) ** -0.5
    return weights / (weights * share).sum()


def _losses(
    predicted: tuple[Tensor, Tensor, Tensor], rgb: Tensor, depth: Tensor, labels: Tensor, weights: Tensor
) -> dict[str, Tensor]:
    """Each cell predicts its pixels' mean colour and log depth, and the class of every one of them."""
    colors, log_depth, logits = predicted
    true_colors = functional.avg_pool2d(rgb.permute(0, 3, 1, 2).float(), CELL_PX) / 255
    true_log_depth = functional.avg_pool2d(depth[:, None], CELL_PX).clamp(0.1, 20).log()
    by_cell = labels.unfold(1, CELL_PX, CELL_PX).unfold(2, CELL_PX, CELL_PX).flatten(3)
    log_chances = logits.permute(0, 2, 3, 1).log_softmax(dim=-1).gather(-1, by_cell)
    return {
        "rgb_loss": functional.mse_loss(colors, true_colors),
        "depth_loss": functional.l1_loss(log_depth, true_log_depth),
        "semantic_loss": -(weights[by_cell] * log_chances).mean(),
    }
