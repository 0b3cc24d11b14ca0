import csv
import json
import shutil

import av
import cv2
import pytest

from builders import TINY
from eqa.house.store import save_house
from eqa.questions.templates import V1_TYPES
from eqa_envs.datasets.build import build_dataset
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.metrics import METRICS
from eqa_experiments import cli
from eqa_experiments.commands import demo
from eqa_experiments.training import presets

USERS_AGENT = """
from eqa_envs.protocol import Decision

class Still:
    sensors, frame_size = ("depth",), (16, 16)
    def reset(self, briefing): print("ready")
    def act(self, rows, observation): return Decision([3] * len(rows))
    def answer(self, rows): return ["red"] * len(rows)
"""


@pytest.mark.parametrize("command", cli._COMMANDS)
def test_every_command_has_help_with_an_example(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([*command.split(), "--help"])
    assert f"Example: eqa {command}" in capsys.readouterr().out


def test_houses_can_be_generated_listed_and_drawn(eqa):
    assert eqa("houses", "generate", "--count", 2, "--seed", 4, "--out", "houses")["houses"] == 2
    first, _ = eqa("houses", "info", "houses")
    assert set(first) == {"id", "area_m2", "rooms", "objects"}
    assert all(set(room) == {"id", "type", "area_m2", "reachable"} and room["reachable"] for room in first["rooms"])
    assert set(first["objects"][0]) == {"id", "category", "color", "room", "center", "size", "yaw_deg", "support"}
    eqa("houses", "show", "houses/house-4-00000.json", "--out", "house.png")
    assert cv2.imread("house.png").std() > 20


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("houses info nowhere", "nowhere: no such file"),
        ("houses import cut.json --out x", "cut.json: not JSON, or cut short"),
        ("houses import other.json --out x", "other.json: not a ProcTHOR, Sweet Home 3D"),
        ("houses generate --count 0 --out x", "--count must be at least 1"),
        ("dataset build other.json --out x", "other.json: not an eqa-house file"),
        ("train . --out x", "not a dataset"),
        ("eval expert nowhere --out x", "no such folder"),
        ("trian", "did you mean 'train'"),
    ],
)
def test_a_mistake_gives_one_line_and_writes_nothing(eqa, tmp_path, words, cause):
    (tmp_path / "cut.json").write_text('{"rooms": [')
    (tmp_path / "other.json").write_text('{"name": "left-pad"}')
    assert cause in eqa(*words.split(), fails=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.json", "other.json"]


def test_evaluation_writes_its_four_outputs(eqa, dataset, tmp_path):
    options = "--starts", "t10", "anywhere", "--types", *V1_TYPES, "--limit", 20, "--videos", 2
    metrics = eqa("eval", "expert", dataset.folder, "--out", "e", *options)
    assert json.loads((tmp_path / "e" / "metrics.json").read_text()) == metrics
    assert list(metrics) == ["t10", "anywhere"]
    assert set(metrics["t10"]) == {"episodes", "intervals", "by_type", "dataset", *METRICS}
    assert (metrics["t10"]["episodes"], metrics["t10"]["success"]) == (20, 1)
    rows = list(csv.DictReader((tmp_path / "e" / "episodes.csv").read_text().splitlines()))
    assert len(rows) == 40 and len({row["type"] for row in rows}) == 4
    videos, page = list((tmp_path / "e" / "videos").iterdir()), (tmp_path / "e" / "report.html").read_text()
    assert len(videos) == 2 and all(f'src="videos/{video.name}"' in page for video in videos)
    with av.open(videos[0]) as video:
        assert video.streams.video[0].codec_context.name == "h264"
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert frames[0].shape[1] >= 640 and len(frames) >= 20


def test_a_users_agent_is_found_in_the_current_folder_and_marked(eqa, dataset, tmp_path):
    (tmp_path / "mine.py").write_text(USERS_AGENT)
    assert eqa("eval", "mine:Still", dataset.folder, "--out", "e", "--videos", 0)["anywhere"]["steps"] == 1
    assert "mine:Still (uses depth)" in (tmp_path / "e" / "report.html").read_text()
    assert "cannot be imported" in eqa("eval", "mine:Gone", dataset.folder, "--out", "e", fails=True)


def test_users_text_stays_text(eqa, houses, tmp_path):
    rooms = tuple(room.model_copy(update={"type": f"<i>[/b]{n}"}) for n, room in enumerate(houses[0].rooms))
    save_house(houses[0].model_copy(update={"id": "=1+1", "rooms": rooms}), tmp_path / "houses")
    assert cli.main(["houses", "info", "houses"]) == cli.main(["dataset", "build", "houses", "--out", "d"]) == 0
    assert (
        cli.main(["eval", "expert", "d", "--out", "e", "--split", "all", "--types", "location", "--videos", "1"]) == 0
    )
    page = (tmp_path / "e" / "report.html").read_text()
    assert "&lt;i&gt;[/b]" in page and "<i>" not in page
    assert {row["house"] for row in csv.DictReader((tmp_path / "e" / "episodes.csv").read_text().splitlines())} == {
        "'=1+1"
    }


def test_the_whole_job_from_houses_to_a_report(eqa, tmp_path, monkeypatch):
    monkeypatch.setitem(presets.PRESETS, "demo", TINY)
    monkeypatch.setattr(demo, "_HOUSES", 6)
    monkeypatch.setattr(demo, "_PLAN", demo.evaluation.Plan(limit=8, videos=1, baselines=("blind",)))
    result = eqa("demo", "--out", "d")
    assert result["baselines"]["blind"]["d_T"] == result["metrics"]["t10"]["d_0"]
    assert "first − this" in (tmp_path / "d" / "eval" / "report.html").read_text(encoding="utf-8")
    log = (tmp_path / "d" / "run" / "metrics.jsonl").read_text()
    stages = dict.fromkeys(json.loads(line)["stage"] for line in log.splitlines())
    assert list(stages) == ["pretrain", "answerer", "imitation", "reinforce"]

    assert eqa("demo", "--out", "d") == result
    assert (tmp_path / "d" / "run" / "metrics.jsonl").read_text() == log
    assert "other settings (seed is 0 there and 1 here)" in eqa(
        "train", "d/dataset", "--out", "d/run", "--seed", 1, fails=True
    )

    trained = [house.id for house in Dataset("d/dataset").description.houses if house.split == "train"]
    build_dataset([tmp_path / "d" / "houses" / f"{name}.json" for name in trained], tmp_path / "resplit")
    assert "was trained on" in eqa("eval", "d/run", "resplit", "--out", "e", fails=True)
    weights = shutil.copytree(tmp_path / "d" / "run", tmp_path / "cut") / "weights.safetensors"
    weights.write_bytes(weights.read_bytes()[:1000])
    assert "weights.safetensors: damaged" in eqa("eval", "cut", "d/dataset", "--out", "e", fails=True)
