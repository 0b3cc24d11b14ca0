"""The small dataset that an env uses when it is given none."""

import hashlib
import logging
import tempfile
from functools import cache
from importlib.resources import files
from pathlib import Path

from filelock import FileLock

from eqa.files import cache_folder
from eqa.house.store import save_house
from eqa.synthesis.generate import generate_house
from eqa_envs.datasets.build import build_dataset
from eqa_envs.datasets.dataset import Dataset

_HOUSES, _SEED = 20, 1_000_003

logger = logging.getLogger(__name__)


def open_dataset(dataset: Dataset | Path | str | None) -> Dataset:
    """The dataset itself, the one in a folder, or for None the starter set."""
    if dataset is None:
        return _starter(cache_folder() / "starter" / _source_digest())
    return dataset if isinstance(dataset, Dataset) else Dataset(dataset)


@cache
def _starter(folder: Path) -> Dataset:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")), tempfile.TemporaryDirectory() as houses:
        if not (folder / "dataset.json").exists():
            logger.warning("eqa: compiling the simulator and building the starter dataset; this happens once")
            build_dataset([save_house(generate_house(_SEED, index), houses) for index in range(_HOUSES)], folder)
    return Dataset(folder)


@cache
def _source_digest() -> str:
    """Another version of the code makes other houses and starts, so each has its own copy."""
    roots = (Path(str(files(package))) for package in ("eqa", "eqa_envs"))
    sources = (path for root in roots for path in sorted(root.rglob("*")) if path.suffix in (".py", ".toml", ".json"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
