"""Playing stored episodes, and keeping what happened in each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eqa_envs.baselines import Expert
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.metrics import rank_of, score_episode
from eqa_envs.protocol import Agent
from eqa_envs.questions import Question
from eqa_envs.randomness import seed_of
from eqa_envs.rollout import env_for, offered_answers, rollout
from eqa_envs.simulator import Ints

_RANKED = 5


@dataclass(frozen=True)
class Outcome:
    """One played episode. `ranking` is the agent's best few answers with their scores, best first."""

    number: int
    question: Question
    start: str
    moves: tuple[int, ...]
    notes: tuple[str, ...]
    ranking: tuple[tuple[str, float], ...]
    scores: dict[str, float]

    @property
    def answer(self) -> str:
        return self.ranking[0][0] if self.ranking else ""


def play(
    agent: Agent, dataset: Dataset, questions: Ints, start: str, batch: int = 256, backend: str = "auto"
) -> Iterator[Outcome]:
    """The outcome of each question from its stored start, in an order of the dataset's own."""
    if not len(questions):
        return
    env = env_for(agent, dataset, min(batch, len(questions)), backend=backend)
    if isinstance(agent, Expert):
        agent.env = env
    answers = offered_answers(dataset)
    try:
        for numbers in _batches(dataset, questions, batch):
            episodes, asked = dataset.episodes(numbers, start), [dataset.questions[number] for number in numbers]
            seeds = np.array([seed_of(question.id, start) for question in asked], np.uint64)
            shape = (len(numbers), episodes["limit"].max())
            moves, notes = np.zeros(shape, np.int8), np.full(shape, "", object)
            scores = np.empty((len(numbers), len(answers)))
            for time, step in enumerate(rollout(env, agent, episodes, seeds)):
                moves[step.rows, time], scores[step.rows[step.ended]] = step.moves, step.scores
                if step.notes is not None:
                    notes[step.rows, time] = step.notes
            for row, question in enumerate(asked):
                state, rank = env.simulator.state[row], rank_of(scores[row], answers.index(question.answer))
                best = [i for i in np.argsort(-scores[row], kind="stable")[:_RANKED] if scores[row, i] > -np.inf]
                yield Outcome(
                    number=int(numbers[row]),
                    question=question,
                    start=start,
                    moves=tuple(moves[row, : state["steps"]].tolist()),
                    notes=tuple(notes[row, : state["steps"]]),
                    ranking=tuple((answers[i], float(scores[row, i])) for i in best),
                    scores=score_episode(state, rank, question.starts[start].expert_m, len(question.evidence) == 1),
                )
    finally:
        env.close()


def _batches(dataset: Dataset, questions: Ints, size: int) -> Iterator[Ints]:
    """Other questions name the room that a location question asks for, so those come first, and apart."""
    shuffled = np.array(sorted(questions, key=lambda number: seed_of(dataset.questions[number].id)))
    about_rooms = np.array([dataset.questions[number].type == "location" for number in shuffled])
    for group in (shuffled[about_rooms], shuffled[~about_rooms]):
        for first in range(0, len(group), size):
            yield group[first : first + size]
