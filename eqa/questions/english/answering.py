"""A question about a house: how it is read, its true answer, and where one would look to know it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from eqa.house.catalogue import catalogue
from eqa.house.model import UNKNOWN, House
from eqa.house.rooms import room_types
from eqa.questions.english.lexicon import Names
from eqa.questions.english.meaning import Declined, Meaning, program_of
from eqa.questions.english.reading import read
from eqa.questions.english.truth import answer_of, fits, phrases_in
from eqa.questions.english.wording import describe, template_of
from eqa.questions.english.world import NOTHING, HouseWorld, room_key
from eqa.questions.executor import Program, Unanswerable
from eqa.questions.facts import Facts
from eqa.questions.programs import Evidence, Sight, execute

__all__ = ["Asked", "Declined", "Reading", "ask_house"]

_POSSIBLE_SHARE, _CLOSE_SHARE = 0.02, 0.35
_DENIALS = (NOTHING, "no", "0")
_MOST_LOOKED_AT = 8


@dataclass(frozen=True)
class Reading:
    """A `program` for any `HouseWorld`, and what it asks in plain `words`.

    `template` is the wording of the nine types that asks the same, if a dataset could ask it of this house.
    """

    program: Program
    words: str
    template: str | None


@dataclass(frozen=True)
class Asked:
    """`notes` say where the `truth` is open to doubt."""

    house: House
    text: str
    reading: Reading
    truth: str
    evidence: Evidence
    notes: tuple[str, ...] = ()


class _Answer(NamedTuple):
    meaning: Meaning
    world: HouseWorld
    truth: str
    notes: tuple[str, ...] = ()


def ask_house(text: str, house: House) -> Asked:
    """Read a question and answer it from the house's facts, or raise `Declined`."""
    categories, types = {obj.category for obj in house.objects}, {room.type for room in house.rooms}
    names = Names(frozenset(categories - catalogue().keys()), frozenset(types - room_types().keys()))
    readings, facts = read(text, names), Facts(house)
    if template := template_of(meaning := readings[0][0]):
        with suppress(Unanswerable):
            reading = Reading(program_of(meaning), describe(meaning), template.text)
            return Asked(house, text, reading, *execute(template.program, facts))
    meaning, world, truth, notes = _chosen(readings, HouseWorld.of(house), HouseWorld.of(house, loosely=True))
    if UNKNOWN in categories | types:
        notes += ("some of the house's objects or rooms are of no known kind, and could change the answer",)
    evidence = tuple(dict.fromkeys(_sights(meaning, world, facts)))
    return Asked(house, text, Reading(program_of(meaning), describe(meaning), None), truth, evidence, notes)


def _chosen(readings: list[tuple[Meaning, float]], strict: HouseWorld, loose: HouseWorld) -> _Answer:
    """The likeliest reading, unless the house has no such thing and another reading finds something."""
    (likeliest, _), *others = readings
    rivals = []
    for meaning, share in others:
        with suppress(Declined):
            if share >= _POSSIBLE_SHARE and (rival := _answered(meaning, strict, loose)).truth not in _DENIALS:
                rivals.append((rival, share))
    try:
        answer = _answered(likeliest, strict, loose)
    except Declined:
        if len({rival.truth for rival, _ in rivals}) != 1:
            raise
        return rivals[0][0]
    for rival, share in rivals:
        if share >= _CLOSE_SHARE and rival.truth != answer.truth:
            raise Declined(f"that could mean {describe(likeliest)!r} or {describe(rival.meaning)!r}")
    return answer


def _answered(meaning: Meaning, strict: HouseWorld, loose: HouseWorld) -> _Answer:
    """Borderline cases count only where clear ones leave nothing to say."""
    answers, reasons = {}, []
    for world in (strict, loose):
        try:
            answers[world] = answer_of(meaning, world)
        except Unanswerable as reason:
            reasons.append(f"{reason} (read as {describe(meaning)!r})")
    if not answers:
        raise Declined(reasons[0])
    clear, borderline = answers.get(strict), answers.get(loose)
    if clear is not None and borderline in (None, clear):
        return _Answer(meaning, strict, clear)
    if clear in (None, NOTHING):
        return _Answer(meaning, loose, answers[loose], ("no case is clear, so borderline ones count",))
    return _Answer(meaning, strict, answers[strict], (f"with borderline cases, the answer is: {borderline}",))


def _sights(meaning: Meaning, world: HouseWorld, facts: Facts) -> Iterator[Sight]:
    """The things that are spoken of. To count, or to know that there are none, rooms must be searched as well."""
    phrases = [*phrases_in(meaning.subject), *(p for c in meaning.claims for o in c.others for p in phrases_in(o))]
    subjects, *rest = (fits(phrase, world) for phrase in phrases)
    anchors = [keys[0] for keys in rest if len(keys) == 1]
    objects = [key for key in (*subjects[:_MOST_LOOKED_AT], *anchors) if key in facts.objects]
    yield from zip(objects)
    is_located = meaning.subject.definite or meaning.ask == "which" or any(key in facts.objects for key in anchors)
    if not (objects and is_located):
        named = [room for room in facts.rooms if room_key(room) in anchors]
        yield from facts.probes[named[0]] if named else (probes[0] for probes in facts.probes.values())
