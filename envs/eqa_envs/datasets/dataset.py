"""A dataset folder: `dataset.json`, `questions.jsonl` and `houses/`."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from eqa.errors import InputError, check_choice
from eqa.files import Record, digest, parse_json, read_json, read_unzipped, validate_versioned
from eqa.house.model import House
from eqa.house.store import file_name, parse_house
from eqa.questions.vocabulary import Vocabulary
from eqa_envs.datasets.fingerprint import looks_and_rules
from eqa_envs.datasets.question_file import QuestionFile
from eqa_envs.navigation.motion import DIRECTIONS, HEADINGS, STEP_M
from eqa_envs.questions import SPLITS, STARTS
from eqa_envs.render.camera import Camera
from eqa_envs.scene_cache import SceneCache
from eqa_envs.scenes import Scene, Scenes, make_scene

Ints = NDArray[np.int64]


class HouseEntry(Record):
    id: str
    split: str
    layout_key: str
    digest: str


class Description(Record):
    """The content of `dataset.json`. `unbalanced` lists the splits that had too few houses to balance."""

    format: Literal["eqa-dataset"] = "eqa-dataset"
    version: Literal[1] = 1
    seed: int
    camera: Camera
    question_count: int
    unbalanced: tuple[str, ...] = ()
    houses: tuple[HouseEntry, ...]
    styles: tuple[str, ...] = ()
    vocabulary: Vocabulary


class Dataset:
    """Questions split by house. Houses are read when they are first needed.

    `questions[n]` is parsed on request. `summaries[n]` has its strings, and is quick to go through.
    """

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder).resolve()
        remedy = "make one with `eqa dataset build`"
        path = self.folder / "dataset.json"
        if not path.is_file():
            cause = "it has no dataset.json" if self.folder.exists() else "there is no such folder"
            raise InputError(f"{folder}: not a dataset ({cause}); {remedy}")
        self.description = validate_versioned(Description, read_json(path), str(path), remedy)
        self.camera, self.vocabulary = self.description.camera, self.description.vocabulary
        self._house_numbers = {house.id: number for number, house in enumerate(self.description.houses)}
        path = self.folder / "questions.jsonl"
        self.questions = QuestionFile(path, list(self._house_numbers), self.vocabulary.answers)
        if len(self.questions) != (expected := self.description.question_count):
            raise InputError(
                f"{path}: has {len(self.questions)} questions, and dataset.json says {expected}; cut short?"
            )
        self.summaries, self.tasks = self.questions.summaries, self.questions.tasks

    def __reduce__(self) -> tuple[Any, ...]:
        return Dataset, (self.folder,)

    def __deepcopy__(self, memo: Any) -> Dataset:
        """A dataset does not change, and Gymnasium copies the arguments of every env it makes."""
        return self

    def house(self, house_id: str) -> House:
        data = read_unzipped(path := house_path(self.folder, house_id))
        if digest(data) != self.description.houses[self._house_numbers[house_id]].digest:
            raise InputError(f"{path}: has changed since the dataset was built; build a new one from it")
        return parse_house(parse_json(data, str(path)), str(path))

    def scenes(self) -> Scenes:
        """The houses, numbered as in the description, for one simulator."""
        return Scenes(self._scenes.get, len(self.description.houses))

    def select(self, split: str, start: str = "anywhere", types: Sequence[str] | None = None) -> Ints:
        """The numbers of the questions in a split (or "all") that have a start, and one of `types`."""
        check_choice("split", split, (*SPLITS, "all"))
        check_choice("start", start, STARTS)
        chosen = (split in ("all", q.split) and (types is None or q.type in types) for q in self.summaries)
        return np.flatnonzero(np.fromiter(chosen, bool) & (self.questions.episodes[start]["limit"] > 0))

    def episodes(self, questions: Ints, start: str) -> NDArray[np.void]:
        """An array of `EPISODE`: the questions, each from its stored start."""
        episodes = self.questions.episodes[start][np.asarray(questions)]
        if not episodes["limit"].all():
            raise InputError(f"question number {questions[episodes['limit'].argmin()]} has no {start!r} start")
        return episodes

    def episodes_along(self, questions: Ints, actions_left: Ints, turns: Ints) -> NDArray[np.void]:
        """Episodes that start on the expert's walk, some actions before its end and some turns to its left."""
        episodes = self.episodes(questions, "anywhere")
        for episode, left in zip(episodes, actions_left.tolist(), strict=True):
            walk = self.summaries[episode["question"]].walk
            moves = np.frombuffer(walk[: max(len(walk) - left, 0)].encode(), np.uint8)
            turned = np.cumsum((moves == ord("L")).astype(int) - (moves == ord("R")))
            dx, dz = STEP_M * DIRECTIONS[(episode["heading"] + turned[moves == ord("F")]) % HEADINGS].sum(axis=0)
            episode["x"], episode["z"] = episode["x"] + dx, episode["z"] + dz
            episode["heading"] += turned[-1:].sum()
        episodes["heading"] = (episodes["heading"] + turns) % HEADINGS
        return episodes

    @cached_property
    def tokens(self) -> Ints:
        return self.vocabulary.encode([q.question for q in self.summaries])

    @cached_property
    def chances(self) -> dict[str, float]:
        """For each wording, one over the number of different answers that it has."""
        pairs = {(q.question, q.answer) for q in self.summaries}
        return {text: 1 / count for text, count in Counter(text for text, _ in pairs).items()}

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that results depend on: houses, questions, camera, looks and rules."""
        houses = [(house.id, house.split, house.digest) for house in self.description.houses]
        parts = houses, self.questions.digest, dict(self.camera), looks_and_rules(self.description.styles)
        return digest(repr(parts).encode())

    @cached_property
    def _scenes(self) -> SceneCache:
        houses = [house.digest for house in self.description.houses]
        key = houses, self.vocabulary.classes, looks_and_rules(self.description.styles)
        return SceneCache(self._make_scene, repr(key))

    def _make_scene(self, number: int) -> Scene:
        return make_scene(self.house(self.description.houses[number].id), self.vocabulary.classes)


def house_path(folder: Path, house_id: str) -> Path:
    return folder / "houses" / f"{file_name(house_id)}.gz"
