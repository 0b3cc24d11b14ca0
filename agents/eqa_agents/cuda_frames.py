"""Frames as CUDA tensors, copied from the `gl` renderer's buffer without leaving the card."""

import ctypes
from ctypes import byref, c_size_t, c_uint64, c_void_p
from typing import Any

import numpy as np
import torch
from torch import Tensor

from eqa.errors import InputError
from eqa_envs.render.camera import Camera
from eqa_envs.render.frames import PIXEL_SENSORS
from eqa_envs.render.gl import GlRenderer
from eqa_envs.scenes import Scenes
from eqa_envs.vector_env import EmbodiedQAVectorEnv

_READ_ONLY = 1


def use_cuda_frames(env: EmbodiedQAVectorEnv) -> None:
    """From now on the env's pixel sensors are tensors on the first CUDA device. The rest stay numpy arrays."""
    if not torch.cuda.is_available():
        raise InputError("CUDA frames need an NVIDIA GPU and a CUDA build of torch; `eqa doctor` says what is missing")
    env.sensors.use(CudaRenderer(env.simulator.scenes, env.sensors.camera, env.num_envs, env.sensors.threads))


class CudaRenderer(GlRenderer):
    def __init__(self, scenes: Scenes, camera: Camera, batch: int, threads: int) -> None:
        super().__init__(scenes, camera, batch, threads, hardware_only=True)
        self._driver, self._resource = ctypes.CDLL("libcuda.so.1"), c_void_p()

    def close(self) -> None:
        if self._resource and self._context is not None:
            with self._context, torch.cuda.device(0):
                self._call("cuGraphicsUnregisterResource", self._resource)
        super().close()

    def _fetch(self, size: int) -> Tensor:
        """Mapping makes the stream wait for OpenGL, and unmapping makes OpenGL wait for the copy."""
        with torch.cuda.device(0):
            data, stream = torch.empty(size, dtype=torch.uint8, device="cuda"), torch.cuda.current_stream()
            # Any call of CUDA's runtime makes its context current in this thread, as the driver's calls need.
            stream.query()
            source, mapped, queue = c_uint64(), c_size_t(), c_void_p(stream.cuda_stream)
            if not self._resource:
                self._call("cuGraphicsGLRegisterBuffer", byref(self._resource), self._packed.glo, _READ_ONLY)
            self._call("cuGraphicsMapResources", 1, byref(self._resource), queue)
            self._call("cuGraphicsResourceGetMappedPointer_v2", byref(source), byref(mapped), self._resource)
            self._call("cuMemcpyDtoDAsync_v2", c_uint64(data.data_ptr()), source, c_size_t(size), queue)
            self._call("cuGraphicsUnmapResources", 1, byref(self._resource), queue)
        return data

    def _typed(self, data: Tensor, sensor: str) -> Tensor:
        return data.view(getattr(torch, np.dtype(PIXEL_SENSORS[sensor][0]).name))

    def _join(self, parts: list[Tensor]) -> Tensor:
        return torch.cat(parts)

    def _call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self._driver, name)(*arguments):
            raise InputError(f"{name} gave CUDA error {status}; OpenGL and CUDA must be on the same NVIDIA GPU")
