"""`eqa reproduce`, on made-up data in the sets' formats and on a part of the real ones."""

import json
from pathlib import Path

import pytest

from eqa.questions.parser.learning import train
from eqa_experiments.reproductions.geo_questions import read_examples
from eqa_experiments.reproductions.geobase import Geography
from eqa_experiments.reproductions.scene_files import read_scenes
from eqa_experiments.reproductions.scene_trials import VARIANTS, hold_out

STATES = {"avalon": ("camelot", 900), "lyonesse": ("tintagel", 700), "logres": ("astolat", 400), "gore": ("bade", 50)}
GEOBASE = {
    "state": [[name, name[:3], city, people, 10, 1, *"wxyz"] for name, (city, people) in STATES.items()],
    "city": [[name, name[:3], city, people // 10] for name, (city, people) in STATES.items()],
    "river": [["usk", 800, ["avalon", "gore"]]],
    "border": [["avalon", "ava", ["gore"]], ["gore", "gor", ["avalon"]]],
    "highlow": [["avalon", "ava", "tor", 150, "mere", 2]],
    "mountain": [["avalon", "ava", "badon", 140]],
    "lake": [["dozmary", 3, ["gore"]]],
    "country": [["albion", 2050, 40]],
}


def write_questions(path, states, start="", end="\n"):
    pairs = [(f"What is the capital of {name}?", [STATES[name][0].title()]) for name in states]
    pairs += [(f"how many people live in {name}", STATES[name][1]) for name in states]
    path.write_bytes((start + "".join(json.dumps({"question": q, "answer": a}) + end for q, a in pairs)).encode())


@pytest.fixture
def albion(eqa):
    (folder := Path("geoquery")).mkdir()
    (folder / "geobase.json").write_text(json.dumps(GEOBASE))
    write_questions(folder / "train.jsonl", list(STATES)[:3])
    return folder


@pytest.fixture
def desks(eqa):
    """Four scenes of a lamp between two pots, numbered in different orders."""
    for number, order in enumerate(["abL", "Lba", "aLb", "bLa"]):
        (folder := Path("desks", str(number))).mkdir(parents=True)
        x = {"a": 0, "L": 1, "b": 2}
        things = [f"{e},T,0,{int(e == 'L')}\n{e},T,meanColorR,{number % 2}\n{e},T,bias,1\n" for e in order]
        pairs = [f"{e},{f},T,F_dx,{x[e] - x[f]}\n{e},{f},T,{e}_{f},1\n" for e in order for f in order]
        (folder / "osm_kb.domain.entities").write_text("".join(things))
        (folder / "osm_kb.domain.relations").write_text("".join(pairs))
        (folder / "training.annotated.txt").write_bytes(
            "\ufeff*pot;a,b\r\n*lamp;L\r\n*left-rel;a#L,L#b,a#b\r\n\r\n"
            "pots;a,b;0;(lambda $x (and (pot $x)))\r\nThe lamp;L;0;(lambda $x (and (lamp $x)))\r\n"
            "pot left of the lamp;a;2;(lambda $x (exists $y (and (pot $x) (left-rel $x $y) (lamp $y))))\r\n"
            "pot right of the lamp;b;2\r\n".encode()
        )
    return Path("desks")


def test_geoquery_on_a_file_as_windows_saves_it(eqa, albion):
    write_questions(Path("test.jsonl"), ["gore"], "\ufeff", "\r\n\r\n")
    found = eqa("reproduce", "geoquery", "--data", ".", "--test", "test.jsonl", "--triggers", "dcs+", "--rounds", 1)
    assert found["accuracy"] == 1 and found["dcs+"]["questions"] == 2


def test_cross_validation_holds_the_asked_questions_out(eqa, albion):
    lines = [{"question": "zig of avalon", "answer": [900]}, {"question": "zag of gore", "answer": [5]}]
    (albion / "train.jsonl").write_text("\n".join(map(json.dumps, lines)))
    found = eqa("reproduce", "geoquery", "--data", albion, "--triggers", "dcs", "--folds", 2, "--rounds", 1)
    assert found["accuracy"] == 0 and found["dcs"]["questions"] == 2


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("\n", "has no questions"),
        ('{"question": "why"}', "line 1: answer: Field required"),
        ("question,answer", "line 1: not JSON"),
        (json.dumps({"question": "why " * 10_000, "answer": []}), "line 1: 10,000 words are too many"),
    ],
    ids=["empty", "no answer", "csv", "long"],
)
def test_a_bad_file_of_questions(eqa, albion, text, complaint):
    Path("test.jsonl").write_text(text)
    assert complaint in eqa("reproduce", "geoquery", "--data", albion, "--test", "test.jsonl", fails=True)


def test_missing_data(eqa, albion, monkeypatch):
    monkeypatch.delenv("EQA_DATA", raising=False)
    assert "give --data" in eqa("reproduce", "geoquery", fails=True)
    assert "not a folder" in eqa("reproduce", "lsp-scene", "--data", "nowhere", fails=True)
    assert "scene folders" in eqa("reproduce", "lsp-scene", "--data", albion, fails=True)
    assert "at most 2000" in eqa("reproduce", "geoquery", "--data", albion, "--beam", 10**6, fails=True)
    assert "more than the 6 questions" in eqa("reproduce", "geoquery", "--data", albion, "--folds", 7, fails=True)


def test_lsp_scene(eqa, desks):
    found = eqa("reproduce", "lsp-scene", "--data", desks)
    assert found["statements"] == {"0 rel.": 8, "1 rel.": 8, "other": 0, "total": 16}
    assert found["denotation"]["LSP-F"]["total"] == found["denotation"]["LSP-W"]["total"] == 1
    assert found["denotation"]["LSP-CAT"]["1 rel."] <= 0.5 and found["grounding"]["LSP-F"]["1 rel."] == 0.5


@pytest.mark.parametrize(
    ("name", "line", "complaint"),
    [
        ("training.annotated.txt", "the cat;c;0", "line 1: 'c' is not a segment"),
        ("training.annotated.txt", "pots;a,b", "line 1: needs"),
        ("osm_kb.domain.entities", "a,T,0,nan", "line 1: value"),
    ],
)
def test_a_bad_scene_file(eqa, desks, name, line, complaint):
    (desks / "2" / name).write_text(line)
    assert complaint in eqa("reproduce", "lsp-scene", "--data", desks, fails=True)


def test_the_real_scenes_without_the_features_that_leak(outside_data):
    scenes, columns = read_scenes(outside_data / "lsp-scene")
    assert len(columns) == 1404 + 6 and scenes[0].lesson.scene.pairs.shape == (4, 4, 88)
    assert sum(len(scene.kinds) for scene in scenes) == 284
    trials = list(hold_out(scenes, columns, 0, VARIANTS["LSP-W"]))
    assert sum(trial.denotation for trial in trials) > 0.67 * len(trials)


def test_a_part_of_the_real_geoquery(outside_data):
    geography = Geography(outside_data / "geoquery/geobase.json")
    examples = read_examples(outside_data / "geoquery/train.jsonl", geography)
    short = [example for example in examples if len(example.words) <= 7]
    parser = train(geography.lexicon(prototypes=True), short[:100], rounds=2, beam=40, with_world=True)
    assert sum(parser.answer(words, world) == answer for words, ((world, answer),) in short[100:150]) >= 40
