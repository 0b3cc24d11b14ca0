"""Real processes and a real cluster. However a run is broken, it must end as the unbroken one does."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from unittest.mock import patch

import psutil
import pytest
import ray
import torch
from ray.cluster_utils import Cluster

from builders import TINY
from eqa.files import cache_folder
from eqa_agents.learning.cluster import private_environment, private_home
from eqa_agents.learning.crew import Crew
from eqa_agents.run import WEIGHTS
from eqa_agents.settings import Resources
from eqa_experiments.tracking import Tracker
from eqa_experiments.training.folder import read_log
from eqa_experiments.training.loop import train

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

SETTINGS = TINY.model_copy(
    update={name: getattr(TINY, name).model_copy(update={"steps": 1500}) for name in ("imitation", "reinforce")}
)
TRAIN = """
import pathlib, sys
from eqa_agents.settings import Resources, TrainSettings
from eqa_envs.datasets.dataset import Dataset
from eqa_experiments.training.loop import train
dataset, out, settings = sys.argv[1:]
train(Dataset(dataset), pathlib.Path(out), TrainSettings.model_validate_json(settings), Resources(save_every_s=0))
"""


def start(dataset, out):
    command = [sys.executable, "-c", TRAIN, dataset.folder, out, SETTINGS.model_dump_json()]
    return psutil.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, stderr=subprocess.DEVNULL)


def watch(process, until=lambda: False):
    """Wait for its end or for a condition. Returns every process that it started."""
    children = set()
    while process.poll() is None and not until():
        with suppress(psutil.Error):
            children.update(process.children(recursive=True))
        time.sleep(0.05)
    return children


def survivors(processes, wait_s):
    return [each for each in psutil.wait_procs(processes, wait_s)[1] if each.status() != psutil.STATUS_ZOMBIE]


@pytest.fixture(scope="module")
def unbroken(dataset, tmp_path_factory):
    process = start(dataset, folder := tmp_path_factory.mktemp("run"))
    children = watch(process)
    assert process.returncode == 0 and len(children) > 3 and not survivors(children, 10)
    return (folder / WEIGHTS).read_bytes()


def test_a_run_that_is_killed_again_and_again(unbroken, dataset, tmp_path):
    def is_in(stage):
        return (tmp_path / "metrics.jsonl").exists() and [line["stage"] for line in read_log(tmp_path)].count(stage) > 1

    # An iteration is saved straight after it is logged, so these kills fall in or near a save.
    children = set()
    for stage in ("pretrain", "imitation", "reinforce"):
        children |= watch(process := start(dataset, tmp_path), lambda stage=stage: is_in(stage))
        process.kill()
        assert process.wait() == -9
    assert start(dataset, tmp_path).wait() == 0
    assert (tmp_path / WEIGHTS).read_bytes() == unbroken and not list(tmp_path.glob(".*.draft"))
    # Ray's two agents first spend a minute trying to report the others' deaths.
    assert not survivors(children, 120)


def test_a_cluster_that_loses_a_runner_and_then_a_node(unbroken, dataset, tmp_path, monkeypatch):
    class Saboteur(Tracker):
        def log(self, stage, report):
            if stage == "imitation" and report["steps"] == first_steps.setdefault(stage, report["steps"]):
                while not (cache_folder() / "datasets" / dataset.fingerprint).exists():
                    crews[0].map([lambda runner, shared: time.sleep(0.2)] * 2, None)
                ray.kill(crews[0].runners[0], no_restart=False)
            if stage == "reinforce" and report["steps"] == first_steps.setdefault(stage, report["steps"]):
                cluster.remove_node(node, allow_graceful=False)

    crews, first_steps, make = [], {}, Crew.__init__
    monkeypatch.setattr(Crew, "__init__", lambda crew, *rest: make(crew, *rest) or crews.append(crew))
    shutil.rmtree(cache_folder() / "datasets" / dataset.fingerprint, ignore_errors=True)
    torch.set_num_threads(1)
    with private_home() as home, patch.dict(os.environ, private_environment(home), RAY_TMPDIR=home):
        cluster = Cluster(True, head_node_args={"num_cpus": 1, "include_dashboard": False})
        try:
            node = cluster.add_node(num_cpus=1)
            train(dataset, tmp_path, SETTINGS, Resources(address=cluster.address), tracker=Saboteur())
        finally:
            cluster.shutdown()
    assert (tmp_path / WEIGHTS).read_bytes() == unbroken and len(first_steps) == 2
