"""What REINFORCE's episodes earned, and how much more that was than could be expected."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from ray.rllib.utils.metrics import EPISODE_RETURN_MEAN
from torch import Tensor

from eqa_agents.learning.runner import Runner
from eqa_agents.learning.stage import iteration_rng
from eqa_agents.learning.trajectories import STRETCH_STEPS, Trajectories, compact, record
from eqa_agents.model import Model
from eqa_agents.navigators import Options
from eqa_agents.pacman import Pacman
from eqa_agents.settings import TrainSettings
from eqa_envs.simulator import Ints, Simulator

_KEPT_SHARE = 0.8


def attempt(
    settings: TrainSettings, iteration: int, number: int, share: float, runner: Runner, model: Model
) -> tuple[Trajectories, dict[str, NDArray[Any]]]:
    """One worker's episodes, with their `returns`; and how each ended."""
    rng = iteration_rng(settings.seed, "reinforce", iteration, number)
    practice = runner.practice(model.settings.frame_size, settings.reinforce.envs)
    agent, state = _Observed(model, practice.env.simulator), practice.env.simulator.state
    played = record(agent, practice.play(agent, share, settings.spare_steps, rng), "situation")
    played["returns"] = discounted_returns(played["rewards"], played["episode"], settings.discount)
    earned = np.bincount(played["episode"], played["rewards"].sum(axis=1))
    return compact(played), {EPISODE_RETURN_MEAN: earned, "accuracy": state["correct"], "success": state["success"]}


def discounted_returns(rewards: NDArray[np.float32], episode: Ints, discount: float) -> NDArray[np.float32]:
    """For rewards (stretches, time), each episode's in order, the discounted sum from each step on."""
    lag = np.arange(rewards.shape[1])[:, None] - np.arange(rewards.shape[1])
    returns = rewards @ np.where(lag >= 0, discount ** np.abs(lag), 0).astype(np.float32)
    later, carried = np.zeros(episode.max() + 1), discount ** np.arange(rewards.shape[1], 0, -1)
    for row in reversed(range(len(rewards))):
        returns[row] += carried * later[episode[row]]
        later[episode[row]] = returns[row, 0]
    return returns


@dataclass
class Baseline:
    """A least-squares fit of the return to the situation, over recent iterations.

    It knows more than the agent, which lowers the variance of updates and cannot reach the agent's choices.
    """

    moments: Any = 0.0

    def advantages(self, played: Trajectories) -> NDArray[np.float32]:
        """With a standard deviation of 1."""
        alive, situation = played["alive"], played["situation"].astype(float)
        pairs = np.concatenate([situation, played["returns"][..., None]], axis=-1)[alive]
        self.moments = _KEPT_SHARE * self.moments + pairs.T @ pairs
        fit = np.linalg.solve(self.moments[:-1, :-1] + np.eye(situation.shape[-1]), self.moments[:-1, -1])
        surplus = played["returns"] - situation @ fit
        return (alive * surplus / (surplus[alive].std() + 1e-6)).astype(np.float32)


class _Observed(Pacman):
    """Notes the `situation` before each move, for the baseline alone."""

    def __init__(self, model: Model, simulator: Simulator) -> None:
        super().__init__(model, temperature=1.0)
        self._simulator = simulator

    def choose(self, rows: Ints, options: Options) -> tuple[Tensor, Tensor]:
        state = self._simulator.state[rows]
        away, left = np.log1p(state["distance_m"]), np.exp((state["steps"] - state["episode"]["limit"]) / STRETCH_STEPS)
        shown, unsure = self.model.vision.worth(self.route).cpu().numpy(), options.plan.softmax(dim=1).cpu().numpy().T
        where = np.stack([np.ones(len(rows)), away, away**2, left, left * away, shown, state["collided"], *unsure[:3]])
        stage = np.stack([np.ones(len(rows)), state["unseen"] == 0, state["in_room"], state["walked_m"] == 0])
        self.situation = torch.as_tensor((where[:, None] * stage).reshape(-1, len(rows)).T, dtype=torch.float32)
        return super().choose(rows, options)
