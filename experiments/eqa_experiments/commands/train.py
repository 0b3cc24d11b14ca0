"""`eqa train`."""

import tempfile
from contextlib import closing
from pathlib import Path
from typing import Literal

from tyro.conf import Positional

from eqa_agents.settings import STAGES, StageName
from eqa_envs.datasets.dataset import Dataset
from eqa_experiments import evaluation
from eqa_experiments.console import Result
from eqa_experiments.tracking import Tracker
from eqa_experiments.training import loop
from eqa_experiments.training.configuration import configure
from eqa_experiments.training.presets import PRESETS


def train(
    dataset: Positional[Path],
    out: Path,
    preset: Literal["demo", "cpu", "paper"] = "demo",
    config: Path | None = None,
    set: tuple[str, ...] = (),
    navigator: str | None = None,
    workers: int | None = None,
    address: str | None = None,
    seed: int | None = None,
    stages: tuple[StageName, ...] = STAGES,
    weights: Path | None = None,
    demonstrations: Path | None = None,
    wandb: str | None = None,
) -> Result:
    """Pretrain the CNN, train the answerer, imitate the expert, then run REINFORCE.

    Run it again to go on from where it stopped.

    Example: eqa train dataset --out run --preset cpu --set imitation.steps=500_000

    Args:
        dataset: A dataset folder.
        out: The run folder to write.
        preset: The sizes and budgets: minutes on two cores, hours, or the original's.
        config: A TOML file of settings, which override the preset's.
        set: Settings as KEY=VALUE, which override the file's.
        navigator: pacman (the planner-controller), lstm, reactive, or module:Class for your own.
        workers: Env runners for imitation and REINFORCE. The presets have 2.
        address: A Ray cluster to join, as host:port or auto. By default everything runs on this machine.
        seed: Decides all that is random.
        stages: Run only these.
        weights: A run folder whose weights to start from.
        demonstrations: A folder of walks from `eqa serve --collect`, for imitation to replay.
        wandb: Also log to this Weights & Biases project.
    """
    flags = {"model.navigator": navigator, "workers": workers, "address": address, "seed": seed}
    settings, resources = configure(PRESETS[preset], config, set, flags)
    data = Dataset(dataset)
    with closing(Tracker(wandb)) as tracker:
        reports = loop.train(data, out, settings, resources, stages, weights, tracker, demonstrations)
        if tracker.active and {"imitation", "reinforce"} & reports.keys():
            with tempfile.TemporaryDirectory() as scratch, tracker.guarded():
                plan = evaluation.Plan("val", settings.val_starts, limit=settings.val_questions)
                results, _ = evaluation.evaluate(str(out.resolve()), data, folder := Path(scratch, "val"), plan)
                tracker.log_evaluation(results, folder)
    return Result({"out": str(out), "stages": reports}, [f"The run is in {out}"])
