"""Removing questions whose answer can be guessed from their wording."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random
from typing import Protocol, TypeVar

# A wording that occurs less often has no distribution to speak of.
_MIN_OCCURRENCES = 4


class Asked(Protocol):
    @property
    def split(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def question(self) -> str: ...
    @property
    def answer(self) -> str: ...


Question = TypeVar("Question", bound=Asked)


def remove_peaks(questions: Sequence[Question], rng: Random) -> list[Question]:
    """Within each split, cut each wording's commonest answer down to its second commonest.

    So no answer is right more than half the time, and a wording with one answer goes altogether.
    Rare wordings are pooled by type and cut in the same way. Cutting across splits instead would
    make what is common in one rare in another, and push a guesser below chance.
    """
    occurrences = Counter(question.question for question in questions)
    groups: dict[tuple[str, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, question in enumerate(questions):
        group = question.question if occurrences[question.question] >= _MIN_OCCURRENCES else question.type
        groups[question.split, group][question.answer].append(index)

    kept: list[int] = []
    for by_answer in groups.values():
        commonest, *others = sorted(by_answer.values(), key=len, reverse=True)
        if others:
            kept += rng.sample(commonest, len(others[0]))
            kept += (index for indices in others for index in indices)
    return [questions[index] for index in sorted(kept)]
