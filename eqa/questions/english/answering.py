"""What a question about a house means, and its true answer."""

from dataclasses import dataclass

from eqa.house.model import House
from eqa.questions.programs import Evidence, Program
from eqa.questions.templates import propose_questions
from eqa.questions.vocabulary import split_words


class Declined(Exception):
    """The question is not understood, or the house cannot tell. The message is the reason."""


@dataclass(frozen=True)
class Reading:
    """A program, what it asks in plain `words`, and the wording of the `template` that asks the same, if one does."""

    program: Program
    words: str
    template: str | None


@dataclass(frozen=True)
class Asked:
    house: House
    text: str
    reading: Reading
    truth: str
    evidence: Evidence


def ask_house(text: str, house: House) -> Asked:
    """Read a question and answer it from the house's facts, or raise `Declined`."""
    for found in propose_questions(house, only={" ".join(split_words(text)) + "?"}):
        return Asked(house, text, Reading(found.program, found.question, found.question), found.answer, found.evidence)
    raise Declined("no template asks that of this house")
