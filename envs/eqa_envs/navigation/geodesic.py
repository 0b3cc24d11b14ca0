"""Walking distance over the free-space grid.

Dijkstra's algorithm with a ring of buckets, over sixteen neighbours whose distances of 5, 7 and
11 cm are within 2% of the truth. It stops a little beyond the agent, so a short episode in a
large house floods little of it. In the open a shortest path hardly bends, so there a cell passes
the flood on only in the direction it came from and the two beside that.
"""

from typing import Any

import numpy as np

from eqa.compiled import inlined, routine
from eqa_envs.render.culling import Lens
from eqa_envs.render.raster import make_canvas
from eqa_envs.scenes import OPEN
from eqa_envs.state import Scratch

UNREACHED = 65535
BUCKETS = 16

_BUCKET_CM = 5
_BEYOND_CM = 200
# (dz, dx, cm), round the circle. Only every fourth, along an axis, cannot cut a blocked corner.
_QUARTER = ((0, 1, 5), (1, 2, 11), (1, 1, 7), (2, 1, 11))
_HALF = _QUARTER + tuple((dx, -dz, cm) for dz, dx, cm in _QUARTER)
_NEIGHBOURS = np.array(_HALF + tuple((-dz, -dx, cm) for dz, dx, cm in _HALF))
# How much longer a cell seems to the wary, by its clearance.
_WARINESS = np.array([0, 5, 2] + [1] * (OPEN - 2))


def make_scratch(lens: Lens, cells: int) -> Scratch:
    """Working memory for houses of up to `cells`. Most of its pages are never touched, and cost nothing."""
    buckets, sizes = np.empty((BUCKETS, cells), np.uint32), np.zeros(BUCKETS, np.int64)
    return Scratch(make_canvas(lens), buckets, sizes, np.empty(cells, np.uint8))


@inlined
def is_settled(about: Any, cm: Any, question: int, places: int, cell: int) -> bool:
    """Whether a field already gives the distance from a cell to some places."""
    return bool(about.question == question and about.places == places and cm[cell] <= about.settled_cm)


@routine
def clear_field(cm: Any, clearance: Any, scratch: Scratch) -> None:
    """Blocked cells get 0, which no path can improve on, so `spread` need not look for them."""
    cells = clearance.flat
    for cell in range(np.uint64(clearance.size)):
        cm[cell] = np.uint16(cells[cell] > 0) * np.uint16(UNREACHED)
    for bucket in range(BUCKETS):
        scratch.sizes[bucket] = 0


@inlined
def add_source(cm: Any, cell: int, scratch: Scratch) -> None:
    if cm[cell]:
        cm[cell] = 0
        scratch.buckets[0, scratch.sizes[0]] = cell
        scratch.sizes[0] += 1


@routine
def spread(cm: Any, clearance: Any, until: int, most_cm: int, wary: bool, scratch: Scratch) -> int:
    """Flood from the sources to somewhat past cell `until`; return the distance up to which cells are final.

    A `wary` field avoids tight spots, which a body that moves in long steps cannot always thread.
    Once the flood reaches `most_cm`, it counts as complete.
    """
    sizes, rooms, level, idle = scratch.sizes, clearance.flat, 0, 0
    while idle < BUCKETS and level * _BUCKET_CM < min(most_cm, UNREACHED - 100):
        if level * _BUCKET_CM > cm[until] + cm[until] // (8 if wary else 2) + _BEYOND_CM:
            return level * _BUCKET_CM
        for cell in scratch.buckets[level % BUCKETS, : sizes[level % BUCKETS]]:
            here, room = np.uint64(cm[cell]), rooms[cell]
            if here < np.uint64(level * _BUCKET_CM):
                continue
            if room == OPEN and here:
                came = scratch.came[cell]
                for bend in (-1, 0, 1):
                    _relax(cm, cell, here, came + bend, 1, clearance.shape[1], scratch)
            else:
                for direction in range(0, len(_NEIGHBOURS), 4 if room == 1 else 1):
                    _relax(cm, cell, here, direction, _WARINESS[room] if wary else 1, clearance.shape[1], scratch)
        idle = 0 if sizes[level % BUCKETS] else idle + 1
        sizes[level % BUCKETS] = 0
        level += 1
    return UNREACHED


@inlined
def _relax(cm: Any, cell: Any, here: Any, direction: int, cost: int, columns: int, scratch: Scratch) -> None:
    """Offer a neighbour the way through a cell. Nothing branches, since no branch could be predicted."""
    k, width = np.uint64(direction & (len(_NEIGHBOURS) - 1)), np.uint64(_BUCKET_CM)
    other = np.uint64(cell + _NEIGHBOURS[k, 0] * columns + _NEIGHBOURS[k, 1])
    known, there = np.uint64(cm[other]), here + np.uint64(cost * _NEIGHBOURS[k, 2])
    came, bucket = np.int64(scratch.came[other]), there // width % np.uint64(BUCKETS)
    cm[other], scratch.came[other] = min(known, there), came + (there < known) * (np.int64(k) - came)
    scratch.buckets[bucket, np.uint64(scratch.sizes[bucket])] = other
    scratch.sizes[bucket] += there // width < known // width
