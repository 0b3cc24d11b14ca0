"""The loop that runs an agent in an env. Training, evaluation and videos all go through it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eqa.errors import InputError
from eqa.questions.free_text import match_answer
from eqa.questions.vocabulary import FIRST_REAL_ID
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation.motion import MOVES, STOP
from eqa_envs.protocol import Agent, Briefing, Decision
from eqa_envs.render.frames import Frames
from eqa_envs.simulator import Ints
from eqa_envs.vector_env import EmbodiedQAVectorEnv


class AgentError(InputError):
    """An agent failed, in one of the episodes in `rows`."""

    def __init__(self, deed: str, rows: ArrayLike = ()) -> None:
        super().__init__(f"the agent {deed}")
        self.rows = np.unique(np.asarray(rows, np.int64))


@dataclass(frozen=True)
class Step:
    """What the running episodes saw and did. `scores` (ended, answers) belongs to those that `ended`."""

    rows: Ints
    observation: Frames
    moves: Ints
    notes: Sequence[str] | None
    rewards: NDArray[np.float64]
    ended: NDArray[np.bool_]
    scores: NDArray[np.float64]


def env_for(agent: Agent, dataset: Dataset, num_envs: int, **settings: Any) -> EmbodiedQAVectorEnv:
    """An env over the whole dataset, with the sensors that an agent declares and no others."""
    if np.shape(agent.frame_size) != (2,):
        raise InputError(f"the agent's frame_size must be (width, height), not {agent.frame_size!r}")
    width, height = agent.frame_size
    return EmbodiedQAVectorEnv(num_envs, dataset, "all", sensors=agent.sensors, width=width, height=height, **settings)


def offered_answers(dataset: Dataset) -> tuple[str, ...]:
    """The answers that an agent chooses from: the vocabulary's, without padding and unknown."""
    return dataset.vocabulary.answers[FIRST_REAL_ID:]


def rollout(
    env: EmbodiedQAVectorEnv, agent: Agent, episodes: NDArray[np.void], seeds: NDArray[np.uint64]
) -> Iterator[Step]:
    """Play up to `env.num_envs` episodes to their ends, in the env's first rows. Ended ones cost nothing."""
    simulator, answers, rows = env.simulator, offered_answers(env.dataset), np.arange(len(episodes))
    questions = tuple(env.dataset.summaries[number].question for number in episodes["question"].tolist())
    simulator.begin(rows, episodes)
    agent.reset(Briefing(questions, answers, env.sensors.camera, seeds.copy()))
    steps = 0
    while len(rows):
        observation = env.sensors.read(rows)
        moves, notes = checked(agent.act(rows.copy(), observation), rows)
        steps += 1
        ended = (moves == STOP) | (episodes["limit"][rows] <= steps)
        scores, chosen = np.empty((0, len(answers))), np.zeros(len(rows), np.int64)
        if ended.any():
            scores = as_scores(agent.answer(rows[ended]), rows[ended], questions, answers)
            chosen[ended] = np.where(np.isfinite(scores).any(axis=1), scores.argmax(axis=1) + FIRST_REAL_ID, 0)
        simulator.step(rows, moves, chosen)
        yield Step(rows, observation, moves, notes, simulator.state["reward"][rows], ended, scores)
        rows = rows[~ended]


def checked(decision: object, rows: Ints) -> tuple[Ints, list[str] | None]:
    """A decision's moves and notes, one for each of `rows`."""
    if not isinstance(decision, Decision):
        raise AgentError(f"returned a {type(decision).__name__} from act(), not an eqa_envs.protocol.Decision", rows)
    moves, notes = _as_array(decision.moves), decision.notes
    if notes is not None and (isinstance(notes, str) or len(notes) != len(rows)):
        raise AgentError(f"must give {len(rows)} notes or None", rows)
    if moves.shape != rows.shape or moves.dtype.kind not in "iu":
        got = np.array2string(moves, threshold=8)
        raise AgentError(f"must give {len(rows)} moves, each an integer; it gave {got}", rows)
    if (bad := (moves < 0) | (moves >= len(MOVES))).any():
        raise AgentError(f"gave the move {moves[bad][0]}, and moves run from 0 to {len(MOVES) - 1}", rows[bad][:1])
    return moves.astype(np.int64), None if notes is None else list(map(str, notes))


def as_scores(given: Any, rows: Ints, questions: Sequence[str], answers: tuple[str, ...]) -> NDArray[np.float64]:
    """A text scores 0 on the answer that it gives, and -inf on the others."""
    reply, shape = _as_array(given), (len(rows), len(answers))
    if reply.shape == rows.shape and all(isinstance(text, str) for text in reply):
        said = [match_answer(text, questions[row], answers) for text, row in zip(reply, rows, strict=True)]
        return np.where(np.array(said, object)[:, None] == np.array(answers, object), 0.0, -np.inf)
    if reply.shape != shape or reply.dtype.kind not in "biuf":
        wanted = f"{len(rows)} texts, or scores of shape {shape}"
        raise AgentError(f"must answer with {wanted}; it gave {reply.dtype} of shape {reply.shape}", rows)
    if (bad := ~(reply < np.inf).all(axis=1)).any():
        raise AgentError("gave scores that hold NaN or +inf", rows[bad][:1])
    return reply.astype(np.float64)


def _as_array(given: Any) -> NDArray[Any]:
    """What is ragged, or no array at all, becomes one that no check accepts."""
    try:
        return np.asarray(given)
    except ValueError, TypeError, RuntimeError:
        return np.array(repr(given)[:80], object)
