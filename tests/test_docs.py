"""The examples of the docs, run as they are printed."""

import json
import math
import re
from pathlib import Path

import pytest

from builders import TINY
from eqa_experiments.training import presets

ROOT = Path(__file__).parents[1]


def example(page, having, language="python"):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    (block,) = (block for block in blocks if having in block)
    return block


def run(code):
    exec(code, names := {})
    return names


@pytest.fixture(autouse=True)
def beside_a_dataset(eqa, dataset):
    Path("dataset").symlink_to(dataset.folder)


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


def test_an_agent_of_ones_own(eqa):
    Path("wanderer.py").write_text(example("docs/own_agents.md", "class Wanderer"))
    found = eqa("eval", "wanderer:Wanderer", "dataset", "--out", "e", "--starts", "t10", "--videos", 0)["t10"]
    walks = list(map(json.loads, Path("e/walks.jsonl").read_text().splitlines()))
    assert found["steps"] == 100 and 0 < found["accuracy"] == sum(w["truth"] == "red" for w in walks) / len(walks)


def test_a_navigator_of_ones_own(eqa, monkeypatch):
    monkeypatch.setitem(presets.PRESETS, "demo", TINY)
    Path("recurrent.py").write_text(example("docs/own_agents.md", "class Recurrent"))
    stages = eqa("train", "dataset", "--out", "run", "--navigator", "recurrent:Recurrent", "--workers", 1)["stages"]
    assert list(stages) == ["pretrain", "answerer", "imitation", "reinforce"]
    assert b"navigator.cell.weight_hh" in Path("run/weights.safetensors").read_bytes()
    assert eqa("eval", "run", "dataset", "--out", "e", "--limit", 5, "--videos", 0)["anywhere"]["episodes"] == 5
    assert run(example("docs/clusters.md", "Reinforce("))["result"]["steps"] >= 16


def test_training_from_python_and_from_a_file(eqa, monkeypatch):
    monkeypatch.setitem(presets.PRESETS, "demo", TINY)
    assert run(example("docs/training.md", "configure("))["reports"]["pretrain"]["steps"] == 64
    Path("mine.toml").write_text(example("docs/training.md", "discount", "toml"))
    eqa("train", "dataset", "--out", "other", "--config", "mine.toml", "--stages", "answerer", "--weights", "run")
    assert json.loads(Path("other/run.json").read_text())["settings"]["model"]["planner_size"] == 64


def test_stable_baselines_ppo():
    model = run(example("docs/own_agents.md", "stable_baselines3"))["model"]
    assert model.num_timesteps == 512 and math.isfinite(model.logger.name_to_value["train/loss"])
    assert model.rollout_buffer.episode_starts.sum() > 8


def test_rllib_ppo():
    result = run(example("docs/own_agents.md", "ppo_config"))["result"]
    assert result["env_runners"]["num_env_steps_sampled"] >= 256
    assert math.isfinite(result["learners"]["default_policy"]["total_loss"])


def test_a_house_and_a_category_of_ones_own(eqa):
    Path("house.json").write_text(example("docs/houses.md", "eqa-house", "json"))
    (house,) = eqa("houses", "info", "house.json")
    assert house["objects"] and all(room["reachable"] for room in house["rooms"])
    Path("mine.toml").write_text(example("docs/catalogue.md", "styles", "toml"))
    eqa("houses", "generate", "--catalogue", "mine.toml", "--count", 3, "--size", "medium", "--out", "houses")
    assert "drinks trolley" in {obj["category"] for each in eqa("houses", "info", "houses") for obj in each["objects"]}
