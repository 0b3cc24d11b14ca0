"""Files of GeoQuery's questions: one `{question, answer}` a line."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat

from eqa.errors import InputError
from eqa.files import parse_json, read_lines, validate
from eqa.questions.parser.learning import Example
from eqa.questions.parser.parsing import check_length
from eqa_experiments.reproductions.geobase import Geography, as_answer

_Value = Annotated[FiniteFloat | str, Field(union_mode="left_to_right")]
"""A number in quotes is a number."""


class _Line(BaseModel):
    question: str
    answer: Annotated[list[_Value], BeforeValidator(lambda a: a if isinstance(a, list) else [a])]


def read_examples(path: Path, geography: Geography) -> list[Example]:
    examples = []
    for source, data in read_lines(path):
        line = validate(_Line, parse_json(data, source), source)
        try:
            check_length(line.question.split())
            check_length(words := geography.words_of(line.question))
        except InputError as error:
            raise InputError(f"{source}: {error}") from error
        examples.append(Example(words, [(geography.world, as_answer(line.answer))]))
    if not examples:
        raise InputError(f"{path}: has no questions")
    return examples
