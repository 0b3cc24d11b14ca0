"""Stage 3: the navigator imitates a teacher, starting near the goal and moving back.

As training goes on the navigator drives more of the episodes itself, with the teacher labelling
the states that it reaches (DAgger).
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from eqa_agents.learning.descent import Descent
from eqa_agents.learning.runner import Runner
from eqa_agents.learning.stage import Job, Report, Stage, iteration_rng
from eqa_agents.learning.teacher import expert_labels, explorer_labels, with_demonstrated
from eqa_agents.learning.trajectories import Trajectories, compact, join, record, replay
from eqa_agents.learning.validation import validate_navigator
from eqa_agents.model import Model
from eqa_agents.navigators import Navigator, Options
from eqa_agents.pacman import Pacman
from eqa_agents.settings import TrainSettings
from eqa_envs.demonstrations import Demonstrations
from eqa_envs.simulator import Ints
from eqa_envs.vector_env import EmbodiedQAVectorEnv

_REMEMBERED_BYTES = 128 << 20
_LAST_TAUGHT_SHARE = 0.3
# Steps at which the right move changes are few, and decide the walk.
_INFLECTION_WEIGHT = 2.0


class Imitation(Stage):
    """It learns from the latest stretches that fit in `_REMEMBERED_BYTES`."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._stage, self._recent = job.settings.imitation, list[Trajectories]()
        self._descent = Descent(self.model.navigator, self._stage.learning_rate)

    def iterate(self, iteration: int, spent: int) -> Report:
        settings, stage, navigator = self.job.settings, self._stage, self.model.navigator
        progress = spent / stage.steps
        share = settings.farthest_share * min(2 * progress, 1)
        rng, numbers = iteration_rng(settings.seed, "imitation", iteration), range(1, settings.workers + 1)
        lessons = [partial(_lesson, settings, iteration, n, share, progress, self._shown(rng)) for n in numbers]
        parts, successes = zip(*self.job.crew().map(lessons, self.model), strict=True)
        played, success = join(parts), np.concatenate(successes)
        recent = join([played, *self._recent])
        kept = max(_REMEMBERED_BYTES // recent["route"][0].nbytes, len(played["route"]))
        self._recent = [recent := {name: array[:kept] for name, array in recent.items()}]

        # A task that ran in this process has drawn from torch's generator.
        torch.manual_seed(rng.integers(2**63))
        losses = []
        navigator.train()
        for _ in range(-(-stage.reuse * len(played["route"]) // stage.batch)):
            rows = rng.integers(len(recent["route"]), size=stage.batch)
            batch = {name: torch.as_tensor(array[rows], device=self.model.device) for name, array in recent.items()}
            with self.model.mixed_precision():
                loss = imitation_loss(navigator, batch)
            self._descent.step(loss, progress)
            losses.append(loss.item())
        navigator.eval()
        report = {"steps": spent + int(played["alive"].sum()), "loss": float(np.mean(losses)), "share_of_walk": share}
        return report | ({"success": float(success.mean())} if len(success) else {})

    def validate(self) -> Report:
        return validate_navigator(self.job)

    def state(self) -> dict[str, Any]:
        return {"descent": self._descent.state(), "recent": self._recent}

    def restore(self, state: dict[str, Any]) -> None:
        self._descent.restore(state["descent"])
        self._recent = state["recent"]

    def close(self) -> None:
        """The workers belong to the job."""

    def _shown(self, rng: np.random.Generator) -> Demonstrations | None:
        """The demonstrations that one worker is to replay."""
        if not (given := self.job.demonstrations):
            return None
        chosen = rng.integers(len(given.walks), size=math.ceil(self.job.settings.demonstrated_share * self._stage.envs))
        return Demonstrations(tuple(given.walks[index] for index in chosen), given.episodes[chosen])


def imitation_loss(navigator: Navigator, batch: Mapping[str, Tensor]) -> Tensor:
    """The planner is taught at every step, as if handed back to; the controller only where it has a choice."""
    options, labels = replay(navigator, batch), batch["labels"]
    same = labels == options.previous
    planning = functional.cross_entropy(options.plan.transpose(1, 2), labels, reduction="none")
    control = functional.binary_cross_entropy_with_logits(options.repeat, same.float(), reduction="none")
    inflection = labels != torch.cat([batch["move"][:, None], labels[:, :-1]], dim=1)
    weights = batch["alive"] * torch.where(inflection, _INFLECTION_WEIGHT, 1.0)
    return (weights * (planning + options.may_repeat * control)).sum() / weights.sum()


def _lesson(
    settings: TrainSettings,
    iteration: int,
    number: int,
    share: float,
    progress: float,
    shown: Demonstrations | None,
    runner: Runner,
    model: Model,
) -> tuple[Trajectories, np.ndarray]:
    """One worker's labelled episodes, and whether each that the pupil drove succeeded."""
    rng = iteration_rng(settings.seed, "imitation", iteration, number)
    practice = runner.practice(model.settings.frame_size, settings.imitation.envs)
    taught = rng.random(settings.imitation.envs) < max(1 - 2 * progress, _LAST_TAUGHT_SHARE)
    walks, starts = ([walk.actions for walk in shown.walks], shown.episodes) if shown else ([], None)
    taught[: len(walks)] = True
    pupil = _Pupil(model, practice.env, settings.explores, taught, walks)
    played = record(pupil, practice.play(pupil, share, settings.spare_steps, rng, starts), "labels")
    return compact(played), practice.env.simulator.state["success"][~taught]


class _Pupil(Pacman):
    """Asks the teacher for `labels` at every step, and obeys them in the episodes that are `taught`."""

    def __init__(
        self, model: Model, env: EmbodiedQAVectorEnv, explores: bool, taught: np.ndarray, walks: Sequence[Sequence[int]]
    ) -> None:
        super().__init__(model, temperature=1.0)
        self._env, self._explores, self._taught, self._walks = env, explores, taught, walks

    def choose(self, rows: Ints, options: Options) -> tuple[Tensor, Tensor]:
        if self._explores and self.trail:
            labels = explorer_labels(self._env, rows, self.trail)
        else:
            labels = expert_labels(self._env.simulator, rows, options.previous.cpu().numpy())
        labels = with_demonstrated(labels, rows, self._walks, self._steps)
        self.labels = torch.as_tensor(labels, device=self.model.device)
        taught = torch.as_tensor(self._taught[rows], device=self.model.device)
        moves, planned = super().choose(rows, options)
        moves = torch.where(taught, self.labels, moves)
        return moves, torch.where(taught, ~options.may_repeat | (moves != options.previous), planned)

    def answer(self, rows: Ints) -> Any:
        """Answers teach the navigator nothing here, so the CNN is spared them."""
        return np.zeros((len(rows), len(self._answer_ids)))
