"""Meshed houses as files that are mapped into memory, so that each is meshed only once.

They are not compressed: a short episode then reads only the pages that it looks at, and all the
processes of a machine share them.
"""

import contextlib
import json
import math
import mmap
import os
import shutil
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from eqa.compiled import source_digest
from eqa.files import cache_folder, digest, write_whole
from eqa_envs.render.packing import CLUSTER, Geometry
from eqa_envs.scenes import BOX, Floor, Scene

DISK_BUDGET_BYTES = 8 << 30
_TYPES: tuple[DTypeLike, ...] = np.float32, CLUSTER, np.float32, np.float32, np.uint8, np.int16, BOX
_HEADER_BYTES, _LINE_BYTES, _CHECKSUM_BYTES = 256, 64, 4
# A thousand envs would otherwise hold more files open than is usually allowed.
_UNTRACKED: dict[str, Any] = {"trackfd": False} if os.name == "posix" else {}


class SceneCache:
    """`key` stands for all that decides the scenes, apart from the code."""

    def __init__(self, make: Callable[[int], Scene], key: str) -> None:
        self._make, self._folder = make, cache_folder() / "scenes" / digest((key + source_digest(__name__)).encode())
        self._verified: set[tuple[int, ...]] = set()

    def get(self, house: int) -> Scene:
        """A file that is missing, damaged or cannot be written costs only time."""
        path = self._folder / f"{house}.scene"
        with contextlib.suppress(OSError, ValueError):
            return _unpacked(self._mapped(path))
        scene = self._make(house)
        with contextlib.suppress(OSError):
            write_whole(path, _packed(scene))
            _make_room(self._folder)
        return scene

    def _mapped(self, path: Path) -> mmap.mmap:
        with path.open("rb", buffering=0) as file:
            data, stat = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY, **_UNTRACKED), os.fstat(file.fileno())
        if (identity := (stat.st_ino, stat.st_size, stat.st_mtime_ns)) not in self._verified:
            if _checksum(memoryview(data)[:-_CHECKSUM_BYTES]) != data[-_CHECKSUM_BYTES:]:
                raise ValueError("the file is damaged")
            self._verified.add(identity)
        return data


def _packed(scene: Scene) -> bytes:
    """A header, then each array from the start of a cache line, then a checksum."""
    header = json.dumps([scene.origin, [array.shape for array in scene.arrays]]).encode().ljust(_HEADER_BYTES)
    content = b"".join([header, *(array.tobytes() + bytes(-array.nbytes % _LINE_BYTES) for array in scene.arrays)])
    return content + _checksum(content)


def _unpacked(data: mmap.mmap) -> Scene:
    ((x, z), shapes), arrays, offset = json.loads(data[:_HEADER_BYTES]), [], _HEADER_BYTES
    for shape, kind in zip(shapes, _TYPES, strict=True):
        arrays.append(array := np.frombuffer(data, kind, math.prod(shape), offset).reshape(shape))
        offset += array.nbytes + -array.nbytes % _LINE_BYTES
    return Scene((x, z), Geometry._make(arrays[:4]), Floor._make(arrays[4:]))


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


@cache
def _make_room(keep: Path) -> None:
    """Once for each folder that is written to, drop the other datasets' beyond the budget, oldest first."""
    total = 0
    for folder in sorted(keep.parent.iterdir(), key=lambda folder: folder.stat().st_mtime, reverse=True):
        total += sum(file.stat().st_size for file in folder.iterdir())
        if total > DISK_BUDGET_BYTES and folder != keep:
            shutil.rmtree(folder, ignore_errors=True)
