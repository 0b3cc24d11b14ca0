"""Which EGL devices to try. EGL's order is not CUDA's, and it ignores `CUDA_VISIBLE_DEVICES`."""

import ctypes
import os
from ctypes import CFUNCTYPE, c_char_p, c_int, c_ssize_t, c_uint, c_void_p
from typing import Any, NamedTuple

from eqa.errors import InputError

_MOST_DEVICES = 64
_EGL_EXTENSIONS, _EGL_CUDA_DEVICE_NV = 0x3055, 0x323A


class Device(NamedTuple):
    """`cuda` is its number among the GPUs that CUDA shows this process, if it is one of them."""

    nvidia: bool
    cuda: int | None


def preferred(devices: list[Device]) -> list[int]:
    """Positions in `devices`: CUDA's in its own order, and then the others, without any that CUDA was told to hide."""
    hiding = "CUDA_VISIBLE_DEVICES" in os.environ
    allowed = [index for index, each in enumerate(devices) if each.cuda is not None or not (hiding and each.nvidia)]
    return sorted(allowed, key=lambda index: (devices[index].cuda is None, devices[index].cuda))


def list_devices() -> list[Device]:
    handles, count, number, devices = (c_void_p * _MOST_DEVICES)(), c_int(), c_ssize_t(), []
    _function("eglQueryDevicesEXT", c_uint, c_int, c_void_p, c_void_p)(len(handles), handles, ctypes.byref(count))
    text = _function("eglQueryDeviceStringEXT", c_char_p, c_void_p, c_int)
    attribute = _function("eglQueryDeviceAttribEXT", c_uint, c_void_p, c_int, c_void_p)
    for handle in handles[: count.value]:
        nvidia = b"EGL_NV_device_cuda" in (text(handle, _EGL_EXTENSIONS) or b"")
        numbered = nvidia and attribute(handle, _EGL_CUDA_DEVICE_NV, ctypes.byref(number)) and number.value >= 0
        devices.append(Device(nvidia, number.value if numbered else None))
    return devices


def _function(name: str, *types: Any) -> Any:
    try:
        find = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
    except OSError as error:
        raise InputError("libEGL is not installed") from error
    find.restype = c_void_p
    if not (address := find(name.encode())):
        raise InputError("EGL has no driver")
    return CFUNCTYPE(*types)(address)
