"""A folder that demonstrations are collected into: who has which question, and who has finished."""

import csv
import hmac
import io
import secrets
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, Field

from eqa.errors import InputError
from eqa.files import Record, digest, read_json, validate_versioned, write_whole
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.demonstrations import (
    COLLECTION,
    SUFFIX,
    Attempt,
    Demonstration,
    checked_limit,
    holds_demonstrations,
    load_demonstrations,
    save_demonstration,
)
from eqa_experiments.console import complain
from eqa_experiments.evaluation import check_types, stratified
from eqa_experiments.locking import hold
from eqa_experiments.results import inert

_UNFINISHED, _PARTICIPANTS = "unfinished", "participants.csv"


@dataclass(frozen=True)
class Campaign:
    """Each participant gets `questions`, and each question goes to `repeats` of them."""

    splits: tuple[str, ...] = ("test", "train")
    start: str = "anywhere"
    types: tuple[str, ...] | None = None
    questions: int = 10
    repeats: int = 1
    code: str | None = None


class Unfinished(Attempt):
    """An attempt that is under way, as it is saved after every move."""

    format: Literal["eqa-attempt"] = "eqa-attempt"
    version: Literal[1] = 1
    moves: str = Field(pattern="^[FLR]*$")
    began: AwareDatetime

    def after(self, letter: str, by_hand: bool) -> Unfinished:
        elapsed_s = round(max((datetime.now(UTC) - self.began).total_seconds(), 0), 3)
        changes = {"moves": self.moves + letter, "times_s": (*self.times_s, elapsed_s)[: len(self.moves + letter)]}
        return self.model_copy(update={**changes, "scripted": self.scripted or not by_hand})


class _About(Record):
    """The token and the completion codes are made from `secret`, so that they outlast the server."""

    format: Literal["eqa-collection"] = "eqa-collection"
    version: Literal[1] = 1
    dataset_fingerprint: str
    secret: str


class Collection:
    """Any thread may use it while it holds a participant's `lock`. Changes reach the disk before memory."""

    def __init__(self, folder: Path, dataset: Dataset, campaign: Campaign, order: list[int]) -> None:
        self.folder, self.dataset, self.campaign, self._order = folder, dataset, campaign, order
        self._secret = _read_about(folder, dataset).secret.encode()
        self._shared, self._locks = threading.Lock(), [threading.Lock() for _ in range(64)]
        self._finished: dict[str, dict[int, bool]] = defaultdict(dict)
        for walk in load_demonstrations(folder, dataset).walks if holds_demonstrations(folder) else ():
            self._finished[walk.participant][walk.number] = walk.scripted
        # A server may have been killed between saving a walk and removing its unfinished file.
        attempts = _read_unfinished(folder / _UNFINISHED, dataset)
        self._current = {a.participant: a for a in attempts if a.number not in self._finished.get(a.participant, ())}
        self._taken = Counter(number for numbers in self._finished.values() for number in numbers)
        self._taken.update(attempt.number for attempt in self._current.values())
        self._write_participants()

    @property
    def token(self) -> str:
        return self._signed("token")[:32]

    @property
    def total(self) -> int:
        return sum(map(len, self._finished.values()))

    def lock(self, participant: str) -> threading.Lock:
        return self._locks[hash(participant) % len(self._locks)]

    def finished(self, participant: str) -> int:
        return len(self._finished.get(participant, ()))

    def code(self, participant: str) -> str:
        return self.campaign.code or "EQA-" + self._signed(f"code {participant}")[:10].upper()

    def knows(self, participant: str) -> bool:
        return participant in self._current or participant in self._finished

    def attempt(self, participant: str) -> Unfinished | None:
        """The one under way, or else a new one, or None if there is nothing more for this participant."""
        if participant not in self._current and self.finished(participant) < self.campaign.questions:
            with self._shared:
                if (number := self._next_question(participant)) is not None:
                    self.note(self._new_attempt(participant, number))
                    self._taken[number] += 1
        return self._current.get(participant)

    def note(self, attempt: Unfinished) -> None:
        write_whole(self._path_of(attempt), attempt.model_dump_json().encode())
        self._current[attempt.participant] = attempt

    def finish(self, attempt: Unfinished, answer: str) -> None:
        walked = attempt.model_dump(include=set(Attempt.model_fields))
        save_demonstration(Demonstration(**walked, answer=answer, finished=datetime.now(UTC)), self.folder)
        with self._shared:
            self._finished[attempt.participant][attempt.number] = attempt.scripted
            del self._current[attempt.participant]
            self._write_participants()
        self._path_of(attempt).unlink(missing_ok=True)

    def _next_question(self, participant: str) -> int | None:
        """Starts are meant to be cold, so a house is given again only when no other is left."""
        done, summaries = self._finished.get(participant, {}), self.dataset.summaries
        for visited in ({summaries[number].house for number in done}, set()):
            for number in self._order:
                free = self._taken[number] < self.campaign.repeats and number not in done
                if free and summaries[number].house not in visited:
                    return number
        return None

    def _new_attempt(self, participant: str, number: int) -> Unfinished:
        return Unfinished(
            dataset_fingerprint=self.dataset.fingerprint,
            number=number,
            question=self.dataset.summaries[number].id,
            start=self.campaign.start,  # type: ignore[arg-type]
            participant=participant,
            scripted=False,
            moves="",
            times_s=(),
            began=datetime.now(UTC),
        )

    def _write_participants(self) -> None:
        """Only a summary of the other files, so a failure here stops nothing."""
        rows = [(inert(name), len(w), sum(w.values()), inert(self.code(name))) for name, w in self._finished.items()]
        csv.writer(table := io.StringIO()).writerows([("participant", "finished", "scripted", "code"), *rows])
        try:
            write_whole(self.folder / _PARTICIPANTS, table.getvalue().encode())
        except OSError as error:
            complain(f"{error.filename}: is out of date ({error.strerror})")

    def _path_of(self, attempt: Attempt) -> Path:
        return self.folder / _UNFINISHED / f"{digest(attempt.participant.encode())}.json"

    def _signed(self, text: str) -> str:
        return hmac.digest(self._secret, text.encode(), "sha256").hex()


