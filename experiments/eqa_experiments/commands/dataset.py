"""`eqa dataset build`, `standard` and `audit`."""

from pathlib import Path
from typing import Any, Literal

from tyro.conf import Positional

from eqa.errors import InputError
from eqa.house.store import find_files
from eqa.questions import audit as auditing
from eqa.questions.templates import TYPES
from eqa_envs.datasets.build import STEPS_A_HOUSE, Built, build_dataset
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.datasets.standard import HOUSES, build_standard, recipe
from eqa_envs.questions import SPLITS
from eqa_envs.render.camera import Camera
from eqa_experiments.console import Result, at_least, complain, progress, table

_CAMERAS = {"default": Camera(), "paper": Camera(width=224, height=224, fov_deg=60, height_m=1.0)}
_HEADINGS = {"per_string": "string", "bag_of_words": "words", "string_and_distance": "both"}


def build(
    houses: Positional[Path],
    out: Path,
    seed: int = 0,
    camera: Literal["default", "paper"] = "default",
    types: tuple[str, ...] = tuple(TYPES),
    workers: int | None = None,
) -> Result:
    """Make balanced questions, with their evidence and starts, and split them by house.

    Example: eqa dataset build houses --out dataset

    Args:
        houses: A house file, or a folder of them.
        out: The dataset folder to write.
        seed: Decides the splits, the starts and which questions are kept.
        camera: The reference camera: 120×90, 90° at 1.25 m, or the original's 224×224, 60° at 1 m.
        types: The question types to make.
        workers: Processes to use; by default, one a core. The result is the same.
    """
    at_least(1, workers=workers)
    files = find_files(houses)
    with progress("Building the dataset", STEPS_A_HOUSE * len(files)) as advance:
        built = build_dataset(files, out, seed, _CAMERAS[camera], types, workers=workers, on_progress=advance)
    return _described(built, out)


def standard(out: Path, workers: int | None = None) -> Result:
    """Make the standard benchmark, and check that it is the same as everyone else's.

    Example: eqa dataset standard --out standard

    Args:
        out: The dataset folder to write.
        workers: Processes to use; by default, one a core. The result is the same.
    """
    at_least(1, workers=workers)
    with progress("Building the benchmark", STEPS_A_HOUSE * HOUSES) as advance:
        result = _described(build_standard(out, workers=workers, on_progress=advance), out)
    if result.data["fingerprint"] != recipe().fingerprint:
        raise InputError(
            f"{out}: has the fingerprint {result.data['fingerprint']}, not the standard {recipe().fingerprint}, so "
            "results on it are not comparable; undo any change to eqa's catalogue or code, or else report this"
        )
    return Result(result.data, [*result.shown, "That is the standard fingerprint."])


def audit(dataset: Positional[Path]) -> Result:
    """Count the questions and answers, and measure how well they can be guessed blind.

    Example: eqa dataset audit standard

    Args:
        dataset: A dataset folder, or a JSONL file of {split, question, answer}.
    """
    path = dataset / "questions.jsonl" if dataset.is_dir() else dataset
    with progress("Guessing", None):
        report = auditing.audit(auditing.read_asked(path), str(path))
    legend = (
        "Each guesser learns from train: the commonest answer of the type (majority), of the wording (string), of the "
        "type and start distance (distance), or of wording and distance (both); or a regression on the words (words)."
    )
    return Result(report, [*(_audit_table(split, groups) for split, groups in report.items()), legend])


def _described(built: Built, out: Path) -> Result:
    for message in built.skipped:
        complain(f"skipped {message}")
    if built.unbalanced:
        complain(
            f"too few houses to balance {' and '.join(built.unbalanced)}: answers there may be guessed from the "
            "wording. About 100 houses balance every split."
        )
    fingerprint = Dataset(out).fingerprint
    splits = table("", ("split", "houses", "questions"), [(s, built.houses[s], built.questions[s]) for s in SPLITS])
    types = ", ".join(f"{count} {name}" for name, count in built.types.most_common())
    lines = f"Wrote {built.questions.total()} questions to {out}: {types}", f"Fingerprint: {fingerprint}"
    return Result({**vars(built), "fingerprint": fingerprint, "out": str(out)}, [splits, *lines])


def _audit_table(split: str, groups: dict[str, Any]) -> Any:
    guessers, rows = list(groups[auditing.ALL]["blind"]), []
    for name, group in groups.items():
        answer, count = next(iter(group["answers"].items()))
        blind = [f"{group['blind'][guesser]:.1%}" for guesser in guessers]
        shown = blind or [str(len(group["answers"])), f"{answer} ({count / group['questions']:.0%})"]
        rows.append((name, group["questions"], *shown))
    headings = [_HEADINGS.get(name, name) for name in guessers] or ["answers", "commonest"]
    return table(split, ("", "questions", *headings), rows)
