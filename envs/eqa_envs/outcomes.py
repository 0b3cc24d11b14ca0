"""Playing stored episodes, and keeping what happened in each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from eqa.errors import InputError
from eqa.files import Record
from eqa.questions.templates import TYPES
from eqa_envs.baselines import Expert
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.escort import Escort
from eqa_envs.metrics import rank_of, score_episode
from eqa_envs.navigation.motion import LETTERS, spell
from eqa_envs.protocol import Agent
from eqa_envs.randomness import seed_of
from eqa_envs.rollout import AgentError, env_for, offered_answers, rollout
from eqa_envs.simulator import Ints
from eqa_envs.vector_env import EmbodiedQAVectorEnv

_RANKED = 5


class Outcome(Record):
    """One played episode, and a line of `walks.jsonl`.

    `number` is the question's in the dataset. `notes` has the agent's note at each step where it
    changed. `ranking` is its best few answers with their scores, best first.
    """

    number: int = Field(ge=0)
    id: str
    house: str
    type: str
    question: str
    truth: str
    start: str
    moves: str = Field(pattern="^[FLR]*[FLRS]$")
    notes: dict[int, str]
    ranking: tuple[tuple[str, float], ...]
    scores: dict[str, float | None]

    @property
    def answer(self) -> str:
        return self.ranking[0][0] if self.ranking else ""

    @property
    def actions(self) -> list[int]:
        return list(map(LETTERS.index, self.moves))


def play(
    agent: Agent,
    dataset: Dataset,
    questions: Ints,
    start: str,
    batch: int = 256,
    backend: str = "auto",
    walks: Mapping[int, Outcome] | None = None,
    threads: int | None = None,
) -> Iterator[Outcome]:
    """The outcome of each question from its stored start, as it ends. With `walks`, the agent only answers."""
    if not len(questions):
        return
    with closing(env_for(agent, dataset, min(batch, len(questions)), backend=backend, threads=threads)) as env:
        if isinstance(agent, Expert):
            agent.env = env
        for numbers in batches(dataset, questions, batch):
            finished = set()
            try:
                for outcome in _play_batch(env, agent, numbers, start, walks):
                    finished.add(outcome.number)
                    yield outcome
            except AgentError as error:
                suspects = [number for number in numbers[error.rows].tolist() if number not in finished]
                # An agent that fails in a batch does not say where, so each episode is tried alone.
                for number in suspects if len(suspects) > 1 else ():
                    yield from play(agent, dataset, np.array([number]), start, 1, backend, walks, threads)
                asked = dataset.summaries[suspects[0]]
                others = f", played together with {len(suspects) - 1} others," if len(suspects) > 1 else ""
                raise InputError(f"in episode {asked.id} ({asked.question!r}, from {start}){others} {error}") from error


def _play_batch(
    env: EmbodiedQAVectorEnv, agent: Agent, numbers: Ints, start: str, walks: Mapping[int, Outcome] | None
) -> Iterator[Outcome]:
    dataset, answers = env.dataset, offered_answers(env.dataset)
    escort = Escort(agent, None if walks is None else [walks[number].actions for number in numbers.tolist()])
    episodes = dataset.episodes(numbers, start)
    seeds = np.array([seed_of(dataset.summaries[number].id, start) for number in numbers], np.uint64)
    moves, notes = (np.zeros((len(numbers), episodes["limit"].max()), kind) for kind in (np.int8, object))
    for time, step in enumerate(rollout(env, escort, episodes, seeds)):
        moves[step.rows, time], notes[step.rows, time] = step.moves, step.notes
        for row, scores in zip(step.rows[step.ended], step.scores, strict=True):
            asked, said = dataset.questions[numbers[row]], notes[row, : time + 1]
            rank, chance = rank_of(scores, answers.index(asked.answer)), dataset.chances[asked.question]
            yield Outcome(
                number=int(numbers[row]),
                **{name: getattr(asked, name) for name in ("id", "house", "type", "question")},
                truth=asked.answer,
                start=start,
                moves=spell(moves[row, : time + 1]),
                notes={at: said[at] for at in np.flatnonzero(said != ["", *said[:-1]]).tolist()},
                ranking=ranking_of(scores, answers),
                scores=score_episode(env.simulator.state[row], asked, start, rank, chance, escort.calls[row]),
            )


def ranking_of(scores: NDArray[np.float64], answers: tuple[str, ...]) -> tuple[tuple[str, float], ...]:
    """The best few answers with their scores, best first."""
    best = np.argsort(-scores, kind="stable")[:_RANKED]
    return tuple((answers[index], float(scores[index])) for index in best if scores[index] > -np.inf)


def batches(dataset: Dataset, questions: Ints, size: int) -> Iterator[Ints]:
    """One type at a time, and location first: a question of one type can give away the answer to another."""
    by_type: dict[str, list[int]] = defaultdict(list, {name: [] for name in TYPES})
    for number in sorted(questions, key=lambda number: seed_of(dataset.summaries[number].id)):
        by_type[dataset.summaries[number].type].append(number)
    for group in by_type.values():
        for first in range(0, len(group), size):
            yield np.array(group[first : first + size])
