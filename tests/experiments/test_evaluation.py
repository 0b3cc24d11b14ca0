import json
from pathlib import Path

import av
import pytest

from eqa_envs.datasets.build import build_dataset
from eqa_experiments.journal import Journal

BRIEF = "--split", "all", "--starts", "t10", "--types", "color", "location", "--limit", 30


@pytest.fixture
def evaluate(eqa, dataset):
    def run(agent, out, *options, videos=0, **expected):
        return eqa("eval", agent, dataset.folder, "--out", out, *BRIEF, "--videos", videos, *options, **expected)

    return run


def walks(folder):
    return list(map(json.loads, Path(folder, "walks.jsonl").read_text().splitlines()))


def test_an_interrupted_evaluation_goes_on_to_the_same_result(evaluate, monkeypatch):
    whole, added, add = evaluate("random", "whole"), [], Journal.add

    def add_until_full(journal, outcome):
        added.append(outcome)
        if len(added) == 13:
            raise OSError("no space left")
        add(journal, outcome)

    monkeypatch.setattr(Journal, "add", add_until_full)
    assert "no space left" in evaluate("random", "broken", fails=True)
    (journal,) = Path().glob("broken.unfinished-*")
    journal.write_bytes(journal.read_bytes() + b'{"number": 1')
    assert evaluate("random", "broken") == whole and walks("broken") == walks("whole")
    assert len(added) == 31 and not journal.exists()


def test_stored_walks_are_answered_again_and_filmed_afterwards(eqa, evaluate, dataset):
    evaluate("expert", "expert")
    again, blind = evaluate("blind", "again", "--walks", "expert")["t10"], evaluate("blind", "blind")["t10"]
    assert (again["success"], again["accuracy"]) == (1, blind["accuracy"])
    assert [walk["moves"] for walk in walks("again")] == [walk["moves"] for walk in walks("expert")]
    assert "blind on the walks of expert (uses the map" in Path("again/report.html").read_text(encoding="utf-8")
    walk = walks("again")[3]
    eqa("film", "again", dataset.folder, "--question", walk["id"], "--out", "walk.mp4")
    with av.open("walk.mp4") as video:
        assert video.streams.video[0].frames == len(walk["moves"]) + 19


def test_a_comparison_pools_seeds_and_pairs_episodes(eqa, evaluate):
    expert, stop = evaluate("expert", "a", videos=1)["t10"], evaluate("stop", "b", videos=1)["t10"]
    forward = evaluate("forward", "c")["t10"]
    found = eqa("compare", "a", "guess=b", "guess=c", "--out", "both")["starts"]["t10"]
    guess, ends = found["guess"], (stop["d_T"], forward["d_T"])
    assert list(found) == ["expert", "guess"] and guess["seeds"] == 2
    assert guess["difference"]["d_T"] == pytest.approx(expert["d_T"] - sum(ends) / 2)
    assert guess["seed_sd"]["d_T"] == pytest.approx(abs(ends[0] - ends[1]) / 2**0.5)
    assert guess["difference"]["intervals"]["d_0"] == [0, 0]
    page, videos = Path("both/report.html").read_text(encoding="utf-8"), list(Path("both/videos").iterdir())
    assert len(videos) == 2 and all(f'src="videos/{video.name}"' in page for video in videos) and "http" not in page


def test_what_cannot_be_compared_is_refused(eqa, evaluate, house_files, tmp_path):
    evaluate("stop", "a")
    build_dataset(house_files[:1], tmp_path / "other")
    eqa("eval", "stop", "other", "--out", "b", *BRIEF, "--videos", 0)
    assert "was made on the dataset" in eqa("compare", "a", "b", "--out", "c", fails=True)
    assert "was made on the dataset" in evaluate("stop", "c", "--walks", "b", fails=True)
    Path("a/walks.jsonl").write_text(json.dumps(walks("a")[0]))
    assert "has 1 episodes" in eqa("compare", "a", "--out", "c", fails=True)


def test_spin_sees_every_heading_and_goes_nowhere(evaluate):
    assert evaluate("spin", "spin")["t10"]["d_delta"] == 0
    assert {walk["moves"] for walk in walks("spin")} == {"L" * 39 + "S"}
