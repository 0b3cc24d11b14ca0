"""A floor plan drawn from predicted depth, and the way across it to a point or to what has not been seen.

Depth is noisy, so nothing is ever impassable: a cell only costs more, the surer it is to be blocked.
Points are metres left and ahead of the start, and costs are counted in moves.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqa.compiled import inlined, kernel, routine
from eqa_envs.navigation.motion import DIRECTIONS, HEADINGS, STEP_M, turns_between
from eqa_envs.simulator import Ints

type Floats = NDArray[np.float64]

# The chart wraps around, at a width beyond any house's.
_CELL_M, _CELLS = STEP_M, 192
_CELL = np.dtype([("hits", "f4"), ("passes", "f4"), ("cost", "f4"), ("seen", "?")], align=True)
_LABEL = np.dtype([("cost", "f4"), ("search", "i4"), ("first", "i2"), ("heading", "i2"), ("queued", "?")], align=True)

_RANGE_CELLS = 24
_BEFORE_M, _BEHIND_M, _AT_WALL_M = 0.12, 0.25, (0.3, 1.2)
# The floor this near is below the frame, so a low thing may stand there unseen.
_BLIND_M, _BLIND_WEIGHT = 1.3, 0.1
_TOUCH_WEIGHT, _DOUBT = 8.0, 0.03
_BLOCKED_COST, _BESIDE_COST, _UNKNOWN_COST = 600.0, 2.0, 0.4
_STRAIGHT_STEPS = 14
# A turn now must be cheaper than the same turn later, or it is put off for ever.
_FIRST_TURN_COST, _TURN_COST = 0.5, 0.6
_NEIGHBOURS = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])
_ARRIVED_M = 0.8
_STRAYING_COST_PER_M, _NEARBY_M = 2.0, 8.0
# An unseen place is worth going to, the more unseen cells lie on open lines around it.
_OPEN_CELLS, _AMPLE_CELLS, _UNSEEN_WORTH = 8, 26, 100.0


class Scan(NamedTuple):
    """For each frame and each of its columns, from the left: metres along the view axis."""

    obstacle_m: Floats
    wall_m: Floats
    """How far it sees, over whatever is low."""
    enough_m: Floats
    """How far what it sees needs no closer look."""


class Chart:
    """For a batch of episodes. `slope` is the tangent of half the camera's field of view."""

    def __init__(self, episodes: int, slope: float) -> None:
        self.cells, self._slope = np.zeros((episodes, _CELLS, _CELLS), _CELL), slope
        self._labels, self._queue = np.zeros((_CELLS, _CELLS), _LABEL), np.zeros((_CELLS**2, 2), np.int64)
        self._searches = 0

    def draw(self, rows: Ints, points: Floats, headings: Ints, scan: Scan) -> None:
        _draw(self.cells, rows, points, headings, scan, self._slope)

    def touch(self, rows: Ints, points: Floats, blocked: bool) -> None:
        """Note points that the body has stood on, or has failed to reach."""
        _touch(self.cells, rows, points, blocked)

    def ways(self, rows: Ints, points: Floats, headings: Ints, goals: Floats, tolls: Floats) -> tuple[Ints, Floats]:
        """The turns (left is positive) before the first step toward each goal, and the cost of the whole way.

        A goal of NaN stands for the unseen. `tolls` (rows, `HEADINGS`) is added for setting out in each direction.
        """
        turns, costs = np.zeros(len(rows), np.int64), np.zeros(len(rows))
        scratch = self._labels, self._queue, self._searches + 1
        _ways(self.cells, rows, points, headings, goals, tolls, *scratch, turns, costs)
        self._searches += len(rows)
        return turns, costs


@inlined
def _index(metres: float) -> int:
    return math.floor(metres / _CELL_M + 0.5)


@kernel
def _draw(charts: Any, rows: Any, points: Any, headings: Any, scan: Scan, slope: float) -> None:
    for frame, row in enumerate(rows):
        (x, z), (sin, cos), cells = points[frame], DIRECTIONS[headings[frame]], charts[row]
        for i in range(_index(x) - _RANGE_CELLS, _index(x) + _RANGE_CELLS + 1):
            for j in range(_index(z) - _RANGE_CELLS, _index(z) + _RANGE_CELLS + 1):
                dx, dz = i * _CELL_M - x, j * _CELL_M - z
                ahead, left = dx * sin + dz * cos, dx * cos - dz * sin
                if abs(left) < ahead * slope:
                    column = (1 - left / (ahead * slope)) * scan.wall_m.shape[1] / 2
                    _observe(cells[i % _CELLS, j % _CELLS], ahead, scan, frame, column)


@inlined
def _observe(cell: Any, ahead_m: float, scan: Scan, frame: int, column: float) -> None:
    """The ground at and behind a wall counts as seen, or every corner would look like a way out."""
    obstacle_m, wall_m = _between(scan.obstacle_m[frame], column - 0.5), _between(scan.wall_m[frame], column - 0.5)
    at_wall = wall_m - _AT_WALL_M[0] < ahead_m < wall_m + _AT_WALL_M[1]
    cell.seen |= at_wall or ahead_m < min(wall_m, scan.enough_m[frame, int(column)])
    weight = 1 / max(ahead_m, 1.0) ** 2
    if ahead_m < obstacle_m - _BEFORE_M:
        _add(cell, 0.0, weight * (_BLIND_WEIGHT if ahead_m < _BLIND_M else 1.0))
    elif ahead_m < obstacle_m + _BEHIND_M or wall_m - _BEFORE_M < ahead_m < wall_m + _BEHIND_M:
        _add(cell, weight, 0.0)


