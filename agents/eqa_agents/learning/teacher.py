"""The labels that imitation learns from."""

from collections.abc import Sequence

import numpy as np

from eqa_agents.trail import Trail
from eqa_envs.navigation.motion import LEFT, RIGHT, STOP
from eqa_envs.navigation.sight import SUCCESS_M
from eqa_envs.simulator import Ints, Simulator
from eqa_envs.state import TARGET
from eqa_envs.vector_env import EmbodiedQAVectorEnv

_TURNS_IN_VIEW = 4
_JUST_ARRIVED = 0.6


def expert_labels(simulator: Simulator, rows: Ints, last_moves: Ints) -> Ints:
    """The expert's moves. No frame shows which way round is shorter to what is unseen, so there one way is taught."""
    state, (moves, turns) = simulator.state[rows], simulator.expert(rows)
    searching, turning = state["unseen"] != 0, (last_moves == LEFT) | (last_moves == RIGHT)
    moves = np.where(searching & turning & (np.abs(turns) > 2 * _TURNS_IN_VIEW), last_moves, moves)
    return np.where(searching & (state["walked_m"] == 0) & (np.abs(turns) > _TURNS_IN_VIEW), LEFT, moves)


def explorer_labels(env: EmbodiedQAVectorEnv, rows: Ints, trail: Trail) -> Ints:
    """The expert never searches, so its imitator cannot. This teacher follows the pupil's own trail.

    All that it adds from the truth is when to stop: at a lead that is the target, or once a tour has shown everything.
    """
    state = env.simulator.state[rows]
    arrived = (trail.arrived[rows] > _JUST_ARRIVED) & (state["distance_m"] < SUCCESS_M)
    arrived[arrived] = env.simulator.evidence_pixels(rows[arrived]) > 0
    on_tour = env.dataset.tasks.questions["aim"][state["episode"]["question"]] != TARGET
    return np.where((state["unseen"] == 0) & (arrived | on_tour), STOP, trail.hints[rows])


def with_demonstrated(labels: Ints, rows: Ints, walks: Sequence[Sequence[int]], step: int) -> Ints:
    """The first rows of a batch replay `walks`, one each."""
    shown = rows[rows < len(walks)].tolist()
    return np.concatenate([np.array([walks[row][step] for row in shown], np.int64), labels[len(shown) :]])
