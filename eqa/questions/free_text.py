"""Which answer a reply in free text gives, by a fixed table of synonyms."""

import re
from collections.abc import Iterator
from functools import lru_cache

from eqa.house.catalogue import catalogue
from eqa.house.colors import COLORS
from eqa.house.rooms import room_types
from eqa.questions.vocabulary import split_words

_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
SYNONYMS = {
    "yes": ("yeah", "yep", "true", "correct"),
    "no": ("nope", "false", "not", "isn't", "aren't", "neither", "incorrect"),
    **{str(number): (word,) for number, word in enumerate(_NUMBERS)},
    "0": ("zero", "none", "no", "not any", "aren't any"),
    "1": ("one", "single"),
    "white": ("ivory",),
    "grey": ("gray", "silver"),
    "red": ("crimson", "scarlet"),
    "yellow": ("gold", "golden"),
    "green": ("lime",),
    "turquoise": ("cyan", "teal", "aqua"),
    "blue": ("navy",),
    "purple": ("violet",),
    "pink": ("rose",),
    "brown": ("chocolate",),
}
"""Objects and rooms have theirs in `catalogue.toml` and `rooms.toml`."""

_OPENINGS = {"what color": "color", "what room": "room", "how many": "number", "is ": "truth", "what is": "object"}
_DOUBT = re.compile(r"\b(no (idea|clue)|(not|cannot|t) (sure|certain|know|tell|say|determine))\b")
_LONGEST_PHRASE = 4

Phrase = tuple[str, ...]


def match_answer(reply: str, question: str, answers: tuple[str, ...]) -> str | None:
    """The one fitting answer that a reply mentions. One that hedges between several, or declines, gets None."""
    kind = next((kind for opening, kind in _OPENINGS.items() if question.startswith(opening)), None)
    words, phrases = tuple(split_words(reply)), _phrases(answers, kind)
    if _DOUBT.search(" ".join(words)):
        return None
    if words in phrases:
        return phrases[words]
    if kind == "truth" and words[:1] in (("yes",), ("no",)):
        return phrases.get(words[:1])
    # "The vase is on the table" repeats the question's table.
    repeated = set(_mentions(tuple(split_words(question)), phrases))
    mentioned = set(_mentions(words, phrases)) - repeated
    return mentioned.pop() if len(mentioned) == 1 else None


def _mentions(words: Phrase, phrases: dict[Phrase, str]) -> Iterator[str]:
    """The longest phrases, from the left, except those that are denied."""
    start = 0
    while start < len(words):
        length = next((n for n in range(_LONGEST_PHRASE, 0, -1) if words[start : start + n] in phrases), 0)
        before = [word for word in words[max(start - 3, 0) : start] if word not in ("a", "an", "the", "in")]
        if length and before[-1:] not in (["not"], ["t"]):
            yield phrases[words[start : start + length]]
        start += length or 1


@lru_cache(maxsize=32)
def _phrases(answers: tuple[str, ...], kind: str | None) -> dict[Phrase, str]:
    fitting = [answer for answer in answers if kind is None or kind in _kinds(answer)]
    spelt = [(other, answer) for answer in fitting for other in _synonyms(answer)] + [(a, a) for a in fitting]
    return {words: answer for text, answer in spelt if (words := tuple(split_words(text)))}


def _kinds(answer: str) -> tuple[str, ...]:
    known = {"color": answer in COLORS, "room": answer in room_types(), "object": answer in catalogue()}
    kinds = ("truth",) if answer in ("yes", "no") else tuple(filter(known.get, known))
    return kinds or (("number",) if answer.isdigit() else ("room", "object"))


def _synonyms(answer: str) -> tuple[str, ...]:
    if answer in catalogue():
        return *catalogue()[answer].synonyms, catalogue().plural(answer)
    return room_types()[answer].synonyms if answer in room_types() else SYNONYMS.get(answer, ())
