"""The logical forms that a statement may have. Every word is its own predicate, so there is no lexicon to write.

"blue mug left of the monitor" is λx. ∃y. blue(x) ∧ mug(x) ∧ left(x, y) ∧ monitor(y). One or two words are chosen as
relations, and the words between them are categories. A word that means nothing learns to be true of everything.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

from eqa.questions.parser.features import Features
from eqa.questions.parser.parsing import check_length
from eqa.questions.parser.trees import EVERYTHING, Tree

Phrase = tuple[str, ...]
"""Categories that one thing must all have."""

RELATION = "{}-rel"
"""The name of the relation that a word stands for."""

_PREPOSITIONS = {"on", "in", "at", "near", "behind", "between", "under", "above", "with", "by", "from", "to"}
_BREAKS = {",", "and", "but", "or", "is", "are", "has", "have", "which", "that", "not"}
_FILLERS = {"a", "an", "the", "of", "there", "it", "them", "also", *_BREAKS}
PRIOR = {"relation": -1.0, "relation preposition": 1.0, "stop": -1.0}
"""The weights before any training."""


class Link(NamedTuple):
    relation: str
    landmark: Phrase


class Form(NamedTuple):
    """Things that fit one of the `subjects` and have all `links`; if `chained`, the second is the first landmark's."""

    subjects: tuple[Phrase, ...]
    links: tuple[Link, ...] = ()
    chained: bool = False

    @property
    def tree(self) -> Tree:
        """Its rows are the grounding, (subject, first landmark) or (subject,), and its answer the denotation."""
        first, *others = map(_all_of, self.subjects)
        subject = ("execute", ("mark", "or", first, *others)) if others else first
        if not self.links:
            return subject
        landmark = _all_of(self.links[0].landmark)
        for relation, phrase in self.links[1:]:
            related = "join", ("all", RELATION.format(relation)), 1, 0, _all_of(phrase)
            if self.chained:
                landmark = "join", landmark, 0, 0, related
            else:
                subject = "join", subject, 0, 0, related
        return "join", ("join", ("all", RELATION.format(self.links[0].relation)), 1, 0, landmark), 0, 0, subject


def forms_of(words: Sequence[str], most_relations: int = 2) -> list[tuple[Form, Features]]:
    """Every form of a statement, with its features. A form may stop short of the end."""
    check_length(words)
    places = [place for place, word in enumerate(words) if word not in _FILLERS]
    stops = [place for place, word in enumerate(words) if word in _BREAKS or word in _PREPOSITIONS]
    found = [
        pair
        for count in range(most_relations + 1)
        for relations in combinations(places, count)
        for stop in [len(words), *(stops if count < 2 else ())]
        if all(place < stop for place in relations)
        for pair in _forms(words, relations, stop)
    ]
    return found or [(Form(((),)), ())]


def _forms(words: Sequence[str], relations: tuple[int, ...], stop: int) -> Iterator[tuple[Form, Features]]:
    spans = zip((0, *(place + 1 for place in relations)), (*relations, stop), strict=True)
    subject, *landmarks = (words[start:end] for start, end in spans)
    links = tuple(Link(words[place], _phrase(part)) for place, part in zip(relations, landmarks, strict=True))
    if not all(link.landmark for link in links):
        return
    names = _features(words, relations, stop)
    splits = [(subject[:place], subject[place:]) for place, word in enumerate(subject) if word == "and"]
    for parts in [(subject,), *splits]:
        if all(subjects := tuple(map(_phrase, parts))):
            more = (f"subjects {len(parts)} of {len(splits) + 1}",)
            yield Form(subjects, links), names + more
            if len(links) == 2:
                yield Form(subjects, links, chained=True), (*names, *more, "chained")


def _features(words: Sequence[str], relations: tuple[int, ...], stop: int) -> Features:
    names = [f"relations {len(relations)}"]
    for place in relations:
        word = words[place]
        names += ["relation", f"relation {word}", f"after {words[place - 1]}", f"before {words[place + 1]}"]
        names += ["relation preposition"] * (word in _PREPOSITIONS)
    if stop < len(words):
        names += ["stop", f"stop {words[stop]}", f"stop {words[stop]} after {len(relations)}"]
    return *names, *(f"within {word}" for place, word in enumerate(words[:stop]) if place not in relations)


def _phrase(words: Sequence[str]) -> Phrase:
    return tuple(sorted(set(words) - _FILLERS - _PREPOSITIONS))


def _all_of(phrase: Phrase) -> Tree:
    trees: list[Tree] = [("all", word) for word in phrase or (EVERYTHING,)]
    return reduce(lambda tree, other: ("join", tree, 0, 0, other), trees)
