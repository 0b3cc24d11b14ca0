"""The `gl` renderer: one instanced draw call fills a framebuffer with columns of views.

Houses stay on the card. Each step, the culling that `cpu` uses lists which blocks each view may
see. The sensors are then packed into one buffer on the card, which is fetched in one transfer.
"""

import math
import threading
from importlib.resources import files
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from eqa.compiled import kernel
from eqa.errors import InputError
from eqa.house import textures
from eqa.house.shell import SKY_RGB
from eqa_envs.navigation.motion import view_from
from eqa_envs.render import camera as optics
from eqa_envs.render import gl_houses, packing
from eqa_envs.render.culling import Lens, find_horizon, list_visible, make_lens, whole_frame
from eqa_envs.render.frames import PIXEL_SENSORS, Frames
from eqa_envs.render.gl_context import check_not_forked, create_context, is_software
from eqa_envs.render.lanes import WIDTH
from eqa_envs.render.raster import Canvas, make_canvas, set_up
from eqa_envs.scenes import Scenes, geometry_at

MOST_SIDE, MOST_PIXELS = 16384, 1 << 25
"""A batch that needs a larger framebuffer is drawn in several passes."""

_INSTANCE = np.dtype([("block", "i4"), ("faces", "i4"), ("slot", "i4"), ("eye", "f4", 4)])
# Components and type of each sensor's attachment, in the order of the shader's outputs.
_ATTACHMENTS = {"rgb": (3, "f1"), "depth": (1, "f4"), "semantic": (1, "i2"), "instance": (1, "i2")}
_PIXEL_BYTES = {name: components * int(kind[1]) for name, (components, kind) in _ATTACHMENTS.items()}
_CLIP_DISTANCE_0 = 0x3000
_TRIANGLES = (4 * np.arange(WIDTH)[:, None] + [0, 1, 2, 0, 2, 3]).astype(np.int32)


