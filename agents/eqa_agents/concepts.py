"""What the CNN learns to recognise: classes, colours and kinds of room, numbered in one list."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from eqa.house.colors import COLORS
from eqa.house.rooms import room_types
from eqa.questions.vocabulary import FIRST_REAL_ID, UNKNOWN_ID, Vocabulary, base_vocabulary, split_words


def _after_unknown(names: Sequence[str]) -> tuple[str, ...]:
    return (*base_vocabulary().classes[:FIRST_REAL_ID], *names)


class Lexicon(Vocabulary):
    """The strings behind a model's ids. Like the other lists, `colors` and `rooms` start with padding and unknown."""

    colors: tuple[str, ...] = Field(default_factory=lambda: _after_unknown(list(COLORS)))
    rooms: tuple[str, ...] = Field(default_factory=lambda: _after_unknown(list(room_types())))

    @property
    def concepts(self) -> tuple[str, ...]:
        return self.classes + self.colors + self.rooms

    @property
    def group_sizes(self) -> list[int]:
        return [len(self.classes), len(self.colors), len(self.rooms)]

    def named(self, questions: Sequence[str]) -> NDArray[np.int64]:
        """The ids (n, 2) of the class and the room that each question mentions first, or of unknown."""
        return np.array([[_first_named(text, names) for names in (self.classes, self.rooms)] for text in questions])


@lru_cache(maxsize=1 << 16)
def _first_named(question: str, names: tuple[str, ...]) -> int:
    """The longer name wins a tie: "table lamp" rather than "table"."""
    text = f" {' '.join(split_words(question))} "
    mentions = [
        (place, -len(name), index)
        for index, name in enumerate(names[FIRST_REAL_ID:], start=FIRST_REAL_ID)
        for ending in ("", "s", "es")
        if (place := text.find(f" {name}{ending} ")) >= 0
    ]
    return min(mentions)[2] if mentions else UNKNOWN_ID
