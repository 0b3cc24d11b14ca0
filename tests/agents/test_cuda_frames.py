import gymnasium
import numpy as np
import pytest
import torch

from eqa import InputError
from eqa_agents.cuda_frames import use_cuda_frames

SENSORS = ("rgb", "depth", "semantic", "instance")


def make(dataset, **settings):
    return gymnasium.make_vec("eqa_envs:EmbodiedQA-v0", 9, dataset=dataset, sensors=SENSORS, **settings)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
@pytest.mark.parametrize(("width", "height"), [(120, 90), (33, 47)])
def test_cuda_frames_equal_the_hosts_and_belong_to_the_caller(dataset, width, height):
    host, card = (make(dataset, backend="gl", width=width, height=height) for _ in range(2))
    use_cuda_frames(card)
    pairs = [(host.reset(seed=0)[0], card.reset(seed=0)[0])]
    for _ in range(20):
        actions = host.expert_actions()
        pairs.append((host.step(actions)[0], card.step(actions)[0]))
    host.close()
    card.close()
    for expected, frames in pairs:
        for name in SENSORS:
            assert frames[name].is_cuda
            np.testing.assert_equal(frames[name].cpu().numpy(), expected[name])


def test_without_cuda_the_remedy_is_named(dataset, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(InputError, match="eqa doctor"):
        use_cuda_frames(make(dataset))
