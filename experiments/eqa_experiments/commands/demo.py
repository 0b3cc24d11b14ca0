"""`eqa demo`."""

from pathlib import Path

from eqa.questions.templates import V1_TYPES
from eqa_envs.datasets.dataset import Dataset
from eqa_experiments import evaluation
from eqa_experiments.commands import dataset, houses
from eqa_experiments.console import Result, at_least, table
from eqa_experiments.report import headline_table, summary_table
from eqa_experiments.training.loop import train
from eqa_experiments.training.presets import PRESETS

_HOUSES = 150
_PLAN = evaluation.Plan(limit=250, videos=6, filmed_starts=("t10",), baselines=("random", "forward", "stop", "blind"))


def demo(out: Path = Path("out/demo"), seed: int = 0) -> Result:
    """Make houses and questions, train a small agent, and evaluate it in houses that it has never seen.

    Run it again to go on from where it stopped.

    Example: eqa demo --out out/demo

    Args:
        out: The folder for houses/, dataset/, run/ and eval/.
        seed: Decides all that is random.
    """
    at_least(0, seed=seed)
    if not (out / "dataset" / "dataset.json").exists():
        houses.generate(out / "houses", _HOUSES, seed, "small")
        dataset.build(out / "houses", out / "dataset", seed, types=V1_TYPES)
    data = Dataset(out / "dataset")
    train(data, out / "run", PRESETS["demo"].model_copy(update={"seed": seed}))
    results, comparison = evaluation.evaluate(str(out / "run"), data, out / "eval", _PLAN)
    report = out.resolve() / "eval" / "report.html"
    assert comparison is not None
    return Result(
        {"metrics": results.metrics, "baselines": comparison.starts["t10"], "report": str(report)},
        [table(*summary_table(results)), table(*headline_table(comparison, "t10")), f"Report: {report}"],
    )
