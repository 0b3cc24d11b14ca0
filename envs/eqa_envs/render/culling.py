"""Which clusters a camera may see: those in its frustum that are not behind a wall.

The camera is level and walls are upright, so one depth for each column of pixels says all that
the walls hide.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from eqa.compiled import inlined, routine
from eqa_envs.render.camera import FAR_M, NEAR_M, Camera
from eqa_envs.render.lanes import WIDTH, bits, greatest, least, least_of, load, store, where
from eqa_envs.render.packing import Geometry

# Something this much nearer than its true depth must still be behind a wall to be culled.
SLACK = 1.01


class Lens(NamedTuple):
    """A camera for kernels. Columns are grouped in strips of sixteen, and the last strip may overhang."""

    width: int
    height: int
    focal_px: float
    height_m: float
    ray_x: NDArray[np.float32]  # (strips, WIDTH): how far right each column looks, a metre ahead
    ray_y: NDArray[np.float32]  # (height,): how far up each row looks


class View(NamedTuple):
    """A place on the plan, and the sine and cosine of a yaw."""

    x: float
    z: float
    sin: float
    cos: float


class Window(NamedTuple):
    """The pixels from `left` and `top` up to but excluding `right` and `bottom`, and a range of depth."""

    left: int
    right: int
    top: int
    bottom: int
    near_m: float
    far_m: float


def make_lens(camera: Camera) -> Lens:
    columns = np.arange(-(-camera.width // WIDTH) * WIDTH).reshape(-1, WIDTH)
    ray_x = (columns + 0.5 - camera.width / 2) / camera.focal_px
    ray_y = (camera.height / 2 - np.arange(camera.height) - 0.5) / camera.focal_px
    return Lens(camera.width, camera.height, camera.focal_px, camera.height_m, ray_x.astype("f4"), ray_y.astype("f4"))


@inlined
def to_view(view: View, x: Any, z: Any) -> tuple[Any, Any]:
    """A direction on the plan as (rightward, ahead), for numbers or lanes."""
    return z * view.sin - x * view.cos, x * view.sin + z * view.cos


@inlined
def whole_frame(lens: Lens) -> Window:
    return Window(0, lens.width, 0, lens.height, NEAR_M, FAR_M)


@inlined
def window_of(cluster: Any, view: View, lens: Lens) -> Window:
    """A window that holds the cluster. It is empty if the cluster is out of the frame."""
    right, ahead = to_view(view, cluster.center[0] - view.x, cluster.center[2] - view.z)
    half_wide = abs(view.cos) * cluster.half[0] + abs(view.sin) * cluster.half[2]
    half_deep = abs(view.sin) * cluster.half[0] + abs(view.cos) * cluster.half[2]
    near_m, far_m = max(ahead - half_deep, NEAR_M), ahead + half_deep + 0.001
    if far_m <= NEAR_M:
        return Window(0, 0, 0, 0, near_m, far_m)
    near_px, far_px = lens.focal_px / near_m, lens.focal_px / far_m
    left, stop = _pixel_span(right, half_wide, near_px, far_px, lens.width)
    top, bottom = _pixel_span(lens.height_m - cluster.center[1], cluster.half[1], near_px, far_px, lens.height)
    return Window(left, stop, top, bottom, near_m, far_m)


@inlined
def _pixel_span(middle: float, half: float, near_px: float, far_px: float, pixels: int) -> tuple[int, int]:
    low = min((middle - half) * near_px, (middle - half) * far_px) + pixels / 2
    high = max((middle + half) * near_px, (middle + half) * far_px) + pixels / 2
    return max(int(low), 0), min(int(high + 1), pixels)


@routine
def find_horizon(walls: NDArray[np.float32], view: View, lens: Lens, window: Window, horizon: Any) -> None:
    """Fill `horizon` (strips, WIDTH) with the inverse depth of each column's nearest wall.

    Columns outside the window get infinity, so that everything in them counts as hidden.
    """
    first, stop = window.left // WIDTH, (window.right + WIDTH - 1) // WIDTH
    for strip in range(len(horizon)):
        inside = in_columns(lens, strip, window)
        store(horizon[strip], np.inf)
        store(horizon[strip], where(inside, 1 / window.far_m, load(horizon[strip])))
    for group in walls:
        faces = _walls_in_view(group, view, lens, window)
        while faces:
            wall, faces = group[:, trailing_zeros(faces)], faces & (faces - 1)
            a_right, a_ahead = to_view(view, wall[0] - view.x, wall[1] - view.z)
            b_right, b_ahead = to_view(view, wall[2] - view.x, wall[3] - view.z)
            span = b_right * a_ahead - a_right * b_ahead
            if span > 1e-6 and max(a_ahead, b_ahead) > NEAR_M:
                slope, offset = (a_ahead - b_ahead) / span, (b_right - a_right) / span
                for strip in range(first, stop):
                    ray, known = load(lens.ray_x[strip]), load(horizon[strip])
                    between = (ray * a_ahead > a_right) & (ray * b_ahead < b_right)
                    store(horizon[strip], where(between, greatest(known, ray * slope + offset), known))


@inlined
def _walls_in_view(group: Any, view: View, lens: Lens, window: Window) -> int:
    """A bit for each of sixteen walls that may face the eye within the window."""
    a_right, a_ahead = to_view(view, load(group[0]) - view.x, load(group[1]) - view.z)
    b_right, b_ahead = to_view(view, load(group[2]) - view.x, load(group[3]) - view.z)
    left, right = _edge_rays(lens, window)
    within = greatest(a_right - a_ahead * left, b_right - b_ahead * left) > 0
    within = within & (greatest(a_ahead * right - a_right, b_ahead * right - b_right) > 0)
    near = (greatest(a_ahead, b_ahead) > 0) & (least(a_ahead, b_ahead) < window.far_m * SLACK)
    faces: int = bits(within & near & (b_right * a_ahead > a_right * b_ahead))
    return faces


@inlined
def _edge_rays(lens: Lens, window: Window) -> tuple[float, float]:
    """How far right the window's two sides look, a metre ahead, with a pixel to spare."""
    return (window.left - 1 - lens.width / 2) / lens.focal_px, (window.right + 1 - lens.width / 2) / lens.focal_px


