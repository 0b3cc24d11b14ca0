"""Headless OpenGL contexts, on a GPU where there is one."""

import ctypes
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

import moderngl

from eqa.errors import InputError
from eqa_envs.render import egl_devices

COMPUTE_VERSION, _LEAST_VERSION = 430, 330
_SOFTWARE = ("llvmpipe", "softpipe", "swrast", "software", "swiftshader", "basic render")
_GPU_DEVICE_FILES = ("nvidia[0-9]*", "dri/renderD*", "dxg")
_used_by: set[int] = set()


def may_have_gpu() -> bool:
    """A cheap first test that leaves OpenGL untouched, so that the process can still fork."""
    return sys.platform != "linux" or any(any(Path("/dev").glob(pattern)) for pattern in _GPU_DEVICE_FILES)


def check_not_forked() -> None:
    """A child of a process that has used OpenGL would hang in the driver."""
    if _used_by - {os.getpid()}:
        raise InputError(
            "OpenGL cannot be used after a fork from a process that already used it; "
            "start workers with the 'spawn' method, or use backend='cpu'"
        )


def load_triton_first() -> None:
    """Mesa makes its LLVM global, and Triton, which torch imports with its first optimizer, then crashes on loading.

    If some other library has already started Mesa, it is too late, and Triton is left alone.
    """
    at_risk = sys.platform == "linux" and importlib.util.find_spec("triton")
    if at_risk and not hasattr(ctypes.CDLL(None), "LLVMContextCreate"):
        importlib.import_module("triton")


def create_context(hardware_only: bool) -> moderngl.Context:
    """A context on the first GPU; failing that, unless `hardware_only`, on a software driver."""
    check_not_forked()
    _used_by.add(os.getpid())
    load_triton_first()
    software, cause = None, "there is no usable device"
    try:
        candidates = _candidates()
    except InputError as error:
        candidates, cause = [], str(error)
    for settings in candidates:
        try:
            context = moderngl.create_context(standalone=True, **settings)
        except Exception as error:  # glcontext raises nothing more specific
            cause = str(error)
            continue
        if not is_software(context):
            return context
        context.release()
        software = software or settings
    if software is None or hardware_only:
        raise InputError(
            f"no OpenGL 3.3 device ({cause if software is None else 'there is only a software driver'}); "
            "use backend='cpu', or run `eqa doctor` to see what to install"
        )
    return moderngl.create_context(standalone=True, **software)


def is_software(context: moderngl.Context) -> bool:
    return any(name in context.info["GL_RENDERER"].lower() for name in _SOFTWARE)


def _candidates() -> list[dict[str, Any]]:
    """On Linux only EGL is tried, so `DISPLAY` does not matter."""
    devices: list[dict[str, Any]] = [{}]
    if sys.platform == "linux":
        devices = [{"backend": "egl", "device_index": at} for at in egl_devices.preferred(egl_devices.list_devices())]
    return [{**device, "require": version} for device in devices for version in (COMPUTE_VERSION, _LEAST_VERSION)]
