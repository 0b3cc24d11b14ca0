"""How likely each thing is to be in each form's denotation when every fact is uncertain, and the gradient of that.

It is what the executor gives on average over drawn worlds, with the things taken to be independent of each other.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from eqa.questions.grounding.forms import Form, Phrase
from eqa.questions.grounding.perception import Array

_NEARLY_ONE = 1 - 1e-9


class Forms:
    """Forms, each with the number of its scene, packed so that all are evaluated at once."""

    def __init__(
        self, forms: Sequence[tuple[int, Form]], categories: Sequence[str], relations: Sequence[str], scenes: int
    ) -> None:
        category, relation = ({word: n for n, word in enumerate(words)} for words in (categories, relations))
        phrases: dict[Hashable, int] = {}
        phrase_words: list[list[int]] = []

        def phrase(scene: int, words: Phrase) -> list[int]:
            if (scene, words) not in phrases:
                phrases[scene, words] = len(phrases)
                phrase_words.append([scene * len(categories) + category[word] for word in words])
            return [phrases[scene, words]]

        subjects = [
            [phrase(s, form.subjects[k]) if k < len(form.subjects) else [] for s, form in forms] for k in (0, 1)
        ]
        self._linked = [np.flatnonzero([len(form.links) > k for _, form in forms]) for k in (0, 1)]
        links = [[(scene, form.links[k]) for scene, form in forms if len(form.links) > k] for k in (0, 1)]
        landmarks = [[phrase(scene, link.landmark) for scene, link in some] for some in links]
        words = [[[scene * len(relations) + relation[link.relation]] for scene, link in some] for some in links]
        self._subjects = [_picker(rows, len(phrases)) for rows in subjects]
        self._landmarks = [_picker(rows, len(phrases)) for rows in landmarks]
        self._relations = [_picker(rows, scenes * len(relations)) for rows in words]
        self._phrases = _picker(phrase_words, scenes * len(categories))
        self._chained = np.array([form.chained for _, form in forms])[:, None]

    def evaluate(self, categories: Array, relations: Array) -> tuple[Array, Callable[[Array], tuple[Array, Array]]]:
        """From the chances of categories (scenes, words, n) and relations (scenes, words, n, n) to (forms, n).

        The function takes a gradient of the result back to those of the two arguments.
        """
        n, (first, second), chained = categories.shape[-1], self._linked, self._chained
        words, pairs = categories.reshape(-1, n).clip(1e-300), relations.reshape(-1, n * n)
        phrases = np.exp(self._phrases @ np.log(words))
        a, b = (picker @ phrases for picker in self._subjects)
        near, far = (picker @ phrases for picker in self._landmarks)
        related = [(picker @ pairs).reshape(-1, n, n) for picker in self._relations]
        subject, has_first, has_second = a + b - a * b, np.ones_like(a), np.ones_like(a)
        has_second[second], back_second = _some(related[1], far)
        of_landmark, of_subject = np.where(chained, has_second, 1)[first], np.where(chained, 1, has_second)
        has_first[first], back_first = _some(related[0], near * of_landmark)

        def backward(d_out: Array) -> tuple[Array, Array]:
            d_subject = d_out * has_first * of_subject
            d_related, d_near = back_first((d_out * subject * of_subject)[first])
            d_second = d_out * subject * has_first * ~chained
            d_second[first] += d_near * near * chained[first]
            d_further, d_far = back_second(d_second[second])
            parts = d_subject * (1 - b), d_subject * (1 - a), d_near * of_landmark, d_far
            d_phrases = _gather([*self._subjects, *self._landmarks], parts)
            d_pairs = _gather(self._relations, [d.reshape(-1, n * n) for d in (d_related, d_further)])
            d_words = self._phrases.T @ (d_phrases * phrases) / words
            return d_words.reshape(categories.shape), d_pairs.reshape(relations.shape)

        return subject * has_first * of_subject, backward


def _some(related: Array, landmarks: Array) -> tuple[Array, Callable[[Array], tuple[Array, Array]]]:
    """The chance that each thing is related to some landmark."""
    misses = 1 - related * landmarks[:, None] * _NEARLY_ONE
    none = misses.prod(axis=2)

    def backward(d_out: Array) -> tuple[Array, Array]:
        d_hits = (d_out * none)[:, :, None] / misses
        return d_hits * landmarks[:, None], np.einsum("fxy,fxy->fy", d_hits, related)

    return 1 - none, backward


def _picker(rows: Sequence[Sequence[int]], width: int) -> csr_array:
    """The matrix that adds up, for each of `rows`, those rows of a table that it lists."""
    columns = np.array([column for row in rows for column in row], np.int64)
    return csr_array((np.ones(len(columns)), columns, np.cumsum([0, *map(len, rows)])), shape=(len(rows), width))


def _gather(pickers: Sequence[csr_array], gradients: Sequence[Array]) -> Any:
    return sum(picker.T @ gradient for picker, gradient in zip(pickers, gradients, strict=True))