@inlined
def _between(depths: Any, column: float) -> float:
    """The depth between two columns: on the plane through them, unless one is an edge in front of the other."""
    column = min(max(column, 0.0), len(depths) - 1.001)
    first, second, share = depths[int(column)], depths[int(column) + 1], column - int(column)
    if max(first, second) > 1.35 * min(first, second):
        return float(first if share < 0.5 else second)
    return float(1 / ((1 - share) / first + share / second))


@inlined
def _add(cell: Any, hits: float, passes: float) -> None:
    cell.hits += hits
    cell.passes += passes
    cell.cost = (cell.hits / (cell.hits + cell.passes + _DOUBT)) ** 4


@kernel
def _touch(charts: Any, rows: Any, points: Any, blocked: bool) -> None:
    for index, row in enumerate(rows):
        i, j = _index(points[index, 0]), _index(points[index, 1])
        _add(charts[row, i % _CELLS, j % _CELLS], _TOUCH_WEIGHT * blocked, _TOUCH_WEIGHT * (not blocked))
        for di in range(-2, 3):
            for dj in range(-2, 3):
                charts[row, (i + di) % _CELLS, (j + dj) % _CELLS].seen = True


@routine
def _cost(cells: Any, i: int, j: int) -> float:
    """Of a step into a cell."""
    cell, beside = cells[i % _CELLS, j % _CELLS], 0.0
    for di, dj in _NEIGHBOURS[::2]:
        beside += cells[(i + di) % _CELLS, (j + dj) % _CELLS].cost
    return float(1 + _BLOCKED_COST * cell.cost + _BESIDE_COST * beside + _UNKNOWN_COST * (cell.passes == 0))


@routine
def _handicap(cells: Any, i: int, j: int) -> float:
    """What an unseen cell lacks as a goal: it may be a mere nook, or far from the start while near places are left."""
    unseen = 0
    for di, dj in _NEIGHBOURS:
        for step in range(1, _OPEN_CELLS + 1):
            cell = cells[(i + step * di) % _CELLS, (j + step * dj) % _CELLS]
            if cell.cost > 0.1:
                break
            unseen += not cell.seen
    straying = _STRAYING_COST_PER_M * min(math.hypot(i, j) * _CELL_M, _NEARBY_M)
    return _UNSEEN_WORTH * max(1 - unseen / _AMPLE_CELLS, 0.0) + straying


@routine
def _offer(labels: Any, queue: Any, tail: int, search: int, i: int, j: int, cost: float, first: int, to: int) -> int:
    """Label a cell, if this way to it is the cheapest yet. Returns the queue's new tail."""
    label = labels[i % _CELLS, j % _CELLS]
    known = label.search == search
    if known and label.cost <= cost + 1e-3:
        return tail
    waiting = known and label.queued
    label.search, label.cost, label.first, label.heading, label.queued = search, cost, first, to, True
    if waiting:
        return tail
    queue[tail % len(queue), 0], queue[tail % len(queue), 1] = i, j
    return tail + 1


@inlined
def _set_out(cells: Any, point: Any, heading: int, tolls: Any, labels: Any, queue: Any, search: int) -> int:
    """Label the cells that one turn and a straight walk reach. Returns the queue's tail."""
    tail = 0
    for first in range(HEADINGS):
        cost = tolls[first] + _FIRST_TURN_COST * abs(turns_between(heading, first))
        for step in range(1, _STRAIGHT_STEPS + 1):
            i = _index(point[0] + step * STEP_M * DIRECTIONS[first, 0])
            j = _index(point[1] + step * STEP_M * DIRECTIONS[first, 1])
            cost += 1.0 if (i, j) == (_index(point[0]), _index(point[1])) else _cost(cells, i, j)
            tail = _offer(labels, queue, tail, search, i, j, cost, first, first)
            if cost > _BLOCKED_COST:
                break
    return tail


@kernel
def _ways(
    charts: Any,
    rows: Any,
    points: Any,
    headings: Any,
    goals: Any,
    tolls: Any,
    labels: Any,
    queue: Any,
    first_search: int,
    turns: Any,
    costs: Any,
) -> None:
    """A label-correcting search. Each cell keeps the heading that it was best reached with, so turns cost too."""
    for index, row in enumerate(rows):
        cells, (x, z), search = charts[row], goals[index], first_search + index
        head, tail = 0, _set_out(cells, points[index], headings[index], tolls[index], labels, queue, search)
        best = np.inf
        while head < tail:
            (i, j), head = queue[head % len(queue)], head + 1
            label = labels[i % _CELLS, j % _CELLS]
            label.queued = False
            if label.cost >= best:
                continue
            total = np.inf
            if math.isnan(x) and not cells[i % _CELLS, j % _CELLS].seen:
                total = label.cost + _handicap(cells, i, j)
            elif (i * _CELL_M - x) ** 2 + (j * _CELL_M - z) ** 2 < _ARRIVED_M**2:
                total = label.cost
            if total < best:
                best, turns[index], costs[index] = total, turns_between(headings[index], label.first), label.cost
            if total < np.inf:
                continue
            for side, (di, dj) in enumerate(_NEIGHBOURS):
                to = side * HEADINGS // len(_NEIGHBOURS)
                cost = _TURN_COST * abs(turns_between(label.heading, to)) + _cost(cells, i + di, j + dj)
                if side % 2:
                    corners = cells[(i + di) % _CELLS, j % _CELLS].cost, cells[i % _CELLS, (j + dj) % _CELLS].cost
                    cost += 0.41 + _BLOCKED_COST * min(corners)
                tail = _offer(labels, queue, tail, search, i + di, j + dj, label.cost + cost, label.first, to)
