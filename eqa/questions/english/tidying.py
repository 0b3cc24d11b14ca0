"""From a question's tokens to those that the parser sees.

A tree's edges cannot cross, so what English moves, as in "the nearest table to the sofa", is put back. Articles go
into their nouns, and each token gets the kind that its place shows. What belongs to what is left to the parser.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from eqa.house.catalogue import catalogue
from eqa.questions.english.lexicon import OPENINGS, Token, parse_tokens, words
from eqa.questions.english.meaning import THING, Declined

NO_STATES = "'on': the house does not record what state things are in"

_SHORTHANDS = {
    "NP": "(?:(?:the|a|quantifier)? ADJECTIVE* NOUN)",
    "NOUN": "(?:object|room)",
    "ADJECTIVE": "(?:color|superlative|vague)",
    "CONDITION": "(?:LINK|between|nearest|closer|comparative|surface|claim|not|that)",
    "LINK": "(?:relation|in|has)",
    "ANY": r"(?:<[^>]*>)",
}
_RULES = (
    # The kind of question.
    ("^ do? there a? (amount)", "1>ask"),  # are there two ...
    ("^ be (amount)", "1>ask"),  # are two ... on ...
    ("^ do? there", "ask:exists"),
    ("^ (?:be|do)", "ask:whether"),
    ("^ that", "ask:which be"),  # which is ...
    ("^ (in NP) (ask ANY*)", "2 1"),  # in the kitchen, what ...
    ("^ (LINK) (ask:which ANY*)", "2 1"),  # on which table is ...
    ("^ ask:which be (NP ANY*?) of? colour $", "ask:color 1"),  # what is the sofa's color
    ("^ ask:which in? colour", "ask:color"),
    ("(color) colour", "1"),  # red colored
    ("^ (ask:(?:color|size|height|width|length) ANY*) be has $", "1"),  # what color does it have
    ("^ (ask:far ANY*? object ANY*?) to", "1 connective:and"),  # how far is ... from ...
    ("^ (ask:(?!whether|exists) ANY*?) be? there", "1 be"),  # how many ... are there
    ("^ (ask:(?!whether|exists) be?) quantifier:every the?", "1 the"),  # where are all the ...
    ("do|quantifier:every (?=a)", ""),  # both a bed and ...
    ("not be", "be not"),
    ("^ (ask:which) (NP) be has (relation|in) it", "1 3 2"),  # what does the desk have on it
    # What is moved, or left unsaid.
    ("^ (ask:whether) (NP ANY*?) alone", "1 quantifier:only 2"),  # is the vase the only thing ...
    ("alone", "the object:thing"),
    ("the? (nearest) (ADJECTIVE* object) to", "the 2 1"),  # the nearest table to ...
    ("(nearest|closer) to", "1"),
    ("(closer) (?!ANY* than)", "nearest:nearest"),
    ("(?:relation:on|in|to) (?:the|a)? (side)", "1>surface"),
    ("relation:on the? (room) of? (side)", "2>surface in:in the 1"),  # on the kitchen floor
    ("of (the? room)", "in:in 1"),
    ("(room) of? (ADJECTIVE* object)", "2 in:in the 1"),  # the kitchen table
    ("the (color*) (vague) (?=color* (?:object:one|room:one))", "the 1 2>superlative"),  # the big table
    ("has (NP) (relation|in) it", "2>has 1"),  # with a vase on it
    ("(between NP) connective:and", "1"),
    ("(color) (?!ADJECTIVE* NOUN)", "1>claim"),
    ("(object) that (claim)", "2>color 1"),  # the chair that is red
    ("connective:and be? (?=CONDITION|the superlative (?!ADJECTIVE* NOUN))", "also"),
    ("^ (ask:(?:which|count) be?) (?=CONDITION)", "1 object:thing"),  # what is on ...
    ("^ (ask:which be the? superlative) (?!ADJECTIVE* NOUN)", "1 object:thing"),
    ("^ (ask:which be) (?=NP ANY* LINK $|NP LINK $)", "1 object:thing"),
    ("^ (ask:(?!whether) ANY*?) be? (LINK) $", "1 2>stranded"),  # what is the vase on
    # The one verb between the subject and what is said of it.
    ("^ (ask (?:the|a)?) be", "1"),
    ("be (?!CONDITION|the? superlative (?!ADJECTIVE* NOUN))", ""),
    ("that|than", ""),
    ("the? (superlative) (?!ADJECTIVE* NOUN)", "1>claim"),
    ("^ (ask:(?:whether|exists)) (?!ANY* be)", "1 be"),
)
_PLACES = {"wall": "standing", "middle": "standing", "on": "loose", "hung": "hung", "window": "hung", "ceiling": "hung"}
_WITHIN_A_PHRASE = ("color", "superlative", "quantifier")


def tidied(tokens: list[Token]) -> list[Token]:
    for pattern, replacement in _RULES:
        tokens = _rewritten(tokens, _compiled(pattern), replacement)
    for token, following in pairwise([*tokens, Token("")]):
        _check(token, following)
    tokens = [token._replace(kind=family_of(token)) for token in _with_articles(tokens)]
    return _rewritten(tokens, _compiled("(relation) (?=ADJECTIVE* loose)"), "1>minor")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """In a rule, a kind matches a token, and `kind:name` one whose name begins so. A noun's name is one or many."""
    for shorthand, meaning in _SHORTHANDS.items():
        pattern = pattern.replace(shorthand, meaning)
    token = r"\b([a-z]+)(?::([a-z]+|\(\?[:!][a-z|]+\)))?"
    return re.compile(re.sub(token, r"(?:<\1:\2[^>]*>)", pattern).replace(" ", ""))


