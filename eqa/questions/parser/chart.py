"""The beam search: for each span of words, the k best trees whose triggers begin and end there.

A parent takes its children on the right before those on the left, so that each tree is built in one way only.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqa.compiled import inlined, kernel, routine
from eqa.questions.parser.grammar import COLUMNS, Action, Grammar, Scope, scope_after

Array = NDArray[Any]

LEFTWARD = 1 << COLUMNS
"""The bit of an item's `used` that says that it has a child on the left. The lower bits are its joined columns."""
PARENT, CHILD, EXECUTOR = range(3)

_FIELDS = ("form", "scope", "used", "head", "rule", "parent", "child", "leftward", "executes")
ITEM = np.dtype([("score", np.float64), *((name, np.int32) for name in _FIELDS)], align=True)
"""A tree. `form` numbers its shape, and `head` its root's first word. `parent` and `child` are the items that `rule`
made it from, as flat indices into the chart. A leaf has no `rule` (-1), and its `parent` numbers its trigger.
`executes` is the scope that ends at this edge, if one does."""

_SCOPES = np.array([scope_after(*key) for key in product(Action, Scope, Scope)]).reshape(len(Action), len(Scope), -1)
_EXECUTED, _DEGREE, _TEST = int(Scope.EXECUTED), int(Scope.DEGREE), int(Scope.TEST)
_PAIRS_PER_ITEM = 4


class Scores(NamedTuple):
    """What each part of a tree adds to its score."""

    rule: Array  # (rules, leftward)
    column: Array  # (shapes, parent or child, column, used)
    scope: Array  # (shapes, parent or child or executor, scope)
    scopes: Array  # (action, leftward, parent's scope, child's scope)
    head: Array  # (words, parent or child, links)
    gap: Array  # (words, words, leftward, links), for the words skipped from one place to another


def fill_chart(grammar: Grammar, scores: Scores, leaves: dict[tuple[int, int], Array], gaps: Array, beam: int) -> Array:
    """Items by (start, end, rank), best first, with a score of -inf for none. `gaps` are the (from, to) to skip."""
    places = len(scores.head) + 1
    chart = np.zeros((places, places, beam), ITEM)
    chart["score"] = -np.inf
    starts, ends = ({span[side] for span in leaves} for side in (0, 1))
    tables = grammar.starts, grammar.packed, _SCOPES
    for start, end in sorted(((s, e) for s, e in product(starts, ends) if s < e), key=lambda span: span[1] - span[0]):
        cell = chart[start, end]
        _combine(chart, start, end, gaps, tables, scores, np.zeros(1, ITEM))
        cell[:] = _best([cell, leaves.get((start, end), cell[:0])], beam)
    return chart


def _best(parts: Sequence[Array], count: int) -> Array:
    items = np.concatenate(parts, dtype=ITEM) if len(parts[1]) else parts[0]
    return items[np.argsort(-items["score"], kind="stable")[:count]]


@kernel
def _combine(chart: Array, start: int, end: int, gaps: Array, tables: Any, scores: Scores, scratch: Array) -> None:
    """Fill a cell, as a heap with the worst item first. The lower two items rank, the less they are tried together."""
    places, _, beam = chart.shape
    cell, item = chart[start, end], scratch[0]
    for g in range(len(gaps)):
        middle, resume = gaps[g, 0], gaps[g, 1]
        if not start < middle <= resume < end:
            continue
        lefts, rights = chart[start, middle], chart[resume, end]
        for a in range(beam):
            if lefts[a].score == -np.inf:
                break
            for b in range(min(beam, _PAIRS_PER_ITEM * beam // (a + 1))):
                if rights[b].score == -np.inf:
                    break
                left, right = (start * places + middle) * beam + a, (resume * places + end) * beam + b
                if not lefts[a].used & LEFTWARD:
                    item.parent, item.child, item.leftward = left, right, 0
                    _try_rules(cell, item, lefts[a], rights[b], scores.gap[middle, resume, 0], tables, scores)
                item.parent, item.child, item.leftward = right, left, 1
                _try_rules(cell, item, rights[b], lefts[a], scores.gap[middle, resume, 1], tables, scores)


@inlined
def _try_rules(cell: Array, item: Any, parent: Any, child: Any, gap: Array, tables: Any, scores: Scores) -> None:
    starts, rules, scopes = tables
    pair, leftward = parent.form * len(scores.scope) + child.form, item.leftward
    base = parent.score + scores.scope[parent.form, PARENT, parent.scope]
    base += child.score + scores.scope[child.form, CHILD, child.scope]
    for number in range(starts[pair], starts[pair + 1]):
        rule = rules[number]
        scope = scopes[rule.action, parent.scope, child.scope]
        if scope < 0:
            continue
        item.score = (
            base
            + scores.rule[number, leftward]
            + scores.column[parent.form, PARENT, rule.i, parent.used]
            + scores.column[child.form, CHILD, rule.j, child.used]
            + scores.scopes[rule.action, leftward, parent.scope, child.scope]
            + scores.head[parent.head, PARENT, rule.link]
            + scores.head[child.head, CHILD, rule.link]
            + gap[rule.link]
        )
        executed = item.score + scores.scope[rule.result, EXECUTOR, scope] if _DEGREE <= scope <= _TEST else -np.inf
        if max(item.score, executed) > cell[0].score:
            item.form, item.head, item.rule = rule.result, parent.head, number
            item.used = parent.used | 1 << rule.i | leftward * LEFTWARD
            item.scope, item.executes = scope, 0
            _offer(cell, item)
            item.score, item.scope, item.executes = executed, _EXECUTED, scope
            _offer(cell, item)


@routine
def _offer(heap: Array, item: Any) -> None:
    """Put an item in place of the worst, if it is better."""
    if item.score <= heap[0].score:
        return
    hole = 0
    while 2 * hole + 1 < len(heap):
        worse = 2 * hole + 1
        if worse + 1 < len(heap) and heap[worse + 1].score < heap[worse].score:
            worse += 1
        if heap[worse].score >= item.score:
            break
        heap[hole] = heap[worse]
        hole = worse
    heap[hole] = item
