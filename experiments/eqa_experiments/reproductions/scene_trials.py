"""LSP's experiment: leave one scene out, and score denotations and groundings for each kind of statement."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eqa.questions.grounding.learning import Lesson, learn
from eqa.questions.grounding.perception import Array, Scene
from eqa.questions.parser.trees import World
from eqa_experiments.reproductions.scene_files import LabelledScene

_LENGTH = 4.0
"""The usual length of a pair's features, and of a thing's shape features, which would drown the six of colour."""


class Variant(NamedTuple):
    most_relations: int
    all_labels: bool


VARIANTS = {"LSP-CAT": Variant(0, False), "LSP-F": Variant(2, True), "LSP-W": Variant(2, False)}


class Trial(NamedTuple):
    """Whether a statement of some `kind` got the right denotation, and the right grounding."""

    kind: str
    denotation: bool
    grounding: bool


def hold_out(scenes: Sequence[LabelledScene], columns: Sequence[str], held: int, variant: Variant) -> Iterator[Trial]:
    """A true grounding comes from the true form and facts, so a statement with no form cannot have its right."""
    lessons, test = [each.lesson for each in scenes], scenes[held].lesson
    training = lessons[:held] + lessons[held + 1 :]
    scaling = _Scaling([lesson.scene for lesson in training], columns)
    training = [replace(lesson, scene=scaling(lesson.scene)) for lesson in training]
    grounder = learn(training if variant.all_labels else list(map(_weak, training)), variant.most_relations)
    scene, truth = scaling(test.scene), World(lambda predicate: test.facts.get(predicate, ()))
    for (words, meant, form), kind in zip(test.statements, scenes[held].kinds, strict=True):
        denotation, grounding = grounder.read(words, scene)
        yield Trial(kind, denotation == meant, form is not None and grounding == set(truth.denote(form.tree).rows))


def _weak(lesson: Lesson) -> Lesson:
    return Lesson(lesson.scene, [statement._replace(form=None) for statement in lesson.statements])


class _Scaling:
    """Standardises features as the training scenes have them.

    It also turns the things' 1,410 features into the few dozen directions that the training things span. That changes
    no classifier, since the penalty on weights keeps them in that span.
    """

    def __init__(self, scenes: Sequence[Scene], columns: Sequence[str]) -> None:
        things = np.concatenate([scene.things for scene in scenes])
        pairs = np.concatenate([scene.pairs[~np.eye(len(scene.things), dtype=bool)] for scene in scenes])
        is_shape = np.array([name.isdigit() for name in columns])
        self.thing_mean, self.pair_mean = things.mean(0), pairs.mean(0)
        self.pair_scale = _inverse_spread(pairs) * _LENGTH / np.sqrt(pairs.shape[1])
        scale = _inverse_spread(things) * np.where(is_shape, _LENGTH / np.sqrt(max(is_shape.sum(), 1)), 1)
        self.projection = scale[:, None] * np.linalg.svd((things - self.thing_mean) * scale, full_matrices=False).Vh.T

    def __call__(self, scene: Scene) -> Scene:
        return Scene(
            (scene.things - self.thing_mean) @ self.projection, (scene.pairs - self.pair_mean) * self.pair_scale
        )


def _inverse_spread(rows: Array) -> Array:
    spread = rows.std(0)
    return 1 / np.where(spread > 1e-6, spread, np.inf)