def _rewritten(tokens: list[Token], pattern: re.Pattern[str], replacement: str) -> list[Token]:
    """A replacement lists new tokens, and groups by number. `1>kind` is group 1 as another kind."""
    names = (("one", "many")[t.plural] if t.kind in ("object", "room") else t.name for t in tokens)
    text = "".join(f"<{token.kind}:{name}>" for token, name in zip(tokens, names, strict=True))

    def part(start: int, end: int) -> list[Token]:
        return tokens[text.count("<", 0, start) : text.count("<", 0, end)]

    result, done = list[Token](), 0
    for match in pattern.finditer(text):
        result += part(done, match.start())
        for piece in replacement.split():
            if piece[0].isdigit():
                result += [token._replace(kind=piece[2:] or token.kind) for token in part(*match.span(int(piece[0])))]
            else:
                result += parse_tokens(piece)
        done = match.end()
    return result + part(done, len(text))


def _check(token: Token, following: Token) -> None:
    if token.kind == "side":
        raise Declined(f"{token.said!r}: the house tells only what is on the floor, on the wall and on the ceiling")
    if token.kind == "vague":
        raise Declined(f"{token.said!r} is a matter of degree; ask for the {token.name}, or compare with something")
    if token.kind == "relation" and token.said == "on" and following.kind in ("", "in", "connective", "also"):
        raise Declined(NO_STATES)


def _with_articles(tokens: list[Token]) -> Iterator[Token]:
    """A singular with no article is definite, as in "between sofa and table"."""
    article = ""
    for token in tokens:
        if token.kind in ("the", "a"):
            article = token.kind
        elif token.kind in ("object", "room"):
            bare = not (article or token.plural or token.name == THING)
            yield token._replace(definite=article == "the" or bare)
            article = ""
        else:
            article = "a" if token.kind in ("quantifier", "has") else article if token.kind in _WITHIN_A_PHRASE else ""
            yield token


def family_of(token: Token) -> str:
    """Where things usually are is a clue to what a phrase belongs to: sofas are not on walls.

    Likewise a relation to a loose thing is `minor`: it seldom tells which piece of furniture is meant.
    """
    if token.kind == "surface":
        return "floor" if token.name == "on the floor" else "wall"
    if token.kind != "object":
        return token.kind
    if token.name in OPENINGS:
        return "hung"
    names = words().groups.get(token.name, [token.name])
    places = {_PLACES[catalogue()[name].place] for name in names if name in catalogue()}
    return places.pop() if len(places) == 1 else THING
