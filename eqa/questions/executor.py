"""The one executor. It knows no domain: the caller gives it a world and the operations on that world.

A program is a nested tuple, `(operation, *arguments)`, whose arguments are strings, whole numbers or programs.
"""

from collections.abc import Callable, Mapping
from typing import Any

Program = tuple[Any, ...]
Operations = Mapping[str, Callable[..., Any]]
"""Each is called with the world, and then with the values of its arguments."""

_LITERALS = (str, int)


class Unanswerable(Exception):
    """The program has no single sure answer in this world; the message says why."""


def run(program: Program, world: Any, operations: Operations, memo: dict[Program, Any] | None = None) -> Any:
    """The value of a program. A `memo`, which belongs to one world, saves running shared parts again."""
    if memo is not None and (known := memo.get(program)) is not None:
        return known
    operation, *arguments = program
    values = [a if isinstance(a, _LITERALS) else run(a, world, operations, memo) for a in arguments]
    value = operations[operation](world, *values)
    if memo is not None:
        memo[program] = value
    return value
