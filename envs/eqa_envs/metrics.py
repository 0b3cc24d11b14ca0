"""Scoring episodes, and summing them up with intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

METRICS = {
    "accuracy": "share of right answers",
    "mean_rank": "rank of the right answer; ties count half",
    "d_0": "metres from the target at the start",
    "d_T": "metres from the target at the end",
    "d_delta": "metres gained",
    "d_min": "metres from the target at the nearest",
    "ended_in_room": "share that ended in the target's room",
    "entered_room": "share that were ever in the target's room",
    "stopped": "share that stopped before the step limit",
    "success": "share that stopped with the evidence seen, and the target in view within 2 m",
    "spl": "success, weighted by the expert's path length over the agent's",
    "steps": "actions taken",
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


def score_episode(state: Any, rank: float, expert_m: float, single_target: bool) -> dict[str, float]:
    """Every metric of one ended episode, from its `STATE`. Those about a target are NaN if it has several."""
    longest_m = max(state["walked_m"], expert_m)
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
        "mean_rank": rank,
        **(about_target if single_target else dict.fromkeys(about_target, math.nan)),
        "stopped": state["stopped"],
        "success": state["success"],
        "spl": state["success"] * (expert_m / longest_m if longest_m else 1),
        "steps": state["steps"],
    }
    return {name: float(value) for name, value in scores.items()}


def estimate(values: ArrayLike, houses: Sequence[str]) -> Estimate:
    """The mean of the values that are not NaN. Episodes in one house are alike, so the bootstrap draws houses."""
    values = np.asarray(values, float)
    known = ~np.isnan(values)
    names, house = np.unique(np.array(houses)[known], return_inverse=True)
    if len(names) < 2:
        return Estimate(float(values[known].mean()) if known.any() else math.nan, math.nan, math.nan)
    totals, counts = np.bincount(house, values[known]), np.bincount(house)
    draws = np.random.default_rng(0).integers(len(names), size=(_RESAMPLES, len(names)))
    low, high = np.quantile(totals[draws].sum(axis=1) / counts[draws].sum(axis=1), [0.025, 0.975])
    return Estimate(float(values[known].mean()), float(low), float(high))
