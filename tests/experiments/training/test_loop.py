"""The loop and the run folder, with the stages that need no Ray."""

import errno
import json
import os
import pickle
import re
import shutil
import signal
import sys
from contextlib import closing, nullcontext
from pathlib import Path
from unittest.mock import MagicMock

import pytest
import safetensors.torch
import torch
from filelock import FileLock
from PIL import Image

from builders import TINY, tiny_with
from eqa import InputError
from eqa.errors import Fault
from eqa_agents.checkpoint import save_tree
from eqa_agents.learning.pretrain import Pretraining
from eqa_agents.run import WEIGHTS, load_model, read_run, read_weights
from eqa_agents.settings import Resources
from eqa_experiments.tracking import Tracker
from eqa_experiments.training import loop
from eqa_experiments.training.folder import CHECKPOINT, read_log
from eqa_experiments.training.presets import PRESETS
from training_rig import LocalCrew

STAGES = "pretrain", "answerer", "imitation"
SETTINGS = tiny_with("imitation", steps=500).model_copy(update={"workers": 1})


class After(Tracker):
    """Does something once a stage has spent some steps."""

    def __init__(self, stage, steps, deed):
        super().__init__()
        self.when, self.deed = (stage, steps), deed

    def log(self, stage, report):
        if stage == self.when[0] and report["steps"] >= self.when[1]:
            self.deed()


def train(dataset, out, settings=SETTINGS, stages=STAGES, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "_hire", lambda dataset, *_: nullcontext(LocalCrew(dataset)))
        return loop.train(dataset, out, settings, stages=stages, **options)


def weights(folder):
    return {name: tensor.tolist() for name, tensor in read_weights(folder, read_run(folder)).tensors.items()}


def log_of(folder):
    return [line | {"seconds": 0} for line in read_log(folder)]


@pytest.fixture(scope="module")
def whole(dataset, tmp_path_factory):
    train(dataset, folder := tmp_path_factory.mktemp("run"))
    return folder


def test_a_run_records_what_made_it_and_draws_its_curves(whole, dataset):
    run = read_run(whole)
    assert (run.settings, run.dataset_fingerprint) == (SETTINGS, dataset.fingerprint)
    assert run.versions["torch"] == torch.__version__.partition("+")[0]
    assert [line["stage"] for line in read_log(whole) if "val_score" in line] == list(STAGES)
    assert len(Image.open(whole / "curves.png").getcolors(1 << 16)) > 100


def test_signals_save_first_and_the_run_goes_on_to_the_same_weights(whole, dataset, tmp_path):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore it.
    for stage, number in zip(STAGES, (signal.SIGTERM, signal.SIGINT, signal.SIGTERM), strict=True):
        with pytest.raises(KeyboardInterrupt):
            train(dataset, tmp_path, tracker=After(stage, 40, lambda number=number: signal.raise_signal(number)))
        with pytest.raises(InputError, match=f"stopped in its {stage} stage"):
            load_model(tmp_path)
    before = read_log(tmp_path)
    train(dataset, tmp_path)
    assert read_log(tmp_path)[: len(before)] == before and log_of(tmp_path) == log_of(whole)
    assert (tmp_path / WEIGHTS).read_bytes() == (whole / WEIGHTS).read_bytes()


def test_stages_run_alone_or_from_another_runs_weights_give_the_same(whole, dataset, tmp_path):
    for stage in STAGES[:2]:
        train(dataset, tmp_path / "a", stages=[stage])
    train(dataset, tmp_path / "b", stages=["imitation"], weights=tmp_path / "a")
    assert weights(tmp_path / "b") == weights(whole) != weights(tmp_path / "a")
    with pytest.raises(InputError, match="is past its answerer stage"):
        train(dataset, tmp_path / "b", stages=["answerer"])
    with pytest.raises(InputError, match="other first weights"):
        train(dataset, tmp_path / "b", weights=whole)


def test_only_a_part_that_will_be_trained_may_differ_from_the_first_weights(whole, dataset, tmp_path):
    def changed(**changes):
        return SETTINGS.model_copy(update={"model": TINY.model.model_copy(update=changes)})

    train(dataset, tmp_path / "a", changed(navigator="lstm"), ["imitation"], weights=whole)
    assert load_model(tmp_path / "a").vision.depth.weight.equal(load_model(whole).vision.depth.weight)
    with pytest.raises(InputError, match=r"its vision does not fit.*channels"):
        train(dataset, tmp_path / "b", changed(channels=(8, 8, 9)), ["imitation"], weights=whole)


def test_a_stage_ends_with_the_weights_that_did_best_on_val(dataset, tmp_path, monkeypatch):
    scores, biases = iter([1.0, 3.0, 2.0, 0.0]), []

    def validate(stage):
        biases.append(stage.model.vision.depth.bias.tolist())
        return {"score": next(scores)}

    monkeypatch.setattr(Pretraining, "validate", validate)
    train(dataset, tmp_path, tiny_with("pretrain", checks=4), ["pretrain"])
    assert weights(tmp_path)["vision.depth.bias"] == biases[1] != biases[3]


def test_trained_weights_are_kept_unless_they_are_beaten(whole, dataset, tmp_path, monkeypatch):
    scores = iter([1.0, 0.5])
    monkeypatch.setattr(Pretraining, "validate", lambda stage: {"score": next(scores)})
    train(dataset, tmp_path, stages=["pretrain"], weights=whole)
    assert weights(tmp_path) == weights(whole)


