"""Answering without looking, from what was right in training."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from eqa.questions.vocabulary import split_words

_MOST_ANSWERS, _PENALTY, _ITERATIONS = 500, 0.5, 60


class CountingGuesser:
    """Answers with the commonest answer under the first of several ever broader keys that it has met."""

    def __init__(self, examples: Iterable[tuple[Sequence[Hashable], str]]) -> None:
        self._counts: dict[Hashable, Counter[str]] = defaultdict(Counter)
        for keys, answer in examples:
            for key in enumerate(keys):
                self._counts[key][answer] += 1

    def scores(self, keys: Sequence[Hashable], answers: Sequence[str]) -> NDArray[np.float64]:
        counts = [[self._counts[key].get(answer, 0) for answer in answers] for key in enumerate(keys)]
        return 1e-6 ** np.arange(len(keys)) @ np.array(counts, float)

    def guess(self, keys: Sequence[Hashable]) -> str:
        """Of equally common answers, the one met first."""
        return next((self._counts[key].most_common(1)[0][0] for key in enumerate(keys) if self._counts[key]), "")


def wording_keys(question: str) -> tuple[str, str]:
    """The whole question, and then its first two words."""
    return question, " ".join(split_words(question)[:2])


def guess_from_words(examples: Sequence[tuple[str, str]], questions: Sequence[str]) -> list[str]:
    """Fit a softmax regression on which words each question has, and answer some others with it."""
    # Imported here because scipy is slow to load, and only an audit needs it.
    from scipy import optimize, sparse, special

    answers = [answer for answer, _ in Counter(answer for _, answer in examples).most_common(_MOST_ANSWERS)]
    texts = {text: row for row, text in enumerate(dict.fromkeys([*(text for text, _ in examples), *questions]))}
    words: dict[str, int] = {}
    cells = [
        (row, words.setdefault(word, len(words)))
        for text, row in texts.items()
        for word in dict.fromkeys(["", *split_words(text)])
    ]
    bags = sparse.csr_array((np.ones(len(cells)), np.transpose(cells)))
    counts, columns = np.zeros((len(texts), len(answers))), {answer: n for n, answer in enumerate(answers)}
    for text, answer in examples:
        if answer in columns:
            counts[texts[text], columns[answer]] += 1

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        log_chances = special.log_softmax(bags @ flat.reshape(len(words), -1), axis=1)
        slope = bags.T @ (np.exp(log_chances) * counts.sum(axis=1, keepdims=True) - counts)
        return _PENALTY / 2 * flat @ flat - (counts * log_chances).sum(), _PENALTY * flat + slope.ravel()

    start = np.zeros(len(words) * len(answers))
    weights = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS}).x
    best = (bags @ weights.reshape(len(words), -1)).argmax(axis=1)
    return [answers[best[texts[text]]] for text in questions]
