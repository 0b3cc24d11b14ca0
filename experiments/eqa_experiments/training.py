"""The stages of training in order, with the run folder and its log."""

import importlib
import importlib.util
import json
import pkgutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from eqa.errors import InputError
from eqa.files import write_whole
from eqa.house.model import BUILDING_CLASSES
from eqa.questions.vocabulary import FIRST_REAL_ID, Vocabulary
from eqa_agents.learning.practice import Report
from eqa_agents.model import Model, best_device
from eqa_agents.run import DESCRIPTION, METRICS, STAGES, Run, load_weights, read_run, save_weights
from eqa_agents.settings import TrainSettings
from eqa_envs.datasets.dataset import Dataset
from eqa_experiments.console import progress

# By name, so that Ray is imported only if its stage is reached.
_STAGES = {
    "pretrain": ("pretrain:pretrain", "Pretraining the CNN"),
    "answerer": ("answering:train_answerer", "Training the answerer"),
    "imitation": ("imitation:imitate", "Imitating the expert"),
    "reinforce": ("reinforce:reinforce", "REINFORCE on RLlib"),
}
_LOCK = ".lock"


def train(dataset: Dataset, out: Path, settings: TrainSettings, wandb_project: str | None = None) -> dict[str, Report]:
    """Run the stages that the folder `out` has not finished, and return the last report of each."""
    if wandb_project and not importlib.util.find_spec("wandb"):
        raise InputError("--wandb needs the wandb package; install eqa's `wandb` extra")
    run, last = _describe(dataset, settings), {}
    torch.manual_seed(settings.seed)
    model = Model(settings.model, run.vocabulary).to(best_device())
    # A fault in a user's navigator should show now, and not after the stages before its own.
    model.navigator.consider(
        torch.zeros(2, model.vision.route_size, device=model.device),
        model.navigator.begin(model.read(["what", "is"])[0]),
    )
    with _claim(out, run):
        done = load_weights(out, model)
        with _log(out, STAGES[:done], settings, wandb_project) as log:
            for number, stage in enumerate(STAGES[done:], start=done + 1):
                function, label = _STAGES[stage]
                start, spent = time.monotonic(), 0.0
                with progress(label, getattr(settings, stage).steps) as advance:
                    learn = pkgutil.resolve_name(f"eqa_agents.learning.{function}")
                    with closing(learn(model, dataset, settings)) as reports:
                        for report in reports:
                            last[stage] = {**report, "seconds": round(time.monotonic() - start, 2)}
                            log(stage, last[stage])
                            advance(report["steps"] - spent)
                            spent = report["steps"]
                save_weights(out, model, number)
    return last


def _describe(dataset: Dataset, settings: TrainSettings) -> Run:
    """The CNN gets an output only for the classes that it will see."""
    houses = [house for house in dataset.description.houses if house.split == "train"]
    present = {obj.category for house in houses for obj in dataset.house(house.id).objects} | set(BUILDING_CLASSES)
    known = dataset.vocabulary
    classes = known.classes[:FIRST_REAL_ID] + tuple(name for name in known.classes[FIRST_REAL_ID:] if name in present)
    return Run(
        dataset_fingerprint=dataset.fingerprint,
        settings=settings,
        vocabulary=Vocabulary(words=known.words, answers=known.answers, classes=classes),
        trained_layouts=tuple(sorted({house.layout_key for house in houses})),
    )


@contextmanager
def _claim(out: Path, run: Run) -> Iterator[None]:
    """Hold a folder that is new, or is this same run's."""
    if (out / DESCRIPTION).exists():
        stored = read_run(out)
        changed = [name for name, value in run.settings if getattr(stored.settings, name) != value]
        if changed or stored.dataset_fingerprint != run.dataset_fingerprint:
            other = f"other settings ({', '.join(changed)})" if changed else "another dataset"
            raise InputError(f"{out}: holds a run with {other}; choose another --out")
    elif out.exists() and any(path.name != _LOCK for path in out.iterdir()):
        raise InputError(f"{out}: is not empty, and is not a run folder; choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / _LOCK).acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"{out}: another process is training there") from error
    with lock:
        write_whole(out / DESCRIPTION, run.model_dump_json(indent=1).encode())
        yield


@contextmanager
def _log(
    out: Path, finished: tuple[str, ...], settings: TrainSettings, wandb_project: str | None
) -> Iterator[Callable[[str, Report], None]]:
    """Append to the JSONL, after dropping what an interrupted stage left there."""
    path = out / METRICS
    lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
    unfinished = tuple(json.dumps({"stage": stage})[:-1].encode() for stage in STAGES if stage not in finished)
    write_whole(path, b"".join(line for line in lines if line.endswith(b"\n") and not line.startswith(unfinished)))
    with path.open("a", encoding="utf-8", buffering=1) as file, ExitStack() as stack:
        tracker = None
        if wandb_project:
            wandb = importlib.import_module("wandb")
            try:
                tracker = wandb.init(project=wandb_project, name=out.name, dir=out, config=settings.model_dump())
            except wandb.Error as error:
                raise InputError(f"wandb: {error}") from error
            stack.enter_context(tracker)

        def log(stage: str, report: Report) -> None:
            file.write(json.dumps({"stage": stage, **report}) + "\n")
            if tracker:
                tracker.log({f"{stage}/{name}": value for name, value in report.items()})

        yield log