@pytest.mark.parametrize("fault", ["nan", "full disk"])
def test_a_fault_stops_the_run_with_its_last_good_checkpoint(whole, dataset, tmp_path, monkeypatch, fault):
    def full(descriptor):
        if not os.path.samestat(os.fstat(descriptor), (tmp_path / "metrics.jsonl").stat()):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises((Fault, OSError), match=r"not finite|No space.*checkpoint"):
        spoilt = (
            ("torch.nn.functional.l1_loss", lambda a, b: a.sum() * torch.nan) if fault == "nan" else ("os.fsync", full)
        )
        tracker = After("pretrain", 40, lambda: patch.setattr(*spoilt))
        train(dataset, tmp_path, resources=Resources(save_every_s=0), tracker=tracker)
    assert not list(tmp_path.glob(".*.draft")) and read_log(tmp_path)[-1]["steps"] < 60
    train(dataset, tmp_path)
    assert weights(tmp_path) == weights(whole) and log_of(tmp_path) == log_of(whole)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("executed"),)


@pytest.mark.parametrize("name", [CHECKPOINT, WEIGHTS])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[:-9], "damaged"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "checksum"),
        (lambda data: data.replace(b"pretrain", b"pretrian").replace(b"trained", b"trianed"), "checksum"),
        (lambda data: pickle.dumps(Trap()), "damaged"),
        (lambda data: safetensors.torch.save({"weight": torch.zeros(1)}), "not an eqa-checkpoint"),
        (lambda data: re.sub(rb"(owner\W+)\w{16}", rb"\g<1>" + b"0" * 16, data), "another run"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused_by_name(whole, dataset, tmp_path, monkeypatch, name, spoil, cause):
    monkeypatch.chdir(tmp_path)
    path = shutil.copytree(whole, tmp_path / "run") / name
    path.write_bytes(spoil(path.read_bytes()))
    before = {each: each.read_bytes() for each in path.parent.iterdir()}
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        train(dataset, path.parent) if name == CHECKPOINT else load_model(path.parent)
    assert {each: each.read_bytes() for each in path.parent.iterdir()} == before and not Path("executed").exists()


def test_code_in_a_run_folder_is_not_run(whole, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    theirs, run = shutil.copytree(whole, Path("theirs")), json.loads((whole / "run.json").read_text())
    run["settings"]["model"]["navigator"] = "theirs.net:Net"
    (theirs / "run.json").write_text(json.dumps(run))
    (theirs / "net.py").write_text("open('executed', 'w')")
    save_tree(theirs / WEIGHTS, vars(read_weights(whole, read_run(whole))), read_run(theirs).key)
    with pytest.raises(InputError, match="inside itself"):
        load_model(theirs)
    assert not Path("executed").exists()


def test_another_run_or_process_is_refused_with_the_difference(whole, dataset, sample):
    with pytest.raises(InputError, match=r"imitation\.steps is 500 there and 200 here; workers is 1 there and 2 here"):
        train(dataset, whole, TINY)
    with pytest.raises(InputError, match=f"another dataset .{dataset.fingerprint}.*{sample.fingerprint}"):
        train(sample, whole)
    with FileLock(whole / ".lock"), pytest.raises(InputError, match="another process"):
        train(dataset, whole)


def test_a_folder_of_other_things_is_left_alone(dataset, tmp_path):
    (tmp_path / "metrics.jsonl").write_text("mine")
    with pytest.raises(InputError, match="not a run folder"):
        train(dataset, tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("metrics.jsonl", "mine")]


def test_settings_curves_tables_and_videos_reach_wandb(eqa, dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    for folder in ("CACHE", "DATA", "CONFIG"):
        monkeypatch.setenv(f"WANDB_{folder}_DIR", str(tmp_path / folder))
    monkeypatch.setitem(PRESETS, "demo", SETTINGS)
    monkeypatch.setattr(loop, "_hire", lambda dataset, *_: nullcontext(LocalCrew(dataset)))
    eqa("train", dataset.folder, "--out", "run", "--stages", *STAGES, "--wandb", "test")
    pytest.importorskip("wandb").teardown()
    (run,) = tmp_path.glob("run/wandb/offline-run-*")
    logged = next(run.glob("*.wandb")).read_bytes()
    assert all(key in logged for key in (b"planner_size", b"pretrain/semantic_loss", b"imitation/val_accuracy"))
    tables = {path.name.split("_")[0]: json.loads(path.read_text()) for path in run.rglob("*.table.json")}
    assert len(tables["episodes"]["data"]) == 2 and tables["metrics"]["data"][0][0] == "t10"
    assert len(list(run.rglob("*.mp4"))) == 2


@pytest.mark.parametrize("failing", ["import", "init", "log"])
def test_wandbs_absence_or_failure_never_stops_training(dataset, tmp_path, monkeypatch, capsys, failing):
    wandb = MagicMock(**{"init.side_effect" if failing == "init" else "init.return_value.log.side_effect": OSError})
    monkeypatch.setitem(sys.modules, "wandb", None if failing == "import" else wandb)
    with closing(Tracker("test")) as tracker:
        assert train(dataset, tmp_path, stages=["pretrain"], tracker=tracker)["pretrain"]["steps"] == 200
    assert capsys.readouterr().err.count("going on without wandb") == 1
