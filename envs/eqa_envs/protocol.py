"""All that evaluation, videos and training know of an agent.

An agent plays a batch of episodes. They begin together and end at different times, so each call
names the `rows` of the batch that it is about. What an agent does in one episode must not depend
on the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eqa_envs.render.camera import Camera


@dataclass(frozen=True)
class Briefing:
    """What an agent is told at a reset. An agent that acts at random draws from each episode's seed."""

    questions: tuple[str, ...]
    answers: tuple[str, ...]
    camera: Camera
    seeds: NDArray[np.uint64]


@dataclass(frozen=True)
class Decision:
    """A move for each row (0 forward, 1 left, 2 right, 3 stop), and perhaps a few words on each for the video.

    In evaluation a row may have a list of moves instead, and is not asked again until they are made.
    """

    moves: ArrayLike | Sequence[int | Sequence[int]]
    notes: Sequence[str] | None = None


@runtime_checkable
class Agent(Protocol):
    @property
    def sensors(self) -> tuple[str, ...]:
        """Any of rgb, depth, semantic, instance and odometry."""

    @property
    def frame_size(self) -> tuple[int, int]:
        """Width and height in pixels."""

    def reset(self, briefing: Briefing) -> None:
        """Begin a batch of episodes, one for each question."""

    def act(self, rows: NDArray[np.int64], observation: dict[str, NDArray[Any]]) -> Decision:
        """Move in the episodes that are due, given each sensor's array with one entry for each of `rows`."""

    def answer(self, rows: NDArray[np.int64]) -> ArrayLike | Sequence[str]:
        """For episodes that have just made their last move: scores (rows, answers), or a text each."""
