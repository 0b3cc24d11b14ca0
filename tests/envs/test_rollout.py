import dataclasses

import numpy as np
import pytest

from eqa import InputError
from eqa_envs.baselines import Expert, Guesser
from eqa_envs.outcomes import play
from eqa_envs.protocol import Decision


class Spy:
    sensors, frame_size = ("rgb",), (16, 12)

    def __init__(self, move=3, reply="Red."):
        self.move, self.reply, self.observations = move, reply, []

    def reset(self, briefing):
        self.briefing = briefing

    def act(self, rows, observation):
        self.observations.append((rows, observation))
        return Decision([self.move] * len(rows))

    def answer(self, rows):
        return [self.reply] * len(rows)


def test_the_agent_is_given_no_privileged_data(dataset):
    spy, numbers = Spy(), dataset.select("test", types=["color"])[:4]
    list(play(spy, dataset, numbers, "anywhere"))
    ((rows, observation),) = spy.observations
    assert rows.tolist() == [0, 1, 2, 3]
    assert {name: (array.shape, array.base) for name, array in observation.items()} == {"rgb": ((4, 12, 16, 3), None)}
    assert [field.name for field in dataclasses.fields(spy.briefing)] == ["questions", "answers", "camera", "seeds"]
    assert sorted(spy.briefing.questions) == sorted(dataset.questions[number].question for number in numbers)
    assert spy.briefing.answers == dataset.vocabulary.answers[2:]
    assert set(vars(spy)) == {"move", "reply", "observations", "briefing"}


def test_no_question_in_a_batch_names_the_room_that_another_asks_for(dataset):
    spy, kinds = Spy(), []
    spy.reset = lambda briefing: kinds.append({text.startswith("what room") for text in briefing.questions})
    list(play(spy, dataset, dataset.select("train"), "anywhere", batch=50))
    assert kinds[0] == {True} and kinds == sorted(kinds, key=min, reverse=True) and all(len(k) == 1 for k in kinds)


def test_notes_may_be_numbers_but_must_be_one_a_row(dataset):
    spy = Spy()
    spy.act = lambda rows, observation: Decision([3] * len(rows), [0.5])
    assert next(play(spy, dataset, np.arange(1), "anywhere")).notes == {0: "0.5"}
    with pytest.raises(InputError, match="notes"):
        list(play(spy, dataset, np.arange(9), "anywhere"))
    spy.act = lambda rows, observation: [3] * len(rows)
    with pytest.raises(InputError, match="Decision"):
        list(play(spy, dataset, np.arange(9), "anywhere"))


def test_a_text_answer_is_matched_whatever_its_case(dataset):
    outcomes = list(play(Spy(), dataset, dataset.select("all"), "anywhere"))
    assert [o.scores["accuracy"] for o in outcomes] == [o.truth == "red" for o in outcomes]
    nonsense = list(play(Spy(reply="no idea"), dataset, dataset.select("all"), "anywhere"))
    assert not any(o.scores["accuracy"] or o.answer for o in nonsense)


@pytest.mark.parametrize(
    ("spy", "cause"), [(Spy(move=7), "moves"), (Spy(move=0.5), "moves"), (Spy(reply=[1, 2]), "scores")]
)
def test_a_bad_reply_is_an_error(dataset, spy, cause):
    with pytest.raises(InputError, match=f"in episode small-5-.*{cause}"):
        list(play(spy, dataset, np.arange(2), "anywhere"))


def test_a_crash_in_a_batch_names_the_episode_that_caused_it(dataset):
    numbers, spy = dataset.select("all", types=["color"])[:12], Spy()
    texts = [dataset.summaries[number].question for number in numbers]
    fatal = next(dataset.summaries[n] for n, text in zip(numbers, texts, strict=True) if texts.count(text) == 1)
    spy.answer = lambda rows: [str(1 / (spy.briefing.questions[row] != fatal.question)) for row in rows]
    with pytest.raises(InputError, match=rf"in episode {fatal.id} \(.*ZeroDivisionError.*test_rollout.py, line"):
        list(play(spy, dataset, numbers, "anywhere"))


def test_several_moves_at_once_cost_one_call(dataset):
    spy, plans = Spy(), iter([[[1, 1, 1], 2], [[0, 3, 0]], [[3]]])
    spy.act = lambda rows, observation: Decision(next(plans))
    outcomes = play(spy, dataset, dataset.select("all", types=["color"])[:2], "anywhere")
    assert {o.moves: o.scores["calls"] for o in outcomes} == {"RFS": 2, "LLLS": 2}


def test_an_answerer_can_be_led_along_stored_walks(dataset):
    spy, numbers = Spy(), dataset.select("val", "t10")[:6]
    walks = {outcome.number: outcome for outcome in play(Expert(), dataset, numbers, "t10")}
    led = list(play(spy, dataset, numbers, "t10", walks=walks))
    assert all(o.moves == walks[o.number].moves and o.scores["success"] and o.answer != "blue" for o in led)
    assert sum(len(rows) for rows, _ in spy.observations) == sum(len(o.moves) for o in led)


def test_a_random_walk_does_not_depend_on_order_or_batching(dataset):
    agent, numbers = Guesser(dataset, None), dataset.select("val", "t10")[:12]
    together = {outcome.number: outcome for outcome in play(agent, dataset, numbers, "t10")}
    assert {outcome.number: outcome for outcome in play(agent, dataset, numbers[::-1], "t10", batch=5)} == together
    assert len({outcome.moves for outcome in together.values()}) == 12


def test_the_guesser_knows_only_the_training_split(dataset):
    for outcome in play(Guesser(dataset, 3), dataset, dataset.select("test"), "anywhere"):
        taught = [q.answer for q in dataset.summaries if q.split == "train" and q.question == outcome.question]
        assert taught.count(outcome.answer) == max(map(taught.count, taught), default=0)
