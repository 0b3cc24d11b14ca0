"""`eqa train`."""

from pathlib import Path
from typing import Literal

from tyro.conf import Positional

from eqa_envs.datasets.dataset import Dataset
from eqa_experiments import training
from eqa_experiments.console import Result, at_least
from eqa_experiments.presets import PRESETS


def train(
    dataset: Positional[Path],
    out: Path,
    preset: Literal["demo", "cpu", "paper"] = "demo",
    navigator: str = "pacman",
    workers: int = 2,
    seed: int = 0,
    wandb: str | None = None,
) -> Result:
    """Pretrain the CNN, train the answerer, imitate the expert, then run REINFORCE.

    Run it again to go on from the last finished stage.

    Example: eqa train dataset --out run --preset demo

    Args:
        dataset: A dataset folder.
        out: The run folder to write.
        preset: The sizes and budgets: minutes on two cores, some twenty times the budget, or the original's.
        navigator: pacman, the planner-controller, or module:Class for your own.
        workers: Remote env runners for REINFORCE.
        seed: Decides all that is random.
        wandb: Also log to this Weights & Biases project.
    """
    at_least(1, workers=workers)
    at_least(0, seed=seed)
    model = PRESETS[preset].model.model_copy(update={"navigator": navigator})
    settings = PRESETS[preset].model_copy(update={"model": model, "workers": workers, "seed": seed})
    reports = training.train(Dataset(dataset), out, settings, wandb)
    return Result({"out": str(out), "stages": reports}, [f"The trained agent is in {out}"])
