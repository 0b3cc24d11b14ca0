"""The answer to a meaning in a world, with what "the" takes for granted: that something fits, and only one way."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import prod

from eqa.questions.english.meaning import COMPARATIVES, SUPERLATIVES, Meaning, Phrase, fitting, program_of
from eqa.questions.english.wording import phrased
from eqa.questions.english.world import NOTHING, HouseWorld
from eqa.questions.executor import Unanswerable
from eqa.questions.parser.trees import Tree

_MOST_CHOICES, _MOST_NAMED = 500, 3
_STANDARDS = {*SUPERLATIVES, *COMPARATIVES}


def answer_of(meaning: Meaning, world: HouseWorld) -> str:
    """Raises `Unanswerable` if "the sofa" fits nothing, or fits several that give different answers."""
    named = list(_named(meaning))
    for phrase in named:
        _check_fits(phrase, world)
    choices = {phrase: fits(phrase, world) for phrase in named if not phrase.plural}
    doubtful = {phrase: keys for phrase, keys in choices.items() if len(keys) > 1}
    answers = set()
    if prod(map(len, doubtful.values())) <= _MOST_CHOICES:
        program, trees = program_of(meaning), list(map(fitting, doubtful))
        for choice in product(*doubtful.values()):
            answers.add(world.answer(_pinned(program, dict(zip(trees, choice, strict=True)))))
            if len(answers - {NOTHING}) > 1:
                break
    if len(answers) == 1 or len(answers := answers - {NOTHING}) == 1:
        return str(answers.pop())
    phrase, keys = next(iter(doubtful.items()))
    some = ", ".join([*map(world.described, keys[:_MOST_NAMED]), *["..."] * (len(keys) > _MOST_NAMED)])
    raise Unanswerable(f"{phrased(phrase)!r} could be any of {len(keys)} ({some}); say which, or use the plural")


def fits(phrase: Phrase, world: HouseWorld) -> list[str]:
    return [row[0] for row in world.denote(fitting(phrase)).rows]


def phrases_in(phrase: Phrase) -> Iterator[Phrase]:
    """The phrase and all those within it, outermost first."""
    yield phrase
    for other in [*(other for each in phrase.conditions for other in each.others), *filter(None, [phrase.other])]:
        yield from phrases_in(other)


def _named(meaning: Meaning) -> Iterator[Phrase]:
    """The phrases that the question takes to name something. What it asks to be named is not one."""
    subject = meaning.subject
    yield from _outermost(replace(subject, definite=False) if meaning.ask == "which" else subject)
    for claim in meaning.claims:
        for other in claim.others:
            yield from _outermost(other)
    if meaning.ask in ("color", "where", "size", "height", "width", "length") and not subject.definite:
        yield replace(subject, plural=True)


def _outermost(phrase: Phrase) -> Iterator[Phrase]:
    """In "the vase on the table" any table will do, but in "the vase nearest the table" it matters which."""
    if phrase.definite or phrase.quantifier == "every":
        yield replace(phrase, quantifier="", other=None, plural=phrase.plural or phrase.quantifier == "every")
    for condition in phrase.conditions:
        if not phrase.definite or phrase.plural or condition.name in _STANDARDS:
            for other in condition.others:
                yield from _outermost(replace(other, plural=True) if condition.name == "between" else other)
    if phrase.other:
        yield from _outermost(phrase.other)


def _check_fits(phrase: Phrase, world: HouseWorld) -> None:
    """The reason names the smallest part that fits nothing."""
    if not fits(phrase, world):
        missing = [each for each in phrases_in(phrase) if (each.definite or each is phrase) and not fits(each, world)]
        raise Unanswerable(f"the house has {phrased(replace(missing[-1], quantifier='no', other=None))}")


def _pinned(tree: Tree, keys: dict[Tree, str]) -> Tree:
    if not keys:
        return tree
    if tree in keys:
        return "all", f"id:{keys[tree]}"
    return tuple(_pinned(part, keys) if isinstance(part, tuple) else part for part in tree)
