import json

import pytest

from builders import TINY
from eqa import InputError
from eqa_agents.run import WEIGHTS, load_model
from eqa_experiments.training import train


def interrupted(model, dataset, settings):
    yield {"steps": 1}
    raise KeyboardInterrupt


def train_until(stage, dataset, out, monkeypatch, **options):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"eqa_agents.learning.{stage}", interrupted)
        train(dataset, out, TINY, **options)
    return [{**json.loads(line), "seconds": 0} for line in (out / "metrics.jsonl").read_text().splitlines()]


def test_an_interrupted_run_goes_on_to_the_same_weights(dataset, tmp_path, monkeypatch):
    whole = train_until("reinforce.reinforce", dataset, tmp_path / "whole", monkeypatch)
    train_until("answering.train_answerer", dataset, tmp_path / "broken", monkeypatch)
    with pytest.raises(InputError, match="stopped before its answerer stage"):
        load_model(tmp_path / "broken")
    assert train_until("reinforce.reinforce", dataset, tmp_path / "broken", monkeypatch) == whole
    assert (tmp_path / "broken" / WEIGHTS).read_bytes() == (tmp_path / "whole" / WEIGHTS).read_bytes()


def test_a_folder_of_other_things_is_left_alone(dataset, tmp_path):
    (tmp_path / "metrics.jsonl").write_text("mine")
    with pytest.raises(InputError, match="not a run folder"):
        train(dataset, tmp_path, TINY)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("metrics.jsonl", "mine")]


def test_metrics_reach_wandb_on_request(dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    train_until("answering.train_answerer", dataset, tmp_path, monkeypatch, wandb_project="test")
    pytest.importorskip("wandb").teardown()
    (log,) = tmp_path.glob("wandb/offline-run-*/*.wandb")
    assert b"pretrain/semantic_loss" in log.read_bytes()
