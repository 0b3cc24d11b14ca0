"""`eqa dataset build`."""

from pathlib import Path
from typing import Literal

from tyro.conf import Positional

from eqa.house.store import find_files
from eqa_envs.datasets.build import build_dataset
from eqa_envs.questions import SPLITS
from eqa_envs.render.camera import Camera
from eqa_experiments.console import Result, complain, progress, table

_CAMERAS = {"default": Camera(), "paper": Camera(width=224, height=224, fov_deg=60, height_m=1.0)}


def build(
    houses: Positional[Path], out: Path, seed: int = 0, camera: Literal["default", "paper"] = "default"
) -> Result:
    """Make questions, with their evidence and starts, and split them by house.

    Example: eqa dataset build houses --out dataset

    Args:
        houses: A house file, or a folder of them.
        out: The dataset folder to write.
        seed: Decides the splits, the starts and which questions are kept.
        camera: The reference camera: 120×90, 90° at 1.25 m, or the original's 224×224, 60° at 1 m.
    """
    files = find_files(houses)
    with progress("Building the dataset", len(files)) as advance:
        built = build_dataset(files, out, seed, _CAMERAS[camera], advance)
    for message in built.skipped:
        complain(f"skipped {message}")
    splits = table("", ("split", "houses", "questions"), [(s, built.houses[s], built.questions[s]) for s in SPLITS])
    types = ", ".join(f"{count} {name}" for name, count in built.types.most_common())
    return Result(
        {**vars(built), "out": str(out)}, [splits, f"Wrote {built.questions.total()} questions to {out}: {types}"]
    )
