"""The question types: each is a wording and the program that answers it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from eqa.house.model import UNKNOWN, House
from eqa.house.relations import RELATIONS
from eqa.questions.programs import Facts, Program, Unanswerable, execute

TYPES = ("location", "color", "color_room", "preposition")


@dataclass(frozen=True)
class Proposal:
    """A question with one sure answer. Whether its evidence can be seen is not yet known.

    `evidence` lists the places to look, each as the ids of objects to be seen together.
    """

    type: str
    question: str
    program: Program
    answer: str
    evidence: tuple[tuple[str, ...], ...]


def propose_questions(house: House) -> list[Proposal]:
    """Every question that the templates can ask of a house."""
    facts = Facts(house)
    proposals = []
    for question_type, text, program in _candidates(facts):
        with suppress(Unanswerable):
            result = execute(program, facts)
            proposals.append(Proposal(question_type, text, program, result.answer, (result.evidence,)))
    return proposals


def _candidates(facts: Facts) -> Iterator[tuple[str, str, Program]]:
    for category, objects in sorted(facts.by_category.items()):
        thing: Program = ("the", ("objects", category))
        yield "location", f"what room is the {category} located in?", ("location", thing)
        yield "color", f"what color is the {category}?", ("color", thing)
        for room in sorted({facts.rooms[obj.room].type for obj in objects} - {UNKNOWN}):
            thing = ("the", ("objects", category, ("room", room)))
            yield "color_room", f"what color is the {category} in the {room}?", ("color", thing)
            for relation in RELATIONS:
                other = ("the", ("related", relation, thing))
                yield "preposition", f"what is {relation} the {category} in the {room}?", ("category", other)
