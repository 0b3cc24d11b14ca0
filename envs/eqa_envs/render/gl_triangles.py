"""Drawing with OpenGL 3.3: one instanced call fills a framebuffer with columns of views."""

import math

import moderngl
import numpy as np
from numpy.typing import NDArray

from eqa.house.shell import SKY_RGB
from eqa_envs.render.camera import FAR_M
from eqa_envs.render.gl_scenes import PIXEL_BYTES, GlScenes
from eqa_envs.render.lanes import WIDTH

# Components and type of each sensor's attachment, in the order of the shader's outputs.
_ATTACHMENTS = {"rgb": (3, "f1"), "depth": (1, "f4"), "semantic": (1, "i2"), "instance": (1, "i2")}
_CLIP_DISTANCE_0 = 0x3000
_TRIANGLES = (4 * np.arange(WIDTH)[:, None] + [0, 1, 2, 0, 2, 3]).astype(np.int32)


class Triangles:
    """`stride` is the pixels from one view's start to the next."""

    method = "triangles"

    def __init__(self, scenes: GlScenes) -> None:
        context, self._camera = scenes.context, scenes.camera
        width, height = self._camera.width, self._camera.height
        columns = math.ceil(scenes.views / max(scenes.side // height, 1))
        self._rows, self.stride = math.ceil(scenes.views / columns), width * height
        size = (width * columns, height * self._rows)
        targets = [context.renderbuffer(size, 4 if n == 3 else n, dtype=kind) for n, kind in _ATTACHMENTS.values()]
        self._framebuffer = context.framebuffer(targets, context.depth_renderbuffer(size))
        self._sky = context.framebuffer(targets[0]), context.framebuffer(targets[1])
        vertex, fragment = (scenes.source(f"scene.{end}", COLUMNS=columns, ROWS=self._rows) for end in ("vert", "frag"))
        scenes.bind(program := context.program(vertex, fragment))
        per_block = scenes.sightings, "i i i/i", "block", "faces", "slot"
        self._faces = context.vertex_array(program, [per_block], context.buffer(_TRIANGLES))
        context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        context.front_face = "cw"
        # A lone column is cut off at its sides by the framebuffer's, which is cheaper.
        for plane in range(2 if columns == 1 else 4):
            context.enable_direct(_CLIP_DISTANCE_0 + plane)

    def paint(self, counts: NDArray[np.int32], packed: moderngl.Buffer, starts: dict[str, int]) -> None:
        """Draw views with these counts of sightings, and put each sensor in `packed` from its start on."""
        self._framebuffer.clear()
        self._sky[0].clear(SKY_RGB[0] / 255, SKY_RGB[1] / 255, SKY_RGB[2] / 255)
        self._sky[1].clear(FAR_M)
        # Last, since clearing a framebuffer that has no depth turns depth writes off.
        self._framebuffer.use()
        self._faces.render(moderngl.TRIANGLES, instances=int(counts.sum()))
        width, height = self._camera.width, self._camera.height
        for name, start in starts.items():
            (components, kind), attachment = _ATTACHMENTS[name], list(_ATTACHMENTS).index(name)
            for column, first in enumerate(range(0, len(counts), self._rows)):
                part = column * width, 0, width, height * min(self._rows, len(counts) - first)
                at = start + first * self.stride * PIXEL_BYTES[name]
                self._framebuffer.read_into(packed, part, components, attachment, dtype=kind, write_offset=at)
