"""Reading a question: its tokens, the parser's trees over them, and what those mean."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Literal

from eqa.files import Record
from eqa.questions.english.lexicon import Names, Token, tokens_of
from eqa.questions.english.meaning import THING, Declined, Meaning
from eqa.questions.english.normal_form import NOUNS, meaning_of
from eqa.questions.english.tidying import NO_STATES, tidied
from eqa.questions.executor import Unanswerable
from eqa.questions.parser.lexicon import ANY, Lexicon, Predicate, Role, Trigger
from eqa.questions.parser.parsing import MOST_WORDS, Parser

WEIGHTS = "weights.json"
BEAM = 60
_MOST_CHARACTERS, MOST_TOKENS = 1000, 15
_OBJECT, _ROOM = "object", "room"
_EITHER, _PAIR = [(_OBJECT,), (_ROOM,)], (_OBJECT, _OBJECT)
_SIGNATURES: dict[str, Sequence[tuple[str, ...]]] = {
    **{kind: [(_OBJECT,)] for kind in (*NOUNS, "color", "floor", "wall")},
    **dict.fromkeys(("be", "also", "superlative", "claim"), _EITHER),
    **{kind: [_PAIR] for kind in ("relation", "minor", "nearest")},
    **{kind: [(*_PAIR, _OBJECT)] for kind in ("between", "closer")},
    "room": [(_ROOM,)],
    "in": [_PAIR, (_OBJECT, _ROOM)],
    "has": [_PAIR, (_ROOM, _OBJECT)],
    "stranded": [_PAIR, (_OBJECT, _ROOM), (_ROOM, _OBJECT)],
    "comparative": [_PAIR, (_ROOM, _ROOM)],
    "ask": [(ANY, "answer")],
    **{kind: [] for kind in ("not", "quantifier", "connective")},
}
_ROLES: dict[str, Role] = {
    "ask": "aggregate",
    "not": "quantifier",
    "quantifier": "quantifier",
    "connective": "connective",
}


class Weights(Record):
    """The content of `weights.json`."""

    format: Literal["eqa-house-parser"] = "eqa-house-parser"
    version: Literal[1] = 1
    weights: dict[str, float]


class _ByPlace(Lexicon):
    """The parser's words are kinds, and a predicate is a kind and a place. So a new noun needs no training."""

    def triggers(self, words: Sequence[str]) -> Iterator[Trigger]:
        return (Trigger(place, place + 1, f"{kind} {place}") for place, kind in enumerate(words))


@cache
def house_lexicon() -> Lexicon:
    phrases = {kind: [f"{kind} {place}" for place in range(MOST_TOKENS)] for kind in _SIGNATURES}
    predicates = [
        Predicate(name, _SIGNATURES[kind], kind, _ROLES.get(kind, "relation"))
        for kind, names in phrases.items()
        for name in names
    ]
    return _ByPlace(predicates, phrases, strict=True)


@cache
def shipped_parser() -> Parser:
    stored = Weights.model_validate_json(files(__package__).joinpath(WEIGHTS).read_bytes())
    return Parser(house_lexicon(), stored.weights, BEAM)


def check_length(text: str) -> None:
    if len(text) > _MOST_CHARACTERS or len(text.split()) > MOST_WORDS:
        raise Declined(f"the question is too long: the most is {MOST_WORDS} words and {_MOST_CHARACTERS:,} characters")


def prepared(text: str, names: Names | None = None) -> list[Token]:
    """The tokens that the parser is given."""
    check_length(text)
    tokens = tokens_of(text, names or Names())
    if len(tokens) > MOST_WORDS or len(tokens := tidied(tokens)) > MOST_TOKENS:
        raise Declined(f"the question is too long: the most is {MOST_TOKENS} nouns, relations and other parts")
    if [token.kind for token in tokens].count("ask") != 1 or len(tokens) < 2:
        raise Declined("ask one question about objects or rooms, with what, which, where, how many, how big or is")
    for token in tokens:
        if token.kind not in _SIGNATURES:
            raise Declined(f"{token.said!r} is not understood in that place")
    return tokens


def read(text: str, names: Names | None = None, parser: Parser | None = None) -> list[tuple[Meaning, float]]:
    """What a question may mean, each with its probability, likeliest first; or `Declined`. Every word is used."""
    tokens, shares = prepared(text, names), Counter[Meaning]()
    for tree, probability, _ in (parser or shipped_parser()).parse([token.kind for token in tokens]):
        with suppress(Unanswerable):
            shares[meaning_of(tree, tokens)] += probability  # type: ignore[assignment]
    if not shares:
        raise Declined(_why_not(tokens))
    return [(meaning, share / shares.total()) for meaning, share in shares.most_common()]


def _why_not(tokens: list[Token]) -> str:
    if tokens[-1].said == "on":
        return NO_STATES
    for first, second in pairwise(tokens):
        if first.kind in NOUNS and second.kind in NOUNS and THING not in (first.name, second.name):
            return f"unknown word {f'{first.said} {second.said}'!r}"
    return "each word is known, but not what they ask together; try a simpler wording"
