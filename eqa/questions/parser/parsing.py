"""From words to the k best trees, each with its probability."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product, repeat
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from eqa.errors import InputError
from eqa.questions.executor import Unanswerable
from eqa.questions.parser import features
from eqa.questions.parser.chart import CHILD, EXECUTOR, ITEM, LEFTWARD, PARENT, Array, Scores, fill_chart
from eqa.questions.parser.features import Features
from eqa.questions.parser.grammar import COLUMNS, Action, Grammar, Scope, attach, shape_of
from eqa.questions.parser.lexicon import Lexicon, Trigger
from eqa.questions.parser.trees import Tree, World

MOST_WORDS = 40
_MOST_SKIPPED_TRIGGERS = 3


class Parse(NamedTuple):
    """`triggers` say which words the tree uses, and for what."""

    tree: Tree
    probability: float
    triggers: tuple[Trigger, ...]


class Candidate(NamedTuple):
    """A tree that the search found. Its `score` is the sum of the weights of its `features`."""

    tree: Tree
    score: float
    triggers: tuple[Trigger, ...]
    features: Features


def check_length(words: Sequence[str]) -> None:
    if len(words) > MOST_WORDS:
        raise InputError(f"{len(words):,} words are too many to parse; the most is {MOST_WORDS}")


class Parser:
    """`beam` is how many trees are kept for each span of words."""

    def __init__(self, lexicon: Lexicon, weights: Mapping[str, float] = {}, beam: int = 100) -> None:
        self.lexicon, self.weights, self.beam = lexicon, {**features.PRIOR, **weights}, beam
        self.grammar, names, rule_counts = _compile(lexicon)
        self._shapes, families = list(self.grammar.shapes), [shape.family for shape in self.grammar.shapes]
        scopes = range(len(Scope))
        self._word_scores = lru_cache(maxsize=4096)(self._score_word)
        self._tables = (
            (rule_counts @ np.array([self.weights.get(name, 0.0) for name in names])).reshape(-1, 2),
            self._table(features.of_column, self._shapes, range(2), range(COLUMNS), range(2 * LEFTWARD)),
            self._table(features.of_scope, families, range(3), scopes),
            self._table(features.of_scopes, range(len(Action)), range(2), scopes, scopes),
        )

    def parse(self, words: Sequence[str], world: World | None = None) -> list[Parse]:
        """The best trees, best first. With a `world`, whether a tree has an answer there counts too."""
        found = sorted(self.candidates(words, world), key=lambda candidate: -candidate.score)
        shares = softmax([candidate.score for candidate in found]).tolist() if found else []
        return [Parse(c.tree, share, c.triggers) for c, share in zip(found, shares, strict=True)]

    def answer(self, words: Sequence[str], world: World) -> Any:
        """The answer that is likeliest over all trees, or None if there is none."""
        shares: dict[Any, float] = defaultdict(float)
        for tree, probability, _ in self.parse(words, world):
            shares[world.answer(tree)] += probability
        return max(shares, key=shares.__getitem__, default=None)

    def candidates(self, words: Sequence[str], world: World | None = None, widen: int = 1) -> list[Candidate]:
        check_length(words)
        if not (triggers := list(self.lexicon.triggers(words))):
            return []
        found = _Search(self, words, triggers, self.beam * widen).best()
        return found if world is None else [c for candidate in found if (c := self._tried(candidate, words, world))]

    def score(self, names: Iterable[str]) -> float:
        return sum(map(self.weights.get, names, repeat(0.0)), 0.0)  # type: ignore[arg-type]

    def _tried(self, candidate: Candidate, words: Sequence[str], world: World) -> Candidate | None:
        try:
            more = features.of_answer(words, len(world.denote(candidate.tree).rows))
        except Unanswerable:
            return None
        return candidate._replace(score=candidate.score + self.score(more), features=candidate.features + more)

    def _table(self, names: Callable[..., Features], *axes: Sequence[Any]) -> Array:
        return np.array([self.score(names(*key)) for key in product(*axes)]).reshape([len(axis) for axis in axes])

    def _score_word(self, word: str) -> tuple[Array, Array]:
        """What a word adds to each link as a head, and when it is skipped."""
        axes = [word], range(2), list(self.grammar.links)
        return self._table(features.of_head, *axes)[0], self._table(features.of_skipped, *axes)[0]


@lru_cache(maxsize=4)
def _compile(lexicon: Lexicon) -> tuple[Grammar, list[str], csr_array]:
    """What does not depend on the weights: the grammar, and the names and counts of its rules' features."""
    grammar, numbers = Grammar(lexicon), features.numbering()
    counts = features.counts([features.of_rule(*key) for key in product(grammar.rules, range(2))], numbers)
    return grammar, list(numbers), counts


