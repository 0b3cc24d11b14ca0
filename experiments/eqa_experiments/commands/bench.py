"""`eqa bench`."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from eqa.errors import InputError
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.datasets.standard import build_standard
from eqa_experiments.benchmarks import pipeline, simulator
from eqa_experiments.benchmarks.walks import measure
from eqa_experiments.console import Result, at_least, complain, progress, table

_HOUSES = 64

Part = Literal["simulator", "corners", "gpu", "start", "pipeline", "sampling"]


def bench(
    parts: tuple[Part, ...] = ("simulator",),
    dataset: Path | None = None,
    imported: Path | None = None,
    seconds: float = 1.5,
    rounds: int = 3,
) -> Result:
    """Time the simulator beside Miniworld, and on request every other job.

    Walks are 500 random moves through the Gymnasium API at 120×90, on one core unless the row says otherwise.
    eqa renders RGB, depth and segmentation and computes rewards; Miniworld renders RGB alone.

    Example: eqa bench --parts simulator corners --dataset standard

    Args:
        parts: corners changes sizes, sensors and houses; gpu uses every core; pipeline is the demo's steps;
            sampling sets training's workers beside RLlib's stock runner.
        dataset: The houses to walk in. By default, the first 64 standard ones are made.
        imported: A file of houses to import, for corners and pipeline.
        seconds: The least time for one measurement of a walk.
        rounds: How many to make of each, in turn. The median is reported.
    """
    at_least(1, rounds=rounds)
    if imported and not imported.exists():
        raise InputError(f"{imported}: no such file or folder")
    results: dict[str, Result] = {}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if dataset is None and set(parts) - {"start", "pipeline"}:
            with progress("Making houses", None):
                build_standard(dataset := scratch / "standard", _HOUSES)
        for part in dict.fromkeys(parts):
            if part == "start":
                results[part] = _timings(part, pipeline.start_up(scratch))
            elif part == "pipeline":
                results[part] = _timings(part, pipeline.pipeline(scratch, imported))
            elif dataset and part == "sampling":
                results[part] = _sampling(Dataset(dataset), seconds, rounds)
            elif dataset:
                results[part] = _rates(part, _groups(part, Dataset(dataset), scratch, imported), seconds, rounds)
    return Result({part: each.data for part, each in results.items()}, [each.shown[0] for each in results.values()])


def _groups(part: Part, dataset: Dataset, scratch: Path, imported: Path | None) -> Iterable[simulator.Group]:
    if part == "corners":
        return simulator.corners(dataset, scratch, imported)
    return simulator.gpu(dataset) if part == "gpu" else simulator.headline(dataset)


def _rates(title: str, groups: Iterable[simulator.Group], seconds: float, rounds: int) -> Result:
    """Rates are compared with Miniworld's if it was timed, and otherwise with the first of their group."""
    found: dict[str, dict[str, float]] = {}
    for group in groups:
        try:
            rates = measure(group, seconds, rounds)
        except InputError as error:
            complain(f"not measured: {'; '.join(group)}: {error}")
            continue
        found |= {name: {"steps_per_s": rate} for name, rate in rates.items()}
        first, *others = rates
        for name in others if title != "simulator" else ():
            found[name]["times_first"] = rates[name] / rates[first]
    if peer := found.get(simulator.MINIWORLD):
        for row in found.values():
            row["times_miniworld"] = row["steps_per_s"] / peer["steps_per_s"]
    key, heading = ("times_miniworld", "× Miniworld") if title == "simulator" else ("times_first", "× the first")
    rows = [(name, f"{r['steps_per_s']:,.0f}", f"{r[key]:.2f}" if key in r else "") for name, r in found.items()]
    return Result(found, [table(title, ("", "steps/s", heading), rows)])


def _sampling(dataset: Dataset, seconds: float, rounds: int) -> Result:
    # Imported here so that the other parts need not wait for Ray.
    from eqa_experiments.benchmarks.sampling import sampling

    rates, costs = sampling(dataset, seconds, rounds)
    rows = [(f"{name}, steps/s", f"{rate:,.0f}") for name, rate in rates.items()]
    rows += [(name, f"{cost:,.2f}") for name, cost in costs.items()]
    return Result({"steps_per_s": rates, "iteration": costs}, [table("sampling", ("", ""), rows)])


def _timings(title: str, timings: Iterable[pipeline.Timing]) -> Result:
    found = list(timings)
    rows = [(t.job, f"{t.done:,} {t.unit}", f"{t.seconds:.1f}", f"{t.done / t.seconds:,.2f}") for t in found]
    data = {t.job: {t.unit: t.done, "seconds": t.seconds} for t in found}
    return Result(data, [table(title, ("", "work", "seconds", "a second"), rows)])
