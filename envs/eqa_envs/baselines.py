"""Agents that need no training: ways of not looking, and the expert."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqa.questions.guessers import CountingGuesser, wording_keys
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation.motion import FORWARD, HEADINGS, LEFT, STOP
from eqa_envs.protocol import Briefing, Decision
from eqa_envs.randomness import uniform
from eqa_envs.simulator import Ints
from eqa_envs.vector_env import EmbodiedQAVectorEnv

GUESSERS = {"random": None, "forward": FORWARD, "spin": LEFT, "stop": STOP, "blind": STOP}
"""The move that each guesser always makes; None is any but a stop, at random. One that turns stops after a circle."""


class Guesser:
    """Answers from the question alone, with the commonest answer to it in the training split.

    Ties, and wordings that it has not met, go by the questions that open with the same two words.
    """

    sensors: tuple[str, ...] = ()
    frame_size = (1, 1)

    def __init__(self, dataset: Dataset, move: int | None) -> None:
        self._move = move
        taught = (q for q in dataset.summaries if q.split == "train")
        self._guesser = CountingGuesser((wording_keys(q.question), q.answer) for q in taught)

    def reset(self, briefing: Briefing) -> None:
        self._briefing, self._steps = briefing, 0

    def act(self, rows: Ints, observation: dict[str, NDArray[Any]]) -> Decision:
        self._steps += 1
        if self._move is None:
            return Decision((uniform(self._briefing.seeds[rows], self._steps) * STOP).astype(np.int64))
        return Decision(np.full(len(rows), STOP if self._move == LEFT and self._steps == HEADINGS else self._move))

    def answer(self, rows: Ints) -> NDArray[np.float64]:
        questions, answers = self._briefing.questions, self._briefing.answers
        return np.array([self._guesser.scores(wording_keys(questions[row]), answers) for row in rows])


class Expert:
    """Walks a short path to the evidence and gives the true answer. It alone may look inside the env."""

    sensors: tuple[str, ...] = ()
    frame_size = (1, 1)
    env: EmbodiedQAVectorEnv

    def reset(self, briefing: Briefing) -> None:
        """It reads all it needs from `env`, which whoever runs it must set."""

    def act(self, rows: Ints, observation: dict[str, NDArray[Any]]) -> Decision:
        return Decision(self.env.simulator.expert(rows)[0])

    def answer(self, rows: Ints) -> list[str]:
        numbers = self.env.simulator.state["episode"]["question"][rows]
        return [self.env.dataset.summaries[number].answer for number in numbers]
