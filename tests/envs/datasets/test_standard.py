import gzip
import json
from collections import Counter, defaultdict

import gymnasium
import numpy as np

import checker
from eqa.house.catalogue import Catalogue, catalogue
from eqa.questions.templates import TYPES
from eqa_envs.datasets import fingerprint, standard
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation import sight

BLOCK = ("box main 0:100 0:100 0:100",)


def from_files(folder):
    """Each question with its house, as plain JSON."""
    houses = [json.loads(gzip.decompress(path.read_bytes())) for path in (folder / "houses").iterdir()]
    by_id = {house["id"]: house for house in houses}
    return [(q, by_id[q["house"]]) for q in map(json.loads, (folder / "questions.jsonl").read_bytes().splitlines())]


def seen_on_walks(folder, numbers, walks):
    """For each question, the most pixels that each instance covered in a frame of its walk."""
    settings = {"dataset": folder, "split": "all", "sensors": ["instance"], "backend": "cpu"}
    env, seen = gymnasium.make("eqa_envs:EmbodiedQA-v0", **settings), []
    for number, walk in zip(numbers, walks, strict=True):
        frames = [env.reset(options={"question": number})[0]] + [env.step(["FLR".index(m), 0])[0] for m in walk]
        seen.append(np.max([np.bincount(frame["instance"].ravel(), minlength=2000) for frame in frames], axis=0))
    return seen


def test_the_benchmark_is_unchanged(sample):
    """A change that fails this alters the standard dataset, and results on it could no longer be compared."""
    assert sample.fingerprint == standard.recipe().sample_fingerprint


def test_the_number_of_workers_changes_nothing(tmp_path):
    for workers in (1, 2):
        standard.build_standard(tmp_path / str(workers), 3, workers)
    assert Dataset(tmp_path / "1").fingerprint == Dataset(tmp_path / "2").fingerprint


def with_catalogue(monkeypatch, **entries):
    changed = Catalogue({**catalogue(), **entries})
    for module in (fingerprint, standard):
        monkeypatch.setattr(module, "catalogue", lambda: changed)
    monkeypatch.setattr(standard, "_categories", standard._categories.__wrapped__)


def test_additions_to_the_catalogue_change_nothing(sample, monkeypatch):
    sofa, before = catalogue()["sofa"], sample.fingerprint
    with_catalogue(monkeypatch, hammock=sofa, sofa=sofa.model_copy(update={"styles": {**sofa.styles, "new": BLOCK}}))
    assert Dataset(sample.folder).fingerprint == before
    assert standard.standard_house(0) == sample.house("standard-0000")


def test_the_fingerprint_covers_looks_and_rules(sample, monkeypatch):
    sofa, found = catalogue()["sofa"], {sample.fingerprint}
    with_catalogue(monkeypatch, sofa=sofa.model_copy(update={"styles": dict.fromkeys(sofa.styles, BLOCK)}))
    found.add(Dataset(sample.folder).fingerprint)
    monkeypatch.setattr(sight, "SUCCESS_M", 2.5)
    assert len({*found, Dataset(sample.folder).fingerprint}) == 3


def test_each_wording_is_flat_within_its_split(sample):
    answers = defaultdict(Counter)
    for q in sample.summaries:
        if q.split not in sample.description.unbalanced:
            answers[q.split, q.type, q.question][q.answer] += 1
    assert len(answers) > 50
    for (_, name, _), counts in answers.items():
        assert max(counts.values()) * TYPES[name].spread <= counts.total()


def test_an_independent_checker_gives_the_same_answers(sample, dataset):
    asked = from_files(sample.folder) + from_files(dataset.folder)
    assert {q["type"] for q, _ in asked} == set(TYPES)
    for q, house in asked:
        assert checker.answer(q["question"], house)[0] == q["answer"], q["id"]


def test_the_experts_frames_show_the_evidence(sample):
    """For a "no" or a count, they must also show nearly all the furniture of the room."""
    asked = from_files(sample.folder)
    numbers = [n for name in TYPES for n in [n for n, (q, _) in enumerate(asked) if q["type"] == name][:12]]
    swept = []
    for number, pixels in zip(
        numbers, seen_on_walks(sample.folder, numbers, [asked[n][0]["walk"] for n in numbers]), strict=True
    ):
        q, house = asked[number]
        shown = {obj["id"]: pixels[n] >= 33 for n, obj in enumerate(house["objects"], start=1)}
        assert all(shown[obj["id"]] for obj in checker.answer(q["question"], house)[1]), q["id"]
        if q["type"] == "count" or (q["type"] in ("existence", "logical") and q["answer"] == "no"):
            (room,) = (r["id"] for r in house["rooms"] if q["question"].endswith(f"in the {r['type']}?"))
            there = (obj for obj in house["objects"] if obj["room"] == room and obj["center"][1] < 1.9)
            swept += [shown[obj["id"]] for obj in there if obj["size"][0] * obj["size"][1] >= 0.1]
    assert len(swept) > 100 and np.mean(swept) > 0.95
