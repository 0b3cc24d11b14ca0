"""Learning from answers: search with the present weights, make the trees that answer rightly likelier, and repeat."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, vstack

from eqa.questions.executor import Unanswerable
from eqa.questions.parser import features
from eqa.questions.parser.chart import Array
from eqa.questions.parser.lexicon import Lexicon
from eqa.questions.parser.parsing import Parser
from eqa.questions.parser.trees import Tree, World

_LBFGS_STEPS = 40
_WIDER = 5


class Example(NamedTuple):
    """A tree is right if it gives each of the `answers` in its world. More worlds leave fewer right by luck."""

    words: Sequence[str]
    answers: Sequence[tuple[World, Any]]

    def is_answered_by(self, tree: Tree) -> bool:
        try:
            return all(world.answer(tree) == answer for world, answer in self.answers)
        except Unanswerable:
            return False


class _Beam(NamedTuple):
    """One example's trees: the counts of their features (trees, features), and which are `right`."""

    counts: csr_array
    right: Array


def train(
    lexicon: Lexicon,
    examples: Sequence[Example],
    rounds: int = 4,
    beam: int = 100,
    l2: float = 0.03,
    advance: Callable[[], None] | None = None,
    with_world: bool = False,
) -> Parser:
    """`advance` is called for each example in each round. `with_world` trains for `parse(words, world)`."""
    parser, beams = Parser(lexicon, beam=beam), {}
    numbers = features.numbering()
    for _ in range(rounds):
        for index, example in enumerate(examples):
            # Where no tree is right, a wider search may find one. Failing that, the last good beam is kept.
            for widen in (1, _WIDER):
                if found := _search(parser, example, numbers, with_world, widen):
                    beams[index] = found
                    break
            if advance:
                advance()
        if beams:
            start, prior = (np.array([w.get(name, 0.0) for name in numbers]) for w in (parser.weights, features.PRIOR))
            weights = _fit(list(beams.values()), start, prior, l2)
            parser = Parser(lexicon, dict(zip(numbers, weights.tolist(), strict=True)), beam)
    return parser


def _search(parser: Parser, example: Example, numbers: dict[str, int], with_world: bool, widen: int) -> _Beam | None:
    candidates = parser.candidates(example.words, example.answers[0][0] if with_world else None, widen)
    right = np.array([example.is_answered_by(candidate.tree) for candidate in candidates])
    return _Beam(features.counts([c.features for c in candidates], numbers), right) if right.any() else None


def _fit(beams: list[_Beam], start: Array, prior: Array, l2: float) -> Array:
    """Maximise the probability of the right answers, summed over the trees that give them."""
    for beam in beams:
        beam.counts.resize(len(beam.right), len(start))
    counts, right = vstack([beam.counts for beam in beams], format="csr"), np.concatenate([b.right for b in beams])
    counts.sum_duplicates()
    sizes = np.array([len(beam.right) for beam in beams])

    def loss(weights: Array) -> tuple[float, Array]:
        scores, offset = counts @ weights, weights - prior
        log_all, of_all = grouped_softmax(scores, sizes)
        log_right, of_right = grouped_softmax(np.where(right, scores, -np.inf), sizes)
        return (log_all - log_right).sum() + l2 / 2 * offset @ offset, (of_all - of_right) @ counts + l2 * offset

    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _LBFGS_STEPS}).x


def grouped_softmax(scores: Array, sizes: Array) -> tuple[Array, Array]:
    """For consecutive groups of scores, the log of each one's sum of exponentials, and each score's share of it."""
    starts = np.cumsum(sizes) - sizes
    highest = np.maximum.reduceat(scores, starts)
    shares = np.exp(scores - np.repeat(highest, sizes))
    totals = np.add.reduceat(shares, starts)
    return highest + np.log(totals), shares / np.repeat(totals, sizes)
