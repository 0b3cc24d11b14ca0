"""The features of the log-linear model. Each function names those of one part of a tree."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count

import numpy as np
from scipy.sparse import csr_array

from eqa.questions.parser.chart import CHILD, EXECUTOR, LEFTWARD
from eqa.questions.parser.grammar import Action, Rule, Scope, Shape
from eqa.questions.parser.lexicon import NUMBER, Trigger

Features = tuple[str, ...]

PRIOR = {"word": 1.0, "trace": -0.5, "repeat": -1.5, "loose thing": -1.0, "loose number": -1.0}
"""The weights before any training, and what they are drawn back to: use the words, add few traces, and leave no
column loose."""

_SIDES, _PLACES = ("right", "left"), ("parent", "child", "executor")


def numbering() -> dict[str, int]:
    """Gives each new feature the next number."""
    return defaultdict(count().__next__)


def counts(rows: Sequence[Features], numbers: dict[str, int]) -> csr_array:
    """How often each feature is in each row: (rows, features)."""
    columns = np.fromiter(map(numbers.__getitem__, chain.from_iterable(rows)), np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return csr_array((np.ones(len(columns)), columns, starts), shape=(len(rows), len(numbers)))


def of_trigger(words: Sequence[str], trigger: Trigger, family: str) -> Features:
    start, end, _, guessed = trigger
    phrase, padded = " ".join(words[start:end]), ["^", *words, "$"]
    return (
        "guessed word" if guessed else "word",
        f"length {end - start}",
        f"used {phrase}",
        f"trigger {family} {guessed}",
        f"means {phrase} {family}",
        f"after {padded[start]} {family}",
        f"before {padded[end + 1]} {family}",
    )


def of_rule(rule: Rule, leftward: int) -> Features:
    parent, child, (action, i, j, trace, _), result = rule
    link, side = rule.link, _SIDES[leftward]
    upper, lower = f"{parent.family}.{i}", f"{child.family}.{j}"
    return (
        *(["trace"] if trace else []),
        *(["repeat"] if link == "join" and upper == lower else []),
        f"link {link} {side}",
        f"down {upper} {link}",
        f"down {upper} {link} {side}",
        f"up {link} {lower}",
        f"path {upper} {link} {lower}",
        f"types {_types(result, i)} {link} {_types(child, j) if action == Action.JOIN else ''}",
    )


@lru_cache(maxsize=1 << 15)
def of_column(shape: Shape, place: int, column: int, used: int) -> Features:
    loose = _loose(shape, column, used) if place == CHILD else ()
    return *loose, f"column {_PLACES[place]} {shape.family}.{column} {used % LEFTWARD}"


@lru_cache(maxsize=1 << 15)
def of_scope(family: str, place: int, scope: int) -> Features:
    general = (f"execute {Scope(scope).name}",) if place == EXECUTOR else ()
    return (*general, f"scope {_PLACES[place]} {family} {Scope(scope).name}") if scope else ()


@lru_cache(maxsize=1 << 10)
def of_scopes(action: int, leftward: int, parent: int, child: int) -> Features:
    names = f"{Action(action).name} {_SIDES[leftward]} {Scope(parent).name} {Scope(child).name}"
    return (f"scopes {names}",) if parent or child else ()


def of_head(word: str, place: int, link: str) -> Features:
    return (f"head {_PLACES[place]} {word} {link}",)


def of_skipped(word: str, leftward: int, link: str) -> Features:
    """The word is empty if the two sides touch."""
    return f"skips {word} {link}", f"skips {word} {link} {_SIDES[leftward]}"


def of_root(words: Sequence[str], shape: Shape, column: int, used: int) -> Features:
    types = _types(shape, column)
    return (
        *_loose(shape, column, used),
        f"root {shape.family}.{column} {used % LEFTWARD}",
        f"asks {words[0]} {types}",
        f"asks {' '.join(words[:2])} {types}",
    )


def of_topic(words: Sequence[str], topic: int, head: int, shape: Shape, column: int) -> Features:
    """`topic` is the place of the first word that may name a relation, and `head` that of the root's word."""
    return (
        f"root after {words[head - 1] if head else '^'}",
        f"root {'before' if head < topic else 'at' if head == topic else 'after'} the topic",
        f"topic {words[topic]} {_types(shape, column)}",
    )


def of_answer(words: Sequence[str], size: int) -> Features:
    return ("empty answer",) if size == 0 else (f"answers {' '.join(words[:2])} {min(size, 2)}",)


def _loose(shape: Shape, column: int, used: int) -> Features:
    """The columns of a finished tree that nothing is joined to."""
    loose = [j for j in range(shape.arity) if j != column and not used & 1 << j and shape.role == "relation"]
    return tuple("loose number" if NUMBER in shape.types(j) else "loose thing" for j in loose)


@lru_cache(maxsize=1 << 12)
def _types(shape: Shape, column: int) -> str:
    return "|".join(sorted(shape.types(column))) if shape.signatures else ""
