"""A question about a house: how it is read, its true answer, and where one would look to know it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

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

_RIVAL_SHARE = 0.3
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


def ask_house(text: str, house: House) -> Asked:
    """Read a question and answer it from the house's facts, or raise `Declined`."""
    categories, types = {obj.category for obj in house.objects}, {room.type for room in house.rooms}
    names = Names(frozenset(categories - catalogue().keys()), frozenset(types - room_types().keys()))
    (meaning, _), *others = read(text, names)
    program, words, facts = program_of(meaning), describe(meaning), Facts(house)
    if template := template_of(meaning):
        with suppress(Unanswerable):
            return Asked(house, text, Reading(program, words, template.text), *execute(template.program, facts))
    worlds = HouseWorld.of(house), HouseWorld.of(house, loosely=True)
    world, truth, notes = _answered(meaning, *worlds)
    for rival in (rival for rival, share in others if share >= _RIVAL_SHARE):
        with suppress(Unanswerable):
            if answer_of(rival, world) not in (truth, NOTHING):
                raise Declined(f"that could mean {words!r} or {describe(rival)!r}")
    if UNKNOWN in categories | types:
        notes.append("some of the house's objects or rooms are of no known kind, and could change the answer")
    evidence = tuple(dict.fromkeys(_sights(meaning, world, facts)))
    return Asked(house, text, Reading(program, words, None), truth, evidence, tuple(notes))


def _answered(meaning: Meaning, strict: HouseWorld, loose: HouseWorld) -> tuple[HouseWorld, str, list[str]]:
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
        return strict, clear, []
    if clear in (None, NOTHING):
        return loose, answers[loose], ["no case is clear, so borderline ones count"]
    return strict, answers[strict], [f"with borderline cases, the answer is: {borderline}"]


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
