import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import eqa_agents.learning  # noqa: F401  (it must come before Ray, which it keeps from starting by itself)
from eqa import InputError
from eqa.house.store import save_house
from eqa.synthesis.generate import generate_house
from eqa_envs.datasets.build import build_dataset
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.datasets.standard import build_standard
from eqa_envs.render.gl_bands import Bands
from eqa_envs.render.gl_context import create_context
from eqa_envs.render.gl_triangles import Triangles
from eqa_experiments import cli

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def unavailable(reason):
    """CI provides everything, so there a skip would hide a fault."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def houses():
    return [generate_house(5, index, "small") for index in range(10)]


@pytest.fixture(scope="session")
def house_files(houses, tmp_path_factory):
    folder = tmp_path_factory.mktemp("houses")
    return [save_house(house, folder) for house in houses]


@pytest.fixture(scope="session")
def dataset(house_files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    build_dataset(house_files, folder)
    return Dataset(folder)


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A dataset of the first standard houses."""
    build_standard(folder := tmp_path_factory.mktemp("standard"), 24, workers=1)
    return Dataset(folder)


@pytest.fixture(scope="session")
def outside_data():
    if not os.environ.get("EQA_DATA"):
        unavailable("EQA_DATA does not name the folder of outside data")
    return Path(os.environ["EQA_DATA"])


@pytest.fixture(scope="session")
def gl():
    try:
        create_context(hardware_only=False).release()
    except InputError as error:
        unavailable(str(error))


@pytest.fixture(params=[Triangles, Bands], ids=["triangles", "bands"])
def painter(request, gl, monkeypatch):
    """Each of `gl`'s ways to draw."""
    monkeypatch.setattr("eqa_envs.render.gl.painter_for", lambda context: request.param)


@pytest.fixture(params=["cpu", "gl"])
def backend(request):
    if request.param == "gl":
        request.getfixturevalue("gl")
    return request.param


@pytest.fixture
def eqa(capsys, tmp_path, monkeypatch):
    """Runs a command in a scratch folder. Returns its JSON result, or with `fails` its complaint."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))

    def run(*words, fails=False):
        status = cli.main([*map(str, words), "--json"])
        out, err = capsys.readouterr()
        assert status == (2 if fails else 0), err
        return err.splitlines()[-1] if fails else json.loads(out)

    return run
