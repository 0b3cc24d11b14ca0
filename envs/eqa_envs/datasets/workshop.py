"""The work that a build does on one house. Houses are independent, so these run in parallel.

They pass through numbered files in a scratch folder, so that memory does not grow with their number.
"""

import gzip
import json
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from eqa.errors import InputError
from eqa.files import digest
from eqa.house.model import House
from eqa.house.store import house_bytes, load_house
from eqa.questions.balance import Kind
from eqa.questions.survey import Survey, Usual
from eqa.questions.templates import propose_questions
from eqa_envs.datasets.fingerprint import styles_of
from eqa_envs.datasets.staging import stage_questions
from eqa_envs.render.camera import Camera

Source = Path | Callable[[], House]


@dataclass(frozen=True)
class Taken:
    house_id: str
    layout_key: str
    digest: str
    survey: Survey
    styles: set[str]


@dataclass(frozen=True)
class Workshop:
    folder: Path
    camera: Camera
    seed: int

    def house_file(self, number: int) -> Path:
        return self.folder / f"{number}.json.gz"

    def take(self, number: int, source: Source) -> Taken | str:
        """Read or make a house and put it away; or say why it cannot be used."""
        try:
            house = source() if callable(source) else load_house(source)
        except InputError as error:
            return str(error)
        if not house.objects:
            return f"{source}: no question can be asked: it has no objects"
        data = house_bytes(house)
        self.house_file(number).write_bytes(gzip.compress(data, 6, mtime=0))
        return Taken(house.id, house.layout_key, digest(data), Survey.of(house), styles_of(house))

    def propose(self, number: int, usual: Usual, types: Collection[str]) -> None:
        """Note every question that could be asked, for `proposed`."""
        proposals = propose_questions(self._house(number), usual, types)
        kinds = [(each.type, each.question, each.answer) for each in proposals]
        (self.folder / f"{number}.proposed").write_bytes(gzip.compress(json.dumps(kinds).encode(), 1))

    def proposed(self, number: int) -> list[Kind]:
        return list(map(Kind._make, json.loads(gzip.decompress((self.folder / f"{number}.proposed").read_bytes()))))

    def stage(
        self, number: int, usual: Usual, split: str, chosen: Collection[Kind]
    ) -> tuple[list[tuple[Kind, bytes]], Counter[str]]:
        """The kinds and lines of the chosen questions that can be played, and the tally of `Staged`."""
        house = self._house(number)
        proposals = propose_questions(house, usual, {kind.type for kind in chosen}, {kind.question for kind in chosen})
        questions, tally = stage_questions(house, proposals, split, self.camera, self.seed)
        lines = [question.model_dump_json(exclude_defaults=True).encode() + b"\n" for question in questions]
        return [(Kind(q.type, q.question, q.answer), line) for q, line in zip(questions, lines, strict=True)], tally

    def _house(self, number: int) -> House:
        return House.model_validate_json(gzip.decompress(self.house_file(number).read_bytes()))
