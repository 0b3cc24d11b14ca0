"""`eqa reproduce lsp-scene`."""

from collections.abc import Sequence
from pathlib import Path

from eqa_experiments.console import Result, progress, table
from eqa_experiments.reproductions.folders import data_folder
from eqa_experiments.reproductions.scene_files import KINDS, read_scenes
from eqa_experiments.reproductions.scene_trials import VARIANTS, Trial, hold_out

_COLUMNS = (*KINDS.values(), "total")
_PUBLISHED = {
    "denotation": {
        "LSP-CAT": (0.94, 0.45, 0.20, 0.51),
        "LSP-F": (0.89, 0.81, 0.20, 0.70),
        "LSP-W": (0.89, 0.77, 0.16, 0.67),
    },
    "grounding": {
        "LSP-CAT": (0.94, 0.37, 0.00, 0.42),
        "LSP-F": (0.89, 0.80, 0.00, 0.65),
        "LSP-W": (0.89, 0.70, 0.00, 0.59),
    },
}

Shares = dict[str, float | None]


def lsp_scene(data: Path | None = None) -> Result:
    """Learn to parse statements and to perceive what they are about, leaving out one scene at a time.

    LSP-W learns from the things that each statement denotes. LSP-F also has the true facts and logical forms.
    LSP-CAT is LSP-W without relations.

    Example: eqa reproduce lsp-scene --data data/lsp-scene

    Args:
        data: The folder of scene folders. By default, lsp-scene in $EQA_DATA.
    """
    scenes, columns = read_scenes(data_folder(data, "lsp-scene"))
    trials: dict[str, list[Trial]] = {name: [] for name in VARIANTS}
    with progress("leaving one scene out", len(scenes) * len(VARIANTS)) as advance:
        for name, variant in VARIANTS.items():
            for held in range(len(scenes)):
                trials[name] += hold_out(scenes, columns, held, variant)
                advance()
    found = {measure: {name: _shares(some, measure) for name, some in trials.items()} for measure in _PUBLISHED}
    kinds = [kind for scene in scenes for kind in scene.kinds]
    counts = {kind: kinds.count(kind) for kind in KINDS.values()} | {"total": len(kinds)}
    tables = [
        table(
            f"{measure.capitalize()}s right (the paper's in brackets)",
            ("", *_COLUMNS),
            [
                *(
                    (name, *map(_cell, shares.values(), _PUBLISHED[measure][name], strict=True))
                    for name, shares in rows.items()
                ),
                ("statements", *counts.values()),
            ],
        )
        for measure, rows in found.items()
    ]
    return Result({**found, "statements": counts}, tables)


def _shares(trials: Sequence[Trial], measure: str) -> Shares:
    marks = {kind: [getattr(trial, measure) for trial in trials if kind in (trial.kind, "total")] for kind in _COLUMNS}
    return {kind: sum(some) / len(some) if some else None for kind, some in marks.items()}


def _cell(share: float | None, published: float) -> str:
    return f"{'-' if share is None else f'{share:.2f}'} ({published:.2f})"
