"""The kinds of object: those of `catalogue.toml`, and any that a user adds."""

import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from random import Random
from typing import Annotated, Any, Literal

from pydantic import Field

from eqa.errors import InputError, check_choice
from eqa.files import Record, read_text, validate
from eqa.house.colors import COLORS
from eqa.house.model import BUILDING_CLASSES, UNKNOWN, Length, Object, Parts
from eqa.house.names import NameFinder
from eqa.house.parts import Style, compile_style
from eqa.house.rooms import room_types

_LARGEST_M = 8

Chance = Annotated[float, Field(ge=0, le=1)]
Where = Literal["around", "seat", "sides", "beside", "front", "facing", "above", "under"]


class Category(Record):
    """docs/catalogue.md explains the fields."""

    size: tuple[Length, Length, Length]
    styles: dict[str, Parts] = Field(min_length=1)
    colors: tuple[str, ...] = tuple(COLORS)
    synonyms: tuple[str, ...] = ()
    plural: str | None = None
    place: Literal["wall", "middle", "hung", "window", "ceiling", "on"] = "on"
    hang_m: float = Field(default=1.25, ge=0)
    rooms: dict[str, Chance] = Field(default_factory=dict)
    most: int = Field(default=1, ge=1, le=10)
    supports: tuple[str, ...] = ()
    company: tuple[tuple[str, Where, Chance], ...] = ()


class Catalogue(Mapping[str, Category]):
    """Categories by name. Objects of those in `custom` carry their own parts, so that their houses stand alone."""

    def __init__(self, categories: dict[str, Category], custom: frozenset[str] = frozenset()) -> None:
        self._categories, self._custom = categories, custom
        self._finder = NameFinder({name: (*each.synonyms, self.plural(name)) for name, each in categories.items()})
        self._found: dict[str, str] = {}

    def __getitem__(self, name: str) -> Category:
        return self._categories[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._categories)

    def __len__(self) -> int:
        return len(self._categories)

    def plural(self, name: str) -> str:
        return self[name].plural or f"{name}s"

    def named(self, text: str) -> str:
        """The category that another tool's name for an object means, or unknown."""
        if text not in self._found:
            self._found[text] = self._finder.find(text) or UNKNOWN
        return self._found[text]

    def looks(self, name: str, rng: Random, style: str | None = None) -> dict[str, Any]:
        """An object's `category`, and its `color` and shape drawn at random.

        Styles with a footprint of their own are made to fit a corner, and are used only when asked for.
        """
        category = self[name]
        if style not in category.styles:
            plain = [each for each, parts in category.styles.items() if not compile_style(parts).flagged["foot"]]
            style = rng.choice(plain or list(category.styles))
        shape = {"parts": category.styles[style]} if name in self._custom else {"style": style}
        return {"category": name, "color": rng.choice(category.colors) if category.colors else None, **shape}


@cache
def catalogue() -> Catalogue:
    """The built-in categories."""
    entries = tomllib.loads(files(__package__).joinpath("catalogue.toml").read_text(encoding="utf-8"))
    return Catalogue({name: Category(**entry) for name, entry in entries.items()})


def load_catalogue(path: Path | None) -> Catalogue:
    """The built-in categories, with those of a user's TOML file added or put in their place."""
    if path is None:
        return catalogue()
    try:
        entries = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not TOML ({error})") from error
    if not entries:
        raise InputError(f"{path}: has no categories")
    added = {name: validate(Category, entry, f"{path}: {name}") for name, entry in entries.items()}
    categories = {**catalogue(), **added}
    for name, category in added.items():
        try:
            _check_references(name, category, categories)
        except InputError as error:
            raise InputError(f"{path}: {name}: {error}") from error
    return Catalogue(categories, frozenset(added))


def _check_references(name: str, category: Category, categories: dict[str, Category]) -> None:
    if not name.strip():
        raise InputError("a category needs a name")
    if max(category.size) > _LARGEST_M:
        raise InputError(f"its size is over {_LARGEST_M} m; give it in metres")
    if name in BUILDING_CLASSES:
        raise InputError("that is the name of a part of the building")
    if category.rooms and category.place == "on" and not category.supports:
        raise InputError("it has rooms but nowhere to go; give it a place or some supports")
    for what, values, choices in (
        ("color", category.colors, COLORS),
        ("room", category.rooms, room_types()),
        ("category", (*category.supports, *(other for other, _, _ in category.company)), categories),
    ):
        for value in values:
            check_choice(what, value, choices)


def style_of(obj: Object) -> Style:
    """How an object is built: from its own parts, its style, or its category's first."""
    styles = catalogue().get(obj.category, catalogue()[UNKNOWN]).styles
    return compile_style(obj.parts or styles[obj.style or next(iter(styles))])
