"""`eqa eval` and `eqa film`."""

import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Literal

from tyro.conf import Positional

from eqa.errors import InputError
from eqa.files import write_new
from eqa_envs.datasets.dataset import Dataset
from eqa_experiments import evaluation
from eqa_experiments.console import Result, at_least, table
from eqa_experiments.report import headline_tables, summary_table
from eqa_experiments.tracking import Tracker
from eqa_experiments.video import write_video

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
    batch: int = 256,
    walks: Path | None = None,
    beside: tuple[str, ...] | None = None,
    take: int = 1,
    workers: int = 0,
    address: str | None = None,
    gpus_per_worker: float = 0,
    wandb: str | None = None,
) -> Result:
    """Score an agent from each start, and write metrics.json, episodes.csv, report.html and videos.

    If it is interrupted, the same command goes on from the last finished episode.

    Example: eqa eval run dataset --out eval --starts t10 anywhere --videos 8

    Args:
        agent: A run folder; pacman, random, forward, spin, stop, blind or expert; module:Class for your own;
            or a folder of demonstrations.
        dataset: A dataset folder.
        out: The folder to write.
        split: The houses to play in. Make choices on val, and only report test.
        starts: Where episodes begin: 10, 30 or 50 of the expert's actions from the end, or anywhere.
        types: Only these question types.
        videos: How many questions to film.
        limit: Play only a fixed subset of this many questions, stratified by type.
        backend: The renderer.
        batch: The most episodes that the agent plays at once.
        walks: An earlier evaluation. The agent is led along its walks, and only answers.
        beside: Agents to compare with on the same episodes, from the first start. For demonstrations, by
            default, blind and expert.
        take: For demonstrations: which of each question's walks to score, in the order that they were finished.
        workers: Play on this many Ray workers, with the same results. By default this process plays.
        address: A Ray cluster for the workers, as host:port or auto.
        gpus_per_worker: The share of a GPU that each worker gets.
        wandb: Also send the tables and videos to this Weights & Biases project.
    """
    at_least(0, videos=videos, workers=workers)
    at_least(1, limit=limit, batch=batch, take=take)
    plan = evaluation.Plan(split, tuple(dict.fromkeys(starts)), types, limit, videos, backend, batch, walks)
    plan = replace(plan, workers=workers, address=address, gpus_per_worker=gpus_per_worker)
    plan = replace(plan, baselines=beside, take=take, label=None)
    results, comparison = evaluation.evaluate(agent, Dataset(dataset), out, plan)
    with closing(Tracker(wandb)) as tracker:
        tracker.start(out.resolve().name, out.resolve().parent, results.about.model_dump())
        tracker.log_evaluation(results, out)
    tables = [table(*each) for each in (summary_table(results), *headline_tables(comparison))]
    return Result(results.metrics, [*tables, f"Report: {out.resolve() / 'report.html'}"])


def film(
    walks: Positional[Path], dataset: Positional[Path], question: str, out: Path, start: StartName | None = None
) -> Result:
    """Make the video of any episode of a finished evaluation.

    Example: eqa film eval dataset --question standard-0007/12 --out walk.mp4

    Args:
        walks: A folder written by `eqa eval`.
        dataset: The dataset that it was made on.
        question: An id from its episodes.csv.
        out: The MP4 file to write.
        start: By default, the last that the question was played from.
    """
    data = Dataset(dataset)
    found = [o for o in evaluation.walks_on(data, walks) if o.id == question and start in (None, o.start)]
    if not found:
        raise InputError(f"{walks}: did not play {question!r} from {start or 'any start'}; see its episodes.csv")
    with tempfile.TemporaryDirectory() as scratch:
        write_video(found[-1], data, draft := Path(scratch, "walk.mp4"))
        write_new(out, draft.read_bytes())
    return Result({"out": str(out), "start": found[-1].start}, [f"Wrote {out}"])
