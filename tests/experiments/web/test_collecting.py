"""Handing out questions and recording walks, without a server."""

import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import one_question, thing, two_rooms
from eqa import InputError
from eqa_envs.demonstrations import load_demonstrations
from eqa_experiments.web.collect import Answer, CollectSession, Go, Join, choices_for
from eqa_experiments.web.collection import Campaign, open_collection


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return one_question(tmp_path_factory.mktemp("tiny"), two_rooms(thing("dresser", 6, 2)), [("dresser",)], 2, 2, 0)


def joined(collection, name):
    session = CollectSession(collection)
    return session, session.handle(Join(type="join", participant=name, begin=True))


def left(turn=1, **fields):
    return Go(type="move", move="left", turn=turn, **fields)


def red(turn=1, **fields):
    return Answer(type="answer", answer="red", turn=turn, **fields)


@given(st.lists(st.lists(st.sampled_from("abcd"), max_size=10), min_size=2, max_size=2), st.integers(1, 2))
def test_across_restarts_no_question_is_given_too_often(dataset, sittings, repeats):
    campaign, given_out = Campaign(types=("color",), questions=3, repeats=repeats), {}
    with tempfile.TemporaryDirectory() as folder:
        for names in sittings:
            with open_collection(Path(folder), dataset, campaign) as collection:
                for turn, name in enumerate(names):
                    if attempt := collection.attempt(name):
                        assert given_out.setdefault((name, collection.finished(name)), attempt.number) == attempt.number
                    if attempt and turn % 3:
                        collection.finish(attempt.after("S", False), "red")
    assert max(Counter(given_out.values()).values(), default=0) <= repeats
    for name in "abcd":
        houses = [dataset.summaries[number].house for (who, _), number in given_out.items() if who == name]
        assert len(set(houses)) == len(houses) <= 3


def test_questions_run_out_and_codes_differ(tiny, tmp_path):
    with open_collection(tmp_path, tiny, Campaign(repeats=2)) as collection:
        assert CollectSession(collection).handle(Join(type="join", participant="idler")) == {"type": "welcome"}
        codes = [joined(collection, name)[0].handle(red())["code"] for name in "ab"]
        assert len(set(codes)) == 2 and joined(collection, "c")[1]["code"] is None
    with open_collection(tmp_path, tiny, Campaign(repeats=2)) as collection:
        assert joined(collection, "a")[1]["code"] == codes[0]
    with open_collection(tmp_path, tiny, Campaign(code="SAME")) as collection:
        assert joined(collection, "b")[1]["code"] == "SAME"


def test_two_tabs_share_one_episode_and_a_late_answer_is_ignored(dataset, tmp_path):
    with open_collection(tmp_path, dataset, Campaign(types=("color",))) as collection:
        (first, _), (second, _) = joined(collection, "a"), joined(collection, "a")
        first.handle(left())
        assert second.handle(left()) == joined(collection, "a")[1]
        following = first.handle(red())
        assert following["saved"] and second.handle(red()) == {**following, "saved": False}
    assert [walk.moves for walk in load_demonstrations(tmp_path, dataset).walks] == ["LLS"]


def test_at_the_step_limit_only_an_answer_is_taken(tiny, tmp_path):
    with open_collection(tmp_path, tiny, Campaign(start="t10")) as collection:
        collection.note(collection.attempt("a").model_copy(update={"moves": "R" * 199, "times_s": (0,) * 199}))
        session, _ = joined(collection, "a")
        assert session.handle(left())["steps_left"] == session.handle(left())["steps_left"] == 0
        with pytest.raises(InputError, match="listed answers"):
            session.handle(Answer(type="answer", answer="=1+1", turn=1))
        assert session.handle(red())["saved"]
    assert load_demonstrations(tmp_path, tiny).walks[0].moves == "R" * 199 + "L"


def test_one_input_that_is_not_by_hand_makes_a_walk_scripted(tiny, tmp_path):
    with open_collection(tmp_path, tiny, Campaign(repeats=2)) as collection:
        for name, claim in (("a", {"by_hand": True}), ("b", {})):
            session, _ = joined(collection, name)
            session.handle(left(**claim))
            session.handle(red(by_hand=True))
    assert [walk.scripted for walk in load_demonstrations(tmp_path, tiny).walks] == [False, True]


def test_a_walk_that_could_not_be_saved_can_be_sent_again(tiny, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    with open_collection(tmp_path, tiny, Campaign()) as collection:
        session, _ = joined(collection, "a")
        session.handle(left())
        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr("os.fsync", full)
            session.handle(red())
        assert session.handle(red())["saved"]
    assert [walk.moves for walk in load_demonstrations(tmp_path, tiny).walks] == ["LS"]


def test_what_a_crash_leaves_is_passed_over(tiny, dataset, tmp_path):
    with open_collection(tmp_path, tiny, Campaign()) as collection:
        session, _ = joined(collection, "a")
        (path,) = (tmp_path / "unfinished").iterdir()
        before = path.read_bytes()
        session.handle(red())
    path.write_bytes(before)
    path.with_name("cut.json").touch()
    with open_collection(tmp_path, tiny, Campaign()) as collection:
        assert joined(collection, "a")[1]["type"] == "done"
    with pytest.raises(InputError, match="is for the dataset"), open_collection(tmp_path, dataset, Campaign()):
        pass


def test_the_choices_follow_from_the_wording_alone(dataset):
    examples = {(asked.type, asked.answer): number for number, asked in enumerate(dataset.summaries)}
    offered = {(kind, tuple(choices_for(dataset, number))) for (kind, _), number in examples.items()}
    assert len(offered) == len(dict(offered)) and all(answer in dict(offered)[kind] for kind, answer in examples)
    assert dict(offered)["existence"] == ("no", "yes") and len(dict(offered)["color"]) == 12
