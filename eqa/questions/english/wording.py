"""A meaning in plain words, and the template that asks the same."""

from dataclasses import replace
from typing import NamedTuple

from eqa.house.catalogue import catalogue
from eqa.house.colors import COLORS
from eqa.house.relations import RELATIONS
from eqa.house.rooms import room_types
from eqa.questions.english.lexicon import plural_of
from eqa.questions.english.meaning import ROOM, SUPERLATIVES, THING, Condition, Meaning, Phrase
from eqa.questions.executor import Program

_ASKING = {"color": "what color", "size": "how big", "height": "how tall", "width": "how wide", "length": "how long"}
_QUANTIFIERS = {"no": "no", "only": "nothing but {}", "argmax": "the most"}
_RELATIONS = {"left of": "to the left of", "right of": "to the right of", "farthest": "farthest from"}


class Template(NamedTuple):
    text: str
    program: Program


def describe(meaning: Meaning) -> str:
    """A condition belongs to the noun just before it. One after "and" belongs to the same noun as the last."""
    ask, subject = meaning.ask, meaning.subject
    verb = "are" if subject.plural or (subject.quantifier == "and" and ask != "exists") else "is"
    if ask in _ASKING:
        return f"{_ASKING[ask]} {verb} {phrased(subject)}?"
    if ask == "where":
        return f"what room {verb} {phrased(subject)} located in?"
    if ask == "far" and subject.other:
        return f"how far is {phrased(replace(subject, quantifier='', other=None))} from {phrased(subject.other)}?"
    if ask == "exists":
        return f"{verb} there {phrased(subject)}?"
    if ask == "whether":
        if held := _held(meaning.claims):
            return f"{'do' if subject.plural else 'does'} {phrased(subject)} {held}?"
        return f"{verb} {phrased(subject)} {_listed(meaning.claims)}?"
    match meaning:
        case Meaning("which", Phrase("thing", (Condition(name, (other,), False, True),), plural=False, other=None)):
            if other.definite and not (other.quantifier or other.plural or subject.definite):
                return f"what is {phrased(other)} {_RELATIONS.get(name, name)}?"
    if ask == "which" and (subject.definite or subject.other):
        return f"what {verb} {phrased(subject)}?"
    head, rest = _head(replace(subject, plural=subject.plural or ask != "which")), _trailing(subject)
    held = _held(tuple(each for each in subject.conditions if not _leads(each)))
    if held and not subject.other and ask in ("which", "count"):
        does, has = ("do", "have") if subject.plural or ask == "count" else ("does", "has")
        said = f"{does} {held}" if held.startswith("not") else held.replace("have", has, 1)
        return f"{'which' if ask == 'which' else 'how many'} {head} {said}?"
    if ask == "which":
        return f"{'what' if head == THING else f'which {head}'} {verb} {rest or 'in the house'}?"
    head, rest = (phrased(subject), "") if subject.other else (head, rest)
    if ask == "count":
        return f"how many {head} are {rest or ('there' if subject.other else 'in the house')}?"
    return f"are there {ask} {head} {rest or 'in the house'}?"


def phrased(phrase: Phrase) -> str:
    if other := phrase.other:
        first = replace(phrase, quantifier="", other=None)
        if _trailing(first) == _trailing(other):
            first = replace(first, conditions=tuple(filter(_leads, first.conditions)))
        return f"{_enclosed(first)} {phrase.quantifier} {phrased(other)}"
    head = _head(phrase)
    if phrase.quantifier == "every":
        article = "all the" if phrase.plural else "every"
    else:
        some = "" if phrase.plural else "an" if head.startswith(("a", "e", "i", "o", "xb", "um")) else "a"
        article = "the" if phrase.definite else some
        article = _QUANTIFIERS.get(phrase.quantifier, "{}").format(article).strip()
    return " ".join(filter(None, (article, head, _trailing(phrase))))


def noun_of(phrase: Phrase) -> str:
    noun = phrase.noun.removeprefix("any ")
    return plural_of(noun) if phrase.plural else noun