_of_rule = lru_cache(maxsize=1 << 14)(features.of_rule)


class _Search:
    """The chart of one question, and the way back from its items to trees."""

    def __init__(self, parser: Parser, words: Sequence[str], triggers: list[Trigger], beam: int) -> None:
        self.parser, self.grammar, self.words, self.triggers = parser, parser.grammar, words, triggers
        self.shapes = [shape_of(parser.lexicon.by_name[trigger.predicate]) for trigger in triggers]
        self.needed = {w for t in triggers if parser.lexicon.strict and not t.guessed for w in range(t.start, t.end)}
        self.chart = fill_chart(self.grammar, self._scores(), self._leaves(), self._gaps(), beam)
        self._built: dict[int, tuple[Tree, tuple[Trigger, ...], Features]] = {}

    def best(self) -> list[Candidate]:
        """Of all whole trees, with each column that they could be asked for."""
        parser, size = self.parser, len(self.words)
        first, last = min(self.needed, default=size), max(self.needed, default=0)
        whole = (self.chart["score"] > -np.inf) & (self.chart["scope"] <= Scope.EXECUTED)
        whole[first + 1 :] = whole[:, : last + 1] = False
        indices = np.flatnonzero(whole)
        items = self.chart.ravel()[indices]
        kinds, kind_of = np.unique(items["form"] * LEFTWARD + items["used"] % LEFTWARD, return_inverse=True)
        roots = [self._roots(*divmod(kind, LEFTWARD)) for kind in kinds.tolist()]
        added = np.array([[parser.score(names) if names else -np.inf for names in root] for root in roots])
        scores = (items["score"][:, None] + added.reshape(-1, COLUMNS)[kind_of]).ravel()
        found = []
        for place in np.argsort(-scores, kind="stable")[
            : min(self.chart.shape[-1], np.isfinite(scores).sum())
        ].tolist():
            row, column = divmod(place, COLUMNS)
            tree, triggers, names = self._build(int(indices[row]))
            late = features.of_root_word(self.words, items["head"][row])
            score, names = float(scores[place]) + parser.score(late), names + roots[kind_of[row]][column] + late
            found.append(Candidate(("column", column, tree), score, triggers, names))
        return found

    def _roots(self, form: int, used: int) -> list[Features]:
        shape = self.parser._shapes[form]
        columns = shape.arity if shape.role == "relation" else 0
        return [features.of_root(self.words, shape, j, used) if j < columns else () for j in range(COLUMNS)]

    def _scores(self) -> Scores:
        heads, skipped = zip(*map(self.parser._word_scores, self.words), strict=True)
        so_far = np.cumsum([0 * skipped[0], *skipped], axis=0)
        gap = so_far[None] - so_far[:, None]
        gap[np.diag_indices(len(gap))] = self.parser._word_scores("")[1]
        return Scores(*self.parser._tables, np.array(heads), gap)

    def _leaves(self) -> dict[tuple[int, int], Array]:
        leaves = defaultdict(list)
        for number, (trigger, shape) in enumerate(zip(self.triggers, self.shapes, strict=True)):
            score = self.parser.score(features.of_trigger(self.words, trigger, shape.family))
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

    def _build(self, index: int) -> tuple[Tree, tuple[Trigger, ...], Features]:
        if index not in self._built:
            item = _Item(*self.chart.item(index))
            self._built[index] = self._leaf(item.parent) if item.rule < 0 else self._branch(item)
        return self._built[index]

    def _leaf(self, number: int) -> tuple[Tree, tuple[Trigger, ...], Features]:
        trigger = self.triggers[number]
        return ("all", trigger.predicate), (trigger,), features.of_trigger(self.words, trigger, self.shapes[number][0])

    def _branch(self, item: _Item) -> tuple[Tree, tuple[Trigger, ...], Features]:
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
