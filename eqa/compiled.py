"""How kernels are compiled, cached and spread over threads.

Kernels allocate nothing, which lets them go without numba's reference counting. They do without
`fastmath`, so that every machine computes the same bits.
"""

import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import numba

from eqa.files import cache_folder, digest

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    # numba reads the folder once, as it decorates.
    folder = cache_folder() / "kernels" / source_digest(function.__module__)
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return _compiled(function, cache=True, nogil=True)
    finally:
        numba.config.CACHE_DIR = usual


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return _compiled(function, no_cpython_wrapper=True)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A `routine` that is small or hot enough to be copied into its callers."""
    return _compiled(function, no_cpython_wrapper=True, forceinline=True)


def _compiled[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    """Left alone, numba compiles a function again for each constant that other compiled code calls it with."""
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    if usual := getattr(dispatcher, "get_call_template", None):
        dispatcher.get_call_template = lambda args, kws: usual(tuple(map(numba.types.unliteral, args)), kws)
    return cast(Function, dispatcher)


@cache
def source_digest(module: str) -> str:
    """A digest of a module and all of ours that it imports. numba itself notices only edits to a kernel's own file."""
    sources, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name] = _source(name)
            waiting += re.findall(r"^(?:from|import) (eqa[\w.]*)", sources[name], re.MULTILINE)
    return digest(repr(sorted(sources.items())).encode())


@cache
def _source(module: str) -> str:
    spec = find_spec(module)
    return Path(spec.origin).read_text(encoding="utf-8") if spec and spec.origin else ""


def usable_cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_slices(work: Callable[[slice, Any], None], count: int, scratches: Sequence[Any], least: int) -> None:
    """Call `work(part of range(count), scratch)` on a thread for each scratch, with `least` items or more each."""
    threads = min(len(scratches), count // least)
    if threads < 2:
        work(slice(0, count), scratches[0])
        return
    parts = [slice(count * i // threads, count * (i + 1) // threads) for i in range(threads)]
    others = [_pool(os.getpid()).submit(work, parts[i], scratches[i]) for i in range(1, threads)]
    try:
        work(parts[0], scratches[0])
    finally:
        for other in others:
            other.result()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(usable_cores(), thread_name_prefix="eqa")
