import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from builders import one_question, thing, two_rooms
from eqa import InputError
from eqa_envs.scenes import Scenes
from eqa_envs.sensors import SENSORS
from eqa_envs.simulator import Simulator

ID = "eqa_envs:EmbodiedQA-v0"
SMALL = {"sensors": SENSORS, "width": 32, "height": 24, "backend": "cpu"}


def random_actions(steps, envs, seed=0):
    rng = np.random.default_rng(seed)
    moves = rng.choice(4, (steps, envs), p=[0.5, 0.25, 0.2, 0.05])
    return np.stack([moves, rng.integers(2, 13, (steps, envs))], axis=-1)


def history(env, actions, seed):
    return [env.reset(seed=seed), *(env.step(action) for action in actions)]


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes(dataset, backend):
    check_env(gymnasium.make(ID, dataset=dataset, sensors=SENSORS, backend=backend, render_mode="rgb_array").unwrapped)


def test_the_vector_env_equals_single_envs(dataset):
    settings, actions = {"dataset": dataset, "step_limit": 25, **SMALL}, random_actions(120, 4)
    native, singles = (gymnasium.make_vec(ID, 4, mode, **settings) for mode in ("vector_entry_point", "sync"))
    ours = history(native, actions, seed=3)
    np.testing.assert_equal(ours, history(singles, actions, seed=3))
    assert any(step[2].any() for step in ours[1:]) and any(step[3].any() for step in ours[1:])
    assert all(native.observation_space.contains(step[0]) for step in ours)


def test_the_same_seed_gives_the_same_episodes_on_any_number_of_threads(dataset):
    def run(seed, threads):
        return history(
            gymnasium.make_vec(ID, 130, dataset=dataset, threads=threads, **SMALL), random_actions(30, 130), seed
        )

    first = run(7, threads=1)
    np.testing.assert_equal(first, run(7, threads=2))
    assert not np.array_equal(first[0][1]["question"], run(8, threads=1)[0][1]["question"])
    assert len({dataset.questions[number].house for number in first[0][1]["question"]}) > 1


def test_a_saved_state_goes_on_exactly(dataset):
    env, other = (gymnasium.make_vec(ID, 4, dataset=dataset, **SMALL) for _ in range(2))
    history(env, random_actions(20, 4), seed=1)
    other.set_state(env.get_state())
    for action in random_actions(40, 4, seed=1):
        np.testing.assert_equal(env.step(action), other.step(action))


def test_a_single_env_can_be_put_back_before_its_end_but_not_into_another_envs_state(dataset):
    env = gymnasium.make(ID, dataset=dataset, **SMALL).unwrapped
    env.reset(seed=0)
    state, ending = env.vector.get_state(), env.step([3, 2])
    env.vector.set_state(state)
    np.testing.assert_equal(env.step([3, 2]), ending)
    with pytest.raises(InputError, match="another num_envs"):
        gymnasium.make_vec(ID, 2, dataset=dataset).set_state(state)


def test_observations_belong_to_the_caller(dataset):
    env = gymnasium.make_vec(ID, 2, dataset=dataset, **SMALL)
    first, _ = env.reset(seed=0)
    for array in first.values():
        array[...] = 0
    second = env.step([[1, 0], [1, 0]])[0]
    assert all(second[name].any() and not first[name].any() for name in first)


def test_odometry_is_relative_to_the_start(tmp_path):
    dataset = one_question(tmp_path, two_rooms(thing("dresser", 7, 1)), [("dresser",)], 2, 2, 117)
    env = gymnasium.make(ID, dataset=dataset, sensors=["odometry"])
    assert not env.reset(seed=0)[0]["odometry"].any()
    for move in [0, 0, *[1] * 10, 0]:
        observation = env.step([move, 0])[0]
    assert observation["odometry"] == pytest.approx([0.5, 0.25, np.pi / 2], abs=1e-6)


def test_houses_are_dropped_and_reloaded_within_a_budget(dataset):
    source = dataset.scenes()
    source.require(np.arange(len(source.addresses)))
    tight = Scenes(source.loaded.get, len(source.addresses), budget_bytes=1)
    pair = [Simulator(scenes, dataset.tasks, dataset.camera, 2) for scenes in (source, tight)]
    for turn, number in enumerate(np.random.default_rng(0).choice(len(dataset.questions), 30)):
        for simulator in pair:
            simulator.begin(np.array([turn % 2]), dataset.episodes(np.array([number]), "anywhere"))
            rows = np.arange(min(turn + 1, 2))
            simulator.step(rows, simulator.expert(rows)[0], rows)
        assert len(tight.loaded) <= 2
        assert np.array_equal(pair[0].state, pair[1].state)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"sensors": ["rbg"]}, "did you mean 'rgb'"),
        ({"split": "valid"}, "did you mean 'val'"),
        ({"backend": "vulkan"}, "choose from auto, cpu, gl"),
        ({"width": 0}, "width"),
    ],
)
def test_bad_settings_name_the_remedy(dataset, settings, cause):
    with pytest.raises(InputError, match=cause):
        gymnasium.make_vec(ID, 1, dataset=dataset, **settings)


def test_bad_actions_are_refused(dataset):
    env = gymnasium.make_vec(ID, 1, dataset=dataset, **SMALL)
    with pytest.raises(InputError, match="call reset"):
        env.step([[0, 0]])
    env.reset()
    for action in ([0], [[4, 0]], [[-1, 0]], [[0, 10**6]], [[0.5, 0]]):
        with pytest.raises(InputError, match="action"):
            env.step(action)


def test_the_default_env_works_without_torch_or_ray():
    program = f"""
import sys, gymnasium
env = gymnasium.make({ID!r})
print(env.reset()[0]["rgb"].shape, env.unwrapped.top_down().shape, sorted({{"torch", "ray"}} & set(sys.modules)))
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == "(90, 120, 3) (480, 480, 3) []"
