from collections import Counter
from random import Random
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from eqa.questions.balance import remove_peaks


def asked(text, answers, split="train"):
    return [SimpleNamespace(split=split, type="color", question=text, answer=answer) for answer in answers]


def test_balancing_does_not_push_a_guesser_below_chance():
    rng, right, total = Random(0), 0, 0
    for _ in range(3000):
        kept = remove_peaks(asked("a", rng.choices("rgby", k=7)) + asked("a", rng.choices("rgby", k=3), "test"), rng)
        taught = [each.answer for each in kept if each.split == "train"]
        guess, tested = max("rgby", key=taught.count), [each.answer for each in kept if each.split == "test"]
        right, total = right + tested.count(guess), total + len(tested)
    assert abs(right / total - 0.25) < 0.02


def test_a_peak_is_cut_to_the_runner_up_and_a_sure_thing_goes():
    kept = remove_peaks(asked("a", "r" * 88 + "g" * 12) + asked("b", "rrrrr"), Random(0))
    assert Counter((each.question, each.answer) for each in kept) == {("a", "r"): 12, ("a", "g"): 12}


def test_rare_wordings_are_balanced_together():
    kept = remove_peaks(asked("a", "r") + asked("b", "r") + asked("c", "g"), Random(0))
    assert sorted(each.answer for each in kept) == ["g", "r"]


@given(st.lists(st.text("rgb", min_size=4, max_size=30), max_size=4))
def test_no_answer_is_right_more_than_half_the_time(groups):
    kept = remove_peaks([each for i, group in enumerate(groups) for each in asked(str(i), group)], Random(0))
    for text in {each.question for each in kept}:
        counts = Counter(each.answer for each in kept if each.question == text)
        assert 2 * max(counts.values()) <= counts.total()
