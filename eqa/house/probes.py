"""Points spread over each room. Having looked at all of a room's, one knows what is not in it."""

import math
from itertools import product
from typing import NamedTuple

import shapely

from eqa.house.model import House, Room

PATCH_M = 2.2
"""A probe stands for a patch of floor with sides of at most this."""
_LEAST_PATCH_M2 = 0.5


class Probe(NamedTuple):
    room: str
    x: float
    z: float


def find_probes(house: House) -> dict[str, list[Probe]]:
    """Each room's probes, with the one nearest its middle first."""
    return {room.id: _probes_of(room) for room in house.rooms}


def _probes_of(room: Room) -> list[Probe]:
    polygon, points = room.polygon, []
    x0, z0, x1, z1 = polygon.bounds
    columns, rows = (math.ceil(round(side / PATCH_M, 6)) for side in (x1 - x0, z1 - z0))
    width, depth = (x1 - x0) / columns, (z1 - z0) / rows
    rectangular = polygon.area > (x1 - x0) * (z1 - z0) - 1e-6
    cells = product(range(columns), range(rows))
    for column, row in sorted(cells, key=lambda cell: abs(2 * cell[0] + 1 - columns) + abs(2 * cell[1] + 1 - rows)):
        x, z = x0 + column * width, z0 + row * depth
        if rectangular:
            points.append((x + width / 2, z + depth / 2))
        elif (patch := polygon & shapely.box(x, z, x + width, z + depth)).area >= _LEAST_PATCH_M2:
            points.append(patch.representative_point().coords[0])
    return [Probe(room.id, round(x, 2), round(z, 2)) for x, z in points or polygon.representative_point().coords]
