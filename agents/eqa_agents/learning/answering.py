"""Stage 2: the answerer learns from the last frames of the expert's walks, through the frozen CNN."""

from collections import deque
from collections.abc import Iterator
from itertools import count

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from eqa.questions.vocabulary import translate
from eqa_agents.learning.practice import Descent, Practice, Report, batches, iteration_rng
from eqa_agents.model import Model
from eqa_agents.pacman import RecentFrames
from eqa_agents.settings import TrainSettings
from eqa_envs.baselines import Expert
from eqa_envs.datasets.dataset import Dataset

_REMEMBERED_ITERATIONS = 40


def train_answerer(model: Model, dataset: Dataset, settings: TrainSettings) -> Iterator[Report]:
    """The reported accuracy is on each new batch of episodes, before learning from it."""
    stage, answerer, spent = settings.answerer, model.answerer, 0
    descent = Descent(answerer, stage.learning_rate, weight_decay=0.1)
    recent: deque[tuple[Tensor, ...]] = deque(maxlen=_REMEMBERED_ITERATIONS)
    with Practice(dataset, settings.model.frame_size, stage.envs) as practice:
        for iteration in count():
            rng = iteration_rng(settings.seed, "answerer", iteration)
            tokens, looks, truth, steps = _endings(model, practice, rng)
            with torch.no_grad():
                accuracy = (answerer(tokens, looks).argmax(dim=1) == truth).float().mean().item()
            recent.append((tokens, looks, truth))
            tokens, looks, truth = map(torch.cat, zip(*recent, strict=True))
            answerer.train()
            for batch in batches(len(truth), stage.batch, -(-stage.reuse * stage.envs // stage.batch), rng):
                loss = functional.cross_entropy(answerer(tokens[batch], looks[batch]), truth[batch])
                descent.step(loss, spent / stage.steps)
            answerer.eval()
            spent += steps
            yield {"steps": spent, "loss": loss.item(), "accuracy": accuracy}
            if spent >= stage.steps:
                break


def _endings(model: Model, practice: Practice, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor, int]:
    """Each episode's tokens, last frames' features and answer, and the env steps taken."""
    env, expert, steps = practice.env, Expert(), 0
    expert.env, frames = env, RecentFrames(model, env.num_envs)
    for step in practice.play(expert, 0.0, rng):
        frames.add(step.rows, step.observation["rgb"])
        steps += len(step.rows)
    questions = [env.dataset.summaries[number] for number in env.simulator.state["episode"]["question"]]
    tokens, named = model.read([question.question for question in questions])
    truth = translate([question.answer for question in questions], model.vocabulary.answers)
    chunks = np.array_split(np.arange(env.num_envs), max(env.num_envs // 32, 1))
    looks = torch.cat([frames.looks(rows, named[rows]) for rows in chunks])
    return tokens, looks, torch.as_tensor(truth, device=model.device), steps
