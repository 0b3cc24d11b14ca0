"""Writing a run folder: its description, its log, and checkpoints from which it goes on exactly."""

import json
import os
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from torch import Tensor

from eqa.errors import InputError
from eqa.files import DRAFTS, write_whole
from eqa_agents.checkpoint import Tree, load_tree, save_tree
from eqa_agents.run import DESCRIPTION, WEIGHTS, Run, Weights, read_run
from eqa_agents.settings import StageName
from eqa_experiments.locking import LOCK, hold

CHECKPOINT, METRICS = "checkpoint.safetensors", "metrics.jsonl"


@dataclass(frozen=True)
class Progress:
    """A run between two iterations. `best` is the model that has had the `best_score` on `val` in this `stage`."""

    model: dict[str, Tensor]
    trained: list[str] = field(default_factory=list)
    done: list[StageName] = field(default_factory=list)
    stage: StageName | None = None
    iteration: int = 0
    spent: int = 0
    seconds: float = 0.0
    state: Tree = None
    best: dict[str, Tensor] | None = None
    best_score: float | None = None
    logged_bytes: int = 0


class RunFolder:
    """`progress` is the last that was kept. It reaches the disk now and then, and when the folder is let go."""

    def __init__(self, path: Path, run: Run, log: IO[bytes], save_every_s: float) -> None:
        self.path, self._key, self._log, self._save_every_s = path, run.key, log, save_every_s
        self.progress: Progress | None = None
        self._saved_at, self._unsaved = time.monotonic(), False
        if (checkpoint := path / CHECKPOINT).exists():
            remedy = "restore it from a copy, or choose another --out and start it from these --weights"
            self.progress, self._unsaved = Progress(**load_tree(checkpoint, self._key, remedy)), True
        elif (path / WEIGHTS).exists():
            raise InputError(f"{path}: has weights but no {CHECKPOINT}; choose another --out, with these as --weights")
        log.truncate(min(self.progress.logged_bytes if self.progress else 0, log.seek(0, os.SEEK_END)))

    def log(self, line: dict[str, Any]) -> int:
        """Append to the log, and return its length."""
        data = json.dumps(line).encode() + b"\n"
        while data:  # A disk that fills up takes a part, and refuses only the rest.
            data = data[self._log.write(data) :]
        return self._log.tell()

    def keep(self, progress: Progress, urgently: bool = False) -> None:
        self.progress, self._unsaved = progress, True
        if urgently or time.monotonic() - self._saved_at >= self._save_every_s:
            self.save()

    def save(self) -> None:
        """The checkpoint comes first, since the weights can be made from it."""
        if (at := self.progress) and self._unsaved:
            os.fsync(self._log.fileno())
            save_tree(self.path / CHECKPOINT, vars(at), self._key)
            save_tree(self.path / WEIGHTS, vars(Weights(at.best or at.model, at.trained, at.stage)), self._key)
            self._saved_at, self._unsaved = time.monotonic(), False


@contextmanager
def claimed(path: Path) -> Iterator[Run | None]:
    """Hold a folder that is new or a run's, against other processes. Gives the run, if there is one."""
    others = (each for each in path.glob("*") if each.name != LOCK and not each.match(DRAFTS))
    if not (path / DESCRIPTION).exists() and any(others):
        raise InputError(f"{path}: is not empty, and is not a run folder; choose another --out")
    with hold(path, "another process is training there"):
        for draft in path.glob(DRAFTS):
            draft.unlink()
        yield read_run(path) if (path / DESCRIPTION).exists() else None


@contextmanager
def opened(path: Path, run: Run, save_every_s: float) -> Iterator[RunFolder]:
    """A claimed folder, which is saved however the block ends."""
    if not (path / DESCRIPTION).exists():
        write_whole(path / DESCRIPTION, run.model_dump_json(indent=1).encode(), durably=True)
    with (path / METRICS).open("a+b", buffering=0) as log:
        folder = RunFolder(path, read_run(path), log, save_every_s)
        try:
            yield folder
        finally:
            folder.save()


def read_log(path: Path) -> list[dict[str, Any]]:
    """A run folder's log. A line that is being written is left out."""
    return [json.loads(line) for line in (path / METRICS).read_bytes().split(b"\n")[:-1]]


def versions() -> dict[str, str]:
    libraries = "eqa", "torch", "ray", "gymnasium", "numba", "numpy"
    return {"python": platform.python_version(), **{name: version(name) for name in libraries}}
