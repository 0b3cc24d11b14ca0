"""From a tree of tokens to its `Meaning`. A tree that English could not have meant has none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from eqa.house.colors import COLORS
from eqa.questions.english.lexicon import OPENINGS, Token, words
from eqa.questions.english.meaning import COMPARATIVES, ROOM, SUPERLATIVES, THING, Condition, Meaning, Phrase
from eqa.questions.executor import Unanswerable
from eqa.questions.parser.trees import Tree

NOUNS = (THING, "standing", "hung", "loose", "room")
_ADJECTIVES = ("color", "claim", "superlative", "floor", "wall")
_OF_OBJECTS = ("color", "where", "height", "width", "length", "far")


class _Node(NamedTuple):
    """A token and its place in the question. Each child comes after the columns of this node and of itself."""

    token: Token
    place: int
    children: tuple[tuple[int, int, _Node], ...] = ()
    mark: Token | None = None
    other: _Node | None = None


def meaning_of(tree: Tree, tokens: Sequence[Token]) -> Meaning:
    """A leaf's predicate ends with the number of its token. Raises `Unanswerable` for a tree that makes no sense."""
    root = _node(tree, tokens)
    _require(root.token.kind == "ask" and len(root.children) == 1)
    ask, (subject, claims) = root.token.name, _clause(root.children[0][2], root.token.name == "whether")
    if ask == "exists" and subject.quantifier == "only":
        ask = "whether"
    if ask == "whether" and not (subject.definite or subject.quantifier in ("every", "only") or _is_closer(claims)):
        ask = "exists"
    if ask == "whether":
        return _whether(subject, claims)
    _require(not _is_closer(claims) and not (subject.is_room and ask in _OF_OBJECTS))
    _require(subject.quantifier in (("", "and", "or", "no") if ask == "exists" else ("", "and", "or")))
    _require(ask != "far" or subject.quantifier == "and")
    subject = _shared(subject, claims, share=ask != "far")
    match ask, subject:
        case "which", Phrase("room", (Condition("in", (thing,), False, True),), True, quantifier=""):
            if thing.definite and not thing.quantifier:
                return Meaning("where", thing)
    if ask not in ("which", "size", *_OF_OBJECTS):
        subject = replace(subject, definite=False, other=subject.other and replace(subject.other, definite=False))
    return Meaning(ask, subject)


def _node(tree: Tree, tokens: Sequence[Token]) -> _Node:
    match tree:
        case "all", name:
            return _Node(tokens[place := int(name.split()[-1])], place)
        case "aggregate", name, j, child:
            return _node(("join", ("all", name), 0, j, child), tokens)
        case "join", parent, i, j, child:
            node, child = _node(parent, tokens), _node(child, tokens)
            _require(not node.other or child.place < node.place)
            return node._replace(children=(*node.children, (i, j, child)))
        case "mark", name, marked, *others:
            node, mark = _node(marked, tokens), _node(("all", name), tokens)
            other = _node(others[0], tokens) if others else None
            _require(not node.mark and (node.place < mark.place < other.place if other else mark.place < node.place))
            return node._replace(mark=mark.token, other=other)
    return _node(tree[-1], tokens)


def _clause(node: _Node, is_yes_or_no: bool) -> tuple[Phrase, tuple[Condition, ...]]:
    """One thing is said of the subject, unless "and" joins another or a place is added."""
    if node.token.kind != "be":
        return _phrase(node), ()
    _require(bool(node.children) and not node.mark)
    (_, _, subject), *rest = sorted(node.children, key=lambda child: child[2].place)
    _require(bool(rest) or node.place < subject.place)
    if len(kinds := [child.token.kind for _, _, child in rest]) > 1:
        is_added = kinds[0] in ("floor", "wall", "in") or kinds[-1] in ("floor", "wall", "minor")
        _require(kinds[0] == "closer" if is_yes_or_no else is_added)
    return _phrase(subject), _conditions(rest, subject, of_subject=True)


def _phrase(node: _Node) -> Phrase:
    token, quantifier = node.token, node.mark.name if node.mark else ""
    _require(token.kind in NOUNS and not (node.mark and node.mark.kind == "not"))
    conditions, other = _conditions(node.children, node), node.other and _phrase(node.other)
    _require(not (other and other.quantifier) and sum(each.name in SUPERLATIVES for each in conditions) < 2)
    _require(not other or (other.noun == THING) == (token.name == THING))
    _require(sum(each.name in COLORS and not each.negated for each in conditions) < 2)
    return Phrase(token.name, conditions, token.kind == "room", token.definite, token.plural, quantifier, other)


