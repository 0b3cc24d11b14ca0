from types import SimpleNamespace

import numpy as np
import pytest
import torch

from builders import TINY, one_question, thing, tiny_with, two_rooms
from eqa_agents.concepts import Lexicon
from eqa_agents.learning.answering import Answering
from eqa_agents.learning.imitation import Imitation
from eqa_agents.learning.practice import Practice
from eqa_agents.learning.pretrain import Pretraining
from eqa_agents.learning.teacher import expert_labels
from eqa_agents.learning.trajectories import join, record, replay
from eqa_agents.learning.views import Views
from eqa_agents.pacman import Pacman
from eqa_agents.settings import ModelSettings
from eqa_envs.demonstrations import Demonstrations
from eqa_envs.navigation.motion import LEFT, RIGHT, STOP
from eqa_envs.outcomes import play
from eqa_envs.vector_env import EmbodiedQAVectorEnv
from training_rig import fresh, pretrained, run_stage


def test_pretraining_lowers_all_three_losses(dataset):
    settings = tiny_with("pretrain", steps=4000, envs=32, batch=16, learning_rate=0.02)
    reports, changed = run_stage(Pretraining, fresh(dataset), dataset, settings)
    assert changed == {"vision"}
    for loss in ("rgb_loss", "depth_loss", "semantic_loss"):
        assert np.mean([report[loss] for report in reports[-5:]]) < 0.7 * reports[0][loss]


def test_a_targets_pixels_are_labelled_with_the_true_colour_and_room(dataset):
    lexicon, pixels = Lexicon(**dict(dataset.vocabulary)), np.arange(120 * 90)
    views = Views(dataset, lexicon, (120, 90), 20)
    for kind, group, names in (("color", 1, lexicon.colors), ("location", 2, lexicon.rooms)):
        numbers = dataset.select("all", types=[kind])[:20]
        poses = views.poses(numbers, np.zeros(len(numbers), int), 0)
        frames = views.frames(poses, "depth", "semantic", "instance")
        labels = views.labels(poses, frames, np.tile(pixels, (len(numbers), 1)))[..., group]
        for number, instances, row in zip(numbers, frames["instance"], labels, strict=True):
            question = dataset.questions[number]
            on_target = row[instances.ravel() == question.evidence[0].instances[0]]
            assert np.mean(on_target == names.index(question.answer)) > 0.95


def test_the_answerer_learns_while_the_rest_is_frozen(dataset):
    settings = tiny_with("answerer", steps=16_000, envs=128, batch=64, reuse=6, learning_rate=0.01)
    reports, changed = run_stage(Answering, fresh(dataset), dataset, settings)
    assert changed == {"answerer"}
    assert reports[0]["accuracy"] < 0.1 < 0.3 < np.mean([report["accuracy"] for report in reports[-3:]])


def test_imitation_learns_to_find_the_one_thing_in_a_room(tmp_path):
    house = two_rooms(thing("dresser", 7.6, 2, (0.6, 1.4, 1.2)))
    dataset = one_question(tmp_path, house, [("dresser",)], 4.5, 2, 90, walk="F" * 8)
    settings = tiny_with("imitation", steps=25_000, envs=32, batch=32, reuse=4, learning_rate=0.02)
    reports, changed = run_stage(Imitation, pretrained(dataset), dataset, settings)
    assert changed == {"navigator"}
    assert reports[0]["share_of_walk"] == 0 and reports[-1]["share_of_walk"] == 1
    assert np.mean([report["success"] for report in reports[-3:]]) > 0.8


def test_the_experts_labels_arrive_although_they_turn_one_way(sample):
    env, rows, moves = EmbodiedQAVectorEnv(12, sample, sensors=()), np.arange(12), np.full(12, STOP)
    env.simulator.begin(rows, sample.episodes(sample.select("train", types=["color"])[::9][:12], "anywhere"))
    assert (expert_labels(env.simulator, rows, moves) == LEFT).mean() > 0.6
    while len(rows):
        moves[rows] = expert_labels(env.simulator, rows, moves[rows])
        env.simulator.step(rows, moves[rows], 0 * rows)
        rows = rows[~env.simulator.ended(rows)]
    assert env.simulator.state["success"].all()


def test_imitation_of_demonstrations_alone_learns_their_walk(tmp_path):
    dataset = one_question(tmp_path, two_rooms(thing("dresser", 7.6, 2)), [("dresser",)], 4.5, 2, 90, walk="F" * 8)
    shown = Demonstrations((SimpleNamespace(actions=[RIGHT] * 3 + [STOP]),), dataset.episodes([0], "anywhere"))
    settings = tiny_with("imitation", steps=1000, reuse=4, learning_rate=0.02)
    model = fresh(dataset, TINY.model.model_copy(update={"temperature": 0.1}))
    run_stage(Imitation, model, dataset, settings.model_copy(update={"demonstrated_share": 1}), demonstrations=shown)
    assert [each.moves for each in play(Pacman(model), dataset, np.array([0]), "anywhere")] == ["RRRS"]


@pytest.mark.parametrize("navigator", ["pacman", "lstm", "reactive"])
def test_replay_reproduces_the_options_of_a_rollout(dataset, navigator):
    class Watched(Pacman):
        def choose(self, rows, options):
            self.plan = options.plan
            return super().choose(rows, options._replace(plan=options.plan - torch.tensor([0, 0, 0, 3])))

    model = fresh(dataset, TINY.model.model_copy(update={"navigator": navigator}))
    agent, practice, rng = Watched(model), Practice(dataset, TINY.model.frame_size, 6), np.random.default_rng(0)
    played = join([record(agent, practice.play(agent, 0.5, 55, rng), "plan") for _ in range(2)])
    options = replay(model.navigator, {name: torch.as_tensor(array) for name, array in played.items()})
    assert played["first"].sum() == 12 < len(played["first"])
    assert options.plan.detach().numpy()[played["alive"]] == pytest.approx(played["plan"][played["alive"]], abs=1e-5)


def test_the_originals_networks_train_too(dataset):
    brief = tiny_with("pretrain", steps=2, envs=2, batch=2).pretrain
    stages = dict.fromkeys(("pretrain", "answerer", "imitation"), brief)
    settings = TINY.model_copy(update={"model": ModelSettings(planner_size=32), "workers": 1, **stages})
    model = fresh(dataset, settings.model)
    for kind, part in ((Pretraining, "vision"), (Answering, "answerer"), (Imitation, "navigator")):
        assert run_stage(kind, model, dataset, settings)[1] == {part}
