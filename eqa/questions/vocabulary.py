"""The words of questions, the answers, and the classes of the semantic sensor.

The base lists in `vocabulary.json` are append-only, so an id never changes its meaning. A dataset
may add to their ends.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from eqa.files import Record

PADDING_ID, UNKNOWN_ID = 0, 1
FIRST_REAL_ID = 2
QUESTION_LENGTH = 24


class Vocabulary(Record):
    """Three lists of strings; an id is a position. Each starts with padding and unknown."""

    words: tuple[str, ...]
    answers: tuple[str, ...]
    classes: tuple[str, ...]

    def extended(self, questions: Iterable[str], answers: Iterable[str], classes: Iterable[str]) -> Vocabulary:
        """This vocabulary, followed by whatever it lacks."""
        words = {word for question in set(questions) for word in split_words(question)}
        return Vocabulary(
            words=self.words + tuple(sorted(words - set(self.words))),
            answers=self.answers + tuple(sorted(set(answers) - set(self.answers))),
            classes=self.classes + tuple(sorted(set(classes) - set(self.classes))),
        )

    def encode(self, questions: Sequence[str]) -> NDArray[np.int64]:
        """Token ids (n, QUESTION_LENGTH), padded at the end."""
        ids = {word: index for index, word in enumerate(self.words)}
        wordings, rows = np.unique(np.array(questions, dtype=object), return_inverse=True)
        tokens = np.full((len(wordings), QUESTION_LENGTH), PADDING_ID, np.int64)
        for row, wording in zip(tokens, wordings, strict=True):
            words = split_words(wording)[:QUESTION_LENGTH]
            row[: len(words)] = [ids.get(word, UNKNOWN_ID) for word in words]
        return tokens[rows]


def split_words(text: str) -> list[str]:
    """Lower-case words, without punctuation."""
    return re.findall(r"\w+", text.lower())


def translate(strings: Sequence[str], into: Sequence[str]) -> NDArray[np.int64]:
    """Each string's id in another list, or the id of unknown."""
    ids = {string: index for index, string in enumerate(into)}
    return np.array([ids.get(string, UNKNOWN_ID) for string in strings], np.int64)


@cache
def base_vocabulary() -> Vocabulary:
    """The vocabulary that every dataset starts from."""
    return Vocabulary.model_validate_json(files(__package__).joinpath("vocabulary.json").read_bytes())
