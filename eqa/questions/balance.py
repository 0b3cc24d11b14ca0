"""Choosing questions so that, within a split, no wording gives its answer away.

Only counts are kept in memory, so the questions themselves can stream past.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from random import Random
from typing import NamedTuple

from eqa.questions.templates import TYPES

# A split has too few houses to balance if that would leave it fewer than these.
_FEWEST_HOUSES, _FEWEST_A_HOUSE = 4, 5


class Kind(NamedTuple):
    """Questions of one kind are interchangeable."""

    type: str
    question: str
    answer: str


class Sieve:
    """Passes a random `quotas[kind]` of the `counts[kind]` questions that will be offered to it."""

    def __init__(self, counts: Mapping[Kind, int], quotas: Mapping[Kind, int], rng: Random) -> None:
        self._left, self._rng = {kind: [quota, counts[kind]] for kind, quota in quotas.items()}, rng

    def passes(self, kind: Kind) -> bool:
        if (left := self._left.get(kind)) is None:
            return False
        passed = self._rng.random() * left[1] < left[0]
        left[:] = left[0] - passed, left[1] - 1
        return passed


def can_balance(counts: Mapping[Kind, int], houses: int) -> bool:
    return houses >= _FEWEST_HOUSES and flattened(counts).total() >= _FEWEST_A_HOUSE * houses


def flattened(counts: Mapping[Kind, int]) -> Counter[Kind]:
    """As many as can be kept with no answer having more than one in its type's `spread` of its wording's."""
    kept = Counter[Kind]()
    for (name, _), answers in _by_wording(counts).items():
        sizes, spread = sorted(answers.values(), reverse=True), TYPES[name].spread
        if len(sizes) >= spread:
            # With the `top` commonest answers cut to a cap, the rest must add up to (spread - top) caps.
            cap = min(sum(sizes[top:]) // (spread - top) for top in range(spread))
            kept.update({kind: min(count, cap) for kind, count in answers.items()})
    return kept


def thinned(counts: Mapping[Kind, int], houses: int) -> Counter[Kind]:
    """Each type cut to its `per_house`: first its commonest kinds, which keeps it flat, and then whole wordings."""
    kept, wordings = Counter[Kind](), _by_wording(counts)
    for name, question_type in TYPES.items():
        groups = [
            wordings[key] for key in sorted(wordings, key=lambda key: zlib.crc32(key[1].encode())) if key[0] == name
        ]
        sizes, left = Counter(count for group in groups for count in group.values()), question_type.per_house * houses
        fits = (cap for cap in range(1, max(sizes, default=1)) if _capped_total(sizes, cap) >= left)
        cap = next(fits, max(sizes, default=1))
        left -= _capped_total(sizes, cap - 1)
        for group in groups:
            extra = left > 0
            left -= extra * sum(count >= cap for count in group.values())
            kept.update({kind: min(count, cap - 1 + extra) for kind, count in group.items()})
    return +kept


def _capped_total(sizes: Counter[int], cap: int) -> int:
    return sum(min(size, cap) * kinds for size, kinds in sizes.items())


def _by_wording(counts: Mapping[Kind, int]) -> dict[tuple[str, str], dict[Kind, int]]:
    wordings: dict[tuple[str, str], dict[Kind, int]] = defaultdict(dict)
    for kind, count in counts.items():
        wordings[kind.type, kind.question][kind] = count
    return wordings
