"""The rule-based furnisher: each category says where it goes, and a spot is tried until one is clear."""

from dataclasses import dataclass
from random import Random

import numpy as np

from eqa.house.catalogue import Category, catalogue, style_of
from eqa.house.model import House, Object, Room
from eqa.house.plan import facing, to_world
from eqa.synthesis.floor_plan import WALL_M, Rect

_TRIES = 25
_DOOR_CLEARANCE_M = 0.8
_FRONT_CLEARANCE_M = 0.6
_YAWS = (0, 90, 180, 270)

Size = tuple[float, float, float]


@dataclass(frozen=True)
class _Volume:
    rect: Rect
    bottom_m: float
    top_m: float

    def overlaps(self, other: "_Volume") -> bool:
        return self.bottom_m < other.top_m and other.bottom_m < self.top_m and self.rect.overlaps(other.rect)


def furnish(house: House, rng: Random) -> House:
    """Fill the rectangular rooms of an empty house."""
    objects = [obj for room in house.rooms for obj in _Furnisher(house, room, rng).fill()]
    return house.model_copy(update={"objects": tuple(objects)})


class _Furnisher:
    """One room as it fills up. `solid` is taken by objects; `kept_clear` may be shared but not built on."""

    def __init__(self, house: House, room: Room, rng: Random) -> None:
        self.room, self.rng = room, rng
        self.inside = Rect.around(*room.outline).grown(-WALL_M / 2)
        self.objects: list[Object] = []
        self.solid: dict[str, _Volume] = {}
        self.kept_clear = []
        for opening in house.openings:
            line = Rect.around(opening.start, opening.end)
            across_m = 0.3 if opening.kind == "window" else _DOOR_CLEARANCE_M
            dx, dz = (across_m, 0.1) if line.x0 == line.x1 else (0.1, across_m)
            rect = Rect(line.x0 - dx, line.z0 - dz, line.x1 + dx, line.z1 + dz)
            self.kept_clear.append(_Volume(rect, opening.bottom_m, opening.top_m))

    def fill(self) -> list[Object]:
        """The catalogue lists large furniture first, and supports before what stands on them."""
        placers = {"wall": self._by_wall, "hung": self._by_wall, "middle": self._in_middle, "on": self._on_support}
        for name, category in catalogue().items():
            if self.rng.random() < category.rooms.get(self.room.type, 0):
                draft = self._draft(name, category)
                for _ in range(_TRIES):
                    if placers[category.place](draft, category):
                        break
        return self.objects

    def _draft(self, name: str, category: Category) -> Object:
        width, height, depth = (round(side * self.rng.uniform(0.9, 1.1), 3) for side in category.size)
        # Styles with a footprint of their own are shaped to fit a corner, which only importers know of.
        styles = [style for style, parts in category.styles.items() if not any("foot" in part for part in parts)]
        return Object(
            id="draft",
            category=name,
            color=self.rng.choice(category.colors) if category.colors else None,
            room=self.room.id,
            center=(0, 0, 0),
            size=(width, height, depth),
            style=self.rng.choice(styles),
        )

    def _by_wall(self, draft: Object, category: Category) -> bool:
        yaw = self.rng.choice(_YAWS)
        x, z = self._spot(draft.size, yaw, margin_m=0.02)
        sin, cos = facing(yaw)
        off_wall_m = draft.size[2] / 2 + (0.002 if category.place == "hung" else 0.03)
        if sin:
            x = (self.inside.x0 if sin > 0 else self.inside.x1) + sin * off_wall_m
        else:
            z = (self.inside.z0 if cos > 0 else self.inside.z1) + cos * off_wall_m
        bottom_m = self.rng.uniform(1.15, 1.4) if category.place == "hung" else 0
        obj = _moved(draft, x, bottom_m, z, yaw)
        ahead_m = (draft.size[2] + _FRONT_CLEARANCE_M) / 2 + 0.01
        front = _rect(x + sin * ahead_m, z + cos * ahead_m, (draft.size[0], 0, _FRONT_CLEARANCE_M), yaw)
        return self._add([obj], _Volume(front, bottom_m, obj.top_m))

    def _in_middle(self, draft: Object, category: Category) -> bool:
        yaw = self.rng.choice(_YAWS)
        x, z = self._spot(draft.size, yaw, margin_m=0.95)
        group = [_moved(draft, x, 0, z, yaw)]
        if category.seats:
            seat = self._draft(category.seats, catalogue()[category.seats])
            for across in self.rng.choice(((0.0,), (-0.23, 0.23))):
                for side in (1, -1):
                    local = np.array([across * draft.size[0], side * ((draft.size[2] + seat.size[2]) / 2 + 0.03)])
                    seat_x, seat_z = to_world(group[0], local).tolist()
                    group.append(_moved(seat, seat_x, 0, seat_z, (yaw + 90 + 90 * side) % 360))
        around = Rect.around(*(corner for obj in group for corner in _volume(obj).rect.corners))
        return self._add(group, _Volume(around.grown(0.35), 0, 1))

    def _on_support(self, draft: Object, category: Category) -> bool:
        supports = [obj for obj in self.objects if obj.category in category.supports]
        if not supports:
            return False
        support = self.rng.choice(supports)
        tops = style_of(support).boxes(support.size, "top")
        low, high = tops[self.rng.randrange(len(tops))].tolist()
        width, height, depth = draft.size
        headroom_m = min((box[0, 1] - high[1] for box in tops if box[0, 1] > high[1]), default=np.inf)
        if high[0] - low[0] < width or high[2] - low[2] < depth or headroom_m < height:
            return False
        local = [
            self.rng.uniform(low[axis] + side / 2, high[axis] - side / 2) for axis, side in ((0, width), (2, depth))
        ]
        x, z = to_world(support, np.array(local)).tolist()
        obj = _moved(draft, x, support.center[1] + high[1], z, support.yaw_deg)
        return self._add([obj.model_copy(update={"support": support.id})], None)

    def _spot(self, size: Size, yaw: float, margin_m: float) -> tuple[float, float]:
        half, space = _rect(0, 0, size, yaw), self.inside.grown(-margin_m)
        x = self.rng.uniform(space.x0 + half.x1, space.x1 - half.x1)
        return x, self.rng.uniform(space.z0 + half.z1, space.z1 - half.z1)

    def _add(self, group: list[Object], clearance: _Volume | None) -> bool:
        """Put objects in the room if they, and the space that they need around them, are clear."""
        solid = [volume for name, volume in self.solid.items() if name != group[0].support]
        blocking = solid + [volume for volume in self.kept_clear if group[0].support is None or volume.bottom_m > 0]
        volumes = [_volume(obj) for obj in group]
        outside = any(not self.inside.contains(volume.rect) for volume in volumes)
        if outside or any(volume.overlaps(other) for volume in volumes for other in blocking):
            return False
        if clearance:
            if any(clearance.overlaps(other) for other in solid):
                return False
            self.kept_clear.append(clearance)
        for obj, volume in zip(group, volumes, strict=True):
            name = f"{self.room.id}-{len(self.objects)}"
            self.objects.append(obj.model_copy(update={"id": name}))
            self.solid[name] = volume
        return True


def _moved(obj: Object, x: float, bottom_m: float, z: float, yaw_deg: float) -> Object:
    center = (round(x, 4), round(bottom_m + obj.size[1] / 2, 4), round(z, 4))
    return obj.model_copy(update={"center": center, "yaw_deg": float(yaw_deg)})


def _rect(x: float, z: float, size: Size, yaw_deg: float) -> Rect:
    across, along = (size[0], size[2]) if yaw_deg % 180 == 0 else (size[2], size[0])
    return Rect(x - across / 2, z - along / 2, x + across / 2, z + along / 2)


def _volume(obj: Object) -> _Volume:
    return _Volume(_rect(obj.center[0], obj.center[2], obj.size, obj.yaw_deg), obj.bottom_m, obj.top_m)
