"""`eqa doctor`."""

import platform
from importlib.metadata import version
from pathlib import Path

import torch

from eqa.compiled import usable_cores
from eqa.errors import InputError
from eqa.files import cache_folder
from eqa_envs.render.gl import painter_for
from eqa_envs.render.gl_context import create_context, is_software, may_have_gpu
from eqa_experiments.console import Result, table

_INSTALL_EGL = "Install EGL and a driver for it. On Debian or Ubuntu: apt install libegl1 libgl1 libgl1-mesa-dri"
_EXPOSE_NVIDIA = (
    "OpenGL does not find the NVIDIA GPU. It needs the driver's EGL library, and that library's 10_nvidia.json in "
    "/usr/share/glvnd/egl_vendor.d or named by __EGL_VENDOR_LIBRARY_FILENAMES. In Docker, set "
    "NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics. Check that CUDA_VISIBLE_DEVICES does not hide the card."
)
_INSTALL_CUDA = "torch does not find the NVIDIA GPU. Install a CUDA build of torch that suits the driver."


def doctor() -> Result:
    """Say which renderer and devices will be used, and what to do about any that is missing.

    Example: eqa doctor
    """
    remedies, nvidia, hardware = [], _has_nvidia_card(), False
    try:
        context = create_context(hardware_only=False)
    except InputError as error:
        device = str(error).partition("; ")[0]
        remedies.append(_INSTALL_EGL)
    else:
        hardware = not is_software(context)
        kind = "hardware" if hardware else "software"
        device = f"{context.info['GL_RENDERER']}: {kind}, drawing with {painter_for(context).method}"
        context.release()
    cuda = torch.cuda.is_available()
    remedies += [_EXPOSE_NVIDIA] * (nvidia and not hardware) + [_INSTALL_CUDA] * (nvidia and not cuda)
    facts = {
        "eqa": f"{version('eqa')}, on Python {platform.python_version()}",
        "renderer": "gl" if hardware and may_have_gpu() else "cpu",
        "cpu": f"{usable_cores()} cores, {platform.machine()}",
        "gl": device,
        "training": f"CUDA, {torch.cuda.get_device_name()}" if cuda else "CPU",
        "cache": str(cache_folder()),
    }
    return Result({**facts, "remedies": remedies}, [table("", ("", "in use"), facts.items()), *remedies])


def _has_nvidia_card() -> bool:
    return any(Path("/dev").glob("nvidia[0-9]*"))
