"""Recorded demonstrations as an agent, so that they are scored by the same loop and metrics as any other."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqa.errors import InputError
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.demonstrations import Demonstration, load_demonstrations
from eqa_envs.protocol import Briefing, Decision
from eqa_envs.randomness import seed_of
from eqa_envs.simulator import Ints
from eqa_experiments.agents import Entrant


class Replayer:
    """Repeats walks, at most one for each episode. `walks[start][number]` is that episode's."""

    sensors: tuple[str, ...] = ()
    frame_size = (1, 1)

    def __init__(self, walks: Sequence[Demonstration]) -> None:
        self.walks: dict[str, dict[int, Demonstration]] = defaultdict(dict)
        for walk in walks:
            self.walks[walk.start][walk.number] = walk
        # An agent is told no ids, but each episode has a seed of its own.
        self._by_seed = {seed_of(walk.question, walk.start): walk for walk in walks}

    def reset(self, briefing: Briefing) -> None:
        playing = [self._by_seed[seed] for seed in briefing.seeds.tolist()]
        self._moves = [iter(walk.actions) for walk in playing]
        self._scores = np.where([np.equal(briefing.answers, walk.answer) for walk in playing], 0.0, -np.inf)

    def act(self, rows: Ints, observation: dict[str, NDArray[Any]]) -> Decision:
        return Decision([next(self._moves[row]) for row in rows])

    def answer(self, rows: Ints) -> NDArray[np.float64]:
        return self._scores[rows]


def load_recorded(folder: Path, dataset: Dataset, take: int = 1) -> Entrant:
    """The first walk that was finished on each episode, or with `take` the second, the third..."""
    found = load_demonstrations(folder, dataset)
    takes = defaultdict(list)
    for walk in found.walks:
        takes[walk.start, walk.number].append(walk)
    if not (chosen := [walks[take - 1] for walks in takes.values() if len(walks) >= take]):
        raise InputError(f"{folder}: no question has more than {max(map(len, takes.values()))} walks; lower --take")
    return Entrant(Replayer(chosen), f"demonstrations {found.digest}", f"{found.digest} {take}")


def walkers(walks: Sequence[Demonstration]) -> str:
    """Who made some walks, as every table says it: "3 people", "a script" or "1 person and a script"."""
    people = len({walk.participant for walk in walks if not walk.scripted})
    counted = [f"{people} {'person' if people == 1 else 'people'}"] * bool(people)
    return " and ".join(counted + ["a script"] * any(walk.scripted for walk in walks))
