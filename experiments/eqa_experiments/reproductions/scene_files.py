"""The files of LSP's SCENE data set: a folder for each scene, with its features, true facts and statements."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, FiniteFloat

from eqa.errors import InputError, check_choice
from eqa.files import read_text, validate
from eqa.questions.grounding.forms import RELATION, Form, Link
from eqa.questions.grounding.learning import Lesson, Statement
from eqa.questions.grounding.perception import Array, Scene
from eqa.questions.parser.parsing import check_length
from eqa.questions.parser.trees import Row
from eqa_experiments.reproductions.stems import stem

KINDS = {"0": "0 rel.", "2": "1 rel.", "4": "other"}
"""The set's levels, and the names of their columns in the paper's table."""
STATEMENTS = "training.annotated.txt"

# A pair's name is among its features, and would give the classes away. The bias is the classifiers' own.
_OF_THINGS, _OF_PAIRS = r"\d+|(mean|std)Color[RGB]", r"F_.*"
_MOST_THINGS = 50

Features = dict[tuple[str, ...], dict[str, float]]


@dataclass(frozen=True)
class LabelledScene:
    """A `lesson` with all its labels, and the kind of each statement. Things have lost their telling names."""

    lesson: Lesson
    kinds: Sequence[str]


class _Value(BaseModel):
    value: FiniteFloat


def read_scenes(folder: Path) -> tuple[list[LabelledScene], list[str]]:
    """The scenes, and the names of the things' features."""
    folders = sorted(path.parent for path in folder.glob(f"*/{STATEMENTS}"))
    if len(folders) < 2:
        raise InputError(f"{folder}: needs two or more scene folders, each with a {STATEMENTS}; see --data")
    things = [_read_features(each / "osm_kb.domain.entities", 1, _OF_THINGS) for each in folders]
    pairs = [_read_features(each / "osm_kb.domain.relations", 2, _OF_PAIRS) for each in folders]
    columns = [sorted({name for table in kind for row in table.values() for name in row}) for kind in (things, pairs)]
    scenes = []
    for each, of_things, of_pairs in zip(folders, things, pairs, strict=True):
        if len(names := [name for (name,) in of_things]) > _MOST_THINGS:
            raise InputError(f"{each}: has {len(names)} segments; the most is {_MOST_THINGS}")
        scene = Scene(
            _matrix([of_things[name,] for name in names], columns[0]),
            np.array([_matrix([of_pairs[a, b] for b in names], columns[1]) for a in names]),
        )
        scenes.append(_read_labels(each / STATEMENTS, scene, names))
    return scenes, columns[0]


def words_of(text: str) -> list[str]:
    return [stem(word) for word in re.findall(r"\w+(?:-\w+)*|,", text.lower())]


def _lines(path: Path, separator: str) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if line.strip():
            yield f"{path}, line {number}", [field.strip() for field in line.split(separator)]


def _read_features(path: Path, arity: int, kept: str) -> Features:
    table: Features = defaultdict(dict)
    for source, fields in _lines(path, ","):
        if len(fields) != arity + 3:
            raise InputError(f"{source}: needs {'segment,' * arity}T,feature,value")
        if re.fullmatch(kept, fields[-2]):
            table[tuple(fields[:arity])][fields[-2]] = validate(_Value, {"value": fields[-1]}, source).value
    if not table:
        raise InputError(f"{path}: has no features")
    return table


def _matrix(rows: Sequence[dict[str, float]], columns: Sequence[str]) -> Array:
    return np.array([[row.get(name, 0.0) for name in columns] for row in rows])


def _read_labels(path: Path, scene: Scene, names: list[str]) -> LabelledScene:
    facts, statements, kinds = {}, [], []
    for source, (text, *fields) in _lines(path, ";"):
        try:
            if text.startswith("*") and len(fields) == 1:
                predicate, arity = _predicate(text[1:])
                facts[predicate] = _rows(fields[0], arity, names)
            elif len(fields) in (2, 3):
                check_choice("level", fields[1], KINDS)
                meant = frozenset(thing for (thing,) in _rows(fields[0], 1, names))
                check_length(words := words_of(text))
                statements.append(Statement(words, meant, _form("".join(fields[2:]))))
                kinds.append(KINDS[fields[1]])
            else:
                raise InputError("needs *predicate;segments or text;segments;level")
        except InputError as error:
            raise InputError(f"{source}: {error}") from error
    if not statements:
        raise InputError(f"{path}: has no statements")
    return LabelledScene(Lesson(scene, statements, facts), kinds)


def _predicate(name: str) -> tuple[str, int]:
    word = name.removesuffix(RELATION.format(""))
    return (stem(word), 1) if word == name else (RELATION.format(stem(word)), 2)


def _rows(text: str, arity: int, names: list[str]) -> list[Row]:
    rows = [row.strip().split("#") for row in text.split(",") if row.strip()]
    for row in rows:
        if len(row) != arity or not set(row) <= set(names):
            raise InputError(f"{'#'.join(row)!r} is not {'a pair of segments' if arity == 2 else 'a segment'}")
    return [tuple(map(names.index, row)) for row in rows]


def _form(text: str) -> Form | None:
    """The set's forms have one relation at most, from $x to $y."""
    if not text:
        return None
    of_x, of_y = (tuple(sorted({stem(w) for w in re.findall(rf"\(([\w-]+) \${v}\)", text)})) for v in "xy")
    relations = re.findall(r"\(([\w-]+)-rel \$x \$y\)", text)
    return Form((of_x,), tuple(Link(stem(word), of_y) for word in relations[:1]))
