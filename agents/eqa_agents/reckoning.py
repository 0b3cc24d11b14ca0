"""Dead reckoning: where an agent is on its chart, from its own moves and frames.

A forward move that leaves the frame unchanged was blocked, so no sensor but RGB is needed.
"""

import numpy as np
from numpy.typing import NDArray

from eqa_agents.chart import Chart, Floats, Scan
from eqa_envs.navigation.motion import DIRECTIONS, FORWARD, HEADINGS, LEFT, RIGHT, STEP_M, STOP, TURN_DEG
from eqa_envs.simulator import Ints

type Flags = NDArray[np.bool_]

# Frames a move apart are much alike, and the CNN is most of a step's cost.
_GLANCE_TURNS, _GLANCE_STEPS = 3, 2
# The turns, left being positive, from each heading to each other.
_TURNS = (np.arange(HEADINGS) - np.arange(HEADINGS)[:, None] + HEADINGS // 2) % HEADINGS - HEADINGS // 2
_TOLLS = np.select([np.abs(_TURNS) <= apart for apart in (0, 2, 4)], [10_000.0, 12.0, 4.0])
_REVERSAL_TOLL = 2.0


class Reckoning:
    """For a batch of episodes. Points are metres left and ahead of the start.

    `turned` and `walked` count moves since the last glance. `tolls` are on the headings that were blocked at this spot.
    """

    def __init__(self, episodes: int, slope: float) -> None:
        self.chart, self.points, self.headings = (
            Chart(episodes, slope),
            np.zeros((episodes, 2)),
            np.zeros(episodes, int),
        )
        self.moves, self.tolls = np.full(episodes, STOP), np.zeros((episodes, HEADINGS))
        self.turned, self.walked = np.zeros(episodes, int), np.full(episodes, _GLANCE_STEPS)
        self._last_turn, self._reversals = np.zeros((2, episodes), int)
        self.chart.touch(np.arange(episodes), self.points, blocked=False)

    def advance(self, rows: Ints, unchanged: Flags) -> Flags:
        """Take in the last `moves`, and say which frames are far enough from the last glance to deserve one."""
        moves = self.moves[rows]
        turns = (moves == LEFT).astype(int) - (moves == RIGHT)
        self.headings[rows] = (self.headings[rows] + turns) % HEADINGS
        self.turned[rows] += turns
        self._reversals[rows] += turns * self._last_turn[rows] < 0
        self._last_turn[rows] = turns
        blocked, moved = rows[(moves == FORWARD) & unchanged], rows[(moves == FORWARD) & ~unchanged]
        self.tolls[blocked] += _TOLLS[self.headings[blocked]]
        self.chart.touch(blocked, self.points[blocked] + 1.2 * STEP_M * DIRECTIONS[self.headings[blocked]], True)
        self.points[moved] += STEP_M * DIRECTIONS[self.headings[moved]]
        self.chart.touch(moved, self.points[moved], blocked=False)
        self.tolls[moved] = self._reversals[moved] = 0
        self.walked[moved] += 1
        return np.abs(self.turned[rows]) / _GLANCE_TURNS + self.walked[rows] / _GLANCE_STEPS >= 1

    def glance(self, rows: Ints, scan: Scan) -> None:
        self.chart.draw(rows, self.points[rows], self.headings[rows], scan)
        self.turned[rows] = self.walked[rows] = 0

    def located(self, rows: Ints, left_m: Floats, ahead_m: Floats) -> Floats:
        sin, cos = DIRECTIONS[self.headings[rows]].T
        return self.points[rows] + np.stack([ahead_m * sin + left_m * cos, ahead_m * cos - left_m * sin], axis=-1)

    def bearings(self, rows: Ints, points: Floats) -> tuple[Floats, Floats]:
        """The distance to each row's point, and the turns (left is positive) that would face it."""
        x, z = (points - self.points[rows]).T
        turns = np.degrees(np.arctan2(x, z)) / TURN_DEG - self.headings[rows]
        return np.hypot(x, z), (turns + HEADINGS / 2) % HEADINGS - HEADINGS / 2

    def ways(self, rows: Ints, goals: Floats) -> tuple[Ints, Floats]:
        """As `Chart.ways`. Turning back costs more each time, so that nobody dithers on the spot."""
        back = _TURNS[self.headings[rows]] * self._last_turn[rows, None] < 0
        tolls = self.tolls[rows] + back * _REVERSAL_TOLL * (1 + self._reversals[rows, None]) ** 2
        return self.chart.ways(rows, self.points[rows], self.headings[rows], goals, tolls)
