"""Evaluations side by side, on the episodes that they all played."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqa.errors import InputError
from eqa_envs.metrics import METRICS
from eqa_experiments.results import About, Results, entries, scores_of, type_groups

Entries = dict[str, Any]


@dataclass(frozen=True)
class Comparison:
    """`starts[start][name]` is like a start of `metrics.json`, for the mean over a name's `seeds`.

    It also has `seed_sd`, the spread between seeds, and except for the first name `difference`:
    the first's results minus these, episode by episode.
    """

    about: About
    labels: dict[str, str]
    starts: dict[str, dict[str, Entries]]


def compare(named: Sequence[tuple[str, Results]]) -> Comparison:
    """Evaluations that share a name are seeds of one agent."""
    groups: dict[str, list[Results]] = defaultdict(list)
    first = named[0][1]
    for name, results in named:
        groups[name].append(results)
        if (theirs := results.about.dataset_fingerprint) != first.about.dataset_fingerprint:
            raise InputError(f"{name}: was made on the dataset {theirs}, not {first.about.dataset_fingerprint}")
    shared = {
        start: sorted(set(played).intersection(*(results.outcomes.get(start, ()) for _, results in named)))
        for start, played in first.outcomes.items()
    }
    if not any(shared.values()):
        raise InputError("the evaluations have no episode in common; make them with the same --split and --starts")
    starts = {start: _side_by_side(groups, start, numbers) for start, numbers in shared.items() if numbers}
    labels = {name: _label(name, [each.about for each in seeds]) for name, seeds in groups.items()}
    return Comparison(first.about, labels, starts)


def _label(name: str, pooled: list[About]) -> str:
    """Pooling must not hide that some of the walks were a script's."""
    walked_by = " or ".join(dict.fromkeys(about.walked_by for about in pooled if about.walked_by))
    return max((about.model_copy(update={"walked_by": walked_by}).marked(name) for about in pooled), key=len)


def _side_by_side(groups: dict[str, list[Results]], start: str, numbers: list[int]) -> dict[str, Entries]:
    compared: dict[str, Entries] = {}
    reference = None
    for name, seeds in groups.items():
        played = [[results.outcomes[start][number] for number in numbers] for results in seeds]
        houses, scores = [outcome.house for outcome in played[0]], list(map(scores_of, played))
        means = {metric: np.mean([each[metric] for each in scores], axis=0) for metric in METRICS}
        by_type = {
            kind: entries({metric: values[rows] for metric, values in means.items()}, [houses[row] for row in rows])
            for kind, rows in type_groups(played[0]).items()
        }
        spread = {metric: _spread([each[metric] for each in scores]) for metric in METRICS}
        compared[name] = {**entries(means, houses), "by_type": by_type, "seeds": len(seeds), "seed_sd": spread}
        if reference is not None:
            compared[name]["difference"] = entries({m: reference[m] - means[m] for m in METRICS}, houses)
        reference = reference or means
    return compared


def _spread(seeds: list[Any]) -> float | None:
    return None if len(seeds) < 2 or np.isnan(seeds[0]).all() else float(np.nanmean(seeds, axis=1).std(ddof=1))
