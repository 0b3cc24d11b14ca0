"""When evidence counts as seen, and how far away it is."""

import math
from typing import Any

from eqa.compiled import inlined, routine
from eqa_envs.navigation.motion import heading_toward, view_from
from eqa_envs.questions import MAX_OBJECTS
from eqa_envs.render.camera import Camera
from eqa_envs.render.culling import Lens
from eqa_envs.render.raster import Canvas, count_pixels
from eqa_envs.scenes import floor_at, geometry_at

SEEN_SHARE = 0.003
"""An object is seen when it covers this share of the reference frame."""
SUCCESS_M = 2.0


def seen_pixels(camera: Camera) -> int:
    return math.ceil(SEEN_SHARE * camera.width * camera.height)


@routine
def pixels_of(house: Any, instance: int, x: float, z: float, heading: int, lens: Lens, canvas: Canvas) -> int:
    """The pixels that an object covers from a pose. `house` is a row of `Scenes.addresses`."""
    return count_pixels(geometry_at(house), instance, view_from(x, z, heading), lens, canvas)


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
    if question.places == 1:
        return 1
    wanted = 0
    for place in range(question.places):
        if unseen >> (MAX_OBJECTS * place) & ((1 << MAX_OBJECTS) - 1):
            wanted |= 1 << place
    return wanted
