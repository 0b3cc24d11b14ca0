"""Timing the other jobs, through the functions behind their commands."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from eqa.questions.templates import V1_TYPES
from eqa_envs.datasets.dataset import Dataset
from eqa_experiments import evaluation
from eqa_experiments.commands import convert, dataset, houses
from eqa_experiments.training.loop import train
from eqa_experiments.training.presets import PRESETS
from eqa_experiments.video import write_video

_HOUSES, _QUESTIONS, _VIDEOS = 150, 250, 4
_FIRST_FRAME = "import gymnasium; gymnasium.make('eqa_envs:EmbodiedQA-v0').reset()"


class Timing(NamedTuple):
    job: str
    done: int
    unit: str
    seconds: float


def start_up(scratch: Path) -> Iterator[Timing]:
    """From the start of Python to the default env's first frame."""
    environment = {**os.environ, "EQA_CACHE": str(scratch / "cache")}
    command = [sys.executable, "-c", _FIRST_FRAME]
    for job in ("first frame, empty cache", "first frame, once compiled"):
        yield _timed(job, "starts", lambda: 1 + subprocess.run(command, env=environment, check=True).returncode)


def pipeline(scratch: Path, imported: Path | None) -> Iterator[Timing]:
    """The demo's steps, and the making and importing of houses."""
    for size in ("large", "small"):
        yield _timed(
            f"generate {size} houses",
            "houses",
            lambda size=size: houses.generate(scratch / size, _HOUSES, size=size).data["houses"],
        )
    if imported:
        yield _timed("import", "houses", lambda: convert.import_([imported], scratch / "import").data["houses"])
    yield _timed(
        "build a dataset",
        "houses",
        lambda: dataset.build(scratch / "small", scratch / "dataset", types=V1_TYPES).data["houses"].total(),
    )
    data, run = Dataset(scratch / "dataset"), scratch / "run"
    for stage, report in train(data, run, PRESETS["demo"]).items():
        yield Timing(f"train: {stage}", int(report["steps"]), "steps", report["seconds"])
    start = time.perf_counter()
    plan = evaluation.Plan(split="val", limit=_QUESTIONS, videos=0)
    outcomes = list(evaluation.evaluate(str(run), data, scratch / "eval", plan)[0])
    yield Timing("evaluate", sum(len(each.moves) for each in outcomes), "steps", time.perf_counter() - start)
    start = time.perf_counter()
    for outcome in outcomes[:_VIDEOS]:
        write_video(outcome, data, scratch / "video.mp4")
    yield Timing("film", sum(len(each.moves) for each in outcomes[:_VIDEOS]), "steps", time.perf_counter() - start)


def _timed(job: str, unit: str, work: Callable[..., int]) -> Timing:
    start = time.perf_counter()
    return Timing(job, work(), unit, time.perf_counter() - start)
