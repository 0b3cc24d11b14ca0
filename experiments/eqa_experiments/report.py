"""Results as tables, for the terminal and for `report.html`."""

from pathlib import Path
from typing import Any

import jinja2

from eqa_envs.metrics import METRICS
from eqa_envs.outcomes import Outcome
from eqa_experiments.results import COMPARED, Results, summarise

COMPARISON_HEADER = ("agent", "accuracy", "ours − theirs", "d_T", "ours − theirs")


def summary_rows(results: Results) -> list[list[str]]:
    """A row for each metric, with a column for each start."""
    starts = results.metrics.values()
    episodes = ["episodes", *(str(metrics["episodes"]) for metrics in starts)]
    return [episodes, *([name, *(_cell(metrics, name) for metrics in starts)] for name in METRICS)]


def comparison_rows(results: Results) -> list[list[str]]:
    """A row for the agent and one for each baseline, under `COMPARISON_HEADER`."""
    own = next(iter(results.metrics.values()))
    rows = [["ours", *(cell for name in COMPARED for cell in (_cell(own, name), ""))]]
    for baseline, entries in results.comparison.items():
        cells = ((_cell(entries, name), _cell(entries, f"{name}_difference", "+")) for name in COMPARED)
        rows.append([baseline, *(cell for pair in cells for cell in pair)])
    return rows


def write_report(results: Results, videos: dict[str, Outcome], path: Path) -> None:
    """One page that needs nothing but the videos beside it."""
    types = sorted({o.question.type for outcomes in results.outcomes.values() for o in outcomes})
    by_type = [[name, *(_accuracy(outcomes, name) for outcomes in results.outcomes.values())] for name in types]
    pages = jinja2.Environment(loader=jinja2.PackageLoader("eqa_experiments", "."), autoescape=True, trim_blocks=True)
    page = pages.get_template("report.html").render(
        results=results,
        summary=summary_rows(results),
        meanings=METRICS,
        by_type=by_type,
        comparison_header=COMPARISON_HEADER,
        comparison=comparison_rows(results),
        videos=videos,
    )
    path.write_text(page, encoding="utf-8")


def _accuracy(outcomes: list[Outcome], question_type: str) -> str:
    chosen = [outcome for outcome in outcomes if outcome.question.type == question_type]
    return f"{summarise(chosen, 'accuracy').mean:.2f} of {len(chosen)}" if chosen else ""


def _cell(entries: dict[str, Any], name: str, sign: str = "") -> str:
    """The mean, ± the longer arm of its interval."""
    mean, interval = entries[name], entries["intervals"][name]
    if mean is None:
        return ""
    digits = 1 if name in ("steps", "mean_rank") else 2
    spread = f" ±{max(mean - interval[0], interval[1] - mean):.{digits}f}" if interval else ""
    return f"{mean:{sign}.{digits}f}{spread}"