@inlined
def in_columns(lens: Lens, strip: int, window: Window) -> Any:
    """A mask of the strip's lanes that lie in the window."""
    column = load(lens.ray_x[strip]) * lens.focal_px + lens.width / 2
    return (column > window.left) & (column < window.right)


@inlined
def peeks_out(window: Window, lens: Lens, horizon: Any) -> bool:
    """Whether any column of a window starts in front of the horizon."""
    if window.left < window.right and window.top < window.bottom:
        for strip in range(window.left // WIDTH, (window.right + WIDTH - 1) // WIDTH):
            if bits(in_columns(lens, strip, window) & (load(horizon[strip]) < SLACK / window.near_m)):
                return True
    return False


@routine
def list_visible(geometry: Geometry, view: View, lens: Lens, window: Window, horizon: Any, visible: Any) -> int:
    """List in `visible` the blocks that may show in `window`, for which `horizon` was found; return how many.

    A rough test of sixteen clusters at a time leaves few for the exact one.
    """
    (left, right), count = _edge_rays(lens, window), 0
    far_m, widening = SLACK / _lowest(horizon), math.sqrt(1 + max(left * left, right * right))
    for group in range(len(geometry.discs)):
        discs = geometry.discs[group]
        across, ahead = to_view(view, load(discs[0]) - view.x, load(discs[1]) - view.z)
        radius = load(discs[2])
        within = least(across - ahead * left, ahead * right - across) + radius * widening > 0
        near = bits(within & (radius > 0) & (ahead + radius > 0) & (ahead - radius < far_m))
        while near:
            cluster, near = geometry.clusters[WIDTH * group + trailing_zeros(near)], near & (near - 1)
            own = window_of(cluster, view, lens)
            if own.top < window.bottom and window.top < own.bottom and peeks_out(own, lens, horizon):
                for block in range(cluster.first, cluster.stop):
                    visible[count] = block
                    count += 1
    return count


@inlined
def _lowest(horizon: Any) -> float:
    lowest = load(horizon[0])
    for strip in horizon:
        lowest = least(lowest, load(strip))
    value: float = least_of(lowest)
    return value
