"""The loop that runs an agent in an env. Training, evaluation and videos all go through it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqa.errors import InputError
from eqa.questions.vocabulary import FIRST_REAL_ID, split_words
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation.motion import MOVES, STOP
from eqa_envs.protocol import Agent, Briefing, Decision
from eqa_envs.render.frames import Frames
from eqa_envs.simulator import Ints
from eqa_envs.vector_env import EmbodiedQAVectorEnv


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
    questions = [env.dataset.questions[number] for number in episodes["question"].tolist()]
    simulator.begin(rows, episodes)
    agent.reset(Briefing(tuple(q.question for q in questions), answers, env.sensors.camera, seeds.copy()))
    steps = 0
    while len(rows):
        observation = env.sensors.read(rows)
        moves, notes = _checked(agent.act(rows.copy(), observation), len(rows))
        steps += 1
        ended = (moves == STOP) | (episodes["limit"][rows] <= steps)
        scores, chosen = np.empty((0, len(answers))), np.zeros(len(rows), np.int64)
        if ended.any():
            scores = _as_scores(agent.answer(rows[ended]), int(ended.sum()), answers)
            chosen[ended] = np.where(np.isfinite(scores).any(axis=1), scores.argmax(axis=1) + FIRST_REAL_ID, 0)
        simulator.step(rows, moves, chosen)
        yield Step(rows, observation, moves, notes, simulator.state["reward"][rows], ended, scores)
        rows = rows[~ended]


def _checked(decision: object, count: int) -> tuple[Ints, list[str] | None]:
    if not isinstance(decision, Decision):
        raise InputError(f"the agent's act() must return an eqa_envs.protocol.Decision, not {type(decision).__name__}")
    if decision.notes is not None and np.shape(decision.notes) != (count,):
        raise InputError(f"the agent must give {count} notes or None; it gave the shape {np.shape(decision.notes)}")
    moves = np.asarray(decision.moves)
    if moves.shape != (count,) or moves.dtype.kind not in "iu" or moves.min() < 0 or moves.max() >= len(MOVES):
        got = np.array2string(moves, threshold=8)
        raise InputError(
            f"the agent must give {count} moves, each an integer from 0 to {len(MOVES) - 1}; it gave {got}"
        )
    return moves.astype(np.int64), None if decision.notes is None else list(map(str, decision.notes))


def _as_scores(given: Any, count: int, answers: tuple[str, ...]) -> NDArray[np.float64]:
    """A text scores 0 on the answer that it spells, and -inf on the others."""
    reply = np.asarray(given)
    if reply.dtype.kind == "U" and reply.shape == (count,):
        said, offered = (np.array([" ".join(split_words(text)) for text in texts]) for texts in (reply, answers))
        return np.where(said[:, None] == offered, 0.0, -np.inf)
    if reply.shape != (count, len(answers)) or reply.dtype.kind not in "biuf" or not (reply < np.inf).all():
        raise InputError(
            f"the agent must answer with {count} texts, or scores of shape {(count, len(answers))} "
            f"that hold no NaN or +inf; it gave {reply.dtype} of shape {reply.shape}"
        )
    return reply.astype(np.float64)
