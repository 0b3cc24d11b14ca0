"""The software rasteriser: faces to a canvas of inverse depth, paint and label.

Sixteen faces are set up at once, and then each is filled sixteen pixels at a time. A pixel is
inside a face if its ray passes on the inner side of the planes through the eye and each edge. That
needs no clipping, and two faces that share an edge leave no crack between them.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from eqa.compiled import inlined, routine
from eqa.house.shell import SKY_RGB
from eqa_envs.render.camera import FAR_M, NEAR_M
from eqa_envs.render.culling import (
    SLACK,
    Lens,
    View,
    Window,
    find_horizon,
    in_columns,
    list_visible,
    peeks_out,
    to_view,
    window_of,
)
from eqa_envs.render.lanes import WIDTH, Lanes, bits, greatest, least, load, prefetch, raw_bits, store, truncate, where
from eqa_envs.render.packing import (
    BLOCK_ROWS,
    INSTANCE_SHIFT,
    LABEL,
    MOST_BLOCKS,
    NORMAL,
    PAINT,
    Geometry,
    aligned_empty,
)

# Layers of a canvas. The last two hold int32 bits.
INVERSE_DEPTH, PAINTS, LABELS = 0, 1, 2
_SKY = np.array([*SKY_RGB, 0], np.uint8).view(np.float32)[0]
_BLOCKS_AHEAD = 4

Corner = tuple[Lanes, Lanes, Lanes]


class Canvas(NamedTuple):
    """One thread's working memory for one lens."""

    pixels: NDArray[np.float32]  # (strips, height, layer, WIDTH)
    horizon: NDArray[np.float32]  # (strips, WIDTH)
    visible: NDArray[np.uint32]  # (MOST_BLOCKS,)
    planes: NDArray[np.float32]  # (5, 3, WIDTH): a block's four edges and inverse depth, linear in the ray
    bounds: NDArray[np.int32]  # (4, WIDTH): its first and last columns and rows
    nearness: NDArray[np.float32]  # (WIDTH,): its greatest inverse depth


def make_canvas(lens: Lens) -> Canvas:
    strips = len(lens.ray_x)
    return Canvas(
        aligned_empty((strips, lens.height, 3, WIDTH)),
        aligned_empty((strips, WIDTH)),
        np.empty(MOST_BLOCKS, np.uint32),
        aligned_empty((5, 3, WIDTH)),
        aligned_empty((4, WIDTH), np.int32),
        aligned_empty((WIDTH,)),
    )