def _leads(condition: Condition) -> bool:
    return not (condition.others or condition.negated) and (condition.name in COLORS or condition.name in SUPERLATIVES)


def _head(phrase: Phrase) -> str:
    adjectives = sorted((each.name for each in phrase.conditions if _leads(each)), key=COLORS.__contains__)
    return " ".join([*adjectives, noun_of(phrase)])


def _trailing(phrase: Phrase) -> str:
    return _listed(tuple(each for each in phrase.conditions if not _leads(each)))


def _held(conditions: tuple[Condition, ...]) -> str:
    """With a verb, "with a lamp" is "have a lamp"."""
    is_holding = len(conditions) == 1 and conditions[0].inverse
    return _listed(conditions).replace("with", "have", 1) if is_holding else ""


def _listed(conditions: tuple[Condition, ...]) -> str:
    return " and ".join(_condition(each, last=place == len(conditions)) for place, each in enumerate(conditions, 1))


def _condition(condition: Condition, last: bool) -> str:
    name, others = condition.name, condition.others
    if name == "between" and others[0] == others[1] and others[0].plural:
        others = others[:1]
    said = [_enclosed(other) for other in others[:-1]] + [(phrased if last else _enclosed)(o) for o in others[-1:]]
    if condition.inverse:
        text = f"with {said[0]}" if name == "in" else f"with {_enclosed(others[0])} {_RELATIONS.get(name, name)} it"
    elif name == "closer":
        text = f"closer to {said[0]} than to {said[1]}"
    else:
        text = " ".join([_RELATIONS.get(name, name), " and ".join(said)]).strip()
    return f"not {text}" if condition.negated else text


def _enclosed(phrase: Phrase) -> str:
    return f"({phrased(phrase)})" if _trailing(phrase) else phrased(phrase)


def template_of(meaning: Meaning) -> Template | None:
    """The question of the nine types that means the same, if there is one."""
    try:
        program = _template_program(meaning)
    except LookupError:
        return None
    if program[0] != "closer":
        return Template(describe(meaning), program)
    (_, (_, a, (_, room))), (_, (_, b, _)), (_, (_, c, _)) = program[1:]
    return Template(f"is the {a} closer to the {b} than to the {c} in the {room}?", program)


def _template_program(meaning: Meaning) -> Program:
    match meaning:
        case Meaning("where", Phrase(conditions=()) as thing):
            return "location", _the(thing)
        case Meaning("color", thing):
            return "color", _the(thing)
        case Meaning("which", Phrase("thing", (Condition(name, (anchor,), False, False),), False, False, False, "")):
            if name in RELATIONS and anchor.conditions:
                return "category", ("the", ("related", name, _the(anchor)))
        case Meaning("exists", Phrase(conditions=(_,), plural=False, quantifier="") as thing):
            return "exists", _objects(thing)
        case Meaning("exists", Phrase(conditions=(_,), plural=False, other=Phrase(plural=False) as second) as first):
            if first.conditions == second.conditions:
                alone = replace(first, quantifier="", other=None)
                return first.quantifier, ("exists", _objects(alone)), ("exists", _objects(second))
        case Meaning("count", Phrase(noun, (), True, quantifier="")) if noun in room_types():
            return "count_rooms", noun
        case Meaning("count", Phrase(conditions=(_,)) as things):
            return "count", _objects(things)
        case Meaning("whether", first, (Condition("closer", (second, third)),)):
            if first.conditions and first.conditions == second.conditions == third.conditions:
                return "closer", _the(first), _the(second), _the(third)
    raise LookupError


def _the(phrase: Phrase) -> Program:
    if phrase.plural or not phrase.definite:
        raise LookupError
    return "the", _objects(phrase)


def _objects(phrase: Phrase) -> Program:
    if (category := phrase.noun.removeprefix("any ")) in catalogue() and not (phrase.is_room or phrase.quantifier):
        match phrase.conditions:
            case ():
                return "objects", category
            case (Condition("in", (Phrase(room, (), True, True, False, ""),), False, False),) if room != ROOM:
                return "objects", category, ("room", room)
    raise LookupError
