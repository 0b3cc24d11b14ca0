"""The stages in order: each is run, measured on `val` and saved by the same loop."""

import pkgutil
import signal
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import torch

from eqa.errors import InputError
from eqa_agents.learning.descent import check_finite
from eqa_agents.learning.stage import Job, Report, Stage
from eqa_agents.model import Model, best_device
from eqa_agents.run import PART_OF, Run
from eqa_agents.settings import STAGES, Resources, StageName, TrainSettings
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.demonstrations import load_demonstrations
from eqa_experiments.console import complain, progress
from eqa_experiments.tracking import Tracker
from eqa_experiments.training.curves import CURVES, draw_curves
from eqa_experiments.training.folder import Progress, RunFolder, claimed, opened, read_log
from eqa_experiments.training.origin import Donor, check_same, describe

_DRAW_AFTER_S = 60
# By name, so that Ray is imported only if it is needed.
_STAGES = {
    "pretrain": ("pretrain:Pretraining", "Pretraining the CNN"),
    "answerer": ("answering:Answering", "Training the answerer"),
    "imitation": ("imitation:Imitation", "Imitating the expert"),
    "reinforce": ("reinforce:Reinforcement", "REINFORCE on RLlib"),
}


def train(
    dataset: Dataset,
    out: Path,
    settings: TrainSettings,
    resources: Resources = Resources(),  # noqa: B008
    stages: Collection[StageName] = STAGES,
    weights: Path | None = None,
    tracker: Tracker | None = None,
    demonstrations: Path | None = None,
) -> dict[str, Report]:
    """Run those of `stages` that the folder `out` has not finished. Returns the last report of each that it has.

    A new run starts from the `weights` of another run folder, if they are given. Imitation replays the walks of
    the training split in the folder `demonstrations`.
    """
    donor, tracker = Donor.at(weights) if weights else None, tracker or Tracker()
    shown = load_demonstrations(demonstrations, dataset, "train") if demonstrations else None
    # A fault in a user's navigator should show now, before a folder is made for it.
    _try_out(Model(settings.model, dataset.vocabulary))
    with _sigterm_as_interrupt(), claimed(out) as run, ExitStack() as workers:
        if run:
            check_same(out, run, dataset, settings, donor, shown.digest if shown else None)
        run = run or describe(dataset, settings, donor, shown.digest if shown else None)
        torch.manual_seed(settings.seed)
        model = Model(settings.model, run.vocabulary).to(best_device())
        trained = donor.give(model, {PART_OF[name] for name in stages}) if donor else []
        crew = cache(lambda: workers.enter_context(_hire(dataset, settings, resources)))
        with opened(out, run, resources.save_every_s) as folder:
            at = _starting_point(folder, run, Progress(_copy_of(model), trained), donor)
            tracker.start(
                out.resolve().name, out, run.model_dump(include={"settings", "versions", "dataset_fingerprint"})
            )
            left = _still_to_do(at, stages, out)
            if resources.address and "navigator" in map(PART_OF.get, left):
                crew()  # A wrong address or token should show now, too.
            for name in left:
                at = _run_stage(name, Job(model, dataset, settings, crew, shown), at, folder, tracker)
        draw_curves(read_log(out), out / CURVES)
    return {line.pop("stage"): line for line in read_log(out)}


def _run_stage(name: StageName, job: Job, at: Progress, folder: RunFolder, tracker: Tracker) -> Progress:
    (kind, label), budget, model = _STAGES[name], getattr(job.settings, name), job.model
    if name != "pretrain" and "vision" not in at.trained:
        complain(f"the {name} stage has only an untrained CNN to see with; --weights takes one from another run")
    folder.keep(at := replace(at, stage=name), urgently=True)
    model.load_state_dict(at.model)
    began, can_validate = time.monotonic() - at.seconds, len(job.dataset.select("val")) > 0
    stage: Stage = pkgutil.resolve_name(f"eqa_agents.learning.{kind}")(job)
    with closing(stage), progress(label, budget.steps) as advance, ExitStack() as stack:
        # Saved before anything slow is shut down, since a scheduler does not wait long.
        stack.callback(folder.save)
        if at.state is not None:
            stage.restore(at.state)
        elif can_validate and PART_OF[name] in at.trained:
            at = replace(at, best=at.model, best_score=stage.validate()["score"])
        advance(at.spent)
        while at.spent < budget.steps:
            report = stage.iterate(at.iteration, at.spent)
            check_finite(torch.stack([tensor.sum() for tensor in model.parameters()]))
            spent, now, improved = int(report["steps"]), _copy_of(model), False
            if due := can_validate and spent * budget.checks // budget.steps > at.spent * budget.checks // budget.steps:
                measured = stage.validate()
                report |= {f"val_{key}": value for key, value in measured.items()}
                if improved := at.best_score is None or measured["score"] >= at.best_score:
                    at = replace(at, best=now, best_score=measured["score"])
            report["seconds"] = round(time.monotonic() - began, 2)
            logged = folder.log({"stage": name, **report})
            advance(spent - at.spent)
            at = replace(at, model=now, state=stage.state(), iteration=at.iteration + 1, spent=spent)
            folder.keep(at := replace(at, seconds=report["seconds"], logged_bytes=logged), urgently=improved)
            tracker.log(name, report)
            if due and spent < budget.steps and report["seconds"] > _DRAW_AFTER_S:
                draw_curves(read_log(folder.path), folder.path / CURVES)
        trained = sorted({*at.trained, PART_OF[name]})
        folder.keep(at := Progress(at.best or at.model, trained, [*at.done, name], logged_bytes=at.logged_bytes))
    return at


def _hire(dataset: Dataset, settings: TrainSettings, resources: Resources) -> AbstractContextManager[Any]:
    from eqa_agents.learning.crew import hire

    return hire(dataset, settings.workers, resources, settings.learners)


def _starting_point(folder: RunFolder, run: Run, fresh: Progress, donor: Donor | None) -> Progress:
    if not folder.progress and run.started_from and not donor:
        raise InputError(f"{folder.path}: was started from another run's weights; give the same --weights")
    return folder.progress or fresh


def _still_to_do(at: Progress, stages: Collection[StageName], out: Path) -> list[StageName]:
    """A stage builds on those before it, so none may come after a later one."""
    left = [name for name in STAGES if name in stages and name not in at.done]
    if left and at.stage and at.stage != left[0]:
        raise InputError(f"{out}: is in its {at.stage} stage; finish that, or start another --out from these --weights")
    if left and at.done and STAGES.index(left[0]) < STAGES.index(at.done[-1]):
        raise InputError(f"{out}: is past its {left[0]} stage; start another --out from these --weights")
    return left


def _copy_of(model: Model) -> dict[str, torch.Tensor]:
    return {name: tensor.detach().to("cpu", copy=True) for name, tensor in model.state_dict().items()}


def _try_out(model: Model) -> None:
    model.navigator.consider(torch.zeros(2, model.route_size), model.navigator.begin(model.read(["what", "is"])[0]))


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)
