"""A finished evaluation, and the numbers that sum it up."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from eqa_envs.metrics import METRICS, Estimate, estimate
from eqa_envs.outcomes import Outcome

COMPARED = ("accuracy", "d_T")


@dataclass(frozen=True)
class Results:
    """`outcomes` is by start. `baselines` holds other agents' on the first start's episodes, in the same order."""

    title: str
    fingerprint: str
    outcomes: dict[str, list[Outcome]]
    baselines: dict[str, list[Outcome]]

    @cached_property
    def metrics(self) -> dict[str, dict[str, Any]]:
        """The content of `metrics.json`. What cannot be known is None."""
        return {
            start: {"episodes": len(outcomes), **_entries({name: summarise(outcomes, name) for name in METRICS})}
            for start, outcomes in self.outcomes.items()
        }

    @cached_property
    def comparison(self) -> dict[str, dict[str, Any]]:
        """Each baseline's means, and the paired difference of the agent's from them."""
        ours, compared = next(iter(self.outcomes.values())), {}
        for baseline, theirs in self.baselines.items():
            estimates = {name: summarise(theirs, name) for name in COMPARED}
            for name in COMPARED:
                differences = [a.scores[name] - b.scores[name] for a, b in zip(ours, theirs, strict=True)]
                estimates[f"{name}_difference"] = estimate(differences, [o.question.house for o in ours])
            compared[baseline] = _entries(estimates)
        return compared


def summarise(outcomes: list[Outcome], metric: str) -> Estimate:
    return estimate([o.scores[metric] for o in outcomes], [o.question.house for o in outcomes])


def _entries(estimates: dict[str, Estimate]) -> dict[str, Any]:
    means = {name: None if math.isnan(e.mean) else e.mean for name, e in estimates.items()}
    return means | {
        "intervals": {name: None if math.isnan(e.low) else [e.low, e.high] for name, e in estimates.items()}
    }
