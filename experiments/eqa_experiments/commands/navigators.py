"""`eqa reproduce navigators`."""

from pathlib import Path
from typing import Literal

from tyro.conf import Positional

from eqa.errors import InputError
from eqa.files import write_whole
from eqa_agents.run import read_run, read_weights
from eqa_envs.datasets.dataset import Dataset
from eqa_experiments.console import Result, at_least
from eqa_experiments.reproductions.navigator_tables import comparison_table, draw_navigators, headline_table, type_table
from eqa_experiments.reproductions.navigators import CONTROLS, IMITATORS, SEEDS, Study
from eqa_experiments.training.configuration import configure
from eqa_experiments.training.loop import train
from eqa_experiments.training.presets import PRESETS


def navigators(
    dataset: Positional[Path],
    out: Path,
    eyes: Path | None = None,
    transfer: Path | None = None,
    limit: int = 400,
    preset: Literal["demo", "cpu"] = "cpu",
    set: tuple[str, ...] = (),
) -> Result:
    """Train the talk's navigators with one encoder and one budget, and compare them in the test houses.

    It writes tables.md and curves.png. Run it again to go on from where it stopped.

    Example: eqa reproduce navigators standard --out study

    Args:
        dataset: A dataset folder.
        out: The folder for the runs, the evaluations and the tables.
        eyes: A run of only the pretrain and answerer stages. By default one is trained.
        transfer: Another dataset, in all of whose houses the first agent plays half as many questions.
        limit: The questions for the first agent. The others play a quarter as many.
        preset: The sizes and budgets.
        set: Settings as KEY=VALUE, which override the preset's.
    """
    at_least(2, limit=limit)
    data, other = Dataset(dataset), Dataset(transfer) if transfer else None
    settings, _ = configure(PRESETS[preset], assignments=set)
    if eyes is None:
        train(data, eyes := out / "runs" / "eyes", settings, stages=["pretrain", "answerer"])
    if read_weights(eyes, read_run(eyes)).trained != ["answerer", "vision"]:
        raise InputError(
            f"{eyes}: must be a run of `--stages pretrain answerer`, so that every navigator starts afresh"
        )
    study = Study(data, out, settings, eyes, limit)
    draw_navigators({name: study.run(name) for name in (*IMITATORS, *SEEDS)}, out / "curves.png")

    agent, led = study.headline(), study.led_by("expert")
    named = [("pacman-reinforce", study.rival(name)) for name in SEEDS]
    named += [(name, study.rival(name)) for name in IMITATORS]
    named += [(f"{name}, with the answerer", study.led_by(name)) for name in CONTROLS]
    tables = {
        "The first seed, on the EQA v1 types": headline_table(agent, led, *map(study.built_in, ("expert", "blind"))),
        "Its accuracy by type": type_table(agent, led),
        "Accuracy": comparison_table(named, "accuracy"),
        "The lead of pacman-reinforce in accuracy": comparison_table(named, "accuracy", differences=True),
        "Distance closed, m": comparison_table(named, "d_delta"),
    }
    if other:
        tables["Accuracy in the other dataset"] = type_table(study.headline(other))
    text = "\n".join(f"## {title}\n\n{table}\n" for title, table in tables.items())
    write_whole(out / "tables.md", text.encode())
    return Result({"out": str(out), "tables": tables}, [text, f"These and the curves are in {out}"])
