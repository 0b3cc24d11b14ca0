"""The phrases that the house parser knows, and the tokens that they stand for. `words.toml` holds the data."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product
from typing import NamedTuple

from eqa.files import Record
from eqa.house.catalogue import catalogue
from eqa.house.colors import COLORS
from eqa.house.model import UNKNOWN
from eqa.house.rooms import room_types
from eqa.questions.english.meaning import ROOM, Declined
from eqa.questions.vocabulary import split_words

OPENINGS = ("window", "door")
NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
BOUNDS = ("exactly", "at least", "at most", "more than", "fewer than")
_LONGEST_PHRASE = 7
_SHORT_FORMS = {
    r"\b(what|where|there|that)'?s\b": r"\1 is",
    r"\b(is|are|do|does)n'?t\b": r"\1 not",
    r"\bcolou?r": "color",
    r"\bare\b": "is",
}


class Words(Record):
    """The content of `words.toml`."""

    not_synonyms: frozenset[str]
    containers: frozenset[str]
    groups: dict[str, tuple[str, ...]]
    objects: dict[str, tuple[str, ...]]
    rooms: dict[str, tuple[str, ...]]
    phrases: dict[str, tuple[str, ...]]
    untold: dict[str, tuple[str, ...]]


class Token(NamedTuple):
    """A word's `kind` is all that the parser sees of it. `said` is what the question had."""

    kind: str
    name: str = ""
    plural: bool = False
    definite: bool = False
    said: str = ""


Tokens = tuple[Token, ...]


class Names(NamedTuple):
    """A house's own categories and room types, besides the built-in ones."""

    objects: frozenset[str] = frozenset()
    rooms: frozenset[str] = frozenset()


@cache
def words() -> Words:
    return Words(**tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8")))


def plural_of(name: str) -> str:
    if name in catalogue():
        return catalogue().plural(name)
    head, of, rest = name.partition(" of ")
    endings = {"lf$": "lves", "(?<![aeiou])y$": "ies", "(?<=[sx])$|(?<=[cs]h)$": "es", "$": "s"}
    ending = next(ending for ending in endings if re.search(ending, head))
    return re.sub(ending, endings[ending], head, count=1) + of + rest


def tokens_of(text: str, names: Names) -> list[Token]:
    """By the longest phrases from the left. A word that is unknown, or asks for what no house records, is declined."""
    said, table, tokens, unknown, start = _spelt_out(text), _table(names), [], [], 0
    while start < len(said):
        runs = (" ".join(said[start:end]) for end in range(min(start + _LONGEST_PHRASE, len(said)), start, -1))
        if (phrase := next(filter(table.__contains__, runs), said[start])) not in table:
            unknown.append(phrase)
        tokens += [token._replace(said=phrase) for token in table.get(phrase, ())]
        start += phrase.count(" ") + 1
    for token in tokens:
        if token.kind == "untold":
            raise Declined(f"{token.said!r}: {token.name}")
    if unknown := unknown or [token.said for token in tokens if token.name == UNKNOWN]:
        near = [] if unknown[0] in table else get_close_matches(unknown[0][:40], table, n=1, cutoff=0.82)
        raise Declined(f"unknown word {unknown[0][:40]!r}" + "".join(f"; did you mean {word!r}?" for word in near))
    return tokens


def _spelt_out(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").replace("_", " "))
    text = "".join(letter for letter in letters if not unicodedata.combining(letter)).lower()
    for short, full in _SHORT_FORMS.items():
        text = re.sub(short, full, text)
    return split_words(text)


@lru_cache(maxsize=16)
def _table(names: Names) -> dict[str, Tokens]:
    """Where a phrase has two meanings, the later stands."""
    if any(names):
        own = [
            _nouns(kind, {name: [name] for name in each}) for kind, each in zip(("object", "room"), names, strict=True)
        ]
        return _table(Names()) | own[0] | own[1]
    known, table = words(), dict[str, Tokens]()
    for reason, phrases in known.untold.items():
        table |= dict.fromkeys(_expanded(phrases), (Token("untold", reason),))
    table |= _nouns("room", {name: (name, *kind.synonyms) for name, kind in room_types().items()} | {ROOM: (ROOM,)})
    table |= _nouns("room", {name: _expanded(others) for name, others in known.rooms.items()})
    table |= _nouns("object", {name: set(each.synonyms) - known.not_synonyms for name, each in catalogue().items()})
    table |= _nouns("object", {name: [name] for name in (*catalogue(), *OPENINGS)})
    table |= _nouns("object", {name: [name.removeprefix("any ")] for name in known.groups})
    table |= _nouns("object", {name: _expanded(others) for name, others in known.objects.items()})
    table |= {name: (Token("color", name),) for name in COLORS} | dict(_amounts())
    for written, phrases in known.phrases.items():
        table |= dict.fromkeys(_expanded(phrases), parse_tokens(written))
    return table


def parse_tokens(written: str) -> Tokens:
    """Tokens as `words.toml` writes them: kinds, of which the last with a name may have spaces in it."""
    pairs = re.findall(r"(\w+)(?::(.+?)(?= \w+:|$))?", written)
    return tuple(Token("object", name, True) if kind == "objects" else Token(kind, name) for kind, name in pairs)


def _nouns(kind: str, spellings: Mapping[str, Iterable[str]]) -> dict[str, Tokens]:
    table: dict[str, Tokens] = {}
    for plural in (True, False):
        for name, each in spellings.items():
            for spelling in each:
                forms = {plural_of(spelling), f"{spelling}s"} if plural else {spelling}
                many = plural or spelling in ("books", "flowers", "furniture")
                table |= {" ".join(_spelt_out(form)): (Token(kind, name, many),) for form in forms}
    return table


def _amounts() -> Iterator[tuple[str, Tokens]]:
    for (number, word), bound in product(enumerate(NUMBERS), BOUNDS):
        starts = {"exactly": "(exactly|)", "fewer than": "(fewer|less) than"}.get(bound, bound)
        for phrase in _expanded([f"{starts} ({number}|{word})"]):
            yield phrase, (Token("amount", f"{bound} {number}"),)


def _expanded(phrases: Iterable[str]) -> list[str]:
    """Every way to choose among the alternatives in brackets."""
    choices = ([part.split("|") for part in re.split(r"[()]", phrase)] for phrase in phrases)
    return [" ".join("".join(parts).split()) for each in choices for parts in product(*each)]
