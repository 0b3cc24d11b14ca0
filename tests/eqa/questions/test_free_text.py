import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqa.questions.free_text import match_answer
from eqa.questions.vocabulary import FIRST_REAL_ID, base_vocabulary

ANSWERS = base_vocabulary().answers[FIRST_REAL_ID:]
COLOR, ROOM = "what color is the sofa?", "what room is the sofa located in?"
THING, COUNT = "what is on the table in the kitchen?", "how many chairs are in the kitchen?"
TRUTH = "is there a sofa in the office?"


@pytest.mark.parametrize(
    ("question", "reply", "answer"),
    [
        (COLOR, "The sofa in the living room is GRAY.", "grey"),
        (COLOR, "It isn't red, it is blue", "blue"),
        (COLOR, "red or blue", None),
        (COLOR, "", None),
        (ROOM, "The sofa is in the lounge.", "living room"),
        (THING, "A table lamp is on the table.", "table lamp"),
        (THING, "Two vases", "vase"),
        (COUNT, "I see three chairs.", "3"),
        (COUNT, "There are no chairs.", "0"),
        (TRUTH, "Yes, and there is no desk.", "yes"),
        (TRUTH, "There isn't.", "no"),
        (TRUTH, "I do not know.", None),
        (COUNT, "No idea", None),
    ],
)
def test_a_reply_gives_the_one_answer_that_it_mentions(question, reply, answer):
    assert match_answer(reply, question, ANSWERS) == answer


def test_every_answer_matches_itself():
    assert [match_answer(answer.upper(), "", ANSWERS) for answer in ANSWERS] == list(ANSWERS)


@given(st.text())
def test_any_text_gives_an_answer_or_none(reply):
    assert match_answer(reply, COLOR, ANSWERS) in (*ANSWERS, None)
