"""The four moves, and what blocks them.

Kernels measure x and z in metres from the origin of the house's free-space grid. A heading is a
yaw counted in turns.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eqa.compiled import inlined
from eqa.house.free_space import CELL_M
from eqa.house.plan import facing
from eqa_envs.render.culling import View

MOVES = ("forward", "left", "right", "stop")
FORWARD, LEFT, RIGHT, STOP = range(4)
LETTERS = "FLRS"
STEP_M = 0.25
TURN_DEG = 9
HEADINGS = 360 // TURN_DEG
DIRECTIONS = np.array([facing(TURN_DEG * heading) for heading in range(HEADINGS)])

_CHECKS_PER_STEP = round(STEP_M / CELL_M)
# Some walks end exactly between two cells (sin 54° − sin 18° is ½), where rounding must not decide.
_HALF = 0.50001


def spell(moves: ArrayLike) -> str:
    """Moves as `LETTERS`."""
    return np.frombuffer(LETTERS.encode(), np.uint8)[np.asarray(moves, np.int64)].tobytes().decode()


@inlined
def view_from(x: float, z: float, heading: int) -> View:
    return View(x, z, DIRECTIONS[heading, 0], DIRECTIONS[heading, 1])


@inlined
def cell_at(grid: Any, x: float, z: float) -> int:
    """The flat index of the cell that holds a point."""
    columns: int = grid.shape[1]
    return int(z * (1 / CELL_M) + _HALF) * columns + int(x * (1 / CELL_M) + _HALF)


@inlined
def step_forward(clearance: Any, x: float, z: float, heading: int) -> tuple[bool, float, float]:
    """Whether the way is clear, and where the body then is. A blocked move leaves it in place."""
    dx, dz = STEP_M * DIRECTIONS[heading, 0], STEP_M * DIRECTIONS[heading, 1]
    for check in range(1, _CHECKS_PER_STEP + 1):
        share = check / _CHECKS_PER_STEP
        if clearance.flat[cell_at(clearance, x + share * dx, z + share * dz)] == 0:
            return False, x, z
    return True, x + dx, z + dz


@inlined
def heading_toward(dx: float, dz: float) -> int:
    """The heading nearest a direction; found by search because atan2 differs between machines."""
    best, best_along = 0, -np.inf
    for heading in range(HEADINGS):
        along = DIRECTIONS[heading, 0] * dx + DIRECTIONS[heading, 1] * dz
        if along > best_along:
            best, best_along = heading, along
    return best


@inlined
def turns_between(heading: int, wanted: int) -> int:
    """The fewest turns from one heading to another: positive to the left, negative to the right."""
    return (wanted - heading + HEADINGS // 2) % HEADINGS - HEADINGS // 2
