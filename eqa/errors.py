"""The exceptions whose messages are all that a user needs to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the remedy."""


class Fault(RuntimeError):
    """Work that cannot go on, although its input was good."""


def check_choice(what: str, value: str, choices: Iterable[str]) -> None:
    """Refuse a `value` that is not among `choices`, suggesting the nearest."""
    choices = list(choices)
    if value not in choices:
        near = get_close_matches(str(value), choices, n=1)
        remedy = f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(choices)}"
        raise InputError(f"unknown {what} {value!r}; {remedy}")
