import ipaddress
import os

import numpy as np
import psutil
import pytest
import torch
from ray.rllib.algorithms import Algorithm

from builders import TINY, one_question, thing, tiny_with, two_rooms
from eqa import InputError
from eqa_agents.learning.cluster import local_ray
from eqa_agents.learning.pretrain import pretrain
from eqa_agents.learning.reinforce import Reinforce, discounted_returns, log_chances, reinforce_config
from eqa_agents.model import Model
from eqa_agents.navigators import Options

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def test_returns_are_discounted():
    assert discounted_returns(np.array([[1, 0, 2]], np.float32), 0.5).tolist() == [[1.5, 1, 2]]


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
        Reinforce(reinforce_config(Model(TINY.model, dataset.vocabulary), dataset, TINY))


def test_remote_runners_learn_a_toy_task_on_loopback_alone(tmp_path):
    """The answer is always wrong, so only progress pays: an untrained navigator must learn to approach."""
    house = two_rooms(thing("dresser", 7.6, 2, (0.6, 1.4, 1.2)))
    dataset = one_question(tmp_path, house, [("dresser",)], 4.5, 2, 90)
    torch.manual_seed(0)
    model = Model(TINY.model, dataset.vocabulary)
    list(pretrain(model, dataset, tiny_with("pretrain", steps=2000, batch=16, learning_rate=0.02)))
    with torch.no_grad():
        model.answerer.classify[-1].bias[dataset.vocabulary.answers.index("blue")] += 50
    config = reinforce_config(model, dataset, tiny_with("reinforce", envs=48, learning_rate=0.01))
    config.promotion_return = 0.5
    with local_ray(2):
        algorithm = Reinforce(config)
        pids = algorithm.env_runner_group.foreach_env_runner(lambda runner: os.getpid())
        results = [algorithm.train()["env_runners"] for _ in range(40)]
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
