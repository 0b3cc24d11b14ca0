"""Training the parser and the classifiers together, by L-BFGS on the likelihood of the statements' denotations."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from eqa.questions.grounding.forms import PRIOR, RELATION, Form, forms_of
from eqa.questions.grounding.likelihood import Forms
from eqa.questions.grounding.perception import Array, Grounder, Scene
from eqa.questions.parser import features
from eqa.questions.parser.learning import grouped_softmax
from eqa.questions.parser.trees import Row

_TRUE_AT_FIRST = 2.0
"""The bias that a category starts with: a word rules nothing out until there is a reason."""
_SLIP = 0.005
"""How often a speaker names a thing that does not fit, or leaves out one that does."""


class Statement(NamedTuple):
    """Weak supervision is the `denotation` alone. Full supervision adds the `form`, where there is one."""

    words: Sequence[str]
    denotation: frozenset[int]
    form: Form | None = None


@dataclass(frozen=True)
class Lesson:
    """A scene and what was said of it. Full supervision adds `facts`: all the rows of some predicates."""

    scene: Scene
    statements: Sequence[Statement]
    facts: Mapping[str, Collection[Row]] = field(default_factory=dict)


def learn(lessons: Sequence[Lesson], most_relations: int = 2, l2: float = 0.5, steps: int = 80) -> Grounder:
    """With `most_relations` 0, only categories are learned."""
    objective = Objective(lessons, most_relations, l2)
    found = minimize(objective, objective.prior, jac=True, method="L-BFGS-B", options={"maxiter": steps})
    categories, relations, weights = objective.split(found.x)
    return Grounder(
        dict(zip(objective.categories.words, categories, strict=True)),
        dict(zip(objective.relations.words, relations, strict=True)),
        dict(zip(objective.numbers, weights.tolist(), strict=True)),
        most_relations,
    )


class _Classifiers:
    """Those of one kind, on all scenes at once. `inputs` are (scenes, ..., features), and `real` marks what exists."""

    def __init__(self, names: Mapping[str, str], inputs: Array, real: Array, lessons: Sequence[Lesson]) -> None:
        self.words, self.real = list(names), real[:, None]
        self.inputs = np.concatenate([inputs, np.ones_like(inputs[..., :1])], axis=-1)
        self.shape = len(names), self.inputs.shape[-1]
        self.signs = np.zeros((len(lessons), len(names), *real.shape[1:]))
        for scene, lesson in enumerate(lessons):
            for number, name in enumerate(names.values()):
                if name in lesson.facts:
                    self.signs[scene, number] = -1
                    for row in lesson.facts[name]:
                        self.signs[scene, number, *row] = 1
        self.signs *= self.real
        self.given = self.signs.nonzero()

    def logits(self, weights: Array) -> Array:
        return np.moveaxis(np.tensordot(self.inputs, weights, (-1, 1)), -1, 1)

    def backward(self, logits: Array, chances: Array, d_chances: Array) -> tuple[float, Array]:
        """The loss on the given facts, and the weights' gradient for both it and `d_chances`."""
        signs, d_logits = self.signs[self.given], d_chances * chances * (1 - chances)
        margins = signs * logits[self.given]
        d_logits[self.given] -= signs * expit(-margins)
        gradient = np.tensordot(np.moveaxis(d_logits, 1, 0), self.inputs, self.inputs.ndim - 1)
        return -log_expit(margins).sum(), gradient.ravel()


