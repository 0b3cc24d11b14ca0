"""The log-linear model: its weights, laid out as the tables that the search reads."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from eqa.questions.parser import features
from eqa.questions.parser.chart import LEFTWARD, Array, Scores
from eqa.questions.parser.features import Features
from eqa.questions.parser.grammar import COLUMNS, Action, Grammar, Scope
from eqa.questions.parser.lexicon import Lexicon


class Model:
    def __init__(self, lexicon: Lexicon, weights: Mapping[str, float]) -> None:
        self.lexicon, self.weights = lexicon, {**features.PRIOR, **weights}
        self.grammar, names, rule_counts = _compile(lexicon)
        self.shapes, families = list(self.grammar.shapes), [shape.family for shape in self.grammar.shapes]
        scopes = range(len(Scope))
        self._word_scores = lru_cache(maxsize=4096)(self._score_word)
        self._tables = (
            (rule_counts @ np.array([self.weights.get(name, 0.0) for name in names])).reshape(-1, 2),
            self._table(features.of_column, self.shapes, range(2), range(COLUMNS), range(2 * LEFTWARD)),
            self._table(features.of_scope, families, range(3), scopes),
            self._table(features.of_scopes, range(len(Action)), range(2), scopes, scopes),
        )

    def score(self, names: Iterable[str]) -> float:
        return sum(filter(None, map(self.weights.get, names)), 0.0)

    def scores_for(self, words: Sequence[str]) -> Scores:
        heads, skipped = zip(*map(self._word_scores, words), strict=True)
        so_far = np.cumsum([0 * skipped[0], *skipped], axis=0)
        gap = so_far[None] - so_far[:, None]
        gap[np.diag_indices(len(gap))] = self._word_scores("")[1]
        return Scores(*self._tables, np.array(heads), gap)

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
