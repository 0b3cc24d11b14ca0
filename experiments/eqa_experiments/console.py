"""The terminal: results on standard output, and progress and complaints on standard error."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rich import box
from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from eqa.errors import InputError

# Names in users' files are text, not markup.
stdout = Console(markup=False, highlight=False, emoji=False)
stderr = Console(markup=False, highlight=False, emoji=False, stderr=True)

_LOG_EVERY_S = 120


@dataclass(frozen=True)
class Result:
    """What a command found: `data` for `--json`, and `shown` for people."""

    data: Any
    shown: Sequence[RenderableType]


def complain(message: str) -> None:
    stderr.print(message, soft_wrap=True)


def report_skipped(skipped: Sequence[str], any_good: bool) -> None:
    """Name each bad item of a batch. If there is no good one, the command fails."""
    for message in skipped if any_good else skipped[:-1]:
        complain(f"skipped {message}")
    if not any_good:
        raise InputError(skipped[-1])


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[..., None]]:
    """A bar, and a function `advance(count=1)` that moves it. A log file gets an occasional line instead."""
    columns = TextColumn(f"{label:<24}", markup=False), BarColumn(30), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=stderr, refresh_per_second=4, redirect_stdout=False) as bar:
        task, logged = bar.add_task(label, total=total), time.monotonic()

        def advance(count: int = 1) -> None:
            nonlocal logged
            bar.advance(task, count)
            if not stderr.is_terminal and time.monotonic() - logged > _LOG_EVERY_S:
                stderr.print(bar.get_renderable())
                logged = time.monotonic()

        yield advance
        bar.update(task, total=total or 1, completed=total or 1)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    grid = Table(*header, title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1))
    for row in rows:
        grid.add_row(*map(str, row))
    return grid


def at_least(least: int, **options: int | None) -> None:
    """Refuse numeric options that are too small."""
    for name, value in options.items():
        if value is not None and value < least:
            raise InputError(f"--{name} must be at least {least}, not {value}")
