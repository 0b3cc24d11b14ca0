"""Questions to learn from: each describes something in a generated house, and is worded in one of several ways."""

import re
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from eqa.house.catalogue import catalogue
from eqa.house.colors import COLORS
from eqa.house.relations import RELATIONS
from eqa.questions.english.lexicon import Token, words
from eqa.questions.english.meaning import COMPARATIVES, ROOM, SURFACES, THING, Condition, Meaning, Phrase
from eqa.questions.english.tidying import family_of
from eqa.questions.english.truth import fits
from eqa.questions.english.wording import describe
from eqa.questions.english.world import HouseWorld

_PARAPHRASES = (
    (r"^what room is (.*) located in\?", (r"where is \1?", r"what room is \1 in?", r"which room has \1?")),
    (r"^(which [\w ]+?) has ([\w ]+) (on|above|below|next to) it\?", (r"\1 is \2 \3?", r"\g<0>")),
    (r"^(how many [\w ]+) are in (the \w+)\?", (r"\1 does \2 have?", r"\g<0>", r"\g<0>")),
    (r"(on the (?:floor|wall)) and ", (r"\1 ", r"\1 ", r"\g<0>")),
    (r" and (on the (?:floor|wall))", (r" \1", r" \1", r"\g<0>")),
    (r"(in the (?:kitchen|office|\w+ ?room)) and ", (r"\1 ", r"\g<0>")),
    (r"^(what color is the \w+) not ", (r"\1 that is not ",)),
    (r"[()]", ("",)),
)


def practice_questions(world: HouseWorld, rng: Random) -> Iterator[tuple[str, Meaning]]:
    """Endless texts, each with what it means. Some have no answer in the house."""
    writer = _Writer(world, rng)
    loose = "|".join(filter(_is_loose, catalogue()))
    beside_loose = rf"(on the (?!{loose})[\w ]+) and ((?:next to|near) the (?:\w+ )?(?:{loose})\b)", (r"\1 \2",)
    while True:
        text = describe(meaning := writer.question())
        for pattern, replacements in (beside_loose, *_PARAPHRASES):
            text = re.sub(pattern, rng.choice(replacements), text)
        yield text, meaning


def _is_loose(category: str) -> bool:
    return family_of(Token("object", category)) == "loose"


