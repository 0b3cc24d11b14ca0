import json

import pytest

from eqa import InputError
from eqa.questions.audit import audit, read_asked


def lines(split, question, answers):
    return [json.dumps({"split": split, "question": question, "answer": answer}) for answer in answers.split()]


def test_each_guesser_against_a_worked_example(tmp_path):
    sofa, plant = "what color is the sofa?", "what color is the plant?"
    train = lines("train", sofa, "red red red red blue") + lines("train", plant, "green green green")
    test = lines("test", sofa, "red blue") + lines("test", plant, "green green")
    (path := tmp_path / "q.jsonl").write_text("\r\n".join(train + test), encoding="utf-8-sig")
    assert audit(read_asked(path), "q")["test"]["color"] == {
        "questions": 4,
        "answers": {"green": 2, "red": 1, "blue": 1},
        "blind": {"majority": 0.25, "per_string": 0.75, "bag_of_words": 0.75},
    }


def test_without_a_training_split_nothing_is_guessed(tmp_path):
    (path := tmp_path / "q.jsonl").write_text(*lines("test", "why?", "because"))
    with pytest.raises(InputError, match="no questions whose split is 'train'"):
        audit(read_asked(path), "q")


def test_the_original_benchmark_has_its_known_bias(outside_data):
    report = audit(read_asked(outside_data / "eqa-v1" / "questions.jsonl"), "eqa-v1")
    assert report["test"]["all"]["blind"]["per_string"] == pytest.approx(0.482, abs=0.0005)


def test_odd_spaces_and_letters_are_read_as_plain_ones(tmp_path):
    line = {"split": "\uff34rain.", "question": "what\u00a0color is the sofa?", "answer": "red"}
    (path := tmp_path / "questions.jsonl").write_text(json.dumps(line))
    assert [(q.split, q.question, q.type) for q in read_asked(path)] == [("train", "what color is the sofa?", "color")]
