"""Measuring a navigator on the `val` split."""

import numpy as np

from eqa_agents.learning.stage import Job, Report
from eqa_agents.pacman import Pacman
from eqa_envs.randomness import seed_of

_BATCH = 64
_METRICS = "accuracy", "success", "d_delta", "evidence_seen"


def validate_navigator(job: Job) -> Report:
    """The score is the mean of accuracy and success, which is steadier than either."""
    dataset, crew, scores = job.dataset, job.crew(), []
    for start in job.settings.val_starts:
        numbers = sorted(dataset.select("val", start), key=lambda number: seed_of(dataset.summaries[number].id))
        chosen = np.array(numbers[: job.settings.val_questions], np.int64)
        scores += [outcome.scores for outcome in crew.play(Pacman(job.model), chosen, start, _BATCH)]
    if not scores:
        return {"score": 0.0}
    # Sorted, because episodes arrive in any order and rounding must not depend on it.
    known = {name: sorted(v for each in scores if (v := each[name]) is not None) for name in _METRICS}
    report = {name: float(np.mean(values)) for name, values in known.items() if values}
    return {"score": (report["accuracy"] + report["success"]) / 2, **report}