def _conditions(
    children: Sequence[tuple[int, int, _Node]], noun: _Node, of_subject: bool = False
) -> tuple[Condition, ...]:
    found: list[Condition] = []
    for _, column, child in sorted(children, key=lambda child: child[2].place):
        if child.token.kind == "also":
            places = [node.place for _, _, node in child.children]
            _require(not child.mark and len(places) == 2 and min(places) < child.place < max(places))
            found += _conditions(child.children, noun, of_subject)
        else:
            _require(not child.mark or child.mark.kind == "not")
            _require(of_subject or child.token.kind != "closer")
            _require((child.place < noun.place) == (child.token.kind in ("color", "superlative")))
            found.append(replace(_condition(child, column, noun.token), negated=bool(child.mark)))
    return tuple(found)


def _condition(node: _Node, column: int, noun: Token) -> Condition:
    kind, name = node.token.kind, node.token.name
    _require(kind not in (*NOUNS, "be", "ask"))
    if kind in _ADJECTIVES:
        _require(not node.children and (noun.kind != "room" or name in ("largest", "smallest")))
        return Condition(name)
    children = sorted(node.children, key=lambda child: child[2].place)
    stranded, others = kind == "stranded", tuple(_phrase(child) for _, _, child in children)
    _require(bool(others) and all((child.place < node.place) == stranded for _, _, child in children))
    _require([column, *(i for i, _, _ in children)] == ([1, 0] if stranded else list(range(len(children) + 1))))
    if kind in ("between", "closer"):
        others *= 2 if len(others) == 1 and others[0].plural and kind == "between" else 1
        _require(len(others) == 2 and not any(other.quantifier for other in others))
        return Condition(name, others)
    if name in COMPARATIVES or name in SUPERLATIVES or name == "other than":
        _require(others[0].is_room == (noun.kind == "room"))
        _require(not others[0].quantifier or (name == "other than" and bool(others[0].other)))
        _require(name != "other than" or _includes(noun.name, others[0].noun))
        _require(noun.kind != "room" or name in ("larger than", "smaller than", "other than"))
        return Condition(name, others)
    inverse = stranded != (kind == "has" or name == "has")
    figure, ground = (children[0][2].token, noun) if inverse else (noun, children[0][2].token)
    return Condition(_relation(name, figure, ground), others, inverse=inverse)


def _includes(noun: str, other: str) -> bool:
    return noun in (THING, ROOM, other) or other.removeprefix("any ") in words().groups.get(noun, ())


def _relation(name: str, figure: Token, ground: Token) -> str:
    """A room has what is in it, and furniture what is on it or inside it."""
    _require(figure.kind != "room" and (ground.kind != "room" or name in ("in", "has")))
    if ground.kind == "room":
        return "in"
    if name not in ("in", "has"):
        return name
    _require(figure.kind in (THING, "loose") and ground.name not in OPENINGS)
    _require(name == "has" or ground.name in words().containers)
    return "inside" if ground.name in words().containers else "on"


def _whether(subject: Phrase, claims: tuple[Condition, ...]) -> Meaning:
    _require(bool(claims) and not any(claim.name in SUPERLATIVES for claim in claims))
    _require(subject.quantifier != "argmax")
    if _is_closer(claims):
        return _closer(subject, claims)
    if subject.definite and subject.plural and not subject.quantifier:
        subject = replace(subject, quantifier="every")
    return Meaning("whether", subject, claims)


def _is_closer(claims: tuple[Condition, ...]) -> bool:
    return any(claim.name == "closer" for claim in claims)


def _closer(subject: Phrase, claims: tuple[Condition, ...]) -> Meaning:
    """A room that is named last is the room of all three."""
    closer, *rest = claims
    _require(closer.name == "closer" and not closer.negated and not subject.quantifier)
    _require(all(claim.name == "in" for claim in rest))
    nearer, farther = closer.others
    rooms = [*rest, *(each for each in farther.conditions if each.name == "in")]
    subject, nearer, farther = (
        phrase if any(each.name == "in" for each in phrase.conditions) else phrase.meeting(*rooms)
        for phrase in (subject, nearer, farther)
    )
    return Meaning("whether", subject, (Condition("closer", (nearer, farther)),))


def _shared(subject: Phrase, claims: tuple[Condition, ...], share: bool) -> Phrase:
    """In "a bed and a sofa in the lobby", both are in the lobby."""
    if not subject.other:
        return subject.meeting(*claims)
    trailing = tuple(each for each in subject.other.conditions if each.others)
    if not share or any(each.others for each in subject.conditions):
        trailing = ()
    return replace(subject.meeting(*trailing, *claims), other=subject.other.meeting(*claims))


def _require(sensible: bool) -> None:
    if not sensible:
        raise Unanswerable("the tree makes no sense")
