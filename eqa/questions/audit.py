"""How well a set of questions can be answered blind."""

import codecs
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import AliasPath, BaseModel, ConfigDict, Field, field_validator

from eqa.errors import InputError
from eqa.files import parse_json, read_lines, validate
from eqa.questions.guessers import CountingGuesser, guess_from_words, wording_keys
from eqa.questions.templates import TYPES, V1_TYPES

ALL, V1 = "all", "eqa_v1"
_DISTANCE_BANDS = 5


class Asked(BaseModel):
    """What an audit reads of a line. Without a `type`, it is told from the wording."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, allow_inf_nan=False)

    split: str
    question: str = Field(min_length=1)
    answer: str = Field(min_length=1)
    type: str = ""
    away_m: float | None = Field(default=None, validation_alias=AliasPath("starts", "anywhere", "away_m"))

    @field_validator("split", "question", "answer")
    @classmethod
    def _plain(cls, text: str) -> str:
        return unicodedata.normalize("NFKC", text)

    @field_validator("split")
    @classmethod
    def _folded(cls, split: str) -> str:
        return split.lower().rstrip(".")


def read_asked(path: Path) -> list[Asked]:
    """The lines of a JSONL file of `{split, question, answer}`."""
    asked = []
    for source, line in read_lines(path):
        if line.startswith(codecs.BOM_UTF16):
            raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
        each = validate(Asked, parse_json(line, source), source)
        each.type = each.type or _type_of(each.question.lower())
        asked.append(each)
    return asked


def audit(asked: Sequence[Asked], source: str) -> dict[str, Any]:
    """For each split and group of types: counts, answers, and outside `train` the accuracy of each guesser."""
    train = [each for each in asked if each.split == "train"]
    if not train:
        raise InputError(f"{source}: has no questions whose split is 'train', for the guessers to learn from")
    held_out = [each for each in asked if each.split != "train"]
    guesses = {name: iter(made) for name, made in _guesses(train, held_out).items()}
    answers: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    right: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for each in asked:
        hits = {} if each.split == "train" else {name: next(made) == each.answer for name, made in guesses.items()}
        for group in (ALL, *[V1] * (each.type in V1_TYPES), each.type):
            answers[each.split, group][each.answer] += 1
            right[each.split, group].update(hits)
    report: dict[str, Any] = defaultdict(dict)
    order = {name: place for place, name in enumerate(("train", "val", "test", ALL, V1, *TYPES))}
    for split, group in sorted(answers, key=lambda key: [order.get(part, len(order)) for part in key]):
        counts = answers[split, group]
        blind = {name: hits / counts.total() for name, hits in right[split, group].items()}
        report[split][group] = {"questions": counts.total(), "answers": dict(counts.most_common()), "blind": blind}
    return dict(report)


def _guesses(train: Sequence[Asked], others: Sequence[Asked]) -> dict[str, list[str]]:
    keys: dict[str, Callable[[Asked], tuple[Hashable, ...]]] = {
        "majority": lambda each: (each.type, ""),
        "per_string": lambda each: (each.question, ""),
    }
    if all(each.away_m is not None for each in (*train, *others)):
        edges = np.quantile([each.away_m or 0 for each in train], np.arange(1, _DISTANCE_BANDS) / _DISTANCE_BANDS)

        def band(each: Asked) -> int:
            return int(edges.searchsorted(each.away_m or 0))

        keys["distance"] = lambda each: ((each.type, band(each)), each.type)
        keys["string_and_distance"] = lambda each: ((each.question, band(each)), *wording_keys(each.question))
    guesses = {}
    for name, key in keys.items():
        guesser = CountingGuesser((key(each), each.answer) for each in train)
        known = {each: guesser.guess(each) for each in set(map(key, others))}
        guesses[name] = [known[key(each)] for each in others]
    examples = [(each.question, each.answer) for each in train]
    return guesses | {"bag_of_words": guess_from_words(examples, [each.question for each in others])}


def _type_of(text: str) -> str:
    if text.startswith("what color"):
        return "color_room" if " in the " in text else "color"
    if text.startswith("is there"):
        return "logical" if " and " in text or " or " in text else "existence"
    if text.startswith("how many"):
        return "room_count" if "in the house" in text else "count"
    openings = {"what room": "location", "what is": "preposition", "is the ": "distance"}
    return next((name for opening, name in openings.items() if text.startswith(opening)), "other")
