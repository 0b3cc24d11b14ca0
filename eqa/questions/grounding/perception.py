"""Classifiers that turn a scene into a world, and the reading of statements about it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from eqa.questions.grounding.forms import RELATION, forms_of
from eqa.questions.parser.trees import Row, World

Array = NDArray[Any]

_DRAWS = 200


@dataclass(frozen=True, eq=False)
class Scene:
    """What is perceived: features of `things` (n, f), and of ordered `pairs` of them (n, n, g). Things are numbered."""

    things: Array
    pairs: Array


class Reading(NamedTuple):
    """The things that a statement is about, and each of them with the landmark that it is related to, if any."""

    denotation: frozenset[int]
    grounding: frozenset[Row]


@dataclass(frozen=True)
class Grounder:
    """A logistic classifier for each word, with its bias last, and the `weights` of the forms' features."""

    categories: Mapping[str, Array]
    relations: Mapping[str, Array]
    weights: Mapping[str, float]
    most_relations: int = 2

    def chances(self, scene: Scene, predicate: str) -> Array:
        """How likely a category is of each thing, or a relation of each pair. An unknown word is true of all."""
        word = predicate.removesuffix(RELATION.format(""))
        if word == predicate:
            return _classify(scene.things, self.categories.get(word))
        return _classify(scene.pairs, self.relations.get(word)) * (1 - np.eye(len(scene.things)))

    def read(self, words: Sequence[str], scene: Scene) -> Reading:
        """The likeliest reading, over forms and the worlds that the scene may be. A statement is about something."""
        forms = forms_of(words, self.most_relations)
        shares = softmax([sum(self.weights.get(name, 0.0) for name in names) for _, names in forms])
        rng, chances = np.random.default_rng(0), cache(lambda predicate: self.chances(scene, predicate))

        def facts(predicate: str) -> list[Row]:
            return rows_of(rng.random(chances(predicate).shape) < chances(predicate))

        trees = (forms[drawn][0].tree for drawn in rng.choice(len(forms), _DRAWS, p=shares))
        groundings = [frozenset(rows) for tree in trees if (rows := World(facts).denote(tree).rows)]
        readings = [Reading(frozenset(row[0] for row in rows), rows) for rows in groundings]
        denotations, counts = Counter(reading.denotation for reading in readings), Counter(readings)
        nothing = Reading(frozenset(), frozenset())
        return max(counts, key=lambda reading: (denotations[reading.denotation], counts[reading]), default=nothing)


def rows_of(truth: Array) -> list[Row]:
    """The places where an array is true."""
    return list(zip(*(axis.tolist() for axis in truth.nonzero()), strict=True))


def _classify(features: Array, weights: Array | None) -> Array:
    return np.ones(features.shape[:-1]) if weights is None else expit(features @ weights[:-1] + weights[-1])
