"""The `gl` renderer: one call draws a batch of views into one buffer, which is fetched in one transfer.

Houses stay on the card. Each step, the culling that `cpu` uses lists which blocks each view may see.
"""

import os
import threading
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from eqa.errors import InputError
from eqa_envs.render.camera import Camera
from eqa_envs.render.frames import PIXEL_SENSORS, Frames
from eqa_envs.render.gl_bands import Bands
from eqa_envs.render.gl_context import COMPUTE_VERSION, check_not_forked, create_context
from eqa_envs.render.gl_scenes import PIXEL_BYTES, GlScenes
from eqa_envs.render.gl_triangles import Triangles
from eqa_envs.scenes import Scenes

MOST_SIDE, MOST_PIXELS = 16384, 1 << 25
"""A batch that needs more than a framebuffer of this size is drawn in several passes."""


def painter_for(context: moderngl.Context) -> type[Bands | Triangles]:
    """Triangles, unless the compute shader is asked for. It is meant for cards with little raster hardware."""
    return Bands if os.environ.get("EQA_GL_COMPUTE") == "1" and context.version_code >= COMPUTE_VERSION else Triangles


class GlRenderer:
    """Draws up to `batch` views a pass, in a context of its own that any one thread may use at a time."""

    def __init__(self, scenes: Scenes, camera: Camera, batch: int, threads: int, hardware_only: bool = False) -> None:
        self._camera, self._lock = camera, threading.Lock()
        self._context: moderngl.Context | None = create_context(hardware_only)
        context, (width, height) = self._context, (camera.width, camera.height)
        side = min(context.info["GL_MAX_TEXTURE_SIZE"], MOST_SIDE)
        self._views = max(1, min(batch, side, MOST_PIXELS // (width * height), (side // width) * (side // height)))
        self._scenes = GlScenes(context, scenes, camera, side, self._views, threads)
        self._painter = painter_for(context)(self._scenes)
        self._packed = context.buffer(reserve=self._views * self._painter.stride * sum(PIXEL_BYTES.values()))
        self.device = f"{context.info['GL_RENDERER']}, with {self._painter.method}"
        # A new context is current, and until it is let go no other thread can take it.
        context.__exit__(None, None, None)

    def render(self, poses: NDArray[np.void], sensors: tuple[str, ...]) -> Frames:
        check_not_forked()
        with self._lock:
            if self._context is None:
                raise InputError("the renderer has been closed")
            with self._context:
                passes = [self._pass(poses[at : at + self._views], sensors) for at in range(0, len(poses), self._views)]
        if len(passes) == 1:
            return passes[0]
        return {name: self._join([each[name] for each in passes]) for name in sensors}

    def close(self) -> None:
        """Destroying the context frees everything in it."""
        with self._lock:
            if self._context is not None:
                self._context.release()
                self._context = None

    def _pass(self, poses: NDArray[np.void], sensors: tuple[str, ...]) -> Frames:
        count, stride, starts, size = len(poses), self._painter.stride, {}, 0
        # Widest types first, so that each array is aligned.
        for name in sorted(set(sensors), key=lambda name: -np.dtype(PIXEL_SENSORS[name][0]).itemsize):
            starts[name], size = size, size + count * stride * PIXEL_BYTES[name]
        self._painter.paint(self._scenes.show(poses), self._packed, starts)
        data, frames, (width, height) = self._fetch(size), {}, (self._camera.width, self._camera.height)
        for name in sensors:
            values = self._typed(data[starts[name] :][: count * stride * PIXEL_BYTES[name]], name)
            pixels = values.reshape(count, stride, -1)[:, : width * height]
            frames[name] = pixels.reshape(count, height, width, *PIXEL_SENSORS[name][1])
        return frames

    def _fetch(self, size: int) -> Any:
        """The first bytes of the packed buffer. With the next two, this is all that a CUDA renderer changes."""
        self._packed.read_into(data := np.empty(size, np.uint8), size)
        return data

    def _typed(self, data: Any, sensor: str) -> Any:
        return data.view(PIXEL_SENSORS[sensor][0])

    def _join(self, parts: list[Any]) -> Any:
        return np.concatenate(parts)
