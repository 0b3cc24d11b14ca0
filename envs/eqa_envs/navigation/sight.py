"""When evidence counts as seen, and how far away it is."""

import math
from typing import Any

from eqa.compiled import inlined, routine
from eqa_envs.navigation.motion import cell_at, heading_toward, view_from
from eqa_envs.questions import MAX_OBJECTS
from eqa_envs.render.camera import Camera
from eqa_envs.render.culling import Lens, View, to_view
from eqa_envs.render.lanes import WIDTH
from eqa_envs.render.raster import Canvas, count_pixels
from eqa_envs.scenes import floor_at, geometry_at
from eqa_envs.state import TOUR

SEEN_SHARE = 0.003
"""An object is seen when it covers this share of the reference frame."""
SUCCESS_M = 2.0
PROBE_M = 3.0
"""A probe is seen from its own room, within this distance, well inside the frame and with no wall in the way."""
_PROBE_FRAME_SHARE = 0.7


def seen_pixels(camera: Camera) -> int:
    return math.ceil(SEEN_SHARE * camera.width * camera.height)


@routine
def pixels_of(house: Any, instance: int, x: float, z: float, heading: int, lens: Lens, canvas: Canvas) -> int:
    """The pixels that an object covers from a pose. `house` is a row of `Scenes.addresses`.

    A probe covers the whole frame if it is seen, and otherwise none of it.
    """
    box, view = floor_at(house).boxes[instance - 1], view_from(x, z, heading)
    if box.half_width == 0:
        return lens.width * lens.height * _sees_probe(house, box, view, lens)
    return count_pixels(geometry_at(house), instance, view, lens, canvas)


@inlined
def is_close_by(house: Any, box: Any, x: float, z: float) -> bool:
    """Whether a point is in a box's room, and within `PROBE_M` of it."""
    rooms = floor_at(house).room
    return bool(rooms.flat[cell_at(rooms, x, z)] == box.room and gap_m(box, x, z) <= PROBE_M)


@inlined
def _sees_probe(house: Any, probe: Any, view: View, lens: Lens) -> bool:
    dx, dz = probe.x - view.x, probe.z - view.z
    right, ahead = to_view(view, dx, dz)
    framed = abs(right) * lens.focal_px < ahead * _PROBE_FRAME_SHARE * lens.width / 2
    if not (framed and is_close_by(house, probe, view.x, view.z)):
        return False
    for walls in geometry_at(house).walls:
        for lane in range(WIDTH):
            ax, az = walls[0, lane] - view.x, walls[1, lane] - view.z
            bx, bz = walls[2, lane] - view.x, walls[3, lane] - view.z
            straddled = (ax * dz - az * dx) * (bx * dz - bz * dx) < 0
            if straddled and (ax * bz - az * bx) * ((ax - dx) * (bz - dz) - (az - dz) * (bx - dx)) < 0:
                return False
    return True


@inlined
def fewest_pixels(house: Any, place: Any, x: float, z: float, heading: int, lens: Lens, canvas: Canvas) -> int:
    """The pixels of whichever object of a place covers fewest."""
    fewest = lens.width * lens.height
    for index in range(place.objects):
        if fewest:
            fewest = min(fewest, pixels_of(house, place.instances[index], x, z, heading, lens, canvas))
    return fewest


@inlined
def heading_to(house: Any, place: Any, x: float, z: float) -> int:
    """The heading that faces the middle of a place's objects."""
    boxes, dx, dz = floor_at(house).boxes, 0.0, 0.0
    for index in range(place.objects):
        dx += boxes[place.instances[index] - 1].x - x
        dz += boxes[place.instances[index] - 1].z - z
    return heading_toward(dx, dz)


@inlined
def target_of(house: Any, place: Any) -> Any:
    return floor_at(house).boxes[place.instances[0] - 1]


@inlined
def gap_m(box: Any, x: float, z: float) -> float:
    """The straight distance on the plan from a point to an object's box."""
    dx, dz = x - box.x, z - box.z
    across = max(abs(dx * box.cos - dz * box.sin) - box.half_width, 0.0)
    along = max(abs(dx * box.sin + dz * box.cos) - box.half_depth, 0.0)
    return math.sqrt(across * across + along * along)


@inlined
def wanted_places(question: Any, unseen: int) -> int:
    """A bit for each place worth walking to: those with something unseen, or the only one."""
    if question.aim != TOUR:
        return 1
    wanted = 0
    for place in range(question.places):
        if unseen >> (MAX_OBJECTS * place) & ((1 << MAX_OBJECTS) - 1):
            wanted |= 1 << place
    return wanted
