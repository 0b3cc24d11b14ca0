"""What a domain tells the parser: its predicates, their types, and the words that may stand for them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal, NamedTuple

from eqa.errors import check_choice
from eqa.questions.parser.trees import COMPARATIVES, CONNECTIVES, QUANTIFIERS, SUPERLATIVES

NUMBER, TRUTH, ANY = "number", "truth", "any"
"""The types that every domain has. Only an aggregate takes `ANY`, which leaves out the other two."""

Role = Literal["relation", "aggregate", "superlative", "comparative", "quantifier", "connective"]


@dataclass(frozen=True)
class Predicate:
    """`signatures` are the types that its rows may have, with one to three columns; an aggregate's are (from, to).

    Predicates of one `family`, such as all names of cities, share their weights, so a new one needs no training.
    """

    name: str
    signatures: Sequence[tuple[str, ...]] = ()
    family: str = ""
    role: Role = "relation"


OPERATORS = (
    Predicate("count", [(ANY, NUMBER)], role="aggregate"),
    Predicate("whether", [(ANY, TRUTH)], role="aggregate"),
    *(Predicate(name, [(NUMBER, NUMBER)], role="aggregate") for name in ("sum", "average")),
    *(Predicate(name, role="superlative") for name in SUPERLATIVES),
    *(Predicate(name, role="comparative") for name in COMPARATIVES),
    *(Predicate(name, role="quantifier") for name in QUANTIFIERS),
    *(Predicate(name, role="connective") for name in CONNECTIVES),
)
"""Every lexicon has these, and may give them words."""


class Trigger(NamedTuple):
    """`words[start:end]` may stand for a predicate. It is `guessed` if only a pattern says so."""

    start: int
    end: int
    predicate: str
    guessed: bool = False


@dataclass(frozen=True, eq=False)
class Lexicon:
    """`phrases` maps words, joined by spaces, to the predicates that they may stand for, or to none.

    A word that is no phrase takes the predicates of the first of `patterns` that fits it, such as "*est" or "*".
    `traces` are predicates of two columns that need no word: relations between two things, as in "texas cities",
    and measures for a superlative or a comparative, as in "the largest state". A parse may leave out any word, at a
    learned cost; if `strict`, only those that are in no phrase with a predicate.
    """

    predicates: Sequence[Predicate]
    phrases: Mapping[str, Sequence[str]]
    patterns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    traces: Sequence[str] = ()
    strict: bool = False

    def __post_init__(self) -> None:
        for name in sorted({*self.traces, *self.spoken} - self.by_name.keys()):
            check_choice("predicate", name, self.by_name)

    @cached_property
    def by_name(self) -> dict[str, Predicate]:
        return {predicate.name: predicate for predicate in (*OPERATORS, *self.predicates)}

    @cached_property
    def spoken(self) -> list[str]:
        """The predicates that some word may stand for."""
        return sorted({name for names in (*self.phrases.values(), *self.patterns.values()) for name in names})

    @cached_property
    def _longest_phrase(self) -> int:
        return max((len(phrase.split()) for phrase in self.phrases), default=1)

    def triggers(self, words: Sequence[str]) -> Iterator[Trigger]:
        for start, word in enumerate(words):
            for end in range(start + 1, min(start + self._longest_phrase, len(words)) + 1):
                yield from (Trigger(start, end, name) for name in self.phrases.get(" ".join(words[start:end]), ()))
            if word not in self.phrases:
                names = next((names for pattern, names in self.patterns.items() if fnmatchcase(word, pattern)), ())
                yield from (Trigger(start, start + 1, name, guessed=True) for name in names)
