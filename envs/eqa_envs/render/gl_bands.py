"""Drawing with OpenGL 4.3: one call of a compute shader, in which each group of threads fills a band of one view."""

import moderngl
import numpy as np
from numpy.typing import NDArray

from eqa.house.shell import SKY_RGB
from eqa_envs.render.frames import PIXEL_SENSORS
from eqa_envs.render.gl_scenes import GlScenes

_THREADS = 256
# Four pixels of any sensor fill whole words, which is all that a shader can write.
_RUN = 4


class Bands:
    """`stride` is the pixels from one view's start to the next."""

    method = "a compute shader"

    def __init__(self, scenes: GlScenes) -> None:
        self._scenes, runs = scenes, -(-scenes.camera.width * scenes.camera.height // _RUN)
        self._bands, self.stride = -(-runs // _THREADS), runs * _RUN
        source = scenes.source("bands.comp", THREADS=_THREADS, RUNS=runs, SKY=int.from_bytes(SKY_RGB, "little"))
        self._shader = scenes.context.compute_shader(source)
        scenes.bind(self._shader)
        self._spans = scenes.context.buffer(reserve=4 * (scenes.views + 1), dynamic=True)

    def paint(self, counts: NDArray[np.int32], packed: moderngl.Buffer, starts: dict[str, int]) -> None:
        """Draw views with these counts of sightings, and put each sensor in `packed` from its start on."""
        self._spans.write(np.concatenate([[0], counts.cumsum()], dtype=np.int32))
        for binding, buffer in enumerate((self._scenes.sightings, self._spans, packed)):
            buffer.bind_to_storage_buffer(binding)
        self._shader["starts"] = [starts.get(name, -4) // 4 for name in PIXEL_SENSORS]
        self._shader.run(self._bands, len(counts))
        self._scenes.context.memory_barrier()
