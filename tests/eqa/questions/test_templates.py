import json

import pytest

from builders import thing, two_rooms
from eqa.house.probes import Probe
from eqa.questions.facts import Facts
from eqa.questions.programs import Unanswerable, execute
from eqa.questions.templates import V1_TYPES, propose_questions

TABLE = thing("table", 2, 2, (1.4, 0.8, 0.8), color="blue")
VASE = thing("vase", 2, 2, (0.2, 0.3, 0.2), bottom=0.8, support="table", color="green")
BED = thing("bed", 6, 1.1, (1.5, 0.9, 2))
PAINTING = thing("painting", 6, 0.08, (0.8, 0.6, 0.04), bottom=1.3, color="pink")
STOOL = thing("stool", 7.2, 0.5, (0.4, 0.6, 0.4), color="white")


USUAL = {"kitchen": {"table": 0.5, "stool": 0.5}, "bedroom": {"stool": 0.5}, "office": {}}


def answers(*objects, kinds=V1_TYPES, **house):
    return {each.question: each.answer for each in propose_questions(two_rooms(*objects, **house), USUAL, kinds)}


def run(program, *objects):
    return execute(program, Facts(two_rooms(*objects)))


def in_bedroom(category):
    return "objects", category, ("room", "bedroom")


def test_every_answer_in_a_small_house():
    assert answers(TABLE, VASE) == {
        "what room is the table located in?": "kitchen",
        "what room is the vase located in?": "kitchen",
        "what color is the table?": "blue",
        "what color is the vase?": "green",
        "what color is the table in the kitchen?": "blue",
        "what color is the vase in the kitchen?": "green",
        "what is on the table in the kitchen?": "vase",
    }


def test_above_below_and_next_to():
    assert {text: answer for text, answer in answers(BED, PAINTING, STOOL).items() if text.startswith("what is")} == {
        "what is above the bed in the bedroom?": "painting",
        "what is below the painting in the bedroom?": "bed",
        "what is next to the bed in the bedroom?": "stool",
        "what is next to the stool in the bedroom?": "bed",
    }


def test_a_repeated_object_is_asked_about_only_with_its_room():
    found = answers(TABLE, thing("table", 6, 2, id="other"))
    assert found == {
        "what color is the table in the kitchen?": "blue",
        "what color is the table in the bedroom?": "red",
    }


def test_a_repeated_room_is_not_named():
    assert not any("in the bedroom" in text for text in answers(TABLE, types=("bedroom", "bedroom")))


def test_an_arguable_neighbour_or_a_second_thing_on_top_stops_the_question():
    assert "what is next to the bed in the bedroom?" not in answers(BED, STOOL, thing("chair", 4.4, 1))
    gizmo = thing("unknown", 2.4, 2, (0.01, 0.01, 0.01), bottom=0.8, support="table")
    assert "what is on the table in the kitchen?" not in answers(TABLE, VASE, gizmo)


def test_nothing_is_next_to_something_behind_a_wall():
    assert not any("next to" in text for text in answers(thing("dresser", 3.6, 1), thing("chair", 4.4, 1)))


def test_enclosed_and_unknown_objects_are_not_asked_about_but_can_make_others_ambiguous():
    assert answers(thing("vase", 2, 2, enclosed=True), thing("unknown", 6, 2)) == {}
    assert "what color is the vase?" not in answers(TABLE, VASE, thing("vase", 6, 2, id="hidden", enclosed=True))
    assert "what color is the table?" not in answers(TABLE, thing("unknown", 6, 2, (1.3, 0.7, 0.9)))


def test_evidence_has_both_objects_and_stored_programs_run_again():
    house = two_rooms(TABLE, VASE)
    proposal = next(each for each in propose_questions(house) if each.type == "preposition")
    assert proposal.evidence == (("table", "vase"),)
    assert execute(json.loads(json.dumps(proposal.program)), Facts(house)).answer == "vase"


def test_existence_and_counts_include_what_is_absent():
    stools = STOOL, thing("stool", 5, 3, id="second")
    assert answers(TABLE, *stools, kinds=("existence", "count", "room_count")) == {
        "is there a table in the kitchen?": "yes",
        "is there a stool in the kitchen?": "no",
        "how many tables are in the kitchen?": "1",
        "how many stools are in the kitchen?": "0",
        "how many stools are in the bedroom?": "2",
        "how many kitchens are in the house?": "1",
        "how many bedrooms are in the house?": "1",
        "how many offices are in the house?": "0",
    }


def test_a_count_needs_each_object_and_the_whole_room_seen():
    probes = {Probe("east", x, z) for x in (5, 7) for z in (1, 3)}
    assert set(run(("count", in_bedroom("stool")), STOOL).evidence) == {("stool",), *probes}
    assert set(run(("exists", in_bedroom("bed")), STOOL).evidence) == probes


@pytest.mark.parametrize(
    ("word", "objects", "answer"),
    [("and", (BED, STOOL), "yes"), ("and", (BED,), "no"), ("or", (STOOL,), "yes"), ("or", (TABLE,), "no")],
)
def test_logic(word, objects, answer):
    assert run((word, ("exists", in_bedroom("bed")), ("exists", in_bedroom("stool"))), *objects).answer == answer


def test_closer_needs_a_wide_margin():
    stool, bed, chair = (("the", in_bedroom(name)) for name in ("stool", "bed", "chair"))
    objects = BED, STOOL, thing("chair", 4.5, 3.5)
    assert run(("closer", stool, bed, chair), *objects).answer == "yes"
    assert run(("closer", stool, chair, bed), *objects).answer == "no"
    with pytest.raises(Unanswerable, match="too alike"):
        run(("closer", stool, bed, chair), BED, STOOL, thing("chair", 7.5, 1.8))


@pytest.mark.parametrize("other", [thing("unknown", 5, 3, (1.4, 0.7, 0.9)), thing("coffee table", 5, 3)])
def test_absence_is_not_claimed_where_it_is_arguable(other):
    with pytest.raises(Unanswerable):
        run(("exists", in_bedroom("table")), other)
