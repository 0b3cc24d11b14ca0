"""The `cpu` renderer: rasterise each view, then shade each pixel once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqa.compiled import in_slices, inlined, kernel
from eqa.house.textures import LEVELS, SIDE, SIDE_BITS, TEXEL_OFFSET, TEXELS_PER_M, texels
from eqa_envs.navigation.motion import view_from
from eqa_envs.render.camera import FAR_M, Camera
from eqa_envs.render.culling import Lens, View, find_horizon, make_lens, whole_frame
from eqa_envs.render.frames import PIXEL_SENSORS, Frames, blank_frames
from eqa_envs.render.lanes import (
    WIDTH,
    Lanes,
    bits,
    gather,
    greatest,
    least,
    load,
    raw_bits,
    store_low_bytes,
    truncate,
    where,
)
from eqa_envs.render.packing import AXIS_SHIFT, INSTANCE_SHIFT, PATTERN_SHIFT
from eqa_envs.render.raster import INVERSE_DEPTH, LABELS, PAINTS, Canvas, draw, make_canvas
from eqa_envs.scenes import Scenes, geometry_at

_NOT_WANTED: Frames = {name: np.empty((1, 0), dtype) for name, (dtype, _) in PIXEL_SENSORS.items()}


class CpuRenderer:
    """Draws views with compiled kernels, on up to `threads` threads."""

    def __init__(self, scenes: Scenes, camera: Camera, threads: int) -> None:
        self._scenes, self._lens = scenes, make_lens(camera)
        self._canvases = [make_canvas(self._lens) for _ in range(threads)]
        self._texels = texels().ravel()

    def render(self, poses: NDArray[np.void], sensors: tuple[str, ...]) -> Frames:
        frames = blank_frames(len(poses), self._lens.height, self._lens.width, sensors)
        flat = [frames[name].reshape(len(poses), -1) if name in frames else none for name, none in _NOT_WANTED.items()]

        def work(part: slice, canvas: Canvas) -> None:
            _render(self._scenes.addresses, poses, part.start, part.stop, self._lens, canvas, self._texels, *flat)

        in_slices(work, len(poses), self._canvases, least=4)
        return frames

    def close(self) -> None:
        """There is nothing to release."""


@kernel
def _render(
    addresses: Any,
    poses: Any,
    start: int,
    stop: int,
    lens: Lens,
    canvas: Canvas,
    atlas: Any,
    rgb: Any,
    depth: Any,
    semantic: Any,
    instance: Any,
) -> None:
    for index in range(start, stop):
        pose = poses[index]
        geometry, view = geometry_at(addresses[pose.house]), view_from(pose.x, pose.z, pose.heading)
        find_horizon(geometry.walls, view, lens, whole_frame(lens), canvas.horizon)
        draw(geometry, view, lens, whole_frame(lens), canvas)
        # A row's last strip overhangs into the next row, which is written after it.
        for row in range(lens.height):
            for strip in range(len(lens.ray_x)):
                pixel, at = canvas.pixels[strip, row], row * lens.width + strip * WIDTH
                depth_m, label = 1 / load(pixel[INVERSE_DEPTH]), raw_bits(load(pixel[LABELS]))
                if rgb.size:
                    paint = raw_bits(load(pixel[PAINTS]))
                    color = _shade(paint, depth_m, load(lens.ray_x[strip]), lens.ray_y[row], view, lens, atlas)
                    store_low_bytes(rgb[index, 3 * at :], color, 3)
                if depth.size:
                    store_low_bytes(depth[index, at:], least(depth_m, FAR_M), 4)
                if semantic.size:
                    store_low_bytes(semantic[index, at:], label, 2)
                if instance.size:
                    store_low_bytes(instance[index, at:], label >> INSTANCE_SHIFT, 2)


@inlined
def _shade(paint: Lanes, depth_m: Lanes, ray_x: Lanes, ray_y: float, view: View, lens: Lens, atlas: Any) -> Lanes:
    """A paint darkened by its pattern. `shared.glsl` does the same for the `gl` renderer."""
    pattern = (paint >> PATTERN_SHIFT) & 15
    if not bits(pattern > 0):
        return paint
    axis, reach = paint >> AXIS_SHIFT, depth_m * TEXELS_PER_M
    toward_x, toward_z = view.sin - ray_x * view.cos, view.cos + ray_x * view.sin
    x = reach * toward_x + (view.x * TEXELS_PER_M + TEXEL_OFFSET)
    y = reach * ray_y + (lens.height_m * TEXELS_PER_M + TEXEL_OFFSET)
    z = reach * toward_z + (view.z * TEXELS_PER_M + TEXEL_OFFSET)
    u, v = truncate(where(axis == 0, z, x)), truncate(where(axis == 1, z, y))
    # A pixel covers more texels of a face that it sees at a slant. A float's exponent is its logarithm.
    head_on = where(axis == 1, ray_y, where(axis == 0, toward_x, toward_z))
    covered = reach * (1.5 / lens.focal_px) / least(greatest(greatest(head_on, 0 - head_on), 0.01), 1.0)
    level = least(greatest((raw_bits(covered) >> 23) - 127, 0), LEVELS - 1)
    u, v = (u & (SIDE - 1)) >> level, (v & (SIDE - 1)) >> level
    gain = gather(atlas, ((((pattern * LEVELS + level) << SIDE_BITS) + v) << SIDE_BITS) + u) + 1
    return ((((paint & 0xFF00FF) * gain) >> 8) & 0xFF00FF) | ((((paint & 0xFF00) * gain) >> 8) & 0xFF00)
