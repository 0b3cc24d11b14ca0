"""`eqa eval`."""

from pathlib import Path
from typing import Literal

from tyro.conf import Positional

from eqa_envs.datasets.dataset import Dataset
from eqa_experiments import evaluation
from eqa_experiments.console import Result, at_least, table
from eqa_experiments.report import summary_rows

StartName = Literal["t10", "t30", "t50", "anywhere"]


def evaluate(
    agent: Positional[str],
    dataset: Positional[Path],
    out: Path,
    split: Literal["val", "test", "all"] = "test",
    starts: tuple[StartName, ...] = ("t10", "t30", "t50", "anywhere"),
    types: tuple[str, ...] | None = None,
    videos: int = 4,
    limit: int | None = None,
    backend: Literal["auto", "cpu", "gl"] = "auto",
) -> Result:
    """Score an agent from each start, and write metrics.json, episodes.csv, report.html and videos.

    Example: eqa eval run dataset --out eval --starts t10 anywhere --videos 8

    Args:
        agent: A run folder; random, forward, stop, blind or expert; or module:Class for your own.
        dataset: A dataset folder.
        out: The folder to write.
        split: The houses to play in. Make choices on val, and only report test.
        starts: Where episodes begin: 10, 30 or 50 of the expert's actions from the end, or anywhere.
        types: Only these question types.
        videos: How many questions to film.
        limit: Play only a fixed subset of this many questions, stratified by type.
        backend: The renderer.
    """
    at_least(0, videos=videos)
    at_least(1, limit=limit)
    plan = evaluation.Plan(split, tuple(dict.fromkeys(starts)), types, limit, videos, backend)
    results = evaluation.evaluate(agent, Dataset(dataset), out, plan)
    shown = table(results.title, ("", *results.outcomes), summary_rows(results))
    return Result(results.metrics, [shown, f"Report: {out.resolve() / 'report.html'}"])
