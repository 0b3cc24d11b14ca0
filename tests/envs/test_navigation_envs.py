import gymnasium
import numpy as np
import pytest
import shapely
from gymnasium.utils.env_checker import check_env

TASKS = ["eqa_envs:ObjectNav-v0", "eqa_envs:RoomNav-v0"]


def instruction(dataset, observation):
    return " ".join(dataset.vocabulary.words[token] for token in observation["question"] if token)


@pytest.mark.parametrize("task", TASKS)
def test_gymnasium_accepts_it(task, dataset):
    env = gymnasium.make(task, dataset=dataset, width=32, height=24).unwrapped
    assert env.action_space == gymnasium.spaces.Discrete(4)
    check_env(env, skip_render_check=True)


@pytest.mark.parametrize("task", TASKS)
def test_the_expert_ends_at_what_is_named_and_stopping_at_once_fails(task, dataset):
    env = gymnasium.make(task, dataset=dataset, sensors=[]).unwrapped
    for seed in range(25):
        env.reset(seed=seed)
        assert env.step(3)[1:3] == (0, True)
        (observation, info), ended = env.reset(seed=seed), False
        while not ended:
            _, reward, stopped, timed_out, info = env.step(env.expert_action())
            ended = stopped or timed_out
        assert (reward, info["success"]) == (2.5, True)
        house, text = dataset.house(dataset.summaries[info["question"]].house), instruction(dataset, observation)
        here = shapely.Point(env.vector.simulator.positions(np.arange(1))[0, :2])
        rooms = [room.type for room in house.rooms if room.polygon.distance(here) < 0.04]
        near = [o.category for o in house.objects if here.distance(shapely.Point(o.center[::2])) < 2 + max(o.size) / 2]
        assert text.removeprefix("go to the ").split(" in the ")[0] in (rooms if "Room" in task else near)
