"""The question types: each is a wording, the program that answers it, and how it is balanced."""

import zlib
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import NamedTuple

from eqa.house.catalogue import catalogue
from eqa.house.model import UNKNOWN, House
from eqa.house.relations import RELATIONS
from eqa.questions.facts import Facts
from eqa.questions.programs import Evidence, Program, Unanswerable, execute
from eqa.questions.survey import Survey, Usual, is_conspicuous


class Candidate(NamedTuple):
    """`searched` is the id of the room that the question has the agent search, if it does."""

    text: str
    program: Program
    searched: str | None = None


@dataclass(frozen=True)
class QuestionType:
    """No answer to a wording gets more than one in `spread`. A dataset has at most `per_house` on average."""

    candidates: Callable[[Facts, Usual], Iterator[Candidate]]
    spread: int
    per_house: int


class Proposal(NamedTuple):
    """A question with one sure answer. Whether its evidence can be seen is not yet known."""

    type: str
    question: str
    program: Program
    answer: str
    evidence: Evidence
    searched: str | None


def propose_questions(
    house: House, usual: Usual | None = None, types: Container[str] | None = None, only: Container[str] | None = None
) -> list[Proposal]:
    """Every question that can be asked of a house, or those of some `types`, or those whose text is in `only`."""
    facts, usual, proposals = Facts(house), usual or Survey.of(house).usual(), []
    for name, kind in TYPES.items():
        for text, program, searched in kind.candidates(facts, usual) if types is None or name in types else ():
            if only is None or text in only:
                try:
                    answer, evidence = execute(program, facts)
                except Unanswerable:
                    continue
                proposals.append(Proposal(name, text, program, answer, evidence, searched))
    return proposals


def _location(facts: Facts, usual: Usual) -> Iterator[Candidate]:
    for name in _single(facts, None):
        yield Candidate(f"what room is the {name} located in?", ("location", _the(name)))


def _color(facts: Facts, usual: Usual) -> Iterator[Candidate]:
    for name in _single(facts, None):
        yield Candidate(f"what color is the {name}?", ("color", _the(name)))


def _color_room(facts: Facts, usual: Usual) -> Iterator[Candidate]:
    for room, room_id in _named_rooms(facts):
        for name in _single(facts, room_id):
            yield Candidate(f"what color is the {name} in the {room}?", ("color", _the(name, room)))


def _preposition(facts: Facts, usual: Usual) -> Iterator[Candidate]:
    for room, room_id in _named_rooms(facts):
        for name in _single(facts, room_id):
            for relation in RELATIONS:
                other = ("the", ("related", relation, _the(name, room)))
                yield Candidate(f"what is {relation} the {name} in the {room}?", ("category", other))


def _existence(facts: Facts, usual: Usual) -> Iterator[Candidate]:
    for room, room_id in _named_rooms(facts):
        for name in usual[room]:
            yield Candidate(f"is there {_a(name)} in the {room}?", ("exists", _objects(name, room)), room_id)


def _logical(facts: Facts, usual: Usual) -> Iterator[Candidate]:
    for room, room_id in _named_rooms(facts):
        for a, b in combinations([name for name, share in usual[room].items() if 0.25 <= share <= 0.8], 2):
            for word in ("and", "or"):
                if _one_in(4, text := f"is there {_a(a)} {word} {_a(b)} in the {room}?"):
                    yield Candidate(text, (word, ("exists", _objects(a, room)), ("exists", _objects(b, room))), room_id)


def _count(facts: Facts, usual: Usual) -> Iterator[Candidate]:
    for room, room_id in _named_rooms(facts):
        for name in usual[room]:
            many = catalogue().plural(name) if name in catalogue() else f"{name}s"
            yield Candidate(f"how many {many} are in the {room}?", ("count", _objects(name, room)), room_id)


def _room_count(facts: Facts, usual: Usual) -> Iterator[Candidate]:
    # Where one corridor ends and the next begins is arguable.
    for room in sorted(set(usual) - {"corridor"}):
        many = f"{room[:-1]}ies" if room.endswith(("ny", "by")) else f"{room}s"
        yield Candidate(f"how many {many} are in the house?", ("count_rooms", room))


def _distance(facts: Facts, usual: Usual) -> Iterator[Candidate]:
    for room, room_id in _named_rooms(facts):
        common = [name for name in _single(facts, room_id) if usual[room].get(name, 0) >= 0.4]
        things = (facts.by_category[room_id][name][0] for name in common)
        for a, b, c in permutations(
            [obj.category for obj in things if is_conspicuous(obj) and not obj.support][:12], 3
        ):
            if _one_in(12, text := f"is the {a} closer to the {b} than to the {c} in the {room}?"):
                yield Candidate(text, ("closer", _the(a, room), _the(b, room), _the(c, room)), room_id)


TYPES = {
    "location": QuestionType(_location, spread=4, per_house=9),
    "color": QuestionType(_color, spread=4, per_house=11),
    "color_room": QuestionType(_color_room, spread=4, per_house=12),
    "preposition": QuestionType(_preposition, spread=4, per_house=9),
    "existence": QuestionType(_existence, spread=2, per_house=3),
    "logical": QuestionType(_logical, spread=2, per_house=3),
    "count": QuestionType(_count, spread=3, per_house=3),
    "room_count": QuestionType(_room_count, spread=3, per_house=2),
    "distance": QuestionType(_distance, spread=2, per_house=3),
}
V1_TYPES = ("location", "color", "color_room", "preposition")
"""Those of the original's EQA v1. Their evidence is in one place, whatever the answer."""


def _named_rooms(facts: Facts) -> list[tuple[str, str]]:
    """The type and id of each room that is the only one of its type."""
    return sorted((name, rooms[0].id) for name, rooms in facts.by_type.items() if len(rooms) == 1 and name != UNKNOWN)


def _single(facts: Facts, room_id: str | None) -> list[str]:
    return sorted(name for name, objects in facts.by_category[room_id].items() if len(objects) == 1)


def _objects(category: str, room: str | None = None) -> Program:
    return ("objects", category, ("room", room)) if room else ("objects", category)


def _the(category: str, room: str | None = None) -> Program:
    return "the", _objects(category, room)


def _a(noun: str) -> str:
    return f"an {noun}" if noun.startswith(("a", "e", "i", "o", "xb", "um")) else f"a {noun}"


def _one_in(count: int, text: str) -> bool:
    """A fixed sample of wordings. With every pair and triple, too few would recur to be balanced."""
    return zlib.crc32(text.encode()) % count == 0
