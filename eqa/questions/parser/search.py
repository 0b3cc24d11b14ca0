"""The search for one question: its chart, and the way back from the chart's items to trees and their features."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eqa.questions.parser import features
from eqa.questions.parser.chart import CHILD, EXECUTOR, ITEM, LEFTWARD, PARENT, Array, fill_chart
from eqa.questions.parser.features import Features
from eqa.questions.parser.grammar import COLUMNS, Scope, attach, shape_of
from eqa.questions.parser.lexicon import Trigger
from eqa.questions.parser.model import Model
from eqa.questions.parser.trees import Tree

_MOST_SKIPPED_TRIGGERS = 3
_of_rule = lru_cache(maxsize=1 << 14)(features.of_rule)

_Built = tuple[Tree, tuple[Trigger, ...], Features]


class Candidate(NamedTuple):
    """A tree that the search found. Its `score` is the sum of the weights of its `features`."""

    tree: Tree
    score: float
    triggers: tuple[Trigger, ...]
    features: Features


class Search:
    def __init__(self, model: Model, words: Sequence[str], triggers: list[Trigger], beam: int) -> None:
        self.model, self.grammar, self.words, self.triggers, self.beam = model, model.grammar, words, triggers, beam
        self.shapes = [shape_of(model.lexicon.by_name[trigger.predicate]) for trigger in triggers]
        self.needed = {w for t in triggers if model.lexicon.strict and not t.guessed for w in range(t.start, t.end)}
        self.chart = fill_chart(self.grammar, model.scores_for(words), self._leaves(), self._gaps(), beam)
        self._built: dict[int, _Built] = {}

    def best(self) -> Iterator[Candidate]:
        """Of all whole trees, with each column that they could be asked for."""
        indices, model = self._whole(), self.model
        items = self.chart.ravel()[indices]
        kinds, kind_of = np.unique(items["form"] * LEFTWARD + items["used"] % LEFTWARD, return_inverse=True)
        roots = [self._roots(*divmod(kind, LEFTWARD)) for kind in kinds.tolist()]
        added = np.array([[model.score(names) if names else -np.inf for names in root] for root in roots])
        scores = (items["score"][:, None] + added.reshape(-1, COLUMNS)[kind_of]).ravel()
        count = min(self.beam, np.isfinite(scores).sum())
        topic = next((t.start for t, s in zip(self.triggers, self.shapes, strict=True) if s.role == "relation"), 0)
        for place in np.argsort(-scores, kind="stable")[:count].tolist():
            row, column = divmod(place, COLUMNS)
            tree, triggers, names = self._build(int(indices[row]))
            late = features.of_topic(self.words, topic, items["head"][row], model.shapes[items["form"][row]], column)
            score, names = float(scores[place]) + model.score(late), names + roots[kind_of[row]][column] + late
            yield Candidate(("column", column, tree), score, triggers, names)

    def _whole(self) -> Array:
        """The items that have no open mark, and leave out no word that is needed."""
        whole = (self.chart["score"] > -np.inf) & (self.chart["scope"] <= Scope.EXECUTED)
        first, last = min(self.needed, default=len(self.words)), max(self.needed, default=0)
        whole[first + 1 :] = whole[:, : last + 1] = False
        return np.flatnonzero(whole)

    def _roots(self, form: int, used: int) -> list[Features]:
        shape = self.model.shapes[form]
        columns = shape.arity if shape.role == "relation" else 0
        return [features.of_root(self.words, shape, j, used) if j < columns else () for j in range(COLUMNS)]

    def _leaves(self) -> dict[tuple[int, int], Array]:
        leaves = defaultdict(list)
        for number, (trigger, shape) in enumerate(zip(self.triggers, self.shapes, strict=True)):
            score = self.model.score(features.of_trigger(self.words, trigger, shape.family))
            leaves[trigger[:2]].append((score, self.grammar.shapes[shape], 0, 0, trigger.start, -1, number, 0, 0, 0))
        return {span: np.array(items, ITEM) for span, items in leaves.items()}

    def _gaps(self) -> Array:
        starts, ends = sorted({t.start for t in self.triggers}), sorted({t.end for t in self.triggers})
        gaps = [
            (end, start)
            for end in ends
            for start in [start for start in starts if start >= end][: _MOST_SKIPPED_TRIGGERS + 1]
            if self.needed.isdisjoint(range(end, start))
        ]
        return np.array(gaps, np.int64).reshape(-1, 2)

    def _build(self, index: int) -> _Built:
        if index not in self._built:
            item = _Item(*self.chart.item(index))
            self._built[index] = self._leaf(item.parent) if item.rule < 0 else self._branch(item)
        return self._built[index]

    def _leaf(self, number: int) -> _Built:
        trigger = self.triggers[number]
        return (
            ("all", trigger.predicate),
            (trigger,),
            features.of_trigger(self.words, trigger, self.shapes[number].family),
        )

    def _branch(self, item: _Item) -> _Built:
        rule = self.grammar.rules[item.rule]
        (upper, first, names), (lower, second, more) = self._build(item.parent), self._build(item.child)
        parent, child = _Item(*self.chart.item(item.parent)), _Item(*self.chart.item(item.child))
        left, right = (second, first) if item.leftward else (first, second)
        link, tree = rule.link, attach(upper, rule.edge, lower)
        added = _of_rule(rule, item.leftward)
        added += features.of_scopes(rule.edge.action, item.leftward, parent.scope, child.scope)
        for place, side, shape, column in (
            (PARENT, parent, rule.parent, rule.edge.i),
            (CHILD, child, rule.child, rule.edge.j),
        ):
            added += features.of_column(shape, place, column, side.used)
            added += features.of_scope(shape.family, place, side.scope)
            added += features.of_head(self.words[side.head], place, link)
        for word in self.words[left[-1].end : right[0].start] or [""]:
            added += features.of_skipped(word, item.leftward, link)
        if item.executes:
            tree, added = ("execute", tree), added + features.of_scope(rule.result.family, EXECUTOR, item.executes)
        return tree, left + right, names + more + added


class _Item(NamedTuple):
    """An `ITEM` of the chart, in Python."""

    score: float
    form: int
    scope: int
    used: int
    head: int
    rule: int
    parent: int
    child: int
    leftward: int
    executes: int
