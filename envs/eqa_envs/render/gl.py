"""The `gl` renderer: one instanced draw call fills a framebuffer with a column of views.

Houses stay on the card, as blocks in one texture. Each step, the culling that `cpu` uses lists
which blocks each view may see.
"""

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
from eqa_envs.render import packing
from eqa_envs.render.culling import Lens, find_horizon, make_lens, may_be_seen, whole_frame
from eqa_envs.render.frames import PIXEL_SENSORS, Frames, blank_frames
from eqa_envs.render.gl_context import check_not_forked, create_context
from eqa_envs.render.lanes import WIDTH
from eqa_envs.scenes import Scenes, geometry_at

_BLOCKS_PER_LINE = 15
_LINE_TEXELS = _BLOCKS_PER_LINE * packing.BLOCK_ROWS * WIDTH
_INSTANCE = np.dtype([("block", "i4"), ("slot", "i4"), ("eye", "f4", 4)])
# Components and type of each sensor's attachment, in the order of the shader's outputs.
_ATTACHMENTS = {"rgb": (3, "f1"), "depth": (1, "f4"), "semantic": (1, "i2"), "instance": (1, "i2")}
_CLIP_DISTANCES = (0x3000, 0x3001)


class GlRenderer:
    """Draws up to `batch` views a pass, in a context of its own that any one thread may use at a time."""

    def __init__(self, scenes: Scenes, camera: optics.Camera, batch: int, hardware_only: bool = False) -> None:
        self._scenes, self._lens, self._lock = scenes, make_lens(camera), threading.Lock()
        self._horizon = np.empty_like(self._lens.ray_x)
        self._context: moderngl.Context | None = create_context(hardware_only)
        context = self._context
        self.device: str = context.info["GL_RENDERER"]
        self._most_lines: int = min(context.info["GL_MAX_TEXTURE_SIZE"], 16384)
        self._views = max(1, min(batch, self._most_lines // camera.height))
        self._instances, self._blocks = context.buffer(reserve=1, dynamic=True), context.texture((1, 1), 1, dtype="i4")
        self._first_line = np.full(len(scenes.addresses), -1)
        self._lines_used = 0

        size = (camera.width, camera.height * self._views)
        targets = [context.renderbuffer(size, 4 if n == 3 else n, dtype=kind) for n, kind in _ATTACHMENTS.values()]
        self._framebuffer = context.framebuffer(targets, context.depth_renderbuffer(size))
        self._sky = context.framebuffer(targets[0]), context.framebuffer(targets[1])
        atlas = np.ascontiguousarray(textures.texels().transpose(0, 2, 1, 3))
        texture = context.texture((textures.LEVELS * textures.SIDE, len(atlas) * textures.SIDE), 1, atlas, dtype="u1")
        texture.use(1)
        program = context.program(vertex_shader=_shader("scene.vert"), fragment_shader=_shader("scene.frag"))
        uniforms = {"frame_px": (camera.width, camera.height), "focal_px": camera.focal_px, "eye_m": camera.height_m}
        for name, value in {**uniforms, "views": self._views, "blocks": 0, "atlas": 1}.items():
            program[name] = value
        self._faces = context.vertex_array(program, [(self._instances, "i i 4f/i", "block", "slot", "view")])
        context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        context.front_face = "cw"
        for flag in _CLIP_DISTANCES:
            context.enable_direct(flag)
        _let_go(context)

    def render(self, poses: NDArray[np.void], sensors: tuple[str, ...]) -> Frames:
        check_not_forked()
        frames = blank_frames(len(poses), self._lens.height, self._lens.width, sensors)
        with self._lock:
            if self._context is None:
                raise InputError("the renderer has been closed")
            with self._context:
                for start in range(0, len(poses), self._views):
                    part = slice(start, start + self._views)
                    self._upload(self._context, poses["house"][part])
                    self._draw(poses[part])
                    self._read({name: frame[part] for name, frame in frames.items()}, len(poses[part]))
        return frames

    def close(self) -> None:
        """Destroying the context frees everything in it."""
        with self._lock:
            if self._context is not None:
                self._context.release()
                self._context = None

    def _upload(self, context: moderngl.Context, houses: NDArray[np.int64]) -> None:
        """Put missing houses on the card. A full texture is replaced by an empty one, larger if it can be."""
        missing = np.unique(houses[self._first_line[houses] < 0])
        lines = -(-self._scenes.addresses[:, 1] // _BLOCKS_PER_LINE)
        if self._lines_used + lines[missing].sum() > self._blocks.height or not self._lines_used:
            missing = np.unique(houses)
            needed = int(lines[missing].sum())
            if needed > self._most_lines:
                raise InputError("the houses of one batch do not fit in a GL texture; use fewer envs, or backend='cpu'")
            height = min(2 * max(needed, self._blocks.height), self._most_lines)
            self._blocks.release()
            self._blocks = context.texture((_LINE_TEXELS, height), 1, dtype="i4")
            self._first_line[:], self._lines_used = -1, 0
        for house in missing.tolist():
            padded = np.resize(self._scenes.loaded[house].geometry.blocks, lines[house] * _LINE_TEXELS)
            self._blocks.write(padded, (0, self._lines_used, _LINE_TEXELS, int(lines[house])))
            self._first_line[house] = self._lines_used
            self._lines_used += int(lines[house])

    def _draw(self, poses: NDArray[np.void]) -> None:
        addresses = self._scenes.addresses
        instances = np.empty(addresses[poses["house"], 1].sum(), _INSTANCE)
        count = _list_blocks(addresses, self._first_line, poses, self._lens, self._horizon, instances)
        self._instances.orphan(max(count, 1) * _INSTANCE.itemsize)
        self._instances.write(instances[:count].view(np.uint8))
        self._blocks.use(0)
        self._framebuffer.clear()
        self._sky[0].clear(SKY_RGB[0] / 255, SKY_RGB[1] / 255, SKY_RGB[2] / 255)
        self._sky[1].clear(optics.FAR_M)
        # Last, since clearing a framebuffer that has no depth turns depth writes off.
        self._framebuffer.use()
        self._faces.render(moderngl.TRIANGLES, vertices=6 * WIDTH, instances=count)

    def _read(self, frames: Frames, views: int) -> None:
        viewport = (0, 0, self._lens.width, self._lens.height * views)
        for name, frame in frames.items():
            components, kind = _ATTACHMENTS[name]
            self._framebuffer.read_into(frame, viewport, components, list(PIXEL_SENSORS).index(name), dtype=kind)


def _let_go(context: moderngl.Context) -> None:
    """A new context is current, and until it is let go no other thread can take it."""
    context.__exit__(None, None, None)


def _shader(name: str) -> str:
    """A shader's source, with the constants that it shares with Python."""
    constants = {**vars(optics), **vars(packing), **vars(textures), "BLOCKS_PER_LINE": _BLOCKS_PER_LINE}
    defines = [f"#define {key} {value}" for key, value in constants.items() if type(value) in (int, float)]
    version, body = files(__package__).joinpath(name).read_text(encoding="utf-8").split("\n", 1)
    return "\n".join([version, *defines, body])


@kernel
def _list_blocks(addresses: Any, first_line: Any, poses: Any, lens: Lens, horizon: Any, instances: Any) -> int:
    count = 0
    for slot in range(len(poses)):
        pose = poses[slot]
        geometry, view = geometry_at(addresses[pose.house]), view_from(pose.x, pose.z, pose.heading)
        find_horizon(geometry.walls, view, lens, whole_frame(lens), horizon)
        for cluster in range(len(geometry.clusters)):
            if may_be_seen(geometry, cluster, view, lens, whole_frame(lens), horizon):
                for block in range(geometry.clusters[cluster].first, geometry.clusters[cluster].stop):
                    instance = instances[count]
                    instance.block, instance.slot = first_line[pose.house] * _BLOCKS_PER_LINE + block, slot
                    instance.eye[0], instance.eye[1], instance.eye[2], instance.eye[3] = view
                    count += 1
    return count
