from contextlib import closing
from itertools import islice

import numpy as np
import pytest
import torch

from builders import TINY
from eqa.questions.vocabulary import Vocabulary, base_vocabulary
from eqa_agents.concepts import Lexicon
from eqa_agents.model import Model
from eqa_agents.pacman import KeptFrames, Pacman
from eqa_envs.outcomes import play
from eqa_envs.protocol import Briefing
from eqa_envs.rollout import env_for, rollout
from eqa_envs.sensors import Sensors
from eqa_experiments.training.presets import PRESETS


@pytest.fixture
def model():
    torch.manual_seed(0)
    return Model(TINY.model, base_vocabulary())


def test_the_paper_preset_has_the_originals_sizes():
    model = Model(PRESETS["paper"].model, base_vocabulary())
    frames = torch.zeros(1, 224, 224, 3, dtype=torch.uint8)
    assert model.vision.encode(frames).shape == (1, 32, 10, 10)
    assert [output.shape[1:] for output in model.vision.decode(frames)] == [(3, 56, 56), (1, 56, 56), (32, 56, 56)]
    assert (model.navigator.planner.input_size, model.navigator.planner.hidden_size) == (128 + 64 + 32, 1024)
    assert (model.navigator.question.lstm.hidden_size, model.navigator.question.lstm.num_layers) == (64, 2)
    assert model.navigator.controller[0].out_features == 256


@pytest.mark.parametrize(
    ("question", "thing", "room"),
    [
        ("What color is the table lamp?", "table lamp", "unknown"),
        ("what is on the table by the sofa in the dining room?", "table", "dining room"),
        ("how many chairs are in the kitchen?", "chair", "kitchen"),
        ("is it raining?", "unknown", "unknown"),
    ],
)
def test_a_question_names_its_first_and_longest_class_and_room(question, thing, room):
    lexicon = Lexicon(**dict(base_vocabulary()))
    assert lexicon.named([question]).tolist() == [[lexicon.classes.index(thing), lexicon.rooms.index(room)]]


def test_the_controller_repeats_the_planners_move_for_at_most_five_steps(model, dataset):
    with torch.no_grad():
        model.navigator.controller[-1].bias += 50
        model.navigator.choose.bias[3] -= 50
    (outcome,) = play(Pacman(model), dataset, dataset.select("all", "t10")[:1], "t10")
    assert outcome.notes == {step: "controller" if step % 5 else "planner" for step in range(200) if step % 5 < 2}
    assert all(len(set(outcome.moves[i : i + 5])) == 1 for i in range(0, 200, 5))


def test_results_do_not_depend_on_order_or_batching(model, dataset):
    def summary(numbers, batch):
        return sorted((o.number, o.moves, o.answer) for o in play(Pacman(model), dataset, numbers, "t10", batch))

    numbers = dataset.select("all", "t10")[:12]
    assert summary(numbers, 12) == summary(numbers[::-1], 5)


@pytest.mark.parametrize(
    ("worths", "kept"),
    [([0], {0}), ([0, 0], {0, 1}), ([0] * 8, {3, 4, 5, 6, 7}), ([9, 1, 8, 2, 7, 3, 6, 5, 0], {0, 2, 4, 6, 7})],
)
def test_an_episode_is_answered_from_its_own_best_frames(model, worths, kept):
    frames = KeptFrames(model, 1)
    for step, worth in enumerate(worths):
        frames.add(np.arange(1), np.full((1, 16, 32, 3), step, np.uint8), np.float32([worth]), step)
    assert set(np.unique(frames.frames).tolist()) == kept


def test_a_navigator_that_does_not_hear_the_question_walks_alike_for_all(dataset):
    deaf = Model(TINY.model.model_copy(update={"hears_question": False}), dataset.vocabulary)
    frames = np.random.default_rng(0).integers(256, size=(1, 16, 32, 3), dtype=np.uint8).repeat(2, axis=0)
    asked = "what color is the sofa?", "what is on the bed in the bedroom?"
    for model, alike in ((deaf, True), (Model(TINY.model, dataset.vocabulary), False)):
        agent = Pacman(model)
        agent.reset(Briefing(asked, (), dataset.camera, np.zeros(2, np.uint64)))
        agent.act(np.arange(2), {"rgb": frames})
        assert [torch.allclose(*each, atol=1e-5) for each in (agent.route, agent.before.question)] == [alike] * 2


def test_dead_reckoning_agrees_with_the_simulator(model, dataset):
    agent, questions = Pacman(model), dataset.select("all", "t10")[:16]
    with torch.no_grad():
        model.navigator.choose.bias += torch.tensor([1, 0, 0, -50])
    with closing(env_for(agent, dataset, 16)) as env:
        odometry, bumps = Sensors(env.simulator, ["odometry"], dataset.camera, "cpu", 1), 0
        steps = rollout(env, agent, dataset.episodes(questions, "t10"), np.arange(16, dtype=np.uint64))
        for step in islice(steps, 60):
            truth, bumps = odometry.read(step.rows)["odometry"], bumps + env.simulator.state["collided"].sum()
        next(steps)
    assert bumps > 20 and agent.trail.points == pytest.approx(truth[:, 1::-1], abs=1e-4)


def test_weights_are_matched_to_a_dataset_by_string(dataset):
    own = Vocabulary(
        words=("<pad>", "unknown", "color"), answers=("<pad>", "unknown", "teal", "red"), classes=("<pad>", "unknown")
    )
    outcomes = list(play(Pacman(Model(TINY.model, own)), dataset, dataset.select("all", "t10")[:3], "t10"))
    assert [outcome.answer for outcome in outcomes] == ["red"] * 3
