"""Keeping a second process out of a folder."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from eqa.errors import InputError

LOCK = ".lock"


def hold(folder: Path, refusal: str) -> AbstractContextManager[object]:
    """Make the folder if need be, and lock it until the result is exited. `refusal` says who has it otherwise."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"{folder}: {refusal}") from error
