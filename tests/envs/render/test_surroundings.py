"""The renderers in the places where users put them: forks, threads, containers and long-running processes."""

import ctypes
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import psutil
import pytest

from eqa import InputError
from eqa.files import cache_folder
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.render.egl_devices import Device, preferred

ENV = "eqa_envs:EmbodiedQA-v0"


def first_frames(dataset, envs=2, **settings):
    env = gymnasium.make_vec(ENV, envs, dataset=dataset, **{"width": 32, "height": 24, **settings})
    try:
        return env.reset(seed=0)[0]
    finally:
        env.close()


def in_new_process(dataset, backend, before="", after="", **environment):
    code = f"import gymnasium; gymnasium.make({ENV!r}, dataset={str(dataset.folder)!r}, backend={backend!r}).reset()"
    code = "\n".join([before, code, after])
    return subprocess.run(
        [sys.executable, "-c", code], env={**os.environ, **environment}, capture_output=True, text=True
    )


def complain_or_not(dataset, pipe):
    try:
        first_frames(dataset, backend="gl")
    except InputError as error:
        pipe.send(str(error))
    pipe.send("drew")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_gl_after_a_fork_says_so_and_does_not_hang(gl, dataset):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    context.Process(target=complain_or_not, args=(dataset, theirs), daemon=True).start()
    assert ours.poll(60) and "'spawn'" in ours.recv()


def test_a_stale_display_does_not_matter(gl, dataset):
    assert in_new_process(dataset, "gl", DISPLAY="/nowhere:0").returncode == 0


def test_torch_can_start_training_after_gl_has_drawn(gl, dataset):
    after = "import torch; torch.optim.Adam([torch.zeros(1, requires_grad=True)])"
    assert in_new_process(dataset, "gl", after=after).returncode == 0


def test_gl_draws_after_another_library_has_started_mesa(gl, dataset):
    before = "import moderngl; moderngl.create_context(standalone=True, backend='egl')"
    assert in_new_process(dataset, "gl", before=before).returncode == 0


def test_without_egl_gl_names_the_remedy_and_auto_draws(dataset, eqa, monkeypatch):
    class Missing(ctypes.CDLL):
        def __init__(self, name, *args, **kwargs):
            super().__init__("libabsent.so" if name == "libEGL.so.1" else name, *args, **kwargs)

    monkeypatch.setattr("ctypes.CDLL", Missing)
    monkeypatch.setattr("eqa_envs.render.backends.may_have_gpu", lambda: True)
    with pytest.raises(InputError, match=r"libEGL is not installed.*eqa doctor"):
        first_frames(dataset, backend="gl")
    np.testing.assert_equal(first_frames(dataset), first_frames(dataset, backend="cpu"))
    found = eqa("doctor")
    assert found["renderer"] == "cpu" and "libegl1" in found["remedies"][0]


def test_the_doctor_tells_why_a_gpu_is_not_used(gl, eqa, monkeypatch):
    monkeypatch.setattr("eqa_experiments.commands.doctor._has_nvidia_card", lambda: True)
    monkeypatch.setattr("eqa_experiments.commands.doctor.is_software", lambda context: True)
    found = eqa("doctor")
    assert found["renderer"] == "cpu" and "software" in found["gl"]
    assert "NVIDIA_DRIVER_CAPABILITIES" in found["remedies"][0]


def test_egl_devices_follow_cuda(monkeypatch):
    devices = [Device(False, None), Device(True, 1), Device(True, None), Device(True, 0)]
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert preferred(devices) == [3, 1, 0, 2]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,0")
    assert preferred(devices) == [3, 1, 0]


def test_a_batch_larger_than_the_biggest_framebuffer(painter, dataset, monkeypatch):
    """Ten views fill a column and a pass has 25, so there are three columns and three passes."""
    settings = {"envs": 60, "width": 20, "height": 100}
    monkeypatch.setattr("eqa_envs.render.gl.MOST_SIDE", 1024)
    monkeypatch.setattr("eqa_envs.render.gl.MOST_PIXELS", 25 * 20 * 100)
    ours, expected = (first_frames(dataset, backend=backend, **settings)["semantic"] for backend in ("gl", "cpu"))
    assert (ours == expected).mean(axis=(1, 2)).min() >= 0.99


def test_500_opens_and_closes_leak_nothing(gl, dataset):
    env, used = gymnasium.make_vec(ENV, 1, dataset=dataset, width=16, height=16, backend="gl"), []
    for _ in range(500):
        env.reset(seed=0)
        env.sensors.close()
        used.append(psutil.Process().memory_info().rss)
    assert used[-1] - used[100] < 100 << 20


@pytest.mark.filterwarnings("ignore:.*fork")
def test_cpu_envs_run_in_forked_workers_and_in_threads(dataset):
    expected = first_frames(dataset, envs=8, backend="cpu", threads=2)
    forked = first_frames(dataset, backend="cpu", vectorization_mode="async", vector_kwargs={"context": "fork"})
    np.testing.assert_equal(forked["rgb"], expected["rgb"][:2])
    with ThreadPoolExecutor(4) as pool:
        for frames in pool.map(lambda _: first_frames(dataset, envs=8, backend="cpu", threads=2), range(8)):
            np.testing.assert_equal(frames, expected)


def test_a_damaged_cache_of_meshes_costs_only_time(dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("EQA_CACHE", str(tmp_path))
    expected = first_frames(Dataset(dataset.folder), envs=8, backend="cpu")
    cut, flipped, *_ = tmp_path.glob("scenes/*/*.scene")
    cut.write_bytes(cut.read_bytes()[:-9])
    flipped.write_bytes((data := flipped.read_bytes())[:5000] + bytes([data[5000] ^ 1]) + data[5001:])
    np.testing.assert_equal(first_frames(Dataset(dataset.folder), envs=8, backend="cpu"), expected)
    assert flipped.read_bytes() == data


def test_an_env_writes_nothing_outside_the_cache_so_its_install_may_be_read_only(dataset):
    watch = f"""
import os, sys
def watch(event, args):
    writes = event == "os.mkdir" or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and not isinstance(args[0], int) and not os.fspath(args[0]).startswith({str(cache_folder())!r}):
        print(args[0])
sys.addaudithook(watch)"""
    finished = in_new_process(dataset, "cpu", before=watch, PYTHONDONTWRITEBYTECODE="1")
    assert finished.returncode == 0 and set(finished.stdout.split()) <= {os.devnull}
