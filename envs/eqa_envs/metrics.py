"""Scoring episodes, and summing them up with intervals."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eqa_envs.questions import Question, has_target

METRICS = {
    "accuracy": "share of right answers",
    "chance": "accuracy of an even guess among the answers that the wording has",
    "right_and_seen": "share that were right, with all the evidence seen",
    "mean_rank": "rank of the right answer; ties count half",
    "mrr": "mean reciprocal rank",
    "evidence_seen": "share of the evidence that was seen, in any order",
    "d_0": "metres from the target at the start",
    "d_T": "metres from the target at the end",
    "d_delta": "metres gained",
    "d_min": "metres from the target at the nearest",
    "ended_in_room": "share that ended in the target's room",
    "entered_room": "share that were ever in the target's room",
    "stopped": "share that stopped before the step limit",
    "success": "share that stopped with the evidence seen, and a single target in view within 2 m",
    "spl": "success, weighted by the expert's path length over the agent's",
    "steps": "actions taken",
    "calls": "times the agent was asked to move",
}
_RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval. Where there is too little data, they are NaN."""

    mean: float
    low: float
    high: float


def rank_of(scores: NDArray[np.float64], truth: int) -> float:
    """The place of answer `truth` when scores are sorted downward, from 1. Ties count half."""
    return float(1 + (scores > scores[truth]).sum() + ((scores == scores[truth]).sum() - 1) / 2)


def score_episode(
    state: Any, question: Question, start: str, rank: float, chance: float, calls: int
) -> dict[str, float | None]:
    """Every metric of one ended episode, from its `STATE`. Those about a target are None on a tour."""
    expert_m = question.starts[start].expert_m
    longest_m, sights = max(state["walked_m"], expert_m), sum(len(place.instances) for place in question.evidence)
    about_target = {
        "d_0": state["first_distance_m"],
        "d_T": state["distance_m"],
        "d_delta": round(state["first_distance_m"] - state["distance_m"], 2),
        "d_min": state["least_distance_m"],
        "ended_in_room": state["in_room"],
        "entered_room": state["entered_room"],
    }
    scores = {
        "accuracy": state["correct"],
        "chance": chance,
        "right_and_seen": state["correct"] and not state["unseen"],
        "mean_rank": rank,
        "mrr": 1 / rank,
        "evidence_seen": 1 - int(state["unseen"]).bit_count() / sights,
        **(about_target if has_target(question.evidence) else dict.fromkeys(about_target)),
        "stopped": state["stopped"],
        "success": state["success"],
        "spl": state["success"] * (expert_m / longest_m if longest_m else 1),
        "steps": state["steps"],
        "calls": calls,
    }
    return {name: None if value is None else float(value) for name, value in scores.items()}


def estimate(values: ArrayLike, houses: ArrayLike) -> Estimate:
    """The mean of the values that are not None. Episodes in one house are alike, so the bootstrap draws houses."""
    values = np.asarray(values, float)
    known = ~np.isnan(values)
    names, house = np.unique(np.array(houses)[known], return_inverse=True)
    if len(names) < 2:
        return Estimate(float(values[known].mean()) if known.any() else math.nan, math.nan, math.nan)
    totals, counts = np.bincount(house, values[known]), np.bincount(house)
    drawn = _resamples(len(names))
    low, high = np.quantile((drawn @ totals) / (drawn @ counts), [0.025, 0.975])
    return Estimate(float(values[known].mean()), float(low), float(high))


@lru_cache(maxsize=4)
def _resamples(houses: int) -> NDArray[np.float64]:
    """How often each house is drawn in each resample."""
    return np.random.default_rng(0).multinomial(houses, np.full(houses, 1 / houses), _RESAMPLES).astype(float)
