"""The features of the log-linear model. Each function names those of one part of a tree."""

from collections.abc import Sequence
from functools import lru_cache

from eqa.questions.parser.chart import EXECUTOR, LEFTWARD
from eqa.questions.parser.grammar import Action, Rule, Scope, Shape
from eqa.questions.parser.lexicon import Trigger

Features = tuple[str, ...]

PRIOR = {"word": 1.0, "guessed word": 0.3, "trace": -0.5}
"""The weights before any training, and what they are drawn back to: use the words, and add few traces."""

_SIDES, _PLACES = ("right", "left"), ("parent", "child", "executor")


def of_trigger(words: Sequence[str], trigger: Trigger, family: str) -> Features:
    start, end, _, guessed = trigger
    phrase, padded = " ".join(words[start:end]), ["^", *words, "$"]
    return (
        *["guessed word" if guessed else "word"] * (end - start),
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
        f"link {link} {side}",
        f"down {upper} {link}",
        f"down {upper} {link} {side}",
        f"up {link} {lower}",
        f"path {upper} {link} {lower}",
        f"types {_types(result, i)} {link} {_types(child, j) if action == Action.JOIN else ''}",
    )


@lru_cache(maxsize=1 << 15)
def of_column(family: str, place: int, column: int, used: int) -> Features:
    return (f"column {_PLACES[place]} {family}.{column} {used % LEFTWARD}",)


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
        f"root {shape.family}.{column} {used % LEFTWARD}",
        f"asks {words[0]} {types}",
        f"asks {' '.join(words[:2])} {types}",
    )


def of_answer(size: int) -> Features:
    return ("empty answer",) if size == 0 else ()


@lru_cache(maxsize=1 << 12)
def _types(shape: Shape, column: int) -> str:
    return "|".join(sorted(shape.types(column))) if shape.signatures else ""
