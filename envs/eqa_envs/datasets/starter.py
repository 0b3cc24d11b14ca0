"""The small dataset that an env uses when it is given none."""

import logging
from functools import cache, partial
from importlib.resources import files
from pathlib import Path

from filelock import FileLock

from eqa.compiled import source_digest
from eqa.files import cache_folder, digest
from eqa.synthesis.generate import generate_house
from eqa_envs.datasets.build import build_dataset
from eqa_envs.datasets.dataset import Dataset

_HOUSES, _SEED = 40, 1_000_003

logger = logging.getLogger(__name__)


def open_dataset(dataset: Dataset | Path | str | None) -> Dataset:
    """The dataset itself, the one in a folder, or for None the starter set."""
    if dataset is None:
        return _starter(cache_folder() / "starter" / _version())
    return dataset if isinstance(dataset, Dataset) else Dataset(dataset)


@cache
def _version() -> str:
    data = (files("eqa") / name for name in ("house/catalogue.toml", "house/rooms.toml", "questions/vocabulary.json"))
    return digest(b"".join(path.read_bytes() for path in data) + source_digest(__name__).encode())


@cache
def _starter(folder: Path) -> Dataset:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "dataset.json").exists():
            logger.warning("eqa: compiling the simulator and building the starter dataset; this happens once")
            build_dataset([partial(generate_house, _SEED, index, "small") for index in range(_HOUSES)], folder)
    return Dataset(folder)
