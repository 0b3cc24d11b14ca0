"""Agents that need no training: three ways of not looking, and the expert."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqa.questions.vocabulary import split_words
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation.motion import FORWARD, STOP
from eqa_envs.protocol import Briefing, Decision
from eqa_envs.randomness import uniform
from eqa_envs.simulator import Ints
from eqa_envs.vector_env import EmbodiedQAVectorEnv

GUESSERS = {"random": None, "forward": FORWARD, "stop": STOP, "blind": STOP}
"""The move that each guesser always makes; None is any but a stop, at random."""


class Guesser:
    """Answers from the question alone, with the commonest answer to it in the training split.

    Ties, and wordings that it has not met, go by the questions that open with the same two words.
    """

    sensors: tuple[str, ...] = ()
    frame_size = (1, 1)

    def __init__(self, dataset: Dataset, move: int | None) -> None:
        self._move = move
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        for question in dataset.questions:
            if question.split == "train":
                for key in (question.question, _opening(question.question)):
                    self._counts[key][question.answer] += 1

    def reset(self, briefing: Briefing) -> None:
        self._briefing, self._steps = briefing, 0

    def act(self, rows: Ints, observation: dict[str, NDArray[Any]]) -> Decision:
        self._steps += 1
        if self._move is None:
            return Decision((uniform(self._briefing.seeds[rows], self._steps) * STOP).astype(np.int64))
        return Decision(np.full(len(rows), self._move))

    def answer(self, rows: Ints) -> NDArray[np.float64]:
        def counts(key: str) -> NDArray[np.float64]:
            return np.array([self._counts[key].get(answer, 0) for answer in self._briefing.answers], float)

        texts = [self._briefing.questions[row] for row in rows]
        return np.array([counts(text) + counts(_opening(text)) * 1e-9 for text in texts])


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
        return [self.env.dataset.questions[number].answer for number in numbers]


def _opening(question: str) -> str:
    return " ".join(split_words(question)[:2])