class GlRenderer:
    """Draws up to `batch` views a pass, in a context of its own that any one thread may use at a time."""

    def __init__(self, scenes: Scenes, camera: optics.Camera, batch: int, hardware_only: bool = False) -> None:
        self._scenes, self._lens, self._lock = scenes, make_lens(camera), threading.Lock()
        self._canvas = make_canvas(self._lens)
        self._context: moderngl.Context | None = create_context(hardware_only)
        context, (width, height) = self._context, (camera.width, camera.height)
        self.device: str = context.info["GL_RENDERER"]
        side = min(context.info["GL_MAX_TEXTURE_SIZE"], MOST_SIDE)
        self._views = max(1, min(batch, MOST_PIXELS // (width * height), (side // width) * (side // height)))
        columns = math.ceil(self._views / max(side // height, 1))
        self._rows = math.ceil(self._views / columns)
        self._houses, self._instances = gl_houses.HouseTexture(context, scenes, side), context.buffer(reserve=1)
        self._packed = context.buffer(reserve=self._views * width * height * sum(_PIXEL_BYTES.values()), dynamic=True)

        size = (width * columns, height * self._rows)
        targets = [context.renderbuffer(size, 4 if n == 3 else n, dtype=kind) for n, kind in _ATTACHMENTS.values()]
        self._framebuffer = context.framebuffer(targets, context.depth_renderbuffer(size))
        self._sky = context.framebuffer(targets[0]), context.framebuffer(targets[1])
        atlas = np.ascontiguousarray(textures.texels().transpose(0, 2, 1, 3))
        texture = context.texture((textures.LEVELS * textures.SIDE, len(atlas) * textures.SIDE), 1, atlas, dtype="u1")
        texture.use(1)
        sizes = {"BLOCKS_PER_LINE": self._houses.blocks_per_line, "COLUMNS": columns, "ROWS": self._rows}
        program = context.program(_shader("scene.vert", sizes), _shader("scene.frag", sizes))
        uniforms = {"frame_px": (width, height), "focal_px": camera.focal_px, "eye_m": camera.height_m}
        for name, value in {**uniforms, "blocks": 0, "atlas": 1}.items():
            program[name] = value
        per_block = self._instances, "i i i 4f/i", "block", "faces", "slot", "view"
        self._faces = context.vertex_array(program, [per_block], context.buffer(_TRIANGLES))
        context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        context.front_face = "cw"
        # A lone column is cut off at its sides by the framebuffer's, which is cheaper.
        for plane in range(2 if columns == 1 else 4):
            context.enable_direct(_CLIP_DISTANCE_0 + plane)
        # A new context is current, and until it is let go no other thread can take it.
        context.__exit__(None, None, None)

    def render(self, poses: NDArray[np.void], sensors: tuple[str, ...]) -> Frames:
        check_not_forked()
        with self._lock:
            if self._context is None:
                raise InputError("the renderer has been closed")
            with self._context:
                passes = [self._pass(poses[at : at + self._views], sensors) for at in range(0, len(poses), self._views)]
        return (
            passes[0] if len(passes) == 1 else {name: self._join([each[name] for each in passes]) for name in sensors}
        )

    def close(self) -> None:
        """Destroying the context frees everything in it."""
        with self._lock:
            if self._context is not None:
                self._context.release()
                self._context = None

    def _pass(self, poses: NDArray[np.void], sensors: tuple[str, ...]) -> Frames:
        self._draw(poses)
        width, height, spans, size = self._lens.width, self._lens.height, {}, 0
        # Widest types first, so that each array is aligned.
        for name in sorted(set(sensors), key=lambda name: -np.dtype(PIXEL_SENSORS[name][0]).itemsize):
            (components, kind), start, attachment = _ATTACHMENTS[name], size, list(_ATTACHMENTS).index(name)
            for column, first in enumerate(range(0, len(poses), self._rows)):
                part = column * width, 0, width, height * min(self._rows, len(poses) - first)
                self._framebuffer.read_into(self._packed, part, components, attachment, dtype=kind, write_offset=size)
                size += width * part[3] * _PIXEL_BYTES[name]
            spans[name] = slice(start, size)
        data = self._fetch(size)
        return {
            name: self._typed(data[spans[name]], name).reshape(len(poses), height, width, *PIXEL_SENSORS[name][1])
            for name in sensors
        }

    def _draw(self, poses: NDArray[np.void]) -> None:
        self._houses.use(poses["house"], unit=0)
        addresses, first = self._scenes.addresses, self._houses.first_block
        instances = np.empty(addresses[poses["house"], 1].sum(), _INSTANCE)
        count = _list_blocks(addresses, first, poses, self._lens, self._canvas, is_software(self.device), instances)
        self._instances.orphan(max(count, 1) * _INSTANCE.itemsize)
        self._instances.write(instances[:count].view(np.uint8))
        self._framebuffer.clear()
        self._sky[0].clear(SKY_RGB[0] / 255, SKY_RGB[1] / 255, SKY_RGB[2] / 255)
        self._sky[1].clear(optics.FAR_M)
        # Last, since clearing a framebuffer that has no depth turns depth writes off.
        self._framebuffer.use()
        self._faces.render(moderngl.TRIANGLES, instances=count)

    def _fetch(self, size: int) -> Any:
        """The first bytes of the packed buffer. With the next two, this is all that a CUDA renderer changes."""
        self._packed.read_into(data := np.empty(size, np.uint8), size)
        return data

    def _typed(self, data: Any, sensor: str) -> Any:
        return data.view(PIXEL_SENSORS[sensor][0])

    def _join(self, parts: list[Any]) -> Any:
        return np.concatenate(parts)


def _shader(name: str, sizes: dict[str, int]) -> str:
    """A shader's source, with the constants that it shares with Python."""
    constants = {**vars(optics), **vars(packing), **vars(textures), **vars(gl_houses), **sizes}
    defines = [f"#define {key} {value}" for key, value in constants.items() if type(value) in (int, float)]
    version, body = files(__package__).joinpath(name).read_text(encoding="utf-8").split("\n", 1)
    return "\n".join([version, *defines, body])


@kernel
def _list_blocks(addresses: Any, first: Any, poses: Any, lens: Lens, canvas: Canvas, sift: bool, instances: Any) -> int:
    """With `sift`, faces that cover no pixel are left out too. That pays only where triangles are slow."""
    count, window = 0, whole_frame(lens)
    for slot in range(len(poses)):
        pose = poses[slot]
        geometry, view = geometry_at(addresses[pose.house]), view_from(pose.x, pose.z, pose.heading)
        find_horizon(geometry.walls, view, lens, window, canvas.horizon)
        for block in canvas.visible[: list_visible(geometry, view, lens, window, canvas.horizon, canvas.visible)]:
            instance = instances[count]
            instance.faces = set_up(geometry.blocks[block], view, lens, window, canvas) if sift else -1
            instance.block, instance.slot = first[pose.house] + block, slot
            instance.eye[0], instance.eye[1], instance.eye[2], instance.eye[3] = view
            count += instance.faces != 0
    return count
