import json
from contextlib import nullcontext

import pytest

from builders import TINY
from eqa import InputError
from eqa_agents import SHIPPED
from eqa_experiments.commands import navigators as command
from eqa_experiments.reproductions import navigators as study
from eqa_experiments.training import loop
from training_rig import LocalCrew


def test_the_study_tabulates_every_agent_and_does_nothing_twice(dataset, tmp_path, monkeypatch):
    # REINFORCE has tests of its own, and is the only stage that cannot do without Ray.
    monkeypatch.setitem(loop._STAGES, "reinforce", loop._STAGES["imitation"])
    monkeypatch.setattr(loop, "_hire", lambda *_: nullcontext(LocalCrew(dataset)))
    monkeypatch.setattr(loop, "draw_curves", lambda *_: None)
    monkeypatch.setitem(command.PRESETS, "cpu", TINY.model_copy(update={"workers": 1, "spare_steps": 5}))
    monkeypatch.setattr(command, "CONTROLS", ["stop"])
    tables = command.navigators(dataset.folder, tmp_path, limit=4).data["tables"]

    rows = [row.split(" | ") for row in tables["Accuracy"].splitlines()[2:]]
    assert [row[0][2:].split(",")[0] for row in rows] == ["pacman-reinforce", *study.IMITATORS, "stop"]
    runs = {path.parent.name: json.loads(path.read_text()) for path in tmp_path.glob("runs/*/run.json")}
    assert len({runs[name]["started_from"] for name in study.IMITATORS}) == 1
    assert [runs[name]["settings"]["seed"] for name in study.SEEDS] == [0, 1, 2]

    monkeypatch.setattr(study, "evaluate", None)
    assert command.navigators(dataset.folder, tmp_path, limit=4).data["tables"] == tables


def test_eyes_that_come_with_a_trained_navigator_are_refused(dataset, tmp_path):
    with pytest.raises(InputError, match="every navigator starts afresh"):
        command.navigators(dataset.folder, tmp_path, eyes=SHIPPED / "pacman")