class _Writer:
    def __init__(self, world: HouseWorld, rng: Random) -> None:
        self.world, self.rng = world, rng
        self.things = fits(Phrase(THING), world)

    def question(self) -> Meaning:
        rng, key = self.rng, self.rng.choice(self.things)
        ask = rng.choice([*["which", "color", "count", "whether"] * 3, "where", "exists", "exists", "rooms", "rare"])
        if ask == "rooms":
            return self._about_rooms()
        if ask == "rare":
            return self._about_several(key)
        if ask == "which" and rng.random() < 0.1:
            carried = Condition(rng.choice(RELATIONS), (self._phrase(key, rng.choice([0, 1])),), inverse=True)
            return Meaning(ask, Phrase(THING, (carried,)))
        if ask == "whether":
            quantifier = rng.choice(["", "", "", "every", "only"])
            subject = replace(self._phrase(key, rng.choice([0, 1])), quantifier=quantifier, definite=not quantifier)
            claims = tuple(self._condition(key, 1) for _ in range(rng.choice([1, 1, 1, 2])))
            return Meaning(ask, subject, tuple(c for c in claims if c.name != "nearest") or (self._color(key),))
        subject = self._phrase(key, rng.choice([1, 2, 2, 3]), general=0.6 if ask == "which" else 0.15)
        if subject.noun == THING and rng.random() < 0.2:
            subject = subject.meeting(Condition("other than", (self._phrase(rng.choice(self.things), 0),)))
        definite = ask in ("color", "where") or (ask == "which" and rng.random() < 0.4)
        return Meaning(ask, replace(subject, definite=definite, plural=ask == "count"))

    def _about_rooms(self) -> Meaning:
        rng, (first, second) = self.rng, (self._noun(key, 0) for key in self.rng.sample(self.things, 2))
        quantifier = rng.choice(["", "", "no", "argmax", "and", "or"])
        held = replace(first, quantifier=quantifier, plural=quantifier in ("no", "argmax"))
        held = replace(held, other=second) if quantifier in ("and", "or") else held
        having = Condition("in", (held,), negated=not quantifier and rng.random() < 0.4, inverse=True)
        if quantifier != "argmax" and rng.random() < 0.3:
            return Meaning("whether", Phrase("bedroom", is_room=True, quantifier="every"), (having,))
        condition = having if rng.random() < 0.85 else Condition("largest")
        return Meaning(ask := rng.choice(["which", "count"]), Phrase(ROOM, (condition,), True, plural=ask == "count"))

    def _about_several(self, key: str) -> Meaning:
        rng, room = self.rng, self._in_room(key)
        mates = fits(Phrase(THING, (room,)), self.world)
        a, b, c = (replace(self._noun(each, 0), definite=True) for each in rng.choices(mates, k=3))
        joint = rng.choice(["and", "or"])
        either = Phrase(a.noun, (room,), quantifier=joint, other=Phrase(b.noun, (room,)))
        options = [
            Meaning("exists", either),
            Meaning("far", replace(a, quantifier="and", other=b)),
            Meaning("color", replace(a, quantifier="and", other=b)),
            Meaning("whether", a.meeting(room), (Condition("closer", (b.meeting(room), c.meeting(room))),)),
            Meaning("whether", a, (Condition("closer", (b, c)),)),
        ]
        return rng.choice(options)

    def _noun(self, key: str, general: float) -> Phrase:
        category = self.world.objects[key].category
        noun = f"any {category}" if f"any {category}" in words().groups else category
        return Phrase(THING if self.rng.random() < general else noun)

    def _phrase(self, key: str, depth: int, general: float = 0.0) -> Phrase:
        """Mostly with true conditions, so that a wrong reading seldom has the same answer."""
        count = self.rng.choice([1, 1, 2]) if depth else 0
        conditions = {each.name: each for each in (self._condition(key, depth - (count > 1)) for _ in range(count))}
        phrase = replace(self._noun(key, general), definite=True).meeting(*conditions.values())
        if (chance := self.rng.random()) < 0.15 and conditions.keys().isdisjoint(COLORS):
            return replace(phrase, conditions=(self._color(key), *phrase.conditions))
        if chance > 0.92 and "nearest" not in conditions:
            return replace(phrase, conditions=(Condition(self.rng.choice(["largest", "smallest"])), *phrase.conditions))
        return phrase

    def _condition(self, key: str, depth: int) -> Condition:
        rng = self.rng
        name = rng.choice([*RELATIONS, "on", "on", "next to", "near", "in", "in", "color", "surface", "other"])
        if name == "other":
            name = rng.choice(["between", "between", "nearest", "nearest", *list(COMPARATIVES)[:2]])
        if name in ("in", "color"):
            return replace(self._in_room(key) if name == "in" else self._color(key), negated=rng.random() < 0.15)
        if name == "surface":
            met = [each for each in SURFACES if (key,) in self.world.denote(("all", each)).rows]
            return Condition(met[0]) if met else self._condition(key, depth)
        column, others = int(name in RELATIONS and rng.random() < 0.15), [rng.choice(self.things)]
        if name in (*RELATIONS, "near", "between"):
            if not (rows := [row for row in self.world.denote(("all", name)).rows if row[column] == key]):
                return self._condition(key, depth)
            others = [other for other in rng.choice(rows) if other != key]
            # People place a book by a desk, and not a desk by a book.
            figure, ground = (_is_loose(self.world.objects[each].category) for each in (key, others[0]))
            if ground and not (figure or column):
                return self._condition(key, depth)
        deeper = depth - 1 if depth > 1 and not column and len(others) == 1 else 0
        phrases = tuple(self._phrase(other, deeper) for other in others)
        return Condition(name, phrases, name in RELATIONS and rng.random() < 0.08, bool(column))

    def _in_room(self, key: str) -> Condition:
        room = self.world.answer(("aggregate", "where", 0, ("all", f"id:{key}")))
        return Condition("in", (Phrase(room, is_room=True, definite=True),))

    def _color(self, key: str) -> Condition:
        return Condition(self.world.objects[key].color or self.rng.choice(list(COLORS)))
