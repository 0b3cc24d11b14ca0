"""Weights & Biases, for those who ask. The files that we write are the record, so nothing here may stop the work."""

import importlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eqa_experiments.console import complain
from eqa_experiments.results import Results

_CONNECT_S = 30
_COLUMNS = "start", "id", "type", "question", "truth", "answer"


class Tracker:
    """Without a project it does nothing. After a failure it says so once, and does nothing more."""

    def __init__(self, project: str | None = None) -> None:
        self._project = project
        self._wandb: Any = None
        self._run: Any = None

    @property
    def active(self) -> bool:
        return self._run is not None

    def start(self, name: str, folder: Path, config: Mapping[str, Any]) -> None:
        """Each start is a run of wandb's, in a group of that name. Its files go in `folder`."""
        if self._project:
            with self.guarded():
                self._wandb = importlib.import_module("wandb")
                quiet = self._wandb.Settings(init_timeout=_CONNECT_S, login_timeout=_CONNECT_S, console="off")
                self._run = self._wandb.init(
                    project=self._project, name=name, group=name, dir=folder, config=config, settings=quiet
                )

    def log(self, stage: str, report: Mapping[str, float]) -> None:
        if self.active:
            with self.guarded():
                self._run.define_metric(f"{stage}/*", step_metric=f"{stage}/steps")
                self._run.log({f"{stage}/{name}": value for name, value in report.items()})

    def log_evaluation(self, results: Results, folder: Path) -> None:
        """A table of metrics, a table of episodes, and the videos in the evaluation's `folder`."""
        if self.active:
            with self.guarded():
                names, table = list(next(iter(results)).scores), self._wandb.Table
                means = [[start, *(each.get(name) for name in names)] for start, each in results.metrics.items()]
                episodes = [[*(getattr(o, name) for name in _COLUMNS), *o.scores.values()] for o in results]
                videos = [self._wandb.Video(str(path), path.stem, format="mp4") for path in folder.glob("videos/*.mp4")]
                self._run.log(
                    {
                        "evaluation/metrics": table(["start", *names], means),
                        "evaluation/episodes": table([*_COLUMNS, *names], episodes),
                        "evaluation/videos": videos,
                    }
                )

    def close(self) -> None:
        if self.active:
            with self.guarded():
                self._run.finish()
            self._run = None

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            absent = isinstance(error, ModuleNotFoundError)
            complain(f"going on without wandb: {'install the `wandb` extra' if absent else repr(error)}")
            self._run = None
