import numpy as np
import pytest
import torch

from builders import TINY, one_question, thing, tiny_with, two_rooms
from eqa_agents.learning.answering import train_answerer
from eqa_agents.learning.imitation import imitate
from eqa_agents.learning.practice import Practice
from eqa_agents.learning.pretrain import pretrain
from eqa_agents.learning.trajectories import join, record
from eqa_agents.model import Model
from eqa_agents.pacman import Pacman
from eqa_agents.settings import ModelSettings


def fresh(dataset, settings=TINY.model):
    torch.manual_seed(0)
    return Model(settings, dataset.vocabulary)


def changed_parts(model, learn):
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    reports = list(learn)
    return reports, {
        name.split(".")[0] for name, tensor in model.state_dict().items() if not tensor.equal(before[name])
    }


def test_pretraining_lowers_all_three_losses(dataset):
    model = fresh(dataset)
    reports, changed = changed_parts(
        model, pretrain(model, dataset, tiny_with("pretrain", steps=4000, batch=16, learning_rate=0.02))
    )
    assert changed == {"vision"}
    for loss in ("rgb_loss", "depth_loss", "semantic_loss"):
        assert np.mean([report[loss] for report in reports[-5:]]) < 0.7 * reports[0][loss]


def test_the_answerer_learns_while_the_rest_is_frozen(dataset):
    model, settings = (
        fresh(dataset),
        tiny_with("answerer", steps=20_000, envs=64, batch=64, reuse=15, learning_rate=0.01),
    )
    reports, changed = changed_parts(model, train_answerer(model, dataset, settings))
    assert changed == {"answerer"}
    assert reports[0]["accuracy"] < 0.1 < 0.3 < np.mean([report["accuracy"] for report in reports[-3:]])


def test_imitation_learns_to_find_the_one_thing_in_a_room(tmp_path):
    house = two_rooms(thing("dresser", 7.6, 2, (0.6, 1.4, 1.2)))
    dataset = one_question(tmp_path, house, [("dresser",)], 4.5, 2, 90, walk="F" * 8)
    model = fresh(dataset)
    list(pretrain(model, dataset, tiny_with("pretrain", steps=2000, batch=16, learning_rate=0.02)))
    settings = tiny_with("imitation", steps=25_000, envs=32, batch=32, reuse=8, learning_rate=0.02)
    reports, changed = changed_parts(model, imitate(model, dataset, settings))
    assert changed == {"navigator"}
    assert reports[0]["share_of_walk"] == 0 and reports[-1]["share_of_walk"] == 1
    assert np.mean([report["success"] for report in reports[-3:]]) > 0.8


def test_replay_reproduces_the_options_of_a_rollout(dataset):
    class Watched(Pacman):
        def choose(self, rows, options):
            self.plan = options.plan
            return super().choose(rows, options)

    model, rng = fresh(dataset), np.random.default_rng(0)
    with Practice(dataset, TINY.model.frame_size, 6) as practice:
        agent = Watched(model)
        played = join([record(agent, practice.play(agent, 0.5, rng), "plan") for _ in range(2)])
    options = model.navigator.replay(
        *(torch.as_tensor(played[name]) for name in ("tokens", "route", "moves", "planned"))
    )
    assert options.plan.detach().numpy()[played["alive"]] == pytest.approx(played["plan"][played["alive"]], abs=1e-5)


def test_the_originals_networks_train_too(dataset):
    settings = tiny_with("pretrain", steps=8, envs=2).model_copy(update={"model": ModelSettings(planner_size=32)})
    brief = settings.pretrain
    settings, model = (
        settings.model_copy(update={"answerer": brief, "imitation": brief}),
        fresh(dataset, settings.model),
    )
    for stage, part in ((pretrain, "vision"), (train_answerer, "answerer"), (imitate, "navigator")):
        assert changed_parts(model, stage(model, dataset, settings))[1] == {part}
