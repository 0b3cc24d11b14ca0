"""Choosing a renderer."""

import logging

from eqa.errors import InputError
from eqa_envs.render.camera import Camera
from eqa_envs.render.cpu import CpuRenderer
from eqa_envs.render.frames import Renderer
from eqa_envs.render.gl import GlRenderer
from eqa_envs.render.gl_context import may_have_gpu
from eqa_envs.scenes import Scenes

BACKENDS = ("auto", "cpu", "gl")

logger = logging.getLogger(__name__)


def make_renderer(backend: str, scenes: Scenes, camera: Camera, batch: int, threads: int) -> Renderer:
    """The renderer asked for. `auto` is `gl` on a hardware GPU, and otherwise `cpu`."""
    if backend == "gl" or (backend == "auto" and may_have_gpu()):
        try:
            renderer = GlRenderer(scenes, camera, batch, threads, hardware_only=backend == "auto")
        except InputError as error:
            if backend == "gl":
                raise
            logger.info("not rendering with gl: %s", error)
        else:
            logger.info("rendering with gl on %s", renderer.device)
            return renderer
    logger.info("rendering with cpu on %d threads", threads)
    return CpuRenderer(scenes, camera, threads)
