"""Answers worked out again from a question's text and a house's JSON. It imports nothing of the project's."""

import math
import re


def answer(text, house):
    """The answer, and the objects that must be seen to give it."""
    for pattern, solve in _FORMS.items():
        if found := re.fullmatch(pattern + r"\?", text):
            return solve(house, *found.groups())
    raise AssertionError(f"an unknown wording: {text}")


def _is(name, word):
    """Whether a word is a name or its plural."""
    head, _, tail = name.rpartition(" ")
    plurals = {"knife": "knives", "bookshelf": "bookshelves", "shelf": "shelves", "balcony": "balconies"}
    plurals |= {"lobby": "lobbies", "boots": "pairs of boots"}
    return word in (name, name + "s", name + "es", f"{head} {plurals.get(tail)}".strip())


def _all(house, name, room_type=None):
    objects = house["objects"]
    if room_type:
        (room,) = (room["id"] for room in house["rooms"] if room["type"] == room_type)
        objects = [obj for obj in objects if obj["room"] == room]
    return [obj for obj in objects if name is None or _is(obj["category"], name)]


def _corners(obj):
    sin, cos = (f(math.radians(obj.get("yaw_deg", 0))) for f in (math.sin, math.cos))
    (x, _, z), (width, _, depth) = obj["center"], obj["size"]
    signs = [(a * width / 2, b * depth / 2) for a, b in ((1, 1), (1, -1), (-1, -1), (-1, 1))]
    return [(x + a * cos + b * sin, z - a * sin + b * cos) for a, b in signs]


def _gap(a, b):
    """Between the upright boxes that hold two footprints."""
    spans = [[(min(each), max(each)) for each in zip(*_corners(obj), strict=True)] for obj in (a, b)]
    return math.hypot(*(max(p[0] - q[1], q[0] - p[1], 0) for p, q in zip(*spans, strict=True)))


def _heights(obj):
    return obj["center"][1] - obj["size"][1] / 2, obj["center"][1] + obj["size"][1] / 2


def _stands(relation, a, b):
    (a_low, a_high), (b_low, b_high), gap = _heights(a), _heights(b), _gap(a, b)
    if relation == "on":
        return gap == 0 and b_low - 0.01 <= a_low <= b_high + 0.01 and (a_low > b_low or b_high < 0.04 < a_high)
    if relation == "next to":
        apart = gap > 0 or min(a_high, b_high) > 0.04
        return apart and gap <= (0.21 if "support" in b else 0.41) and min(a_high, b_high) > max(a_low, b_low) + 0.001
    return gap <= 0.11 and (a_low >= b_high - 0.051 if relation == "above" else b_low >= a_high - 0.051)


def _location(house, name):
    (obj,) = _all(house, name)
    x, _, z = obj["center"]

    def holds(outline):
        edges = zip(outline, outline[1:] + outline[:1], strict=True)
        return sum((q > z) != (s > z) and x < p + (z - q) * (r - p) / (s - q) for (p, q), (r, s) in edges) % 2

    (room,) = (room for room in house["rooms"] if holds(room["outline"]))
    return room["type"], [obj]


def _color(house, name, room=None):
    (obj,) = _all(house, name, room)
    return obj["color"], [obj]


def _preposition(house, relation, name, room):
    (anchor,) = _all(house, name, room)
    (other,) = (obj for obj in _all(house, None, room) if obj is not anchor and _stands(relation, obj, anchor))
    return other["category"], [anchor, other]


def _logical(house, first, word, second, room):
    found = _all(house, first, room), _all(house, second, room)
    return ("yes", found[0] + found[1]) if (all if word == "and" else any)(found) else ("no", [])


def _existence(house, name, room):
    return "yes" if (found := _all(house, name, room)) else "no", found


def _room_count(house, name):
    return str(sum(_is(room["type"], name) for room in house["rooms"])), []


def _count(house, name, room):
    return str(len(found := _all(house, name, room))), found


def _distance(house, *names):
    (a,), (b,), (c,) = (_all(house, name, names[3]) for name in names[:3])
    to_b, to_c = (math.dist(a["center"][::2], other["center"][::2]) for other in (b, c))
    return "yes" if to_b < to_c else "no", [a, b, c]


_FORMS = {
    "what room is the (.+) located in": _location,
    "what color is the (.+) in the (.+)": _color,
    "what color is the (.+)": _color,
    "what is (on|above|below|next to) the (.+) in the (.+)": _preposition,
    "is there an? (.+) (and|or) an? (.+) in the (.+)": _logical,
    "is there an? (.+) in the (.+)": _existence,
    "how many (.+) are in the house": _room_count,
    "how many (.+) are in the (.+)": _count,
    "is the (.+) closer to the (.+) than to the (.+) in the (.+)": _distance,
}
