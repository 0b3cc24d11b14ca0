"""A rectangular room as it fills with furniture, all of it square to the walls."""

from random import Random
from typing import Any, NamedTuple

from eqa.house.model import House, Object, Room
from eqa.synthesis.floor_plan import WALL_M
from eqa.synthesis.rectangles import Rect

Size = tuple[float, float, float]

FACING = {0: (0, 1), 90: (1, 0), 180: (0, -1), 270: (-1, 0)}
FLAT_M = 0.02
"""Anything lower, such as a rug, may be stood on."""
_DOOR_CLEARANCE_M, _WINDOW_CLEARANCE_M = 0.75, 0.16


class Volume(NamedTuple):
    x0: float
    z0: float
    x1: float
    z1: float
    bottom_m: float
    top_m: float

    @property
    def rect(self) -> Rect:
        return Rect(*self[:4])

    def meets(self, others: list[Volume]) -> bool:
        x0, z0, x1, z1, bottom_m, top_m = self
        for a, b, c, d, e, f in others:
            if x0 < c and a < x1 and z0 < d and b < z1 and bottom_m < f and e < top_m:
                return True
        return False


class Spot(NamedTuple):
    """Where a box of some size stands."""

    x: float
    z: float
    bottom_m: float
    yaw_deg: int
    size: Size

    @property
    def volume(self) -> Volume:
        x, z, bottom_m, yaw_deg, (width, height, depth) = self
        across, along = (depth / 2, width / 2) if yaw_deg % 180 else (width / 2, depth / 2)
        return Volume(x - across, z - along, x + across, z + along, bottom_m, bottom_m + height)

    def offset(self, side_m: float, ahead_m: float, size: Size, bottom_m: float = 0.0, turn_deg: int = 0) -> Spot:
        """Another spot, placed in this one's frame."""
        sin, cos = FACING[self.yaw_deg]
        x, z = self.x + side_m * cos + ahead_m * sin, self.z - side_m * sin + ahead_m * cos
        return Spot(x, z, bottom_m, (self.yaw_deg + turn_deg) % 360, size)


class RoomSpace:
    """`solid` is taken by objects. `kept_clear` may be shared but not built on, except by its owner's company."""

    def __init__(self, house: House, room: Room, rng: Random) -> None:
        self.room, self.height_m, self._rng = room, house.height_m, rng
        outline = Rect.around(*room.outline)
        self.inside = outline.grown(-WALL_M / 2, -WALL_M / 2)
        self.placed: list[tuple[Object, Spot]] = []
        self.solid: list[Volume] = []
        self.kept_clear: list[Volume] = []
        self.windows: list[Spot] = []
        self._rugs: list[Volume] = []
        for opening in house.openings:
            if outline.contains(line := Rect.around(opening.start, opening.end)):
                across_m = _WINDOW_CLEARANCE_M if opening.bottom_m else _DOOR_CLEARANCE_M
                rect = line.grown(across_m, 0.08) if line.x0 == line.x1 else line.grown(0.08, across_m)
                self.kept_clear.append(Volume(*rect, opening.bottom_m, opening.top_m + 0.07))
                if opening.kind == "window":
                    yaw_deg = (90, 270, 0, 180)[[side.contains(line) for side in outline.sides].index(True)]
                    size = (line.length, opening.top_m - opening.bottom_m, 0)
                    self.windows.append(
                        Spot((line.x0 + line.x1) / 2, (line.z0 + line.z1) / 2, opening.bottom_m, yaw_deg, size)
                    )
        self.doors = [volume for volume in self.kept_clear if volume.bottom_m == 0]

    def anywhere(self, size: Size, margin_m: float, bottom_m: float = 0.0) -> Spot:
        """A random spot, at least `margin_m` from the walls if the room is large enough."""
        yaw_deg, (x0, z0, x1, z1), uniform = 90 * self._rng.getrandbits(2), self.inside, self._rng.uniform
        across, along = size[2 if yaw_deg % 180 else 0] / 2 + margin_m, size[0 if yaw_deg % 180 else 2] / 2 + margin_m
        return Spot(uniform(x0 + across, x1 - across), uniform(z0 + along, z1 - along), bottom_m, yaw_deg, size)

    def backed(self, spot: Spot) -> Spot:
        """The spot moved back to the wall behind it."""
        (sin, cos), (x0, z0, x1, z1) = FACING[spot.yaw_deg], self.inside
        off_m = spot.size[2] / 2 + (0.004 if spot.bottom_m else 0.03)
        if sin:
            return Spot((x0 if sin > 0 else x1) + sin * off_m, *spot[1:])
        return Spot(spot.x, (z0 if cos > 0 else z1) + cos * off_m, *spot[2:])

    def fits(self, spot: Spot) -> bool:
        volume, (x0, z0, x1, z1) = spot.volume, self.inside
        if volume.x0 < x0 or volume.z0 < z0 or volume.x1 > x1 or volume.z1 > z1 or volume.top_m > self.height_m + 1e-6:
            return False
        if volume.top_m < FLAT_M:
            return not volume.meets(self._rugs)
        return not (volume.meets(self.solid) or volume.meets(self.kept_clear))

    def add(self, spot: Spot, looks: dict[str, Any], support: str | None = None) -> Object:
        center = (round(spot.x, 4), round(spot.bottom_m + spot.size[1] / 2, 4), round(spot.z, 4))
        name = f"{self.room.id}-{len(self.placed)}"
        obj = Object(
            id=name, room=self.room.id, center=center, size=spot.size, yaw_deg=spot.yaw_deg, support=support, **looks
        )
        self.placed.append((obj, spot))
        (self._rugs if spot.bottom_m + spot.size[1] < FLAT_M else self.solid).append(spot.volume)
        return obj
