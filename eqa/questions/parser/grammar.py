"""Every way in which one tree can take another as its child, worked out from types alone.

So the search needs no world, and never builds a tree that would be empty in all of them.
"""

from collections.abc import Iterator
from enum import IntEnum
from itertools import product
from typing import NamedTuple

import numpy as np

from eqa.questions.parser.lexicon import ANY, NUMBER, TRUTH, Lexicon, Predicate
from eqa.questions.parser.trees import Tree

COLUMNS = 3
_WAITING = ("comparative", "connective")


class Shape(NamedTuple):
    """What the search knows of a tree: its root's family and role, and the types that its rows can have."""

    family: str
    role: str
    signatures: tuple[tuple[str, ...], ...]

    @property
    def arity(self) -> int:
        return len(self.signatures[0]) if self.signatures else 0

    def types(self, column: int) -> set[str]:
        return {signature[column] for signature in self.signatures}

    def where(self, column: int, types: set[str]) -> Shape:
        return self._replace(signatures=tuple(s for s in self.signatures if s[column] in types))


class Scope(IntEnum):
    """How a tree stands with marks. One that is `HERE` means nothing until it is carried to a parent."""

    NONE = 0
    EXECUTED = 1
    DEGREE = 2
    TEST = 3
    DEGREE_HERE = 4
    TEST_HERE = 5


class Action(IntEnum):
    JOIN = 0
    AGGREGATE = 1
    WHETHER = 2
    OTHER_SIDE = 3
    MARK_MEASURE = 4
    MARK_COUNT = 5
    MARK_QUANTIFIER = 6
    MARK_CONNECTIVE = 7


class Edge(NamedTuple):
    """From column `i` of the parent to column `j` of the child, perhaps entering a `trace` at its column `entry`."""

    action: Action
    i: int = 0
    j: int = 0
    trace: str = ""
    entry: int = 0


class Rule(NamedTuple):
    parent: Shape
    child: Shape
    edge: Edge
    result: Shape

    @property
    def link(self) -> str:
        """The part of a rule that words are evidence for."""
        action, _, _, trace, entry = self.edge
        if action == Action.MARK_MEASURE:
            return f"by:{trace or self.parent.family}"
        return f"{trace}{entry}" if trace else action.name.lower()


RULE = np.dtype([(name, np.int32) for name in ("result", "action", "i", "j", "link")])


