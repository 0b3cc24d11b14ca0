"""Recorded walks: a folder with one JSON file for each, tied to the dataset that they were made on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AwareDatetime, Field, NonNegativeFloat, model_validator

from eqa.errors import InputError
from eqa.files import Record, digest, read_json, validate_versioned, write_whole
from eqa.house.store import find_files
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation.motion import LETTERS
from eqa_envs.rollout import offered_answers

SUFFIX = ".demonstration.json"
COLLECTION = "collection.json"
"""What `eqa serve` keeps beside the walks. Readers do not need it."""
_REMEDY = "record some with `eqa serve --collect`"

Participant = Annotated[str, Field(pattern=r"^[^\p{C}]+$", max_length=100)]


class Attempt(Record):
    """A participant's moves so far on the question of that `number`, whose id is `question`.

    `times_s` has the seconds from being shown the question to each move. It is `scripted` unless
    every input came from the keyboard or pointer of a browser that no program was driving.
    """

    dataset_fingerprint: str
    number: int = Field(ge=0)
    question: str
    start: Literal["t10", "t30", "t50", "anywhere"]
    participant: Participant
    scripted: bool
    moves: str = Field(pattern="^[FLR]*S?$")
    times_s: tuple[NonNegativeFloat, ...]

    @model_validator(mode="after")
    def _times_every_move(self) -> Self:
        if len(self.times_s) != len(self.moves):
            raise ValueError(f"has {len(self.moves)} moves and {len(self.times_s)} times")
        return self

    @property
    def actions(self) -> list[int]:
        return list(map(LETTERS.index, self.moves))


class Demonstration(Attempt):
    """A finished attempt, and the content of its file. Its moves end in a stop or at the step limit."""

    format: Literal["eqa-demonstration"] = "eqa-demonstration"
    version: Literal[1] = 1
    answer: str
    finished: AwareDatetime


@dataclass(frozen=True)
class Demonstrations:
    """A folder's `walks`, oldest first, and an array of `EPISODE` with the start of each."""

    walks: tuple[Demonstration, ...]
    episodes: NDArray[np.void]

    @property
    def digest(self) -> str:
        return digest("".join(walk.model_dump_json() for walk in self.walks).encode())


def holds_demonstrations(folder: Path) -> bool:
    return any(folder.glob(f"[!.]*{SUFFIX}"))


def save_demonstration(walk: Demonstration, folder: Path) -> Path:
    """When this returns, the walk is on the disk."""
    path = folder / f"{walk.number:06}-{walk.start}-{digest(walk.participant.encode())}{SUFFIX}"
    write_whole(path, walk.model_dump_json().encode() + b"\n", durably=True)
    return path


def load_demonstrations(folder: Path, dataset: Dataset, split: str = "all") -> Demonstrations:
    """The walks in the houses of a split. Every file must hold a whole episode of this very dataset."""
    walks = [_read(path, dataset) for path in find_files(folder, [SUFFIX])]
    walks = [walk for walk in walks if split in ("all", dataset.summaries[walk.number].split)]
    if not walks:
        raise InputError(f"{folder}: has no walks in the {split} houses; {_REMEDY} and `--splits {split}`")
    walks.sort(key=lambda walk: walk.finished)
    return Demonstrations(tuple(walks), np.array([dataset.questions.episodes[w.start][w.number] for w in walks]))


def checked_limit(attempt: Attempt, dataset: Dataset, source: str) -> int:
    """The step limit of an attempt's episode, which must be one of this dataset's."""
    if (theirs := attempt.dataset_fingerprint) != dataset.fingerprint:
        raise InputError(
            f"{source}: was recorded on the dataset {theirs}, and {dataset.folder} is {dataset.fingerprint}"
        )
    known = attempt.number < len(dataset.summaries) and dataset.summaries[attempt.number].id == attempt.question
    if not (limit := known and int(dataset.questions.episodes[attempt.start]["limit"][attempt.number])):
        raise InputError(f"{source}: the dataset has no such question with a {attempt.start} start")
    if len(attempt.moves) > limit:
        raise InputError(f"{source}: has {len(attempt.moves)} moves, over the episode's limit of {limit}")
    return limit


def _read(path: Path, dataset: Dataset) -> Demonstration:
    walk = validate_versioned(Demonstration, read_json(path), str(path), _REMEDY)
    if len(walk.moves) < checked_limit(walk, dataset, str(path)) and not walk.moves.endswith("S"):
        raise InputError(f"{path}: the walk ends with neither a stop (S) nor the step limit")
    if walk.answer not in offered_answers(dataset):
        raise InputError(f"{path}: {walk.answer!r} is not one of the dataset's answers")
    return walk
