"""A navigator's episodes as arrays, cut into stretches. They hold the frozen CNN's features, not frames."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from eqa_agents.navigators import Memory, Navigator, Options, select
from eqa_agents.pacman import Pacman
from eqa_envs.rollout import Step

STRETCH_STEPS = 32
"""Gradients flow back this far. Short stretches waste little on padding, and give many updates for their steps."""

Trajectories = dict[str, NDArray[Any]]
"""A row for each stretch. `tokens`, `episode`, `first` and the memory before it (`planner`, `move`, `run`) have no
time axis. The rest are (stretches, time, ...), and zero where `alive` is false."""


def record(agent: Pacman, steps: Iterable[Step], *extras: str) -> Trajectories:
    """Play out a rollout of `agent`, keeping also the per-step attributes of it that `extras` names."""
    parts: list[Trajectories] = []
    for time, step in enumerate(steps):
        now = {name: getattr(agent, name).cpu().numpy() for name in ("route", "planned", *extras)}
        now |= {"moves": step.moves, "rewards": step.rewards.astype(np.float32), "alive": np.ones(len(step.rows), bool)}
        if not time % STRETCH_STEPS:
            before = {name: getattr(agent.before, name).cpu().numpy() for name in ("planner", "move", "run")}
            whose = {"tokens": agent.tokens[step.rows].cpu().numpy(), "episode": step.rows}
            blank = {
                name: np.zeros((len(each), STRETCH_STEPS, *each.shape[1:]), each.dtype) for name, each in now.items()
            }
            parts.append({**before, **whose, "first": np.full(len(step.rows), not time), **blank})
        rows = np.searchsorted(parts[-1]["episode"], step.rows)
        for name, array in now.items():
            parts[-1][name][rows, time % STRETCH_STEPS] = array
    return join(parts)


def compact(played: Trajectories) -> Trajectories:
    """With the features, which are nearly all of the bytes, in half precision."""
    return {**played, "route": torch.as_tensor(played["route"]).half().numpy()}


def join(parts: Sequence[Trajectories]) -> Trajectories:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def replay(navigator: Navigator, batch: Mapping[str, Tensor]) -> Options:
    """The options at every step. A stretch goes on from the memory that was recorded, unless it is the first."""
    fresh = navigator.begin(batch["tokens"])
    planner = select(batch["first"], fresh.planner, batch["planner"])
    memory = Memory(fresh.question, planner, batch["move"], batch["run"])
    return navigator.replay(memory, batch["route"].float(), batch["moves"], batch["planned"])