@contextmanager
def open_collection(folder: Path, dataset: Dataset, campaign: Campaign) -> Iterator[Collection]:
    """A new collection, or an earlier one as it was left."""
    order = _question_order(dataset, campaign)
    if not (folder / COLLECTION).exists() and (
        others := [f for f in folder.glob("[!.]*") if not f.match(f"*{SUFFIX}")]
    ):
        raise InputError(f"{folder}: holds {others[0].name}, which is no part of a collection; choose another --out")
    with hold(folder, "another server is collecting into it; stop it, or choose another --out"):
        yield Collection(folder, dataset, campaign, order)


def _question_order(dataset: Dataset, campaign: Campaign) -> list[int]:
    """The splits take turns, each in the order of `eqa eval --limit`."""
    check_types(dataset, campaign.types)
    orders = [stratified(dataset, dataset.select(s, campaign.start, campaign.types).tolist()) for s in campaign.splits]
    if not any(orders):
        raise InputError(f"{dataset.folder}: has no such questions; try other --splits, --start or --types")
    return [number for turn in zip_longest(*orders) for number in turn if number is not None]


def _read_about(folder: Path, dataset: Dataset) -> _About:
    if not (path := folder / COLLECTION).exists():
        new = _About(dataset_fingerprint=dataset.fingerprint, secret=secrets.token_hex(16))
        write_whole(path, new.model_dump_json(indent=1).encode(), durably=True)
        path.chmod(0o600)
    about = validate_versioned(_About, read_json(path), str(path), "choose another --out")
    if (theirs := about.dataset_fingerprint) != dataset.fingerprint:
        raise InputError(f"{folder}: is for the dataset {theirs}, not {dataset.fingerprint}; choose another --out")
    return about


def _read_unfinished(folder: Path, dataset: Dataset) -> Iterator[Unfinished]:
    """These are not forced to the disk, so a power cut may leave one damaged."""
    for path in folder.glob("[!.]*.json"):
        try:
            attempt = validate_versioned(Unfinished, read_json(path), str(path), "remove it")
            checked_limit(attempt, dataset, str(path))
        except InputError as error:
            complain(f"skipped {error}")
        else:
            yield attempt
