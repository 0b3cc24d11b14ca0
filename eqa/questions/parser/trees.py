"""DCS trees as programs, and the worlds that they run in.

A tree grows one edge at a time, and denotes the rows of its root's predicate that the edges allow:

    ("all", predicate)                      every row of a predicate
    ("join", tree, i, j, child)             the rows whose column i is in column j of the child
    ("aggregate", name, j, child)           what a function such as count makes of column j of the child
    ("mark", name, tree)                    a superlative or a quantifier, whose scope is still open
    ("mark", name, tree, ("column", j, b))  a comparative or a connective, with its other side
    ("execute", tree)                       the open mark takes its scope here
    ("column", j, tree)                     column j alone; a whole parse ends with this

A mark lets a word stand low in the tree and act high. In "the state that borders the most states" the second
"states" is marked, and the first executes the mark.
"""

import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from eqa.questions.executor import Operations, Program, run

Tree = Program
Row = tuple[Any, ...]
Aggregate = Callable[[Sequence[Any]], Iterable[Hashable]]
"""From a column, with one value for each row, to the values that it stands for."""

EVERYTHING = "everything"
"""The predicate of all things, which a world must have if it is to run `only`."""

AGGREGATES: Mapping[str, Aggregate] = {
    "count": lambda values: [len(set(values))],
    "sum": lambda values: [sum(values)],
    "average": lambda values: [sum(values) / len(values)] if values else [],
}
SUPERLATIVES: Mapping[str, Callable[..., Any]] = {"argmax": max, "argmin": min}
COMPARATIVES = {"more": operator.gt, "less": operator.lt, "exactly": operator.eq}
QUANTIFIERS: Mapping[str, Callable[..., bool]] = {
    "no": lambda reached, these: reached.isdisjoint(these),
    "every": lambda reached, these: bool(these) and reached >= these,
    "only": lambda reached, these: bool(reached) and reached <= these,
}
CONNECTIVES: Mapping[str, Callable[..., bool]] = {
    "or": lambda reached, these, those: not (reached.isdisjoint(these) and reached.isdisjoint(those)),
    "and": lambda reached, these, those: not (reached.isdisjoint(these) or reached.isdisjoint(those)),
}
_TESTS = {**QUANTIFIERS, **CONNECTIVES}
_NOTHING: frozenset[Any] = frozenset()
_MOST_REMEMBERED = 100_000


class World:
    """What is true. `facts(predicate)` gives a predicate's rows; it is called on first use, so a world costs nothing.

    A row is a tuple of hashable things. A measure has a number in its last column, as in `(state, area)`.
    `say` turns the set of things that a tree denotes into an answer. It may raise `Unanswerable`, and so may `facts`
    and `aggregates`, which are added to the usual ones.
    """

    def __init__(
        self,
        facts: Callable[[str], Iterable[Row]],
        aggregates: Mapping[str, Aggregate] = {},
        say: Callable[[frozenset[Any]], Hashable] = frozenset,
    ) -> None:
        self.facts, self.aggregates, self.say = facts, {**AGGREGATES, **aggregates}, say
        self._memo: dict[Program, Denotation] = {}

    def denote(self, tree: Tree) -> Denotation:
        if len(self._memo) > _MOST_REMEMBERED:
            self._memo.clear()
        return run(tree, self, OPERATIONS, self._memo)

    def answer(self, tree: Tree) -> Any:
        """What is said of the things in a tree's first column."""
        return self.say(frozenset([row[0] for row in self.denote(tree).rows]))


class Mark(NamedTuple):
    """`sides` are what the mark compares with. Where `counts`, a degree is how many things are reached."""

    name: str
    sides: tuple[frozenset[Any], ...]
    counts: bool = False


class Denotation(NamedTuple):
    """The root's rows. While a `mark` is open, `reached` has for each row what it leads to at the marked node."""

    rows: Sequence[Row]
    mark: Mark | None = None
    reached: Sequence[frozenset[Any]] = ()