class Objective:
    """The loss and its gradient, as a function of all weights in one vector."""

    def __init__(self, lessons: Sequence[Lesson], most_relations: int, l2: float) -> None:
        said = [(scene, statement) for scene, lesson in enumerate(lessons) for statement in lesson.statements]
        choices = [forms_of(statement.words, most_relations) for _, statement in said]
        forms = [(scene, form) for (scene, _), some in zip(said, choices, strict=True) for form, _ in some]
        self.l2, self.sizes, self.numbers = l2, np.array(list(map(len, choices))), features.numbering()
        self.counts = features.counts([names for some in choices for _, names in some], self.numbers)
        self.allowed = np.concatenate([_allowed(s.form, some) for (_, s), some in zip(said, choices, strict=True)])

        links = {link for _, form in forms for link in form.links}
        phrases = {phrase for _, form in forms for phrase in form.subjects} | {link.landmark for link in links}
        relations = {word: RELATION.format(word) for word, _ in sorted(links)}
        things, pairs, real = _stacked([lesson.scene for lesson in lessons])
        apart = real[:, :, None] & real[:, None] & ~np.eye(real.shape[1], dtype=bool)
        self.categories = _Classifiers({w: w for w in sorted(set().union(*phrases))}, things, real, lessons)
        self.relations = _Classifiers(relations, pairs, apart, lessons)
        self.forms = Forms(forms, self.categories.words, self.relations.words, len(lessons))
        meant = [[thing in statement.denotation for thing in range(real.shape[1])] for _, statement in said]
        self.meant = np.repeat(meant, self.sizes, axis=0)

        self.prior = np.zeros(np.prod(self.categories.shape) + np.prod(self.relations.shape) + len(self.numbers))
        categories, _, weights = self.split(self.prior)
        categories[:, -1], weights[:] = _TRUE_AT_FIRST, [PRIOR.get(name, 0.0) for name in self.numbers]

    def split(self, vector: Array) -> tuple[Array, Array, Array]:
        shapes = self.categories.shape, self.relations.shape
        categories, relations, weights = np.split(vector, np.cumsum(np.prod(shapes, axis=1)))
        return categories.reshape(shapes[0]), relations.reshape(shapes[1]), weights

    def __call__(self, vector: Array) -> tuple[float, Array]:
        *classifiers, weights = self.split(vector)
        kinds, offset = (self.categories, self.relations), vector - self.prior
        logits = [kind.logits(some) for kind, some in zip(kinds, classifiers, strict=True)]
        chances = [expit(some) * kind.real for kind, some in zip(kinds, logits, strict=True)]
        denoted, backward = self.forms.evaluate(*chances)
        fits = _SLIP + (1 - 2 * _SLIP) * np.where(self.meant, denoted, 1 - denoted)
        scores = self.counts @ weights
        log_all, of_all = grouped_softmax(scores, self.sizes)
        log_right, of_right = grouped_softmax(np.where(self.allowed, scores + np.log(fits).sum(1), -np.inf), self.sizes)
        d_chances = backward(of_right[:, None] * np.where(self.meant, -1, 1) * (1 - 2 * _SLIP) / fits)
        losses, gradients = zip(
            *map(_Classifiers.backward, kinds, logits, chances, d_chances, strict=True), strict=True
        )
        loss = (log_all - log_right).sum() + sum(losses) + self.l2 / 2 * offset @ offset
        return loss, np.concatenate([*gradients, (of_all - of_right) @ self.counts]) + self.l2 * offset


def _allowed(given: Form | None, choices: Sequence[tuple[Form, features.Features]]) -> list[bool]:
    """The forms that say all that the given one does, by the same relations; or all of them, if none does."""
    agree = [given is not None and _covers(form, given) for form, _ in choices]
    return agree if any(agree) else [True] * len(choices)


def _covers(form: Form, given: Form) -> bool:
    ours, theirs = ([*f.subjects, *(link.landmark for link in f.links)] for f in (form, given))
    same_plan = [link.relation for link in form.links] == [link.relation for link in given.links]
    return same_plan and len(ours) == len(theirs) and all(map(set.issuperset, map(set, ours), theirs, strict=True))


def _stacked(scenes: Sequence[Scene]) -> tuple[Array, Array, Array]:
    """The scenes' features, padded to one number of things, and which things are real."""
    counts = np.array([len(scene.things) for scene in scenes])
    extra = counts.max() - counts
    things = [np.pad(scene.things, [(0, n), (0, 0)]) for scene, n in zip(scenes, extra, strict=True)]
    pairs = [np.pad(scene.pairs, [(0, n), (0, n), (0, 0)]) for scene, n in zip(scenes, extra, strict=True)]
    return np.array(things), np.array(pairs), np.arange(counts.max()) < counts[:, None]
