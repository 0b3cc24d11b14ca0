"""A run's learning curves as a picture."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from eqa.files import write_whole

CURVES = "curves.png"
_SHOWN = {
    "pretrain": ("semantic_loss", "depth_loss", "object_accuracy"),
    "answerer": ("loss", "accuracy"),
    "imitation": ("loss", "success", "accuracy"),
    "reinforce": ("episode_return_mean", "success", "accuracy"),
}


def draw_curves(log: Sequence[Mapping[str, Any]], path: Path) -> None:
    """A row for each stage that is in the log."""
    stages = list(dict.fromkeys(line["stage"] for line in log))
    figure = Figure(figsize=(10, 0.4 + 2.1 * len(stages)), layout="constrained")
    for row, stage in enumerate(stages):
        for column, name in enumerate(_SHOWN[stage]):
            axes = figure.add_subplot(len(stages), 3, 3 * row + column + 1, title=f"{stage}: {name}", xlabel="steps")
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            for key, label, style in ((name, "train", "C0-"), (f"val_{name}", "val", "C1o-")):
                if points := [(line["steps"], line[key]) for line in log if line["stage"] == stage and key in line]:
                    axes.plot(*zip(*points, strict=True), style, label=label, linewidth=1, markersize=4)
            if axes.lines:
                axes.legend(fontsize="small")
    figure.savefig(picture := io.BytesIO(), format="png", dpi=90)
    write_whole(path, picture.getvalue())
