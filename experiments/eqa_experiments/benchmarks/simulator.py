"""The cases in which the simulator is timed. Each function gives groups whose cases are timed side by side."""

import importlib.util
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from eqa.compiled import usable_cores
from eqa.house.model import House
from eqa.house.store import find_files
from eqa_envs.datasets.build import build_dataset
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.datasets.standard import standard_house
from eqa_envs.render.gl_context import create_context
from eqa_experiments.benchmarks.houses import detailed_house, house_of_area
from eqa_experiments.benchmarks.walks import Case, Miniworld
from eqa_experiments.commands.convert import import_
from eqa_experiments.console import complain

MINIWORLD = "Miniworld FourRooms, RGB"
_FEW_HOUSES, _AREAS_M2 = 16, (40, 650)

Group = dict[str, Case | Miniworld]


def headline(dataset: Dataset) -> Iterator[Group]:
    """The usual ways to step, beside Miniworld."""
    usual = Case(dataset)
    group: Group = {"cpu, 64 envs": usual, "cpu, single env": replace(usual, envs=None)}
    if usable_cores() > 1:
        group["cpu, 64 envs, 2 threads"] = replace(usual, threads=2)
    if importlib.util.find_spec("miniworld"):
        group[MINIWORLD] = Miniworld()
    else:
        complain("Miniworld is not installed, so there is nothing to compare with; install eqa's `bench` extra")
    yield group
    yield {"gl, 16 envs": replace(usual, envs=16, backend="gl")}


def corners(dataset: Dataset, scratch: Path, imported: Path | None) -> Iterator[Group]:
    """One thing changed at a time, on `cpu`. The first case of each group is the one to compare with."""
    usual, houses = Case(dataset), min(len(dataset.description.houses), 700)
    yield {
        "120×90": usual,
        "64×64": replace(usual, width=64, height=64),
        "224×224": replace(usual, width=224, height=224),
        "RGB alone": replace(usual, sensors=("rgb",)),
        "depth alone": replace(usual, sensors=("depth",)),
        "no pixels": replace(usual, sensors=("odometry",)),
    }
    yield {
        "64 envs": usual,
        "1 env": replace(usual, envs=1),
        "16 envs": replace(usual, envs=16),
        f"256 envs in {min(houses, 256)} houses": replace(usual, envs=256, houses=256),
    }
    brief = replace(usual, start="t10", steps=20)
    yield {
        "the same houses": usual,
        f"new houses, out of {houses}": replace(usual, houses=houses),
        "20-step episodes": brief,
        f"20-step episodes, out of {houses}": replace(brief, houses=houses),
    }
    group: Group = {
        "standard houses": _case(_made_by(standard_house), scratch / "plain"),
        "10× the triangles": _case(_made_by(detailed_house), scratch / "detailed"),
    }
    if imported:
        import_([imported], scratch / "converted")
        group["imported houses"] = _case(find_files(scratch / "converted")[:_FEW_HOUSES], scratch / "imported")
    yield group
    sized = [_case(_made_by(partial(house_of_area, area_m2=area)), scratch / str(area)) for area in _AREAS_M2]
    yield {f"{_mean_rooms(case.dataset):.1f} rooms": case for case in sized}


def gpu(dataset: Dataset) -> Iterator[Group]:
    """`gl` with every core, and `cpu` on those cores to compare with."""
    create_context(hardware_only=True).release()
    for envs in (1, 16, 256, 1024):
        case = Case(dataset, envs, houses=max(envs, 64), backend="gl", threads=usable_cores())
        yield {f"{envs} envs, cpu": replace(case, backend="cpu"), f"{envs} envs, gl": case}
        yield {f"{envs} envs, gl, CUDA frames": replace(case, cuda=True)}


def _made_by(make: Callable[[int], House]) -> list[Callable[[], House]]:
    return [partial(make, index) for index in range(_FEW_HOUSES)]


def _case(sources: Sequence[Path | Callable[[], House]], folder: Path) -> Case:
    build_dataset(sources, folder)
    return Case(Dataset(folder), envs=_FEW_HOUSES)


def _mean_rooms(dataset: Dataset) -> float:
    return statistics.mean(len(dataset.house(house.id).rooms) for house in dataset.description.houses)
