import pytest

from builders import thing, two_rooms
from eqa.questions.english.answering import Declined, ask_house
from eqa.questions.english.reading import read
from eqa.questions.english.truth import answer_of
from eqa.questions.english.wording import template_of
from eqa.questions.english.world import HouseWorld, Space
from eqa.questions.survey import Survey
from eqa.questions.templates import TYPES, propose_questions

SMALL = (0.15, 0.2, 0.15)
HOUSE = two_rooms(
    thing("sofa", 1.2, 0.6, (2.0, 0.8, 0.9), color="blue"),
    thing("coffee table", 1.2, 1.7, (1.0, 0.4, 0.6), color="brown"),
    thing("vase", 1.0, 1.7, SMALL, 0.4, support="coffee table", color="green"),
    thing("painting", 1.2, 0.1, (0.8, 0.6, 0.04), 1.3),
    thing("chair", 1.2, 3.4, id="chair 1"),
    thing("chair", 3.3, 0.6, id="chair 2"),
    thing("table", 6.0, 2.0, (1.6, 0.75, 0.9), color="white"),
    thing("book", 5.5, 2.0, SMALL, 0.75, support="table", id="book 1"),
    thing("book", 6.5, 2.0, SMALL, 0.75, support="table", id="book 2", color="yellow"),
    thing("chair", 6.0, 2.9, id="chair 3", color="black"),
    types=("living room", "kitchen"),
)


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("what is on the table nearest the sofa?", "vase"),
        ("what is on the table farthest from the sofa?", "book"),
        ("what color is the vase on the table?", "green"),
        ("what color are the books?", "red, yellow"),
        ("where is the black chair?", "kitchen"),
        ("how many chairs are there?", "3"),
        ("how many chairs are not red?", "1"),
        ("how many chairs and tables are in the kitchen?", "2"),
        ("how many doors are there?", "1"),
        ("how many rooms have a door?", "2"),
        ("which chair is next to a table?", "the black chair in the kitchen"),
        ("which room has the most chairs?", "living room"),
        ("which rooms have no sofa?", "kitchen"),
        ("which room has a sofa and a chair?", "living room"),
        ("what is the largest thing in the kitchen?", "table"),
        ("what is the smallest thing in the living room?", "vase"),
        ("what is taller than the sofa?", "chair"),
        ("what is on the wall?", "painting"),
        ("what is the vase on?", "coffee table"),
        ("what is under the painting?", "sofa"),
        ("which table is in front of the sofa?", "the brown coffee table in the living room"),
        ("what is to the right of the sofa?", "chair"),
        ("what is to the left of the sofa?", "nothing"),
        ("what is on the sofa?", "nothing"),
        ("what is in the kitchen other than books?", "chair, table"),
        ("what is between the sofa and the red chairs?", "coffee table, vase"),
        ("how big is the sofa?", "2.00 m wide by 0.80 m high by 0.90 m deep"),
        ("how big is the kitchen?", "16.0 square metres"),
        ("how far is the sofa from the coffee table?", "0.35 m"),
        ("is every chair red?", "no"),
        ("is every chair in the living room red?", "yes"),
        ("are the books on a table?", "yes"),
        ("does every room have a chair?", "yes"),
        ("does every room have a sofa?", "no"),
        ("are there only books on the white table?", "yes"),
        ("are there only red books on the white table?", "no"),
        ("is there a piano?", "no"),
        ("is there a sofa and a piano?", "no"),
        ("is there a sofa or a piano?", "yes"),
        ("are there at least 3 chairs?", "yes"),
        ("are there fewer than three chairs?", "no"),
        ("is the largest table in the kitchen?", "yes"),
        ("is the sofa closer to the vase than to the black chair?", "yes"),
        ("is the sofa closer to the black chair than to the vase?", "no"),
    ],
)
def test_answers_that_can_be_worked_out_on_paper(text, truth):
    asked = ask_house(text, HOUSE)
    assert asked.truth == truth and asked.evidence


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("what color is the piano?", "has no piano"),
        ("what color is the vase on the piano?", "has no piano"),
        ("how many chairs are in the garage?", "has no garage"),
        ("is every piano red?", "has no piano"),
        ("what color is the chair?", "any of 3"),
        ("how many chairs are in this room?", "any of 2"),
        ("what color is the door?", "no single colour"),
    ],
)
def test_what_the_house_cannot_tell_is_declined(text, reason):
    with pytest.raises(Declined, match=reason):
        ask_house(text, HOUSE)


def test_doubt_is_noted():
    asked = ask_house("what is under the vase?", HOUSE)
    assert asked.truth == "coffee table" and "borderline" in asked.notes[0]
    assert "no known kind" in ask_house("how many chairs?", two_rooms(thing("unknown", 1, 1))).notes[0]


def test_a_houses_own_categories_and_rooms_are_words():
    trolley = thing("drinks trolley", 1, 1)
    house = two_rooms(trolley, types=("wine cellar", "bedroom"))
    assert ask_house("how many drinks trolleys are in the wine cellar?", house).truth == "1"
    with pytest.raises(Declined, match="unknown word"):
        ask_house("where is the drinks trolley?", HOUSE)


def test_a_program_runs_on_a_list_of_objects():
    program = ask_house("what is on the table nearest the sofa?", HOUSE).reading.program
    moved = [obj.model_copy(update={"center": (6.0, 0.4, 0.6)}) if obj.id == "sofa" else obj for obj in HOUSE.objects]
    assert HouseWorld(moved, dict.fromkeys(["west", "east"], Space("office", 16))).answer(program) == "book"


def test_the_templates_are_read_as_themselves_and_the_world_agrees_with_them(houses):
    types, survey = set(), Survey()
    for house in houses:
        survey.add(Survey.of(house))
    for house in houses[:3]:
        world = HouseWorld.of(house)
        for proposal in (each for name in TYPES for each in propose_questions(house, survey.usual(), [name])[::9]):
            meaning = read(proposal.question)[0][0]
            assert template_of(meaning) == (proposal.question, proposal.program)
            # To a person a coffee table is a table, and to a template it is not.
            if "'any " not in repr(meaning):
                assert answer_of(meaning, world) == proposal.answer, proposal.question
            types.add(proposal.type)
    assert types == set(TYPES)
