"""The tables and the curves of the comparison of navigators."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from eqa.files import write_whole
from eqa.questions.audit import V1
from eqa_envs.questions import STARTS
from eqa_experiments.comparison import Entries, compare
from eqa_experiments.report import cell
from eqa_experiments.results import Results
from eqa_experiments.training.folder import read_log

_PANELS = ("imitation", "loss"), ("imitation", "success"), ("reinforce", "episode_return_mean")


def headline_table(agent: Results, led: Results, expert: Results, blind: Results) -> str:
    """On the four EQA v1 types. `led` is the agent's answerer on the expert's walks."""

    def v1(results: Results) -> list[Entries | None]:
        return [results.metrics.get(start, {}).get("by_type", {}).get(V1) for start in STARTS]

    own = v1(agent)
    closed = (
        f"{ours['d_delta'] / best['d_delta']:.2f}" if ours and best and best["d_delta"] else ""
        for ours, best in zip(own, v1(expert), strict=True)
    )
    metrics = {"Accuracy": "accuracy", "Mean rank": "mean_rank", "Evidence seen": "evidence_seen"}
    metrics |= {"Stopped": "stopped", "Success": "success", "Distance closed, m": "d_delta", "Steps": "steps"}
    rows = [
        ["Episodes", *(str(each["episodes"]) if each else "" for each in own)],
        *([label, *(cell(each, metric) for each in own)] for label, metric in metrics.items()),
        ["Distance closed, as a share of the expert's", *closed],
        ["Accuracy on the expert's walk", *(cell(each, "accuracy") for each in v1(led))],
        ["Accuracy of `blind`", *(cell(each, "accuracy") for each in v1(blind))],
    ]
    return _markdown(["", *STARTS], rows)


def type_table(agent: Results, led: Results | None = None) -> str:
    """Accuracy by type."""
    columns = {start: agent.metrics[start] for start in STARTS if start in agent.metrics}
    columns |= {"expert's walk": led.metrics["anywhere"]} if led else {}
    rows = [
        [kind, str(found["episodes"]), *(cell(each["by_type"].get(kind), "accuracy") for each in columns.values())]
        for kind, found in columns["anywhere"]["by_type"].items()
    ]
    rows.append(["all", str(columns["anywhere"]["episodes"]), *(cell(each, "accuracy") for each in columns.values())])
    return _markdown(["Type", "Questions", *columns], rows)


def comparison_table(named: Sequence[tuple[str, Results]], metric: str, differences: bool = False) -> str:
    """Rows that share a name are seeds. A difference is the first row's result minus this one's, by episode."""
    starts = compare(named).starts

    def cells(name: str) -> Iterator[str]:
        for rows in starts.values():
            yield cell(rows[name]["difference"], metric, "+") if differences else cell(rows[name], metric)

    names = list(dict(named))[differences:]
    return _markdown(["", *starts], ([name, *cells(name)] for name in names))


def draw_navigators(runs: Mapping[str, Path], path: Path) -> None:
    figure = Figure(figsize=(12, 3.4), layout="constrained")
    for axes, (stage, key) in zip(figure.subplots(1, len(_PANELS)), _PANELS, strict=True):
        axes.set(title=f"{stage}: {key}", xlabel="steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        for color, (name, folder) in enumerate(runs.items()):
            if points := [(at["steps"], at[key]) for at in read_log(folder) if at["stage"] == stage and key in at]:
                axes.plot(*zip(*points, strict=True), f"C{color}", label=name, linewidth=1.2)
    lines = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    figure.legend(lines.values(), map(str, lines), loc="outside right center", fontsize="small")
    figure.savefig(picture := io.BytesIO(), format="png", dpi=90)
    write_whole(path, picture.getvalue())


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
