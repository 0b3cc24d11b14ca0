"""Results and comparisons as tables, for the terminal and for `report.html`."""

from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from eqa_envs.metrics import METRICS
from eqa_envs.outcomes import Outcome
from eqa_experiments.comparison import Comparison, Entries
from eqa_experiments.results import Results

_BY_TYPE = ("accuracy", "chance", "right_and_seen", "mrr", "success")
_HEADLINES = ("accuracy", "d_T")
_PLOTTED = ("accuracy", "right_and_seen", "success", "d_T")


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def summary_table(results: Results) -> Table:
    """A row for each metric, with a column for each start."""
    return Table(results.about.title, ["", *results.metrics], _metric_rows(list(results.metrics.values())))


def headline_table(comparison: Comparison, start: str) -> Table:
    """A row for each agent, with its paired differences from the first."""
    rows = []
    for name, found in comparison.starts[start].items():
        pairs = ((cell(found, metric), cell(found.get("difference"), metric, "+")) for metric in _HEADLINES)
        seeds = f", {found['seeds']} seeds" if found["seeds"] > 1 else ""
        rows.append([comparison.labels[name] + seeds, *(text for pair in pairs for text in pair)])
    header = ["agent", *(heading for metric in _HEADLINES for heading in (metric, "first − this"))]
    return Table(f"On the same {found['episodes']} episodes from {start}", header, rows)


def headline_tables(comparison: Comparison | None) -> list[Table]:
    return [headline_table(comparison, start) for start in comparison.starts] if comparison else []


def write_report(results: Results, comparison: Comparison | None, videos: dict[str, Outcome], path: Path) -> None:
    """One page that needs nothing but the videos beside it."""
    tables = headline_tables(comparison)
    for start, found in results.metrics.items():
        rows = [[kind, str(e["episodes"]), *(cell(e, m) for m in _BY_TYPE)] for kind, e in found["by_type"].items()]
        tables.append(Table(f"By question type, from {start}", ["", "episodes", *_BY_TYPE], rows))
    clips = [("", source, outcome) for source, outcome in videos.items()]
    _write("evaluation.html", path, about=results.about, summary=summary_table(results), tables=tables, videos=clips)


def write_comparison(comparison: Comparison, videos: list[tuple[str, str, Outcome]], path: Path) -> None:
    """`videos` holds each one's agent, path and episode."""
    sections, labels = [], comparison.labels
    for start, agents in comparison.starts.items():
        first, *others = agents
        kinds = [
            [kind, str(each["episodes"]), cell(each, "chance")]
            + [cell(found["by_type"][kind], "accuracy") for found in agents.values()]
            for kind, each in agents[first]["by_type"].items()
        ]
        tables = [
            Table("Every metric", ["", *labels.values()], _metric_rows(list(agents.values()))),
            Table("Accuracy by question type", ["", "episodes", "chance", *labels.values()], kinds),
        ]
        if others:
            header = ["", *(f"{labels[first]} − {labels[name]}" for name in others)]
            tables.append(
                Table("Paired differences", header, _metric_rows([agents[n]["difference"] for n in others], "+"))
            )
        if seeded := [name for name, found in agents.items() if found["seeds"] > 1]:
            spreads = [[m, *(_number(agents[name]["seed_sd"][m], m) for name in seeded)] for m in METRICS]
            tables.append(Table("Standard deviation between seeds", ["", *(labels[n] for n in seeded)], spreads))
        plots = {metric: _dots(agents, labels, metric) for metric in _PLOTTED if agents[first][metric] is not None}
        sections.append((headline_table(comparison, start), plots, tables))
    _write("comparison.html", path, about=comparison.about, sections=sections, videos=videos)


def _write(template: str, path: Path, **content: Any) -> None:
    loader = jinja2.PackageLoader("eqa_experiments", "pages")
    pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    path.write_text(pages.get_template(template).render(meanings=METRICS, **content), encoding="utf-8")


def _dots(agents: dict[str, Entries], labels: dict[str, str], metric: str) -> list[tuple[str, float, float, float]]:
    """Each agent's label, mean and interval."""
    spans = {name: found["intervals"][metric] or [found[metric]] * 2 for name, found in agents.items()}
    return [(labels[name], agents[name][metric], low, high) for name, (low, high) in spans.items()]


def _metric_rows(columns: list[Entries], sign: str = "") -> list[list[str]]:
    episodes = ["episodes", *(str(found["episodes"]) for found in columns)]
    return [episodes, *([name, *(cell(found, name, sign) for found in columns)] for name in METRICS)]


def cell(found: Entries | None, name: str, sign: str = "") -> str:
    """The mean, ± the longer arm of its interval."""
    if found is None:
        return ""
    mean, interval = found[name], found["intervals"][name]
    spread = f" ±{_number(max(mean - interval[0], interval[1] - mean), name)}" if interval else ""
    return _number(mean, name, sign) + spread


def _number(value: float | None, name: str, sign: str = "") -> str:
    digits = 1 if name in ("steps", "calls", "mean_rank") else 2
    return "" if value is None else f"{value:{sign}.{digits}f}"
