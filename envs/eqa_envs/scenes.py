"""Houses made ready for kernels, and kept in memory within a budget.

Each env of a batch may be in a different house, and numba has no cheap list of arrays. So kernels
get a table of addresses, and `Scenes` keeps the arrays behind them alive.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from eqa.compiled import inlined
from eqa.house.free_space import free_space
from eqa.house.model import House
from eqa.house.plan import facing
from eqa.house.probes import find_probes
from eqa.questions.vocabulary import base_vocabulary
from eqa_envs.render.lanes import WIDTH
from eqa_envs.render.packing import BLOCK_ROWS, CLUSTER, Geometry, pack

BUDGET_BYTES = 256 << 20
OPEN = 3
BOX = np.dtype([(name, "f8") for name in ("x", "z", "half_width", "half_depth", "sin", "cos")] + [("room", "i8")])


class Floor(NamedTuple):
    """A house from above. `clearance` is 0 in a blocked cell, else the cells to the nearest one, up to `OPEN`."""

    clearance: NDArray[np.uint8]  # (z, x)
    room: NDArray[np.int16]  # (z, x)
    boxes: NDArray[np.void]  # of BOX: the objects, and then the probes, which have no size


@dataclass(frozen=True)
class Scene:
    """Everything that kernels need of one house, measured from `origin`."""

    origin: tuple[float, float]
    geometry: Geometry
    floor: Floor

    @property
    def arrays(self) -> tuple[NDArray[Any], ...]:
        return (*self.geometry, *self.floor)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays)


def make_scene(house: House, classes: Sequence[str]) -> Scene:
    space = free_space(house)
    clearance = np.minimum(cv2.distanceTransform(space.free.view(np.uint8), cv2.DIST_C, 3), OPEN).astype(np.uint8)
    rooms = {room.id: index for index, room in enumerate(house.rooms)}
    x0, z0 = space.origin
    boxes = [
        (o.center[0] - x0, o.center[2] - z0, o.size[0] / 2, o.size[2] / 2, *facing(o.yaw_deg), rooms[o.room])
        for o in house.objects
    ]
    probes = (probe for each in find_probes(house).values() for probe in each)
    boxes += [(probe.x - x0, probe.z - z0, 0, 0, 0, 1, rooms[probe.room]) for probe in probes]
    return Scene(space.origin, pack(house, space.origin, classes), Floor(clearance, space.room, np.array(boxes, BOX)))


class Scenes:
    """The loaded part of a numbered set of houses.

    Row n of `addresses` holds the address and length of each of house n's arrays, and last the
    width of its grid. It is zero if the house is not loaded.
    """

    def __init__(self, source: Callable[[int], Scene], count: int, budget_bytes: int = BUDGET_BYTES) -> None:
        self._source, self._budget_bytes, self._nbytes = source, budget_bytes, 0
        self.loaded: dict[int, Scene] = {}
        self.addresses = np.zeros((count, 15), np.int64)
        self.origins = np.zeros((count, 2))
        self.most_cells = 0

    @staticmethod
    def of(*houses: House) -> Scenes:
        """Some houses, all loaded."""
        scenes = Scenes(lambda number: make_scene(houses[number], base_vocabulary().classes), len(houses))
        scenes.require(np.arange(len(houses)))
        return scenes

    def require(self, houses: NDArray[np.int64]) -> None:
        """Load whichever of `houses` are missing. Any others may be dropped to make room."""
        missing = houses[self.addresses[houses, 0] == 0]
        if not len(missing):
            return
        for house in np.unique(missing).tolist():
            scene = self.loaded[house] = self._source(house)
            spans = [number for array in scene.arrays for number in (array.ctypes.data, len(array))]
            self.addresses[house] = [*spans, scene.floor.room.shape[1]]
            self.origins[house] = scene.origin
            self.most_cells = max(self.most_cells, scene.floor.room.size)
            self._nbytes += scene.nbytes
        if self._nbytes > self._budget_bytes:
            in_use = set(houses.tolist())
            for house in [house for house in self.loaded if house not in in_use]:
                self._nbytes -= self.loaded.pop(house).nbytes
                self.addresses[house] = 0
                if self._nbytes <= self._budget_bytes:
                    break


def _type_array_at(typing: Any, address: Any, shape: Any, dtype: Any) -> Any:
    """`numba.carray`, which itself does not compile without reference counting."""
    kind = numba.types.Array(dtype.dtype, len(shape), "C")

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
        sides, size = cgutils.unpack_tuple(builder, values[1]), context.get_abi_sizeof(item)
        strides = [context.get_constant(numba.types.intp, size)]
        for side in sides[:0:-1]:
            strides.insert(0, builder.mul(strides[0], side))
        data = builder.inttoptr(values[0], item.as_pointer())
        context.populate_array(array, data=data, shape=sides, strides=strides, itemsize=size, meminfo=None)
        return array._getvalue()

    return kind(address, numba.types.UniTuple(numba.types.intp, len(shape)), dtype), emit


_array_at = intrinsic(_type_array_at)


@inlined
def geometry_at(row: Any) -> Geometry:
    """The geometry behind a row of `Scenes.addresses`."""
    return Geometry(
        _array_at(row[0], (row[1], BLOCK_ROWS, WIDTH), np.float32),
        _array_at(row[2], (row[3],), CLUSTER),
        _array_at(row[4], (row[5], 3, WIDTH), np.float32),
        _array_at(row[6], (row[7], 4, WIDTH), np.float32),
    )


@inlined
def floor_at(row: Any) -> Floor:
    """The floor behind a row of `Scenes.addresses`."""
    return Floor(
        _array_at(row[8], (row[9], row[14]), np.uint8),
        _array_at(row[10], (row[11], row[14]), np.int16),
        _array_at(row[12], (row[13],), BOX),
    )
