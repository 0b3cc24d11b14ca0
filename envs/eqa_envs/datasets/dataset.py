"""A dataset folder: `dataset.json`, `questions.jsonl` and `houses/`."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from eqa.errors import InputError, check_choice
from eqa.files import Record, digest, parse_json, read_json, validate, validate_versioned
from eqa.house.model import House
from eqa.house.store import file_name, load_house
from eqa.questions.vocabulary import Vocabulary, translate
from eqa_envs.navigation.motion import DIRECTIONS, HEADINGS, STEP_M, TURN_DEG
from eqa_envs.questions import SPLITS, STARTS, Question, step_limit
from eqa_envs.render.camera import Camera
from eqa_envs.scenes import Scene, SceneCache, Scenes, make_scene
from eqa_envs.state import EPISODE, Tasks, make_tasks

Ints = NDArray[np.int64]


class HouseEntry(Record):
    id: str
    split: str
    layout_key: str
    digest: str


class Description(Record):
    """The content of `dataset.json`."""

    format: Literal["eqa-dataset"] = "eqa-dataset"
    version: Literal[1] = 1
    seed: int
    camera: Camera
    question_count: int
    houses: tuple[HouseEntry, ...]
    vocabulary: Vocabulary


class Dataset:
    """Questions split by house. Houses are read when they are first needed."""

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
        self.questions = self._read_questions(self.folder / "questions.jsonl")
        self._scenes = SceneCache(self._make_scene)

    def __reduce__(self) -> tuple[Any, ...]:
        return Dataset, (self.folder,)

    def __deepcopy__(self, memo: Any) -> "Dataset":
        """A dataset does not change, and Gymnasium copies the arguments of every env it makes."""
        return self

    def house(self, house_id: str) -> House:
        path = self.folder / "houses" / file_name(house_id)
        if digest(_read(path)) != self.description.houses[self._house_numbers[house_id]].digest:
            raise InputError(f"{path}: has changed since the dataset was built; build a new one from it")
        return load_house(path)

    def scenes(self) -> Scenes:
        """The houses, numbered as in the description, for one simulator."""
        return Scenes(self._scenes.get, len(self.description.houses))

    def select(self, split: str, start: str = "anywhere", types: Sequence[str] | None = None) -> Ints:
        """The numbers of the questions in a split (or "all") that have a start, and one of `types`."""
        check_choice("split", split, (*SPLITS, "all"))
        check_choice("start", start, STARTS)
        chosen = (
            split in ("all", q.split) and start in q.starts and (types is None or q.type in types)
            for q in self.questions
        )
        return np.flatnonzero(np.fromiter(chosen, bool))

    def episodes(self, questions: Ints, start: str) -> NDArray[np.void]:
        """An array of `EPISODE`: the questions, each from its stored start."""
        starts = ((number, self.questions[number].starts[start]) for number in questions.tolist())
        rows = [(n, s.x, s.z, s.yaw_deg // TURN_DEG, step_limit(start, s.expert_steps)) for n, s in starts]
        return np.array(rows, EPISODE)

    def episodes_along(self, questions: Ints, actions_left: Ints, headings: Ints) -> NDArray[np.void]:
        """Episodes that start on the expert's walk, some actions before its end: the steps of a curriculum."""
        episodes = self.episodes(questions, "anywhere")
        for episode, left in zip(episodes, actions_left.tolist(), strict=True):
            walk = self.questions[episode["question"]].walk
            moves = np.frombuffer(walk[: max(len(walk) - left, 0)].encode(), np.uint8)
            turned = np.cumsum((moves == ord("L")).astype(int) - (moves == ord("R")))
            dx, dz = STEP_M * DIRECTIONS[(episode["heading"] + turned[moves == ord("F")]) % HEADINGS].sum(axis=0)
            episode["x"], episode["z"] = episode["x"] + dx, episode["z"] + dz
        episodes["heading"] = headings
        return episodes

    @cached_property
    def tasks(self) -> Tasks:
        answers = translate([q.answer for q in self.questions], self.vocabulary.answers).tolist()
        houses = [self._house_numbers[q.house] for q in self.questions]
        return make_tasks(houses, answers, [q.evidence for q in self.questions])

    @cached_property
    def tokens(self) -> Ints:
        return self.vocabulary.encode([q.question for q in self.questions])

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the folder's files; `dataset.json` holds those of the houses."""
        return digest(_read(self.folder / "dataset.json") + _read(self.folder / "questions.jsonl"))

    def _make_scene(self, number: int) -> Scene:
        return make_scene(self.house(self.description.houses[number].id), self.vocabulary.classes)

    def _read_questions(self, path: Path) -> tuple[Question, ...]:
        questions, answers = [], set(self.vocabulary.answers)
        for number, line in enumerate(_read(path).splitlines(), start=1):
            if line.strip():
                source = f"{path}, line {number}"
                question = validate(Question, parse_json(line, source), source)
                if question.house not in self._house_numbers or question.answer not in answers:
                    raise InputError(f"{source}: its house or answer is not listed in dataset.json")
                questions.append(question)
        if len(questions) != self.description.question_count:
            expected = self.description.question_count
            raise InputError(f"{path}: has {len(questions)} questions, and dataset.json says {expected}; cut short?")
        return tuple(questions)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; the dataset is incomplete") from error
