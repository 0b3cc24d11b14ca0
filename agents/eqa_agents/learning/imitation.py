"""Stage 3: the navigator imitates the expert, starting near the goal and moving back.

As training goes on the navigator drives more of the episodes itself, with the expert labelling
the states that it reaches (DAgger).
"""

from collections import deque
from collections.abc import Iterator
from itertools import count

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from eqa_agents.learning.practice import Descent, Practice, Report, iteration_rng
from eqa_agents.learning.trajectories import Trajectories, join, record
from eqa_agents.model import Model
from eqa_agents.navigators import Navigator, Options
from eqa_agents.pacman import Pacman
from eqa_agents.settings import TrainSettings
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation.motion import FORWARD, LEFT
from eqa_envs.simulator import Ints, Simulator

_REMEMBERED_BYTES = 512 << 20
_LAST_TAUGHT_SHARE = 0.3
# Steps at which the right move changes are few, and decide the walk.
_INFLECTION_WEIGHT = 2.0
_TURNS_IN_VIEW = 4


def imitate(model: Model, dataset: Dataset, settings: TrainSettings) -> Iterator[Report]:
    stage, navigator, spent = settings.imitation, model.navigator, 0
    descent = Descent(navigator, stage.learning_rate)
    recent: deque[Trajectories] = deque()
    with Practice(dataset, settings.model.frame_size, stage.envs) as practice:
        for iteration in count():
            rng, progress = iteration_rng(settings.seed, "imitation", iteration), spent / stage.steps
            taught = rng.random(stage.envs) < max(1 - 2 * progress, _LAST_TAUGHT_SHARE)
            pupil, share = (
                _Pupil(model, practice.env.simulator, taught),
                settings.farthest_share * min(1.5 * progress, 1),
            )
            played = record(pupil, practice.play(pupil, share, rng), "labels")
            recent.extend(_by_length(played, stage.batch))
            while sum(part["route"].nbytes for part in recent) > _REMEMBERED_BYTES and len(recent) > 1:
                recent.popleft()

            navigator.train()
            for index in rng.integers(len(recent), size=-(-stage.reuse * stage.envs // stage.batch)):
                batch = {name: torch.as_tensor(array, device=model.device) for name, array in recent[index].items()}
                loss = imitation_loss(navigator, batch)
                descent.step(loss, progress)
            navigator.eval()
            spent += int(played["alive"].sum())
            report = {"steps": spent, "loss": loss.item(), "share_of_walk": share}
            if not taught.all():
                report["success"] = float(practice.env.simulator.state["success"][~taught].mean())
            yield report
            if spent >= stage.steps:
                break


def imitation_loss(navigator: Navigator, batch: dict[str, Tensor]) -> Tensor:
    """The planner is taught at every step, as if handed back to; the controller only where it has a choice."""
    options, labels = (
        navigator.replay(batch["tokens"], batch["route"], batch["moves"], batch["planned"]),
        batch["labels"],
    )
    same = labels == options.previous
    planning = functional.cross_entropy(options.plan.transpose(1, 2), labels, reduction="none")
    control = functional.binary_cross_entropy_with_logits(options.repeat, same.float(), reduction="none")
    inflection = labels != labels.roll(1, dims=1)
    weights = batch["alive"] * torch.where(inflection, _INFLECTION_WEIGHT, 1.0)
    return (weights * (planning + options.may_repeat * control)).sum() / weights.sum()


def _by_length(played: Trajectories, size: int) -> Iterator[Trajectories]:
    """Batches of episodes of similar length, which waste little on padding."""
    order = np.argsort(played["alive"].sum(axis=1), kind="stable")
    for rows in np.array_split(order, max(len(order) // size, 1)):
        yield join([{name: array[rows] for name, array in played.items()}])


class _Pupil(Pacman):
    """Asks the expert for `labels` at every step, and obeys them in the episodes that are `taught`."""

    def __init__(self, model: Model, simulator: Simulator, taught: np.ndarray) -> None:
        super().__init__(model, temperature=1.0)
        self._simulator, self._taught = simulator, taught
        self._set_off = np.zeros(len(taught), bool)

    def choose(self, rows: Ints, options: Options) -> tuple[Tensor, Tensor]:
        labels, turns = self._simulator.expert(rows)
        # The expert knows which way round is shorter, but nothing in the frame says so, and an
        # imitator of that dithers. So the first look around always goes left.
        labels[~self._set_off[rows] & (np.abs(turns) > _TURNS_IN_VIEW)] = LEFT
        self.labels = torch.as_tensor(labels, device=self.model.device)
        taught = torch.as_tensor(self._taught[rows], device=self.model.device)
        moves, planned = super().choose(rows, options)
        moves = torch.where(taught, self.labels, moves)
        self._set_off[rows] |= (labels == FORWARD) & (moves == FORWARD).cpu().numpy()
        return moves, torch.where(taught, ~options.may_repeat | (moves != options.previous), planned)
