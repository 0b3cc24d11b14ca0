import gymnasium
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from builders import one_question, thing, two_rooms
from eqa import InputError
from eqa.house.plan import footprint_shape
from eqa_envs.navigation.sight import seen_pixels

ID = "eqa_envs:EmbodiedQA-v0"
DRESSER = thing("dresser", 7.6, 1, (1, 1.2, 0.6), yaw_deg=270)


def make(folder, x, z, yaw_deg, objects=(DRESSER,), places=(("dresser",),), **settings):
    dataset = one_question(folder, two_rooms(*objects), places, x, z, yaw_deg)
    env = gymnasium.make(ID, dataset=dataset, sensors=["odometry"], **settings)
    return env, env.reset()[1], dataset.vocabulary.answers.index("red")


@given(
    seed=st.integers(0, 2**32), runs=st.lists(st.tuples(st.integers(0, 2), st.integers(1, 25)), min_size=8, max_size=20)
)
def test_no_walk_crosses_a_wall_or_enters_furniture(dataset, seed, runs):
    env = gymnasium.make_vec(ID, 1, dataset=dataset, sensors=[], split="all")
    house = dataset.house(dataset.questions[env.reset(seed=seed)[1]["question"][0]].house)
    points = [env.simulator.positions(np.arange(1))[0, :2]]
    for move, times in runs:
        for _ in range(times):
            env.step([[move, 0]])
            points.append(env.simulator.positions(np.arange(1))[0, :2])
    path = shapely.MultiPoint(points) | shapely.LineString(points)
    doors = shapely.MultiLineString([(o.start, o.end) for o in house.openings if o.kind == "doorway"])
    walls = shapely.MultiLineString([(wall.start, wall.end) for wall in house.walls]) - doors.buffer(0.01)
    # The body's radius, less half a cell's diagonal, less a little between checks.
    assert path.distance(walls) > 0.05
    assert all(
        path.distance(footprint_shape(obj)) > 0.05 for obj in house.objects if obj.bottom_m < 0.01 and obj.top_m > 0.04
    )


def test_a_blocked_move_goes_nowhere_and_costs_a_little(tmp_path):
    env, *_ = make(tmp_path, 3.7, 1, 90)
    observation, reward, *_, info = env.step([0, 0])
    assert (info["collided"], reward, observation["odometry"].any()) == (True, -0.05, False)


def test_distance_goes_round_walls(tmp_path):
    """From (3, 1) to the doorway's edge at z = 3.1, through it, and back to the floor by the dresser."""
    _, info, _ = make(tmp_path, 3, 1, 0)
    assert info["distance_m"] == pytest.approx(np.hypot(0.9, 2.1) + 0.2 + np.hypot(3.05, 1.55), rel=0.03)
    assert not info["evidence_seen"]


def test_progress_is_paid_by_the_metre_and_the_right_answer_at_a_stop(tmp_path):
    env, _, red = make(tmp_path, 4.5, 1, 90)
    assert [env.step([0, red])[1] for _ in range(4)] == pytest.approx([0.25] * 4)
    _, reward, terminated, truncated, info = env.step([3, red])
    assert (reward, terminated, truncated, info["success"]) == (2.5, True, False, True)


@pytest.mark.parametrize(("x", "turns"), [(5.0, 0), (6.0, 20)])
def test_success_needs_the_target_near_and_in_view(tmp_path, x, turns):
    env, info, red = make(tmp_path, x, 1, 90)
    assert info["evidence_seen"]
    for _ in range(turns):
        env.step([1, 0])
    assert not env.step([3, red])[4]["success"]


def test_the_answer_counts_at_the_step_limit(tmp_path):
    dataset = one_question(tmp_path, two_rooms(DRESSER), [("dresser",)], 6, 1, 90)
    env = gymnasium.make_vec(ID, 1, dataset=dataset, sensors=[], start="t10")
    env.reset()
    steps = [env.step([[1, dataset.vocabulary.answers.index("red")]]) for _ in range(201)]
    assert [step[3][0] for step in steps] == [False] * 199 + [True, False]
    assert (steps[199][1][0], steps[199][4]["success"][0], steps[200][1][0]) == (2.5, False, 0)


def test_seen_means_enough_pixels_of_that_very_object(dataset):
    env = gymnasium.make_vec(ID, 64, dataset=dataset, sensors=["instance"], start="t10", backend="cpu")
    observation, info = env.reset(seed=0)
    wanted = [dataset.questions[number].evidence[0].instances for number in info["question"]]
    most = [dict.fromkeys(instances, 0) for instances in wanted]
    for _ in range(40):
        for row, pixels in enumerate(most):
            pixels.update({n: max(best, (observation["instance"][row] == n).sum()) for n, best in pixels.items()})
        shown = [np.isin(frame, ids).sum() for frame, ids in zip(observation["instance"], wanted, strict=True)]
        assert env.simulator.evidence_pixels(np.arange(64)).tolist() == shown
        assert info["evidence_seen"].tolist() == [min(p.values()) >= seen_pixels(dataset.camera) for p in most]
        observation, *_, info = env.step(np.tile([1, 0], (64, 1)))
    assert 0 < info["evidence_seen"].sum() < 64


def test_evidence_in_several_places_is_toured(tmp_path):
    objects, places = (DRESSER, thing("wardrobe", 0.5, 0.5, (0.8, 2, 0.8))), [("dresser",), ("wardrobe",)]
    env, info, _ = make(tmp_path, 3.5, 1, 90, objects, places)
    rewards, stopped = [], False
    while not stopped:
        assert len(rewards) < 150
        _, reward, stopped, _, info = env.step(env.unwrapped.expert_action())
        rewards.append(reward)
    assert info["success"] and info["correct"]
    assert max(map(abs, rewards[:-1])) < 0.35, "a change of goal must not count as progress"


def test_a_start_outside_the_house_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not fit its house"):
        make(tmp_path, 500, 1, 0)
