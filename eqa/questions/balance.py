"""Removing questions whose answer can be guessed from their wording."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import Protocol, TypeVar

# A wording that occurs less often has no distribution to speak of.
_MIN_OCCURRENCES = 4


class Asked(Protocol):
    @property
    def type(self) -> str: ...
    @property
    def question(self) -> str: ...
    @property
    def answer(self) -> str: ...


Question = TypeVar("Question", bound=Asked)


def remove_peaks(questions: Sequence[Question], rng: Random) -> list[Question]:
    """Cut each wording's commonest answer down to its second commonest, keeping the order.

    So no answer is right more than half the time, and a wording with one answer goes altogether.
    Rare wordings are pooled by type and cut in the same way.
    """
    by_wording: dict[str, list[int]] = defaultdict(list)
    for index, question in enumerate(questions):
        by_wording[question.question].append(index)
    groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for wording, indices in by_wording.items():
        for index in indices:
            group = wording if len(indices) >= _MIN_OCCURRENCES else questions[index].type
            groups[group][questions[index].answer].append(index)

    kept: list[int] = []
    for by_answer in groups.values():
        commonest, *others = sorted(by_answer.values(), key=len, reverse=True)
        if others:
            kept += rng.sample(commonest, len(others[0]))
            kept += (index for indices in others for index in indices)
    return [questions[index] for index in sorted(kept)]