class Grammar:
    """The `rules` for parent shape p and child shape c are those from `starts[p * len(shapes) + c]` to the next."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._traces = {name: shape_of(lexicon.by_name[name]) for name in lexicon.traces}
        shapes = dict.fromkeys(shape_of(lexicon.by_name[name]) for name in lexicon.spoken)
        found: dict[tuple[Shape, Shape], list[Rule]] = {}
        while pairs := [pair for pair in product(shapes, shapes) if pair not in found]:
            for pair in pairs:
                found[pair] = [Rule(*pair, edge, result) for edge, result in self._edges(*pair)]
                shapes.update((rule.result, None) for rule in found[pair])
        self.shapes = {shape: number for number, shape in enumerate(shapes)}
        self.rules = [rule for pair in product(shapes, shapes) for rule in found[pair]]
        self.starts = np.cumsum([0, *(len(found[pair]) for pair in product(shapes, shapes))])
        self.links = {link: number for number, link in enumerate(dict.fromkeys(rule.link for rule in self.rules))}
        self.packed = np.array([(self.shapes[r.result], *r.edge[:3], self.links[r.link]) for r in self.rules], RULE)

    def _edges(self, parent: Shape, child: Shape) -> Iterator[tuple[Edge, Shape]]:
        if child.role == "relation":
            if parent.role == "relation":
                yield from self._joins(parent, child)
            elif parent.role == "aggregate":
                yield from _aggregations(parent, child)
            elif parent.role in _WAITING and not parent.signatures:
                for j in range(child.arity):
                    yield Edge(Action.OTHER_SIDE, j=j), parent._replace(signatures=_unary(child.types(j)))
        elif parent.role == "relation" and (child.signatures or child.role not in _WAITING):
            if child.role in ("superlative", "comparative"):
                yield from self._degree_marks(parent, child)
            elif child.role == "quantifier" and NUMBER not in parent.types(-1):
                yield Edge(Action.MARK_QUANTIFIER), parent
            elif child.role == "connective" and parent.signatures == child.signatures:
                yield Edge(Action.MARK_CONNECTIVE), parent

    def _joins(self, parent: Shape, child: Shape) -> Iterator[tuple[Edge, Shape]]:
        for i, j in product(range(parent.arity), range(child.arity)):
            if not (types := child.types(j) - {NUMBER, TRUTH}):
                continue
            if (result := parent.where(i, types)).signatures:
                yield Edge(Action.JOIN, i, j), result
            for (name, trace), entry in product(self._traces.items(), (0, 1)):
                reached = {s[entry] for s in trace.signatures if s[1 - entry] in types and s[entry] != NUMBER}
                if reached and (result := parent.where(i, reached)).signatures:
                    yield Edge(Action.JOIN, i, j, name, entry), result

    def _degree_marks(self, parent: Shape, mark: Shape) -> Iterator[tuple[Edge, Shape]]:
        other = mark.types(0) if mark.signatures else {NUMBER}
        if parent.arity == 1 and NUMBER in other and parent.types(0).isdisjoint({NUMBER, TRUTH}):
            yield Edge(Action.MARK_COUNT), parent
        if parent.arity > 1 and _measures(parent, other):
            yield Edge(Action.MARK_MEASURE, parent.arity - 1), parent
        for i, (name, trace) in product(range(parent.arity), self._traces.items()):
            if _measures(trace, other) and (result := parent.where(i, trace.types(0))).signatures:
                yield Edge(Action.MARK_MEASURE, i, 0, name), result


def shape_of(predicate: Predicate) -> Shape:
    return Shape(predicate.family or predicate.name, predicate.role, tuple(sorted(predicate.signatures)))


def _unary(types: set[str]) -> tuple[tuple[str], ...]:
    return tuple((name,) for name in sorted(types))


def _measures(shape: Shape, other: set[str]) -> bool:
    return shape.types(-1) == {NUMBER} and not other.isdisjoint({NUMBER, *shape.types(0)})


def _aggregations(parent: Shape, child: Shape) -> Iterator[tuple[Edge, Shape]]:
    whether = parent.family == "whether"
    for j in range(1 if whether else child.arity):
        types = child.types(j)
        if fitting := parent.where(0, types if types & {NUMBER, TRUTH} else types | {ANY}).types(1):
            edge = Edge(Action.WHETHER if whether else Action.AGGREGATE, j=j)
            yield edge, Shape(parent.family, "relation", _unary(fitting))


def scope_after(action: Action, parent: Scope, child: Scope) -> int:
    """The parent's scope once it has the child, or -1 if it may not. Only one mark is open at a time."""
    carried = {Scope.DEGREE_HERE: Scope.DEGREE, Scope.TEST_HERE: Scope.TEST}.get(child, child)
    if action == Action.JOIN:
        return parent if child <= Scope.EXECUTED else carried if parent <= Scope.EXECUTED else -1
    if action == Action.WHETHER and carried == Scope.TEST:
        return Scope.NONE
    if max(parent, child) > Scope.EXECUTED:
        return -1
    return {
        Action.MARK_MEASURE: Scope.DEGREE,
        Action.MARK_COUNT: Scope.DEGREE_HERE,
        Action.MARK_QUANTIFIER: Scope.TEST_HERE,
        Action.MARK_CONNECTIVE: Scope.TEST,
    }.get(action, Scope.NONE)


def attach(parent: Tree, edge: Edge, child: Tree) -> Tree:
    """An operator that has yet to be applied is written like a predicate, `("all", name)`, with its other side last."""
    action, i, j, trace, entry = edge
    if action == Action.JOIN:
        if trace:
            child, j = ("join", ("all", trace), 1 - entry, j, child), entry
        return "join", parent, i, j, child
    if action in (Action.AGGREGATE, Action.WHETHER):
        return "aggregate", parent[1], j, child
    if action == Action.OTHER_SIDE:
        return *parent, ("column", j, child)
    _, name, *other = child
    if trace:
        return "join", parent, i, 0, ("mark", name, ("all", trace), *other)
    return "mark", name, parent, *other
