"""Meshed houses, kept in memory within a budget and compressed on disk, so that each is meshed only once."""

import contextlib
import io
import json
import shutil
import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import zstandard
from numpy.typing import DTypeLike

from eqa.compiled import source_digest
from eqa.files import cache_folder, digest, write_whole
from eqa_envs.render.packing import CLUSTER, Geometry, aligned_empty
from eqa_envs.scenes import BOX, BUDGET_BYTES, Floor, Scene

DISK_BUDGET_BYTES = 2 << 30
_TYPES: tuple[DTypeLike, ...] = np.float32, CLUSTER, np.float32, np.float32, np.uint8, np.int16, BOX
_HEADER_BYTES = 256


class SceneCache:
    """`key` stands for all that decides the scenes, apart from the code."""

    def __init__(self, make: Callable[[int], Scene], key: str) -> None:
        self._make, self._nbytes, self._lock = make, 0, threading.Lock()
        self._folder = cache_folder() / "scenes" / digest((key + source_digest(__name__)).encode())
        self._scenes: OrderedDict[int, Scene] = OrderedDict()

    def get(self, house: int) -> Scene:
        with self._lock:
            if house not in self._scenes:
                self._scenes[house] = self._read_or_make(house)
                self._nbytes += self._scenes[house].nbytes
            self._scenes.move_to_end(house)
            while self._nbytes > BUDGET_BYTES and len(self._scenes) > 1:
                self._nbytes -= self._scenes.popitem(last=False)[1].nbytes
            return self._scenes[house]

    def _read_or_make(self, house: int) -> Scene:
        """A file that is missing, damaged or cannot be written costs only time."""
        path = self._folder / f"{house}.zst"
        with contextlib.suppress(OSError, ValueError, zstandard.ZstdError):
            return _unpacked(path.read_bytes())
        scene = self._make(house)
        with contextlib.suppress(OSError):
            write_whole(path, _packed(scene))
            _make_room(self._folder)
        return scene


def _packed(scene: Scene) -> bytes:
    header = json.dumps([scene.origin, [array.shape for array in scene.arrays]]).encode().ljust(_HEADER_BYTES)
    content = b"".join([header, *(array.tobytes() for array in scene.arrays)])
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(content)


def _unpacked(data: bytes) -> Scene:
    with io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(data), _HEADER_BYTES) as stream:
        (x, z), shapes = json.loads(stream.read(_HEADER_BYTES))
        arrays = [aligned_empty(shape, kind) for shape, kind in zip(shapes, _TYPES, strict=True)]
        # Reading past the end is what verifies the checksum.
        if any(stream.readinto(each.ravel().view(np.uint8).data) != each.nbytes for each in arrays) or stream.read():
            raise ValueError("the file is cut short")
    return Scene((x, z), Geometry._make(arrays[:4]), Floor._make(arrays[4:]))


@cache
def _make_room(keep: Path) -> None:
    """Once for each folder that is written to, drop the other datasets' beyond the budget, oldest first."""
    total = 0
    for folder in sorted(keep.parent.iterdir(), key=lambda folder: folder.stat().st_mtime, reverse=True):
        total += sum(file.stat().st_size for file in folder.glob("*.zst"))
        if total > DISK_BUDGET_BYTES and folder != keep:
            shutil.rmtree(folder, ignore_errors=True)
