"""A navigator's memory of its search: what it has seen, which lead it is following, and the way there."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from eqa_agents.grounded import GroundedVision, Sighting
from eqa_agents.reckoning import Flags, Reckoning
from eqa_envs.navigation.motion import FORWARD, LEFT, RIGHT, STEP_M, STOP
from eqa_envs.simulator import Ints

TRAIL_SIZE = 20
_LEAST_CHANCE, _TRUSTED_M, _DOUBTING, _FADING = 0.07, 3.0, 0.7, 0.8
_CHECKED, _CHECKED_M = 16, 1.0
_FACING_TURNS, _OUTBIDDING, _PATIENCE_STEPS = 2, 1.5, 30


class Trail(Reckoning):
    """It follows one lead at a time, a place where the named thing seemed to be, and otherwise heads for the unseen.

    After `features`, `hints` has the move that leads there, and `arrived` fades from 1 once a lead has been reached.
    """

    def __init__(self, episodes: int, vision: GroundedVision) -> None:
        super().__init__(episodes, vision.slope)
        self._vision, self.hints, self._steps = vision, np.full(episodes, STOP), 0
        self.arrived, self._chance, self._close_m, self._last_chance, self._best_chance = np.zeros((5, episodes))
        self._lead, self._checked = np.zeros((episodes, 2)), np.full((episodes, _CHECKED, 2), np.inf)
        self._checks, self._deadline = np.zeros((2, episodes), int)
        self._close = np.zeros(episodes, bool)

    def advance(self, rows: Ints, unchanged: Flags) -> Flags:
        """Near a lead, every new frame is looked at."""
        due = super().advance(rows, unchanged)
        away_m = self.bearings(rows, self._lead[rows])[0]
        return due | ((self._chance[rows] > 0) & (away_m < self._close_m[rows] + STEP_M) & ~unchanged)

    def look(self, rows: Ints, route: Tensor) -> None:
        scan, sighting = self._vision.survey(route)
        self.glance(rows, scan)
        self._sight(rows, sighting)

    def _sight(self, rows: Ints, seen: Sighting) -> None:
        """A lead gives way to a much likelier one, and fades if it should be in view and is not."""
        points, (away_m, turns) = self.located(rows, seen.left_m, seen.ahead_m), self.bearings(rows, self._lead[rows])
        offered, led = seen.chance / np.maximum(seen.ahead_m / _TRUSTED_M, 1) ** 2, self._chance[rows] > 0
        usable = (offered > _LEAST_CHANCE) & (
            np.linalg.norm(self._checked[rows] - points[:, None], axis=-1) > _CHECKED_M
        ).all(axis=1)
        same = usable & led & (np.linalg.norm(points - self._lead[rows], axis=-1) < 0.4 + 0.3 * away_m)
        new = usable & ~same & (offered > _OUTBIDDING * self._chance[rows])
        self._chance[rows[np.abs(turns) < 2 * _FACING_TURNS]] *= _DOUBTING
        taken = new | same
        self._chance[rows[taken]], self._lead[rows[taken]] = offered[taken], points[taken]
        self._close_m[rows[taken]], self._close[rows[new]] = seen.close_m[taken], False
        self._deadline[rows[new]] = self._steps + _PATIENCE_STEPS + 2 * seen.ahead_m[new] / STEP_M

    def features(self, rows: Ints) -> NDArray[np.float32]:
        """An array (rows, `TRAIL_SIZE`)."""
        self._steps += 1
        self.arrived[rows] *= _FADING
        (away_m, bearing), stuck = self.bearings(rows, self._lead[rows]), self.tolls[rows].any(axis=1)
        self._close[rows] |= (self._chance[rows] > 0) & (away_m < self._close_m[rows] + 2 * STEP_M * stuck)
        reached = self._close[rows] & (np.abs(bearing) < _FACING_TURNS)
        lost = (self._chance[rows] < _LEAST_CHANCE / 2) | (self._steps > self._deadline[rows])
        self._check(rows[(self._chance[rows] > 0) & (reached | lost)])
        led, close = self._chance[rows] > 0, self._close[rows]
        turns, cost = self.ways(rows, np.where(led[:, None], self._lead[rows], np.nan))
        turns = np.where(close, bearing, turns)
        hints = self.hints[rows] = np.select([turns > 0, turns < 0], [LEFT, RIGHT], FORWARD)

        way = *(2.0 * (hints == move) for move in (FORWARD, LEFT, RIGHT)), np.tanh(turns / 8), np.log1p(cost) / 3
        lead = led, 2 * self._chance[rows], led * np.exp(-away_m / 2), led * np.tanh(bearing / 5), close
        arrived, last = self.arrived[rows], self._last_chance[rows]
        past = 2 * arrived, 2.0 * (arrived == 1), 3 * arrived * last, last, self._best_chance[rows]
        counts = np.log1p(self._checks[rows]), np.full(len(rows), np.log1p(self._steps / 50))
        stale = self.turned[rows] / 3, self.walked[rows], stuck
        return np.column_stack([*way, *lead, *past, *counts, *stale]).astype(np.float32)

    def _check(self, rows: Ints) -> None:
        """Be done with the leads, for good."""
        self._checked[rows, self._checks[rows] % _CHECKED] = self._lead[rows]
        self._best_chance[rows] = np.maximum(self._best_chance[rows], self._last_chance[rows])
        self._last_chance[rows], self._chance[rows], self.arrived[rows] = self._chance[rows], 0, 1
        self._checks[rows] += 1
        self._close[rows] = False
