"""The chart and the trail, fed with true depth and masks so that no network is under test."""

from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqa_agents.chart import Chart, Scan
from eqa_agents.grounded import Sighting
from eqa_agents.learning.teacher import explorer_labels
from eqa_agents.trail import Trail
from eqa_envs.navigation.motion import DIRECTIONS, HEADINGS
from eqa_envs.vector_env import EmbodiedQAVectorEnv

ROW, HERE, NO_TOLLS = np.arange(1), np.zeros((1, 2)), np.zeros((1, HEADINGS))


def turns_to(chart, goal, heading=0):
    return chart.ways(ROW, HERE, np.array([heading]), np.array([goal], float), NO_TOLLS)[0][0]


@given(st.integers(0, HEADINGS - 1), st.integers(-18, 18), st.floats(2.5, 4))
def test_in_the_open_the_way_begins_by_turning_toward_the_goal(heading, turns, away_m):
    goal = away_m * DIRECTIONS[(heading + turns) % HEADINGS]
    assert abs(turns_to(Chart(1, 1.0), goal, heading) - turns) <= 3


@pytest.mark.parametrize("side", [1, -1])
def test_the_way_goes_through_the_gap_in_a_wall(side):
    chart, depths = Chart(1, 1.0), np.full((1, 24), 2.0)
    depths[0, 2:8] = 6
    chart.draw(ROW, HERE, ROW, Scan(*[depths[:, ::side].copy()] * 3))
    assert 2 <= side * turns_to(chart, (0, 3.5)) <= 5


@pytest.mark.parametrize("side", [1, -1])
def test_the_unseen_is_sought_on_the_side_that_has_not_been_looked_at(side):
    chart, far = Chart(1, 1.0), np.full((1, 24), 6.0)
    for heading in (0, 8, 16):
        chart.draw(ROW, HERE, np.array([side * heading % HEADINGS]), Scan(far, far, far))
    assert side * turns_to(chart, (np.nan, np.nan)) < 0


def true_survey(frames, targets):
    """What `GroundedVision.survey` would give if it made no mistakes."""
    depth, mask = frames["depth"].astype(float), frames["instance"] == targets[:, None, None]
    up, left = (-(np.arange(side) - (side - 1) / 2) / 24 for side in depth.shape[1:])
    height_m = 1.25 + up[:, None] * depth
    obstacle_m = np.where((height_m > 0.1) & (height_m < 1.5), depth, 12).min(axis=1)
    weights = mask / np.maximum(mask.sum(axis=(1, 2), keepdims=True), 1)
    left_m, ahead_m = ((weights * each).sum(axis=(1, 2)) for each in (depth * left, depth))
    sighting = Sighting(1.0 * mask.any(axis=(1, 2)), left_m, ahead_m, np.full(len(depth), 1.7))
    return Scan(obstacle_m, depth.max(axis=1), np.full_like(obstacle_m, 3.5)), sighting


def test_the_explorer_finds_far_targets_and_stops_at_them(sample):
    questions = sample.select("train", types=["color"])[::9][:12]
    targets = sample.tasks.places["instances"][sample.tasks.questions["first_place"][questions], 0]
    trail, rows = Trail(12, SimpleNamespace(slope=1.0, survey=lambda seen: true_survey(*seen))), np.arange(12)
    with closing(EmbodiedQAVectorEnv(12, sample, sensors=("depth", "instance"), width=48, height=36)) as env:
        env.simulator.begin(rows, sample.episodes(questions, "anywhere"))
        while len(rows):
            if len(due := rows[trail.advance(rows, env.simulator.state["collided"][rows])]):
                trail.look(due, (env.sensors.read(due), targets[due]))
            assert np.isfinite(trail.features(rows)).all()
            trail.moves[rows] = explorer_labels(env, rows, trail)
            env.simulator.step(rows, trail.moves[rows], 0 * rows)
            rows = rows[~env.simulator.ended(rows)]
        assert env.simulator.state["success"].mean() >= 0.5