@routine
def count_pixels(geometry: Geometry, instance: int, view: View, lens: Lens, canvas: Canvas) -> int:
    """How many pixels of the frame show an object. Only the window around it is drawn."""
    window = window_of(geometry.clusters[instance - 1], view, lens)
    if window.left >= window.right or window.top >= window.bottom:
        return 0
    find_horizon(geometry.walls, view, lens, window, canvas.horizon)
    if not peeks_out(window, lens, canvas.horizon):
        return 0
    draw(geometry, view, lens, window, canvas)
    count = 0
    for strip in range(window.left // WIDTH, (window.right + WIDTH - 1) // WIDTH):
        inside = in_columns(lens, strip, window)
        for row in range(window.top, window.bottom):
            found = bits(inside & (raw_bits(load(canvas.pixels[strip, row, LABELS])) >> INSTANCE_SHIFT == instance))
            while found:
                found &= found - 1
                count += 1
    return count


@routine
def draw(geometry: Geometry, view: View, lens: Lens, window: Window, canvas: Canvas) -> None:
    """Draw a window of the frame, whose horizon has been found."""
    count = list_visible(geometry, view, lens, window, canvas.horizon, canvas.visible)
    for strip in range(window.left // WIDTH, (window.right + WIDTH - 1) // WIDTH):
        for row in range(window.top, window.bottom):
            store(canvas.pixels[strip, row, INVERSE_DEPTH], 1 / FAR_M)
            store(canvas.pixels[strip, row, PAINTS], _SKY)
            store(canvas.pixels[strip, row, LABELS], 0.0)
    for index in range(-_BLOCKS_AHEAD, count):
        # With many houses in a batch, waiting for their faces would take as long as drawing them.
        for row in range(BLOCK_ROWS if index + _BLOCKS_AHEAD < count else 0):
            prefetch(geometry.blocks[canvas.visible[index + _BLOCKS_AHEAD], row])
        if index >= 0:
            block = geometry.blocks[canvas.visible[index]]
            faces = set_up(block, view, lens, window, canvas)
            while faces:
                _fill(block, trailing_zeros(faces), lens, canvas)
                faces &= faces - 1


@inlined
def set_up(block: Any, view: View, lens: Lens, window: Window, canvas: Canvas) -> int:
    """Put a block's planes and bounds in the canvas, and return a bit for each face worth filling."""
    a, b = _corner(block, 0, view, lens), _corner(block, 3, view, lens)
    c, d = _corner(block, 6, view, lens), _corner(block, 9, view, lens)
    normal_x, normal_z = to_view(view, load(block[NORMAL]), load(block[NORMAL + 2]))
    normal_y = load(block[NORMAL + 1])
    offset = normal_x * a[0] + normal_y * a[1] + normal_z * a[2]
    nearest = least(least(a[2], b[2]), least(c[2], d[2]))
    facing = (offset < -1e-4) & (greatest(greatest(a[2], b[2]), greatest(c[2], d[2])) > NEAR_M)

    if bits(facing & (nearest < NEAR_M)):
        box = _join(_join(_clipped_box(a, b), _clipped_box(b, c)), _join(_clipped_box(c, d), _clipped_box(d, a)))
    else:
        box = _join(_join(_box(a), _box(b)), _join(_box(c), _box(d)))
    left, right = _pixel_range(box[0], box[1], lens.focal_px, lens.width, window.left, window.right)
    top, bottom = _pixel_range(0 - box[3], 0 - box[2], lens.focal_px, lens.height, window.top, window.bottom)
    faces: int = bits(facing & (left <= right) & (top <= bottom))
    if faces:
        store(canvas.bounds[0], left)
        store(canvas.bounds[1], right)
        store(canvas.bounds[2], top)
        store(canvas.bounds[3], bottom)
        store(canvas.nearness, SLACK / greatest(nearest, NEAR_M))
        _store_edge(canvas.planes[0], a, b)
        _store_edge(canvas.planes[1], b, c)
        _store_edge(canvas.planes[2], c, d)
        _store_edge(canvas.planes[3], d, a)
        scale = 1 / offset
        store(canvas.planes[4, 0], normal_x * scale)
        store(canvas.planes[4, 1], normal_y * scale)
        store(canvas.planes[4, 2], normal_z * scale)
    return faces


@inlined
def _corner(block: Any, row: int, view: View, lens: Lens) -> Corner:
    right, ahead = to_view(view, load(block[row]) - view.x, load(block[row + 2]) - view.z)
    return right, load(block[row + 1]) - lens.height_m, ahead


@inlined
def _box(corner: Corner) -> tuple[Lanes, ...]:
    """The least and greatest ray x, then ray y, that reach a corner."""
    scale = 1 / corner[2]
    x, y = corner[0] * scale, corner[1] * scale
    return x, x, y, y


@inlined
def _clipped_box(a: Corner, b: Corner) -> tuple[Lanes, ...]:
    """A box around `a` and the point at which its edge to `b` meets the near plane, where they count."""
    share = (NEAR_M - a[2]) / (b[2] - a[2])
    x, y = (a[0] + share * (b[0] - a[0])) / NEAR_M, (a[1] + share * (b[1] - a[1])) / NEAR_M
    return _join(_only_if(a[2] >= NEAR_M, _box(a)), _only_if((share >= 0) & (share <= 1), (x, x, y, y)))


@inlined
def _only_if(mask: Lanes, box: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
    return where(mask, box[0], 1e9), where(mask, box[1], -1e9), where(mask, box[2], 1e9), where(mask, box[3], -1e9)


@inlined
def _join(a: tuple[Lanes, ...], b: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
    return least(a[0], b[0]), greatest(a[1], b[1]), least(a[2], b[2]), greatest(a[3], b[3])


@inlined
def _pixel_range(low: Lanes, high: Lanes, focal_px: float, pixels: int, start: int, stop: int) -> tuple[Lanes, Lanes]:
    """The first and last pixel in [start, stop) whose centre lies between two rays, give or take rounding."""
    first = least(greatest(low * focal_px + (pixels / 2 + 0.49), start), stop)
    beyond = least(greatest(high * focal_px + (pixels / 2 + 0.51), start), stop)
    return truncate(first), truncate(beyond) - 1


@inlined
def _store_edge(plane: Any, a: Corner, b: Corner) -> None:
    store(plane[0], a[1] * b[2] - a[2] * b[1])
    store(plane[1], a[2] * b[0] - a[0] * b[2])
    store(plane[2], a[0] * b[1] - a[1] * b[0])


@inlined
def _fill(block: Any, face: int, lens: Lens, canvas: Canvas) -> None:
    # Unsigned indices spare numba's check for negative ones.
    face, planes, bounds = np.uint64(face), canvas.planes, canvas.bounds  # type: ignore[assignment]
    paint, label = block[PAINT, face], block[LABEL, face]
    rise = planes[0, 1, face], planes[1, 1, face], planes[2, 1, face], planes[3, 1, face], planes[4, 1, face]
    for strip in range(np.uint32(bounds[0, face] // WIDTH), np.uint32(bounds[1, face] // WIDTH + 1)):
        if not bits(load(canvas.horizon[strip]) < canvas.nearness[face]):
            continue
        x = load(lens.ray_x[strip])
        a, b = x * planes[0, 0, face] + planes[0, 2, face], x * planes[1, 0, face] + planes[1, 2, face]
        c, d = x * planes[2, 0, face] + planes[2, 2, face], x * planes[3, 0, face] + planes[3, 2, face]
        level = x * planes[4, 0, face] + planes[4, 2, face]
        for row in range(np.uint32(bounds[2, face]), np.uint32(bounds[3, face] + 1)):
            y, pixel = lens.ray_y[row], canvas.pixels[strip, row]
            inside = least(least(a + y * rise[0], b + y * rise[1]), least(c + y * rise[2], d + y * rise[3])) >= 0
            inverse_depth, known = level + y * rise[4], load(pixel[INVERSE_DEPTH])
            nearer = inside & (inverse_depth > known)
            store(pixel[INVERSE_DEPTH], where(nearer, inverse_depth, known))
            store(pixel[PAINTS], where(nearer, paint, load(pixel[PAINTS])))
            store(pixel[LABELS], where(nearer, label, load(pixel[LABELS])))
