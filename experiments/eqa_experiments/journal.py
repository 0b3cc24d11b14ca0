"""Episodes written down as they end, so that an interrupted evaluation goes on where it stopped."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from eqa_envs.outcomes import Outcome
from eqa_experiments.results import line_of, read_outcomes


class Journal:
    """`outcomes` is by start and question number."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        file.seek(0)
        file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        self._file = file
        self.outcomes = {(outcome.start, outcome.number): outcome for outcome in read_outcomes(path)}

    def add(self, outcome: Outcome) -> None:
        self.outcomes[outcome.start, outcome.number] = outcome
        self._file.write(line_of(outcome))
        self._file.flush()


@contextmanager
def journal_beside(out: Path, key: str) -> Iterator[Journal]:
    """The journal of whatever `key`, 16 hex digits, stands for. Those beside `out` go when the block ends well."""
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    path = out.with_name(f"{out.name}.unfinished-{key}.jsonl")
    try:
        with path.open("a+b") as file:
            yield Journal(path, file)
    finally:
        if not path.stat().st_size:
            path.unlink()
    for each in out.parent.glob(f"{glob.escape(out.name)}.unfinished-{'[0-9a-f]' * 16}.jsonl"):
        each.unlink()
