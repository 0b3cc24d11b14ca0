"""`questions.jsonl` in memory: small summaries and arrays of every line, and the whole of one on request."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np
from pydantic import ValidationError

from eqa.errors import InputError
from eqa.files import parse_json, read_lines, validate
from eqa_envs.navigation.motion import TURN_DEG
from eqa_envs.questions import STARTS, Question, step_limit
from eqa_envs.state import EPISODE, Tasks, make_tasks

_CHUNK = 2048


class Summary(NamedTuple):
    id: str
    split: str
    house: str
    type: str
    question: str
    answer: str
    walk: str


class QuestionFile(Sequence[Question]):
    """`episodes[start]` has a row for each question, with a limit of 0 where it lacks that start."""

    def __init__(self, path: Path, houses: Sequence[str], answers: Sequence[str]) -> None:
        self._lines: list[bytes] = []
        self.summaries: list[Summary] = []
        self._houses, self._answers = ({name: n for n, name in enumerate(names)} for names in (houses, answers))
        content, chunk, parts = hashlib.sha256(), [], []
        for source, line in read_lines(path):
            chunk.append(self._parse(line, source))
            self._lines.append(line)
            content.update(line.strip())
            if len(chunk) == _CHUNK:
                parts.append(self._arrays(chunk))
                chunk.clear()
        tasks, episodes = zip(*parts, self._arrays(chunk), strict=True)
        self.digest, self.tasks = content.hexdigest(), Tasks.joined(tasks)
        self.episodes = dict(zip(STARTS, np.concatenate(episodes, axis=1), strict=True))

    def __len__(self) -> int:
        return len(self._lines)

    @overload
    def __getitem__(self, index: int) -> Question: ...
    @overload
    def __getitem__(self, index: slice) -> list[Question]: ...
    def __getitem__(self, index: Any) -> Question | list[Question]:
        if isinstance(index, slice):
            return list(map(Question.model_validate_json, self._lines[index]))
        return Question.model_validate_json(self._lines[index])

    def __iter__(self) -> Iterator[Question]:
        return map(Question.model_validate_json, self._lines)

    def _parse(self, line: bytes, source: str) -> Question:
        try:
            question = Question.model_validate_json(line)
        except ValidationError:
            question = validate(Question, parse_json(line, source), source)
        if question.house not in self._houses or question.answer not in self._answers:
            raise InputError(f"{source}: its house or answer is not listed in dataset.json")
        return question

    def _arrays(self, questions: list[Question]) -> tuple[Tasks, np.ndarray]:
        episodes = np.zeros((len(STARTS), len(questions)), EPISODE)
        for row, q in enumerate(questions):
            for name, s in q.starts.items():
                episode = len(self.summaries), s.x, s.z, s.yaw_deg // TURN_DEG, step_limit(name, s.expert_steps)
                episodes[STARTS.index(name), row] = episode
            shared = map(sys.intern, (q.split, q.house, q.type, q.question, q.answer))
            self.summaries.append(Summary._make((q.id, *shared, q.walk)))
        houses, answers = [self._houses[q.house] for q in questions], [self._answers[q.answer] for q in questions]
        return make_tasks(houses, answers, [q.evidence for q in questions]), episodes
