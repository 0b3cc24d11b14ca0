"""Dead reckoning: where the agent has been and where it best saw the named thing, from its own moves and frames.

A forward move that leaves the frame unchanged was blocked, so no sensor but RGB is needed.
"""

import numpy as np
from numpy.typing import NDArray

from eqa_agents.grounded import AHEAD_M, LEFT_M, METRES, WORTH
from eqa_envs.navigation.motion import DIRECTIONS, FORWARD, HEADINGS, LEFT, RIGHT, STEP_M, STOP
from eqa_envs.simulator import Ints

# The map wraps around, at a width beyond any house's.
_CELL_M, _CELLS = 0.5, 128
_SPREAD = np.mgrid[-3:4, -3:4].reshape(2, -1).T
_FOOTPRINT = np.exp(-((_SPREAD * _CELL_M) ** 2).sum(axis=1) / 1.2).astype(np.float32)
# Where the map is read: metres left and ahead.
_PROBES = np.concatenate(
    [range_m * DIRECTIONS[:: HEADINGS // count] for range_m, count in ((1.5, 10), (3, 20), (5, 20))]
)
_NEAR_TURNS = np.arange(-4, 5)
_FADING = 0.997

TRAIL_SIZE = len(_PROBES) + len(_NEAR_TURNS) + 11


class Trail:
    """For a batch of episodes. Positions are metres left and ahead of the start."""

    def __init__(self, episodes: int) -> None:
        self._position, self._sighting = np.zeros((2, episodes, 2))
        self._heading, self._turned, self._walked, self._blocked_for = np.zeros((4, episodes), np.int64)
        self._worth, self._moves = np.zeros(episodes), np.full(episodes, STOP)
        self._visited = np.zeros((episodes, _CELLS, _CELLS), np.float32)
        self._blocked = np.zeros((episodes, HEADINGS), bool)

    def features(self, rows: Ints, unchanged: NDArray[np.bool_], route: NDArray[np.float32]) -> NDArray[np.float32]:
        """Take in the frames after the last moves, and give (rows, `TRAIL_SIZE`)."""
        self._advance(rows, unchanged)
        position, heading, (sin, cos) = self._position[rows], self._heading[rows], DIRECTIONS[self._heading[rows]].T
        to_start = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)

        self._worth[rows] *= _FADING
        better = route[:, WORTH] >= self._worth[rows]
        seen_at = position + np.vecmat(METRES * route[:, [LEFT_M, AHEAD_M]], to_start)
        self._worth[rows[better]], self._sighting[rows[better]] = route[better, WORTH], seen_at[better]
        left, ahead = np.matvec(to_start, self._sighting[rows] - position).T
        worth, away_m = self._worth[rows], np.hypot(left, ahead) + 1e-3

        visited = self._visited[rows[:, None], *_cells(position[:, None] + _PROBES @ to_start)]
        blocked = self._blocked[rows[:, None], (heading[:, None] + _NEAR_TURNS) % HEADINGS]
        turned, walked = self._turned[rows] / HEADINGS, self._walked[rows]
        sighting = worth, worth * left / away_m, worth * ahead / away_m, worth * np.exp(-away_m / 2), np.log1p(away_m)
        looked_around = (walked == 0) & (np.abs(turned) >= 0.8)
        motion = (2 * turned).clip(-3, 3), walked == 0, looked_around, np.log1p(walked) / 3
        stuck = self._blocked_for[rows] > 0, np.log1p(self._blocked_for[rows])
        return np.column_stack([visited, blocked, *sighting, *motion, *stuck]).astype(np.float32)

    def note(self, rows: Ints, moves: Ints) -> None:
        self._moves[rows] = moves

    def _advance(self, rows: Ints, unchanged: NDArray[np.bool_]) -> None:
        moves = self._moves[rows]
        turns = (moves == LEFT).astype(int) - (moves == RIGHT)
        self._heading[rows] = (self._heading[rows] + turns) % HEADINGS
        self._turned[rows] += turns
        blocked, moved = rows[(moves == FORWARD) & unchanged], rows[(moves == FORWARD) & ~unchanged]
        self._blocked[blocked, self._heading[blocked]] = True
        self._blocked_for[blocked] += 1
        self._blocked[moved] = self._blocked_for[moved] = self._turned[moved] = 0
        self._walked[moved] += 1
        self._position[moved] += STEP_M * DIRECTIONS[self._heading[moved]]
        around = moved[:, None], *_cells(self._position[moved, None] + _CELL_M * _SPREAD)
        self._visited[around] = np.maximum(self._visited[around], _FOOTPRINT)


def _cells(points: NDArray[np.float64]) -> Ints:
    """Indices (2, ...) into the map, for points (..., 2)."""
    return np.moveaxis(np.floor(points / _CELL_M + 0.5).astype(np.int64) % _CELLS, -1, 0)
