"""What shaders read, however they draw: houses, patterns, eyes, and the blocks that each eye may see."""

import math
from importlib.resources import files
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from eqa.compiled import in_slices, kernel
from eqa.house import textures
from eqa_envs.navigation.motion import view_from
from eqa_envs.render import camera as optics
from eqa_envs.render import gl_houses, packing
from eqa_envs.render.culling import Lens, find_horizon, list_visible, make_lens, whole_frame
from eqa_envs.render.frames import PIXEL_SENSORS
from eqa_envs.render.gl_context import is_software
from eqa_envs.render.raster import Canvas, make_canvas, set_up
from eqa_envs.scenes import Scenes, geometry_at

PIXEL_BYTES = {name: np.dtype(kind).itemsize * math.prod(shape) for name, (kind, shape) in PIXEL_SENSORS.items()}
_SIGHTING = np.dtype([("block", "i4"), ("faces", "i4"), ("slot", "i4")])
_UNITS = {"blocks": 0, "atlas": 1, "eyes": 2}


class GlScenes:
    """`sightings` lists, view after view, a block, a bit for each of its faces worth drawing, and the view's slot."""

    def __init__(
        self, context: moderngl.Context, scenes: Scenes, camera: optics.Camera, side: int, views: int, threads: int
    ) -> None:
        self.context, self.camera, self.side, self.views = context, camera, side, views
        self.sightings = context.buffer(reserve=1)
        self._scenes, self._lens, self._sift = scenes, make_lens(camera), is_software(context)
        self._canvases = [make_canvas(self._lens) for _ in range(threads)]
        self._houses = gl_houses.HouseTexture(context, scenes, side)
        atlas = np.ascontiguousarray(textures.texels().transpose(0, 2, 1, 3))
        size = textures.LEVELS * textures.SIDE, len(atlas) * textures.SIDE
        context.texture(size, 1, atlas, dtype="u1").use(_UNITS["atlas"])
        self._eyes = context.texture((views, 1), 4, dtype="f4")
        self._eyes.use(_UNITS["eyes"])

    def source(self, name: str, **sizes: int) -> str:
        """A shader, after `shared.glsl` and the constants that it shares with Python."""
        camera = self.camera
        constants = {**vars(optics), **vars(packing), **vars(textures), **vars(gl_houses), **sizes}
        constants |= {"FRAME_WIDTH": camera.width, "FRAME_HEIGHT": camera.height, "FOCAL_PX": camera.focal_px}
        constants |= {"EYE_M": camera.height_m, "BLOCKS_PER_LINE": self._houses.blocks_per_line}
        defines = [f"#define {key} {value}" for key, value in constants.items() if type(value) in (int, float)]
        shared, own = (files(__package__).joinpath(each).read_text(encoding="utf-8") for each in ("shared.glsl", name))
        version, body = own.split("\n", 1)
        return "\n".join([version, *defines, shared, body])

    def bind(self, program: moderngl.Program | moderngl.ComputeShader) -> None:
        for name, unit in _UNITS.items():
            program[name] = unit

    def show(self, poses: NDArray[np.void]) -> NDArray[np.int32]:
        """Put on the card what some views need. Returns how many sightings each has."""
        self._houses.use(poses["house"], _UNITS["blocks"])
        addresses, first, parts = self._scenes.addresses, self._houses.first_block, {}
        eyes, counts = np.empty((len(poses), 4), np.float32), np.empty(len(poses), np.int32)

        def work(part: slice, canvas: Canvas) -> None:
            found = np.empty(addresses[poses["house"][part], 1].sum(), _SIGHTING)
            _list(addresses, first, poses, part.start, part.stop, self._lens, canvas, self._sift, eyes, counts, found)
            parts[part.start] = found[: counts[part].sum()].view(np.uint8)

        in_slices(work, len(poses), self._canvases, least=64)
        sightings = np.concatenate([parts[start] for start in sorted(parts)])
        self.sightings.orphan(max(len(sightings), 1))
        self.sightings.write(sightings)
        self._eyes.write(eyes, (0, 0, len(poses), 1))
        return counts


@kernel
def _list(
    addresses: Any,
    first: Any,
    poses: Any,
    start: int,
    stop: int,
    lens: Lens,
    canvas: Canvas,
    sift: bool,
    eyes: Any,
    counts: Any,
    found: Any,
) -> None:
    """With `sift`, faces that cover no pixel are left out too. That pays only where triangles are slow."""
    total, window = 0, whole_frame(lens)
    for slot in range(start, stop):
        pose, before = poses[slot], total
        geometry, view = geometry_at(addresses[pose.house]), view_from(pose.x, pose.z, pose.heading)
        find_horizon(geometry.walls, view, lens, window, canvas.horizon)
        for block in canvas.visible[: list_visible(geometry, view, lens, window, canvas.horizon, canvas.visible)]:
            sighting = found[total]
            sighting.faces = set_up(geometry.blocks[block], view, lens, window, canvas) if sift else -1
            sighting.block, sighting.slot = first[pose.house] + block, slot
            total += sighting.faces != 0
        eyes[slot, 0], eyes[slot, 1], eyes[slot, 2], eyes[slot, 3] = view
        counts[slot] = total - before