def _all(world: World, predicate: str) -> Denotation:
    return Denotation(tuple(dict.fromkeys(world.facts(predicate))))


def _column(world: World, j: int, tree: Denotation) -> Denotation:
    return Denotation(tuple(dict.fromkeys([(row[j],) for row in tree.rows])))


def _join(world: World, tree: Denotation, i: int, j: int, child: Denotation) -> Denotation:
    if child.mark:
        return _carry_mark(tree, i, j, child, child.mark)
    allowed = {row[j] for row in child.rows}
    rows = [row for row in tree.rows if row[i] in allowed]
    if not tree.mark:
        return Denotation(rows)
    return Denotation(rows, tree.mark, [r for row, r in zip(tree.rows, tree.reached, strict=True) if row[i] in allowed])


def _carry_mark(tree: Denotation, i: int, j: int, child: Denotation, mark: Mark) -> Denotation:
    """A quantifier keeps the rows that reach nothing, since they are what "no" asks for."""
    leads: dict[Any, frozenset[Any]] = {}
    for row, reached in zip(child.rows, child.reached, strict=True):
        key = row[j]
        leads[key] = leads[key] | reached if key in leads else reached
    rows = tree.rows if mark.name in _TESTS else [row for row in tree.rows if row[i] in leads]
    return Denotation(rows, mark, [leads.get(row[i], _NOTHING) for row in rows])


def _aggregate(world: World, name: str, j: int, child: Denotation) -> Denotation:
    if name == "whether":
        mark = child.mark
        holds = _TESTS[mark.name](_NOTHING.union(*child.reached), *mark.sides) if mark else bool(child.rows)
        return Denotation([("yes" if holds else "no",)])
    return Denotation([(value,) for value in world.aggregates[name]([row[j] for row in child.rows])])


def _mark(world: World, name: str, tree: Denotation, other: Denotation | None = None) -> Denotation:
    if name not in _TESTS:
        return _mark_degree(name, tree, other)
    sides = [tree.rows, other.rows] if other else [tree.rows]
    widened = [*sides, world.denote(("all", EVERYTHING)).rows] if name == "only" else sides
    rows = tuple(dict.fromkeys(row for side in widened for row in side))
    return Denotation(rows, Mark(name, tuple(map(frozenset, sides))), [frozenset([row]) for row in rows])


def _mark_degree(name: str, tree: Denotation, other: Denotation | None) -> Denotation:
    """A comparative's other side is a number, or things that are measured like the tree's own."""
    standard = {row[0] for row in other.rows} if other else _NOTHING
    counts = all(len(row) == 1 for row in tree.rows[:1])
    degrees = {value for value in standard if isinstance(value, int | float)}
    if not counts:
        degrees |= {row[-1] for row in tree.rows if row[0] in standard}
    return Denotation(tree.rows, Mark(name, (frozenset(degrees),), counts), [frozenset(r[-1:]) for r in tree.rows])


def _execute(world: World, tree: Denotation) -> Denotation:
    if not tree.mark:
        return tree
    name, sides, counts = tree.mark
    if name in _TESTS:
        keeps = [_TESTS[name](reached, *sides) for reached in tree.reached]
    elif name in SUPERLATIVES:
        degrees = list(map(len if counts else SUPERLATIVES[name], tree.reached))
        best = SUPERLATIVES[name](degrees, default=0)
        keeps = [degree == best for degree in degrees]
    else:
        keeps = [_compares(name, [len(reached)] if counts else reached, sides[0]) for reached in tree.reached]
    return Denotation([row for row, keep in zip(tree.rows, keeps, strict=True) if keep])


def _compares(name: str, degrees: Iterable[float], standards: frozenset[float]) -> bool:
    return bool(standards) and any(all(COMPARATIVES[name](d, standard) for standard in standards) for d in degrees)


OPERATIONS: Operations = {
    "all": _all,
    "column": _column,
    "join": _join,
    "aggregate": _aggregate,
    "mark": _mark,
    "execute": _execute,
}
