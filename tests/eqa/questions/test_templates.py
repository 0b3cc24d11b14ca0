import json

from builders import thing, two_rooms
from eqa.questions.programs import Facts, execute
from eqa.questions.templates import propose_questions

TABLE = thing("table", 2, 2, (1.4, 0.8, 0.8), color="blue")
VASE = thing("vase", 2, 2, (0.2, 0.3, 0.2), bottom=0.8, support="table", color="green")
BED = thing("bed", 6, 1.1, (1.5, 0.9, 2))
PAINTING = thing("painting", 6, 0.08, (0.8, 0.6, 0.04), bottom=1.3, color="pink")
STOOL = thing("stool", 7.2, 0.5, (0.4, 0.6, 0.4), color="white")


def answers(*objects, **house):
    return {proposal.question: proposal.answer for proposal in propose_questions(two_rooms(*objects, **house))}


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
