from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import thing
from eqa.questions.executor import Unanswerable
from eqa.questions.grounding.forms import Form, Link, forms_of
from eqa.questions.grounding.learning import Lesson, Objective, Statement, learn
from eqa.questions.grounding.likelihood import Forms
from eqa.questions.grounding.perception import Scene, rows_of
from eqa.questions.grounding.spatial import spatial_facts
from eqa.questions.grounding.spatial_training import agreement, learn_sides
from eqa.questions.parser.trees import World

LONG = ["cup", "and", "box", "beside", "lamp", "on", "desk"]


def shelf(seed, count=4):
    """Cups and boxes in a row, and what may be said of them."""
    rng = Random(seed)
    kinds, places = ["cup", "box", *rng.choices(["cup", "box"], k=count - 2)], rng.sample(range(count), count)
    scene = Scene(
        3.0 * (np.array(kinds)[:, None] == ["cup", "box"]), 3.0 * np.subtract.outer(places, places)[..., None]
    )
    of = {kind: {n for n in range(count) if kinds[n] == kind} for kind in ("cup", "box")}
    statements = [Statement(["the", kind], frozenset(of[kind])) for kind in of]
    for a, b in (("cup", "box"), ("box", "cup")):
        for word, sign in (("before", 1), ("after", -1)):
            if meant := {x for x in of[a] for y in of[b] if sign * places[x] < sign * places[y]}:
                statements.append(Statement([a, word, "the", b], frozenset(meant)))
    return Lesson(scene, statements)


@given(st.integers(0, 10_000))
def test_the_likelihood_agrees_with_the_executor_when_facts_are_sure(seed):
    rng, forms = np.random.default_rng(seed), [form for form, _ in forms_of(LONG)]
    categories, relations = rng.random((1, len(LONG), 4)) < 0.75, rng.random((1, len(LONG), 4, 4)) < 0.4
    facts = {word: categories[0, n] for n, word in enumerate(LONG)}
    facts |= {f"{word}-rel": relations[0, n] for n, word in enumerate(LONG)}
    world = World(lambda predicate: rows_of(facts[predicate]))
    chances, _ = Forms([(0, form) for form in forms], LONG, LONG, 1).evaluate(1.0 * categories, 1.0 * relations)
    assert any(form.chained and len(form.subjects) == 2 for form in forms)
    assert [set(np.flatnonzero(row > 0.5)) for row in chances] == [world.answer(form.tree) for form in forms]


def test_the_gradient_is_that_of_the_loss():
    given_form = Form((("cup",),), (Link("on", ("desk",)),))
    said = [Statement(LONG, frozenset({0, 2})), Statement(["cup", "on", "desk"], frozenset({1}), given_form)]
    labelled = Lesson(shelf(1, 3).scene, said, {"cup": [(0,)], "on-rel": [(0, 1)]})
    objective, rng = Objective([shelf(0), labelled], 2, 0.1), np.random.default_rng(0)
    at = objective.prior + rng.normal(0, 0.2, objective.prior.shape)
    for step in rng.normal(0, 1e-6, (5, len(at))):
        assert (objective(at + step)[0] - objective(at - step)[0]) / 2 == pytest.approx(objective(at)[1] @ step, 1e-4)


def test_relations_are_learned_from_denotations_and_categories_alone_cannot_stand_in():
    taught, asked = [shelf(seed) for seed in range(12)], [shelf(seed) for seed in range(20, 26)]

    def accuracy(grounder):
        return np.mean(
            [grounder.read(s.words, each.scene).denotation == s.denotation for each in asked for s in each.statements]
        )

    grounder = learn(taught)
    assert accuracy(grounder) == 1 and accuracy(learn(taught, most_relations=0)) < 0.9
    row = Scene(3.0 * np.eye(2)[[0, 1, 0]], 3.0 * np.subtract.outer(range(3), range(3))[..., None])
    assert grounder.read(["shiny", "cup", "after", "the", "box"], row) == ({2}, {(2, 1)})
    assert grounder.read(["the"], row).denotation == {0, 1, 2}


@given(st.floats(0, 360))
def test_sides_turn_with_the_landmark(yaw_deg):
    sin, cos = np.sin(np.radians(yaw_deg)), np.cos(np.radians(yaw_deg))
    # Somebody who looks at a sofa that faces +z has -x on their left.
    places = {"left of": (-1.5, 0), "right of": (1.5, 0), "in front of": (0, 1.1), "behind": (0, -1.1), "far": (0, 4)}
    objects = [thing("sofa", 0, 0, (2, 0.9, 0.9), yaw_deg=yaw_deg), thing("hidden", 0, 1.1, enclosed=True)]
    objects += [thing(name, x * cos + z * sin, z * cos - x * sin, room="west") for name, (x, z) in places.items()]
    for side, rows in spatial_facts(objects).items():
        assert [a for a, b in rows if b == "sofa"] == [side]


def test_the_shipped_sides_agree_with_the_speaker_and_can_be_learned_again(houses):
    assert min(min(scores) for scores in agreement(None, houses[:2]).values()) > 0.7
    assert min(recall for _, recall in agreement(learn_sides(houses[2:], 60), houses[:2]).values()) > 0.7


def test_a_crowded_room_is_refused():
    assert spatial_facts([])["behind"] == []
    with pytest.raises(Unanswerable, match="at most 300"):
        spatial_facts([thing("box", 1, 1)] * 301)
