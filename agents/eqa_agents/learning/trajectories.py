"""A navigator's episodes as arrays. They hold the frozen CNN's features, not frames."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqa_agents.pacman import Pacman
from eqa_envs.rollout import Step

Trajectories = dict[str, NDArray[Any]]
"""`tokens` is (episodes, length). The others are (episodes, time, ...), and zero where `alive` is false."""


def record(agent: Pacman, steps: Iterable[Step], *extras: str) -> Trajectories:
    """Play out a rollout of `agent`, keeping also the per-step attributes of it that `extras` names."""
    rows, columns = [], list[Trajectories]()
    for step in steps:
        rows.append(step.rows)
        own = {name: getattr(agent, name).cpu().numpy() for name in ("route", "planned", *extras)}
        played: Trajectories = {
            "moves": step.moves,
            "rewards": step.rewards.astype(np.float32),
            "alive": np.ones(len(step.rows), bool),
        }
        columns.append(own | played)
    where = np.concatenate(rows), np.repeat(np.arange(len(rows)), [len(each) for each in rows])
    recorded = {"tokens": agent.tokens.cpu().numpy()}
    for name, first in columns[0].items():
        recorded[name] = np.zeros((len(first), len(rows), *first.shape[1:]), first.dtype)
        recorded[name][where] = np.concatenate([column[name] for column in columns])
    return recorded


def join(parts: Sequence[Mapping[str, NDArray[Any]]]) -> Trajectories:
    """The episodes of several batches together, padded or cut to the longest of them."""
    time = max(int(part["alive"].sum(axis=1).max()) for part in parts)

    def fitted(array: NDArray[Any]) -> NDArray[Any]:
        missing = np.zeros((len(array), max(time - array.shape[1], 0), *array.shape[2:]), array.dtype)
        return np.concatenate([array[:, :time], missing], axis=1)

    return {
        name: np.concatenate([p[name] if name == "tokens" else fitted(p[name]) for p in parts]) for name in parts[0]
    }
