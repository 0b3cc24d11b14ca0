from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eqa.house.catalogue import catalogue
from eqa.questions.english import training
from eqa.questions.english.lexicon import words
from eqa.questions.english.meaning import Declined
from eqa.questions.english.reading import Weights, read, shipped_parser
from eqa.questions.english.wording import describe
from notation import noted, written

READINGS = {
    "WHAT COLOUR IS THE COUCH???": "Color(Sofa)",
    "the sofa is what color": "Color(Sofa)",
    "where\N{RIGHT SINGLE QUOTATION MARK}s my fridge": "Where(Refrigerator)",
    "In which room is the TV?": "Where(Television)",
    "which room has the piano?": "Where(Piano)",
    "What are the colors of the kitchen chairs?": "Color(Chair(In(Kitchen)))",
    "how many bookshelves does the study have?": "Count(Bookshelf(In(Office)))",
    "how tall is the wardrobe?": "Height(Wardrobe)",
    "how far is the sofa from the tv?": "Far(And(Sofa, Television))",
    "what is on the table nearest the sofa?": "Which(Thing(On(Table(Nearest(Sofa)))))",
    "what color is the closest chair to the stove?": "Color(Chair(Nearest(Stove)))",
    "what is on the desk under the clock in the office?": "Which(Thing(On(Desk(Below(Clock(In(Office)))))))",
    "what is left of the sink and behind the stool?": "Which(Thing(LeftOf(Sink), Behind(Stool)))",
    "what hangs above the sofa on the wall?": "Which(Thing(Above(Sofa), OnTheWall))",
    "what is on the floor next to the bed?": "Which(Thing(OnTheFloor, NextTo(Bed)))",
    "what is between the bed and the desk?": "Which(Thing(Between(Bed, Desk)))",
    "what is the tv standing on?": "Which(Thing(HasOn(Television)))",
    "what color is the table with a vase on it?": "Color(Table(HasOn(Vase)))",
    "what is the biggest red object in the kitchen?": "Which(Thing(Largest, Red, In(Kitchen)))",
    "which chairs aren't red?": "Which(Chair(Not(Red)))",
    "which room has the most chairs?": "Which(Room(HasIn(Argmax(Chair))))",
    "how many rooms have no windows?": "Count(Room(HasIn(No(Window))))",
    "is every chair in the kitchen red?": "Whether(Every(Chair(In(Kitchen))), Red)",
    "does every bedroom have a lamp?": "Whether(Every(Bedroom), HasIn(Lamp))",
    "are there only books on the desk?": "Whether(Only(Book), On(Desk))",
    "is the vase the only thing on the table?": "Whether(Only(Vase), On(Table))",
    "is the largest table in the kitchen?": "Whether(Table(Largest), In(Kitchen))",
    "is there a bed or a sofa in the lobby?": "Exists(Or(Bed(In(Lobby)), Sofa(In(Lobby))))",
    "are there more than two stools?": "MoreThan2(Stool)",
}


@pytest.mark.parametrize("text", READINGS)
def test_readings_and_their_plain_words_mean_the_same(text):
    meaning = read(text)[0][0]
    assert noted(meaning) == written(READINGS[text])
    assert noted(read(describe(meaning))[0][0]) == noted(meaning)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("is the oven on?", "state"),
        ("which lamps are on?", "state"),
        ("is the door open?", "'open'"),
        ("what is the table made of?", "materials"),
        ("where is the zebra?", "unknown word 'zebra'"),
        ("where is the refridgerator?", "did you mean 'refrigerator'"),
        ("where is the table cloth?", "unknown word 'table cloth'"),
        ("how many drawers does the desk have?", "unknown word 'drawers'"),
        ("what is on the plant stand?", "unknown word 'stand'"),
        ("what type of car is in the garage?", "no kinds"),
        ("what color is the wall?", "'wall'"),
        ("how many big chairs are there?", "degree"),
        ("what is on the left?", "where one stands"),
        ("what is in the painting?", "each word is known"),
        ("is the sofa red or blue?", "each word is known"),
        ("where is the sofa? where is the bed?", "one question"),
        ("", "one question"),
        ("sofa " * 10_000, "too long"),
        ("sofa," * 150, "too long"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_not_understood_is_declined_with_the_reason(text, reason):
    with pytest.raises(Declined, match=reason):
        read(text)


def test_every_category_is_known_in_both_numbers_and_the_lists_name_only_categories():
    for name in catalogue().keys() - {"unknown"}:
        for text in (f"where is the {name}", f"how many {catalogue().plural(name)}"):
            assert read(text)[0][0].subject.noun in (name, f"any {name}")
    listed = {*words().containers, *words().objects, *(name for each in words().groups.values() for name in each)}
    assert listed <= {*catalogue(), *words().groups, "door"}


SOUP = "what is the a sofa chairs red not on in kitchen and or nearest to with it only largest between floor there"


@settings(max_examples=200)
@given(st.text(max_size=40) | st.lists(st.sampled_from(SOUP.split()), max_size=9).map(" ".join), st.integers(0, 3))
def test_any_text_is_declined_or_read_with_all_its_nouns_and_colors(text, opening):
    try:
        plain = describe(read(f"{('what is', 'is the', 'how many', '')[opening]} {text}")[0][0])
    except Declined as reason:
        assert "\n" not in str(reason)
    else:
        assert all(word in plain for word in ("sofa", "chair", "red", "kitchen", "not") if word in text.split())


def test_the_shipped_weights_and_new_ones_beat_none_in_other_houses():
    unseen = list(islice(training.pairs(1), 60))
    learned = training.learn(list(islice(training.pairs(2), 80)), rounds=2)
    untrained = training.accuracy(Weights(weights={}), unseen)
    assert training.accuracy(learned, unseen) >= untrained + 0.15
    assert training.accuracy(Weights(weights=shipped_parser().weights), unseen) >= 0.85
