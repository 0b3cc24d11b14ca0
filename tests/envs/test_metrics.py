import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import one_question, thing, two_rooms
from eqa_envs.metrics import METRICS, estimate, rank_of
from eqa_envs.outcomes import play
from eqa_envs.protocol import Decision

# It faces -x with its front at x = 7.3, and the floor nearest it, within 0.21 m, begins at x = 7.125.
HOUSE = two_rooms(thing("dresser", 7.6, 3.425, (1, 1.2, 0.6), yaw_deg=270))


class Scripted:
    sensors, frame_size = (), (1, 1)

    def __init__(self, moves, liking):
        self.moves, self.liking = moves, liking

    def reset(self, briefing):
        self.script, self.answers = iter(self.moves), briefing.answers

    def act(self, rows, observation):
        return Decision(["FLRS".index(next(self.script, "L"))])

    def answer(self, rows):
        return [[self.liking.get(answer, 0) for answer in self.answers]]


def scores(folder, moves, liking):
    dataset = one_question(folder, HOUSE, [("dresser",)], 3.025, 3.425, 90, expert_m=3.0)
    return next(play(Scripted(moves, liking), dataset, np.arange(1), "t10")).scores


def test_a_walk_that_overshoots_and_comes_back(tmp_path):
    """14 steps through the door toward the dresser, 2 back, and round to face it: 4 m walked."""
    result = scores(tmp_path, "F" * 14 + "L" * 20 + "FF" + "R" * 20 + "S", {"red": 2, "blue": 1})
    assert list(result) == list(METRICS)
    expected = {"d_0": 4.1, "d_T": 1.1, "d_delta": 3.0, "d_min": 0.6, "spl": 3 / 4, "steps": 57, "calls": 57}
    ones = ("accuracy", "chance", "right_and_seen", "mean_rank", "mrr", "evidence_seen")
    ones += ("ended_in_room", "entered_room", "stopped", "success")
    assert result == pytest.approx(expected | dict.fromkeys(ones, 1))


def test_a_walk_that_enters_leaves_and_never_stops(tmp_path):
    result = scores(tmp_path, "F" * 5 + "L" * 20 + "F" * 7, {"blue": 3, "green": 2, "red": 2})
    expected = {
        "d_0": 4.1,
        "d_T": 4.6,
        "d_delta": -0.5,
        "d_min": 2.85,
        "mean_rank": 2.5,
        "mrr": 0.4,
        "steps": 200,
        "calls": 200,
    }
    zeros = dict.fromkeys(("accuracy", "right_and_seen", "ended_in_room", "stopped", "success", "spl"), 0)
    assert result == pytest.approx(expected | zeros | dict.fromkeys(("chance", "evidence_seen", "entered_room"), 1))


def test_a_tour_is_scored_on_the_share_of_evidence_seen(tmp_path):
    house = two_rooms(*HOUSE.objects, thing("wardrobe", 0.5, 3.4, (0.8, 2, 0.8)))
    dataset = one_question(tmp_path, house, [("wardrobe",), ("dresser",)], 3.025, 3.425, 90)
    half, whole = (
        next(play(Scripted(moves, {"red": 1}), dataset, np.arange(1), "t10")).scores for moves in ("S", "L" * 20 + "S")
    )
    names = "accuracy", "evidence_seen", "right_and_seen", "success", "d_T"
    assert [[each[name] for name in names] for each in (half, whole)] == [[1, 0.5, 0, 0, None], [1, 1, 1, 1, None]]


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12))
def test_ranks_average_to_the_middle_however_scores_tie(values):
    ranks = [rank_of(np.array(values, float), truth) for truth in range(len(values))]
    assert np.mean(ranks) == pytest.approx((len(values) + 1) / 2)


def test_intervals_count_houses_not_episodes():
    values = np.repeat(np.arange(100) % 2, 20)
    clustered, independent = estimate(values, np.repeat(np.arange(100), 20)), estimate(values, np.arange(2000))
    assert clustered.mean == independent.mean == 0.5
    assert clustered.high - 0.5 == pytest.approx(1.96 * 0.5 / 100**0.5, rel=0.15)
    assert independent.high - 0.5 == pytest.approx(1.96 * 0.5 / 2000**0.5, rel=0.15)


def test_one_house_gives_a_mean_but_no_interval():
    result = estimate([1, 0, math.nan], ["a", "a", "b"])
    assert result.mean == 0.5 and math.isnan(result.low)
