import ipaddress
import os

import numpy as np
import psutil
import pytest
import torch
from ray.rllib.algorithms import Algorithm

from builders import one_question, thing, tiny_with, two_rooms
from eqa import InputError
from eqa_agents.learning.crew import hire
from eqa_agents.learning.reinforce import Reinforce, log_chances
from eqa_agents.learning.returns import Baseline, discounted_returns
from eqa_agents.learning.stock_ppo import ppo_config
from eqa_agents.navigators import Options
from training_rig import pretrained

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def test_returns_are_discounted():
    rewards, episode = np.array([[1, 0, 2], [4, 0, 0], [8, 0, 0]], np.float32), np.array([0, 1, 0])
    assert discounted_returns(rewards, episode, 0.5).tolist() == [[2.5, 3, 6], [4, 0, 0], [8, 0, 0]]


def test_the_baseline_removes_what_the_situation_explains():
    rng = np.random.default_rng(0)
    situation, luck = rng.normal(size=(50, 32, 3)), rng.normal(size=(50, 32))
    played = {"alive": np.ones((50, 32), bool), "situation": situation, "returns": situation @ [9, -5, 0] + 2 * luck}
    assert np.abs(Baseline().advantages(played) - luck).mean() < 0.1


@pytest.mark.parametrize("may_repeat", [True, False])
def test_the_chances_of_all_choices_add_up_to_one(may_repeat):
    choices = [(move, True) for move in range(4)] + [(1, False)] * may_repeat
    moves, planned = map(torch.tensor, zip(*choices, strict=True))
    options = Options(
        torch.randn(4).expand(len(moves), 4), torch.tensor(0.7), torch.tensor(may_repeat), torch.tensor(1)
    )
    assert log_chances(options, moves, planned).exp().sum().item() == pytest.approx(1)


def test_the_algorithm_never_starts_ray_by_itself(dataset):
    with pytest.raises(InputError, match="local_ray"):
        ppo_config(dataset=dataset).build_algo()


def test_remote_runners_learn_a_toy_task_on_loopback_alone(tmp_path):
    """The answer is always wrong, so only progress pays: an untrained navigator must learn to approach."""
    house = two_rooms(thing("dresser", 7.6, 2, (0.6, 1.4, 1.2)))
    dataset = one_question(tmp_path, house, [("dresser",)], 4.5, 2, 90)
    model = pretrained(dataset)
    with torch.no_grad():
        model.answerer.classify[-1].bias[dataset.vocabulary.answers.index("blue")] += 50
    settings = tiny_with("reinforce", envs=48, batch=32, learning_rate=0.01)
    with hire(dataset, workers=2) as crew:
        algorithm = Reinforce(model, settings.model_copy(update={"promotion_return": 0.5}), crew)
        pids = algorithm.env_runner_group.foreach_env_runner(lambda runner: os.getpid())
        results = [algorithm.train()["env_runners"] for _ in range(25)]
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        addresses = {
            end.ip for p in processes for link in p.net_connections() for end in (link.laddr, link.raddr) if end
        }
        algorithm.stop()
    assert isinstance(algorithm, Algorithm)
    assert len(set(pids) - {os.getpid()}) == 2
    returns = [result["episode_return_mean"] for result in results]
    assert np.mean(returns[:3]) < 0.3 and np.mean(returns[-3:]) > 1.2
    assert results[-1]["share_of_walk"] > results[0]["share_of_walk"]
    assert addresses and all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in addresses)
