"""Running stages in the test's own process."""

from contextlib import closing

import torch
from ray.rllib.algorithms import AlgorithmConfig

from builders import TINY, tiny_with
from eqa_agents.learning.pretrain import Pretraining
from eqa_agents.learning.runner import Runner
from eqa_agents.learning.stage import Job
from eqa_agents.model import Model
from eqa_envs.outcomes import play

NAMES = {"Pretraining": "pretrain", "Answering": "answerer", "Imitation": "imitation", "Reinforcement": "reinforce"}


class LocalCrew:
    """A crew of one runner, without Ray."""

    def __init__(self, dataset):
        self.runner = Runner(config=AlgorithmConfig())
        self.runner.dataset = dataset

    def map(self, tasks, shared):
        return [task(self.runner, shared) for task in tasks]

    def play(self, agent, *rest):
        return play(agent, self.runner.dataset, *rest)


def fresh(dataset, settings=TINY.model):
    torch.manual_seed(0)
    return Model(settings, dataset.vocabulary)


def run_stage(kind, model, dataset, settings, crew=None, demonstrations=None):
    """The stage's reports, and the names of the model's parts that it changed."""
    before, crew = {name: tensor.clone() for name, tensor in model.state_dict().items()}, crew or LocalCrew(dataset)
    reports, budget = [{"steps": 0}], getattr(settings, NAMES[kind.__name__]).steps
    with closing(kind(Job(model, dataset, settings, lambda: crew, demonstrations))) as stage:
        while reports[-1]["steps"] < budget:
            reports.append(stage.iterate(len(reports) - 1, reports[-1]["steps"]))
    changed = {name.split(".")[0] for name, tensor in model.state_dict().items() if not tensor.equal(before[name])}
    return reports[1:], changed


def pretrained(dataset):
    model = fresh(dataset)
    run_stage(Pretraining, model, dataset, tiny_with("pretrain", steps=2000, envs=64, batch=16, learning_rate=0.02))
    return model
