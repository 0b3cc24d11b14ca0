"""GeoQuery's database and words, as a world and a lexicon for the parser."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field

from eqa.files import read_json, read_text, validate
from eqa.questions.parser.lexicon import NUMBER, Lexicon, Predicate
from eqa.questions.parser.trees import Row, World
from eqa_experiments.reproductions.stems import stem

_DECIMALS = 4
_MAJOR = {"city": 150_000, "river": 750, "lake": 750}
_SIZE = {
    "area": ("country", "state", "lake"),
    "population": ("city",),
    "length": ("river",),
    "elevation": ("place", "mountain"),
}
_COUNTRY_NAMES = ("us", "united states", "united states of america", "america")
_TITLES = {"river": ("{} river",), "mountain": ("mount {}",), "lake": ("lake {}",)}
# To the set, no state borders a river; but it asks.
_ROWLESS = {"borders": [("state", "river")]}

Facts = dict[str, list[Row]]


class Thing(str):
    """Cities and places of one name are told apart by their `state`. It is a string since those hash fastest."""

    kind: str
    name: str

    def __new__(cls, kind: str, name: str, state: str = "") -> Self:
        thing = super().__new__(cls, f"{kind}:{name}:{state}")
        thing.kind, thing.name = kind, name
        return thing


class Geobase(BaseModel):
    state: list[tuple[str, str, str, float, float, int, str, str, str, str]] = Field(min_length=1)
    city: list[tuple[str, str, str, float]] = Field(min_length=1)
    river: list[tuple[str, float, list[str]]] = Field(min_length=1)
    border: list[tuple[str, str, list[str]]] = Field(min_length=1)
    highlow: list[tuple[str, str, str, float, str, float]] = Field(min_length=1)
    mountain: list[tuple[str, str, str, float]] = Field(min_length=1)
    lake: list[tuple[str, float, list[str]]] = Field(min_length=1)
    country: list[tuple[str, float, float]] = Field(min_length=1, max_length=1)


class Geography:
    """The `world`, and the lexicons that go with it."""

    def __init__(self, path: Path) -> None:
        base = validate(Geobase, read_json(path), str(path))
        self._facts: Facts = defaultdict(list)
        for predicate, *row in _facts(base):
            self._facts[predicate].append(tuple(row))
        _derive(self._facts)
        self._names = _names(base, {thing for rows in self._facts.values() for thing, *_ in rows})
        self._unstemmed = {text for text, _ in self._names}
        rows = self._facts | {_named(things[0]): [(t,) for t in things] for _, things in self._names}
        self.world = World(lambda predicate: rows.get(predicate, ()), say=_say)

    def words_of(self, text: str) -> list[str]:
        """Names are not stemmed, or "how long" would be about Longs Peak."""
        return [word if word in self._unstemmed else stem(word) for word in re.findall(r"\w+", text.lower())]

    def lexicon(self, prototypes: bool) -> Lexicon:
        triggers = tomllib.loads(read_text(Path(__file__).with_name("geo_triggers.toml")))
        pairs = [(text, _named(things[0])) for text, things in self._names]
        pairs += [(text, name) for name, texts in triggers["function_words"].items() for text in texts]
        pairs += [(text, name) for name, text in triggers["prototypes"].items() if prototypes]
        phrases: dict[str, list[str]] = defaultdict(list)
        for text, name in pairs:
            phrases[" ".join(self.words_of(text))].append(name)
        predicates = [
            Predicate(name, sorted({*map(_signature, rows), *_ROWLESS.get(name, ())}))
            for name, rows in self._facts.items()
        ]
        predicates += [Predicate(_named(t), [(t.kind,)], f"{t.kind} name") for _, (t, *_) in self._names]
        verbs, closed = (dict.fromkeys(self.words_of(triggers[key]), ()) for key in ("verbs", "closed"))
        return Lexicon(predicates, {**verbs, **phrases, **closed}, triggers["patterns"], triggers["traces"])


def as_answer(values: Iterable[str | float]) -> frozenset[str | float]:
    return frozenset(value.strip().lower() if isinstance(value, str) else round(value, _DECIMALS) for value in values)


def _say(things: frozenset[Any]) -> frozenset[str | float]:
    return frozenset([thing.name if type(thing) is Thing else round(thing, _DECIMALS) for thing in things])


def _signature(row: Row) -> tuple[str, ...]:
    return tuple(value.kind if isinstance(value, Thing) else NUMBER for value in row)


def _named(thing: Thing) -> str:
    return f"{thing.kind}:{thing.name}"


def _facts(base: Geobase) -> Iterator[tuple[Any, ...]]:
    """The tables' cells, each as (predicate, *row)."""
    ((name, population, area),) = base.country
    yield from _region(Thing("country", name), population, area)
    for name, _, capital, population, area, *_ in base.state:
        state, city = Thing("state", name), Thing("city", capital, name)
        yield from (
            *_region(state, population, area),
            ("capital", city),
            ("in", city, state),
        )
    for state_name, _, name, population in base.city:
        yield from _located(Thing("city", name, state_name), "population", population, [state_name])
    for name, length, states in base.river:
        yield from _located(Thing("river", name), "length", length, states)
        yield from (("traverses", Thing("river", name), Thing("state", state)) for state in states)
    for name, _, states in base.border:
        yield from (("borders", Thing("state", name), Thing("state", other)) for other in states)
    for name, _, high, high_m, low, low_m in base.highlow:
        for predicate, place, elevation in (("high point", high, high_m), ("low point", low, low_m)):
            yield from _located(Thing("place", place, name), "elevation", elevation, [name])
            yield predicate, Thing("state", name), Thing("place", place, name)
    for state_name, _, name, elevation in base.mountain:
        yield from _located(Thing("mountain", name), "elevation", elevation, [state_name])
    for name, area, states in base.lake:
        yield from _located(Thing("lake", name), "area", area, states)


def _region(thing: Thing, population: float, area: float) -> Iterator[tuple[Any, ...]]:
    yield from ((thing.kind, thing), ("population", thing, population), ("area", thing, area))
    if area:
        yield "density", thing, population / area


def _located(thing: Thing, measure: str, value: float, states: list[str]) -> Iterator[tuple[Any, ...]]:
    yield from ((thing.kind, thing), (measure, thing, value))
    yield from (("in", thing, Thing("state", state)) for state in states)


def _derive(facts: Facts) -> None:
    """Add what the set defines in terms of the tables: size, major, and that all is in the country."""
    ((country,),) = facts["country"]
    facts["in"] += [(thing, country) for thing in dict.fromkeys(row[0] for row in facts["in"] + facts["state"])]
    facts["size"] = [row for measure, kinds in _SIZE.items() for row in facts[measure] if row[0].kind in kinds]
    facts["major"] = [(thing,) for thing, size in facts["size"] if thing.kind in _MAJOR and size > _MAJOR[thing.kind]]


def _names(base: Geobase, things: set[Thing]) -> list[tuple[str, list[Thing]]]:
    """Each way to write a name, with the things of one kind that bear it."""
    bearers = defaultdict(list)
    for thing in sorted(things):
        bearers[_named(thing)].append(thing)
    names = [(form.format(t[0].name), t) for t in bearers.values() for form in ("{}", *_TITLES.get(t[0].kind, ()))]
    names += [(short, bearers[f"state:{name}"]) for name, short, *_ in base.state]
    return names + [(text, bearers[f"country:{base.country[0][0]}"]) for text in _COUNTRY_NAMES]
