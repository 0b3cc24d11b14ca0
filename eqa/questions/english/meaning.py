"""What a question means, in a normal form, and the program that answers it.

Many of the parser's trees mean the same. A `Meaning` is the one form that they share: it can be put into words,
compared with a template, and compiled to a tree whose marks take their scope at the nearest noun.
"""

from dataclasses import dataclass, replace

from eqa.questions.parser.trees import Tree

THING, ROOM = "thing", "room"
"""The nouns that any object and any room fit."""
SURFACES = ("on the floor", "on the wall", "on the ceiling")
SUPERLATIVES = {
    "largest": ("argmax", "volume"),
    "smallest": ("argmin", "volume"),
    "tallest": ("argmax", "height"),
    "shortest": ("argmin", "height"),
    "longest": ("argmax", "length"),
    "highest": ("argmax", "elevation"),
    "lowest": ("argmin", "elevation"),
    "nearest": ("argmin", "distance"),
    "farthest": ("argmax", "distance"),
}
COMPARATIVES = {
    "larger than": ("more", "volume"),
    "smaller than": ("less", "volume"),
    "taller than": ("more", "height"),
    "shorter than": ("less", "height"),
    "longer than": ("more", "length"),
}
_GENERAL_NOUNS = (THING, ROOM, "any appliance", "any piece of furniture", "any piece of gym equipment")


class Declined(Exception):
    """The question is not understood, or the house cannot tell. The message is the reason."""


@dataclass(frozen=True)
class Condition:
    """A colour, a surface, a superlative, or a relation to `others`. If `inverse`, the other is related to this."""

    name: str
    others: tuple[Phrase, ...] = ()
    negated: bool = False
    inverse: bool = False


@dataclass(frozen=True)
class Phrase:
    """Objects, or if `is_room` rooms, that meet some conditions.

    The `quantifier` is no, every, only or argmax (the most); or it is and or or, and joins this phrase to an `other`.
    """

    noun: str
    conditions: tuple[Condition, ...] = ()
    is_room: bool = False
    definite: bool = False
    plural: bool = False
    quantifier: str = ""
    other: Phrase | None = None

    def meeting(self, *conditions: Condition) -> Phrase:
        return replace(self, conditions=self.conditions + conditions)


@dataclass(frozen=True)
class Meaning:
    """`ask` is which, color, where, count, size, height, width, length, far, exists, or an amount such as "at least 2".

    Or it is whether, and asks if the `claims` hold of the subject.
    """

    ask: str
    subject: Phrase
    claims: tuple[Condition, ...] = ()


def program_of(meaning: Meaning) -> Tree:
    """A tree for `HouseWorld.answer`."""
    ask, subject = meaning.ask, meaning.subject
    if ask in ("whether", "exists"):
        return "aggregate", "whether", 0, _claimed(subject, meaning.claims)
    if ask == "far" and subject.other:
        starts = _join(("all", "distance"), 0, fitting(subject))
        return "aggregate", ask, 2, _join(starts, 1, fitting(subject.other))
    named = "kind" if ask == "which" and subject.noun in _GENERAL_NOUNS else ask
    return "aggregate", named, 0, ("column", 0, _quantified(subject))


def fitting(phrase: Phrase) -> Tree:
    """The things that a phrase describes, whatever its quantifier."""
    return _narrowed(("all", f"{'room' if phrase.is_room else 'object'}:{phrase.noun}"), phrase.conditions)


def _claimed(subject: Phrase, claims: tuple[Condition, ...]) -> Tree:
    if claims and claims[0].name == "closer":
        nearer, farther = map(fitting, claims[0].others)
        distances = _join(("all", "distance"), 1, fitting(subject))
        return "execute", _join(nearer, 0, ("mark", "less", distances, ("column", 0, farther)))
    return _join(_narrowed(("all", "anything"), claims), 0, _quantified(subject))


def _quantified(phrase: Phrase) -> Tree:
    other = [("column", 0, fitting(phrase.other))] if phrase.other else []
    return ("mark", phrase.quantifier, fitting(phrase), *other) if phrase.quantifier else fitting(phrase)


def _narrowed(tree: Tree, conditions: tuple[Condition, ...]) -> Tree:
    """A superlative chooses among what the other conditions leave."""
    for condition in sorted(conditions, key=lambda condition: condition.name in SUPERLATIVES):
        met = _meeting(tree, condition)
        tree = _without(tree, met) if condition.negated else met
    return tree


def _meeting(tree: Tree, condition: Condition) -> Tree:
    name, others = condition.name, condition.others
    if name == "other than":
        return _without(tree, ("column", 0, _quantified(others[0])))
    if name in COMPARATIVES:
        mark, measure = COMPARATIVES[name]
        return "execute", _join(tree, 0, ("mark", mark, ("all", measure), ("column", 0, fitting(others[0]))))
    mark, predicate = SUPERLATIVES.get(name, ("", name))
    child: Tree = ("all", predicate)
    for column, other in enumerate(others, start=0 if condition.inverse else 1):
        child = _join(child, column, _quantified(other))
    joined = "join", tree, 0, int(condition.inverse), ("mark", mark, child) if mark else child
    return ("execute", joined) if mark or any(other.quantifier for other in others) else joined


def _without(tree: Tree, unwanted: Tree) -> Tree:
    return "execute", _join(tree, 0, ("mark", "no", unwanted))


def _join(tree: Tree, column: int, child: Tree) -> Tree:
    return "join", tree, column, 0, child
