"""Demonstration files, and their scores."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from eqa import InputError
from eqa_envs.demonstrations import Demonstration, load_demonstrations, save_demonstration


def record(dataset, number, folder="walks", **changes):
    """The expert's walk, as a file."""
    asked = dataset.summaries[number]
    fields = {"participant": "a", "scripted": True, "moves": asked.walk + "S", "answer": asked.answer, **changes}
    walk = Demonstration(
        dataset_fingerprint=dataset.fingerprint,
        number=number,
        question=asked.id,
        start="anywhere",
        times_s=[0] * len(fields["moves"]),
        finished=datetime.now(UTC),
        **fields,
    )
    return save_demonstration(walk, Path(folder))


@pytest.fixture
def evaluate(eqa, dataset):
    def run(agent, out, *options, **expected):
        return eqa("eval", agent, dataset.folder, "--out", out, "--videos", 0, *options, **expected)

    return run


def report(folder):
    return Path(folder, "report.html").read_text(encoding="utf-8")


def test_replaying_the_experts_walks_gives_its_scores(evaluate, dataset):
    for number in dataset.select("test").tolist():
        record(dataset, number)
    options = "--starts", "anywhere", "--limit", 12
    assert evaluate("walks", "a", *options, "--batch", 2) == evaluate("expert", "b", *options)


def test_each_take_is_scored_and_a_script_is_never_called_a_person(eqa, evaluate, dataset):
    first, second = dataset.select("test", types=["color"])[:2].tolist()
    record(dataset, first, scripted=False)
    record(dataset, second, scripted=False, participant="b", moves="L" * 1000, answer="yes")
    record(dataset, first, participant="c", moves="S")
    found = evaluate("walks", "one")["anywhere"]
    assert (found["episodes"], found["accuracy"], found["stopped"]) == (2, 0.5, 0.5)
    assert evaluate("walks", "two", "--take", 2, "--beside", "spin")["anywhere"]["steps"] == 1
    assert "walks (walked by 2 people)" in report("one") and "walks (walked by a script)" in report("two")
    assert "<th>spin</th>" in report("two") and "lower --take" in evaluate("walks", "three", "--take", 3, fails=True)
    eqa("compare", "<b>humans=one", "<b>humans=two", "--out", "both")
    assert "&lt;b&gt;humans (walked by 2 people or a script)" in report("both") and "<b>humans" not in report("both")
    evaluate("blind", "led", "--walks", "two")
    assert "(walked by a script)" in report("led")


def test_walks_stay_in_their_split(evaluate, dataset):
    record(dataset, int(dataset.select("train")[0]))
    assert "try --split all" in evaluate("walks", "e", fails=True)
    assert "only from anywhere" in evaluate("walks", "e", "--starts", "t10", fails=True)
    record(dataset, int(dataset.select("test")[0]))
    assert load_demonstrations(Path("walks"), dataset, "train").episodes["question"] == dataset.select("train")[:1]
    with pytest.raises(InputError, match="no walks in the val houses"):
        load_demonstrations(Path("walks"), dataset, "val")


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"dataset_fingerprint": "0" * 16}, "was recorded on the dataset 0000"),
        ({"version": 2}, "needs a newer eqa"),
        ({"number": 10**9}, "no such question"),
        ({"question": "another"}, "no such question"),
        ({"moves": "F"}, "neither a stop"),
        ({"moves": "SF", "times_s": [0, 0]}, "moves: "),
        ({"moves": "F" * 9999, "times_s": [0] * 9999}, "over the episode's limit"),
        ({"times_s": []}, "1 moves and 0 times"),
        ({"answer": "<unknown>"}, "not one of the dataset's answers"),
    ],
)
def test_a_file_that_does_not_fit_is_named(evaluate, dataset, changes, complaint):
    path = record(dataset, 0, moves="S")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    message = evaluate("walks", "e", fails=True)
    assert complaint in message and path.name in message
