"""A finished evaluation: its files, and the numbers that sum it up."""

import csv
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from eqa.errors import InputError
from eqa.files import Record, parse_json, read_json, read_lines, validate, validate_versioned
from eqa.house.store import file_name
from eqa.questions.audit import V1
from eqa.questions.templates import TYPES, V1_TYPES
from eqa_envs.metrics import METRICS, estimate
from eqa_envs.outcomes import Outcome

_ABOUT, _WALKS = "evaluation.json", "walks.jsonl"


class About(Record):
    """The content of `evaluation.json`. `privileges` is what the agent uses beyond RGB.

    `walked_by` says who made the walks, if they are recorded demonstrations.
    """

    format: Literal["eqa-evaluation"] = "eqa-evaluation"
    version: Literal[1] = 1
    agent: str
    family: str
    privileges: tuple[str, ...]
    split: str
    trained_houses: int
    dataset_fingerprint: str
    standard: bool
    balanced: bool
    episodes: int
    walked_by: str = ""

    def marked(self, name: str) -> str:
        uses = [f"uses {', '.join(self.privileges)}"] * bool(self.privileges)
        marks = uses + [f"trained on {self.trained_houses} of these houses"] * bool(self.trained_houses)
        marks += [f"walked by {self.walked_by}"] * bool(self.walked_by)
        return f"{name} ({'; '.join(marks)})" if marks else name

    @property
    def title(self) -> str:
        return f"{self.marked(self.agent)} on {self.split} houses"


@dataclass(frozen=True)
class Results:
    """`outcomes[start][number]` is how a question went."""

    about: About
    outcomes: dict[str, dict[int, Outcome]]

    def __iter__(self) -> Iterator[Outcome]:
        return (played[number] for played in self.outcomes.values() for number in sorted(played))

    @cached_property
    def metrics(self) -> dict[str, dict[str, Any]]:
        """The content of `metrics.json`. What cannot be known is None."""
        summed = {}
        for start, played in self.outcomes.items():
            outcomes = [played[number] for number in sorted(played)]
            by_type = {name: _summary([outcomes[i] for i in rows]) for name, rows in type_groups(outcomes).items()}
            summed[start] = {**_summary(outcomes), "by_type": by_type, "dataset": self.about.dataset_fingerprint}
        return summed

    def save(self, folder: Path) -> None:
        (folder / _ABOUT).write_bytes(self.about.model_dump_json(indent=1).encode())
        (folder / "metrics.json").write_text(json.dumps(self.metrics, indent=1) + "\n")
        with (folder / _WALKS).open("wb") as file:
            file.writelines(map(line_of, self))
        with (folder / "episodes.csv").open("w", newline="", encoding="utf-8") as table:
            writer = csv.writer(table)
            writer.writerow(["id", "house", "type", "start", "question", "answer", "given", *METRICS, "moves"])
            for o in self:
                texts = (o.id, o.house, o.type, o.start, o.question, o.truth, o.answer)
                numbers = ("" if o.scores[name] is None else f"{o.scores[name]:g}" for name in METRICS)
                writer.writerow([*map(inert, texts), *numbers, o.moves])


def load_results(folder: Path) -> Results:
    remedy = "make one with `eqa eval`"
    if not (folder / _ABOUT).is_file():
        raise InputError(f"{folder}: not a finished evaluation (it has no {_ABOUT}); {remedy}")
    about = validate_versioned(About, read_json(folder / _ABOUT), str(folder / _ABOUT), remedy)
    results = Results(about, by_start(read_outcomes(folder / _WALKS)))
    if (count := sum(map(len, results.outcomes.values()))) != about.episodes:
        raise InputError(f"{folder / _WALKS}: has {count} episodes, and {_ABOUT} says {about.episodes}; cut short?")
    return results


def read_outcomes(path: Path) -> Iterator[Outcome]:
    return (validate(Outcome, parse_json(line, source), source) for source, line in read_lines(path))


def line_of(outcome: Outcome) -> bytes:
    return outcome.model_dump_json().encode() + b"\n"


def by_start(outcomes: Iterable[Outcome]) -> dict[str, dict[int, Outcome]]:
    grouped: dict[str, dict[int, Outcome]] = defaultdict(dict)
    for outcome in outcomes:
        grouped[outcome.start][outcome.number] = outcome
    return dict(grouped)


def video_name(outcome: Outcome) -> str:
    return (
        f"{Path(file_name(outcome.house)).stem}-{outcome.number}-{file_name(outcome.start).removesuffix('.json')}.mp4"
    )


def type_groups(outcomes: Sequence[Outcome]) -> dict[str, list[int]]:
    """The positions of the four EQA v1 types together, and then of each type."""
    groups: dict[str, list[int]] = defaultdict(list, {name: [] for name in (V1, *TYPES)})
    for position, outcome in enumerate(outcomes):
        for name in (outcome.type, *[V1] * (outcome.type in V1_TYPES)):
            groups[name].append(position)
    return {name: positions for name, positions in groups.items() if positions}


def entries(values: Mapping[str, ArrayLike], houses: Sequence[str]) -> dict[str, Any]:
    """The number of episodes, each metric's mean, and under `intervals` each one's 95% interval."""
    numbers = np.unique(houses, return_inverse=True)[1]
    estimates = {name: estimate(each, numbers) for name, each in values.items()}
    means = {name: None if math.isnan(e.mean) else e.mean for name, e in estimates.items()}
    intervals = {name: None if math.isnan(e.low) else [e.low, e.high] for name, e in estimates.items()}
    return {"episodes": len(houses), **means, "intervals": intervals}


def scores_of(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """An array for each metric, with NaN where it does not apply."""
    return {name: np.array([outcome.scores.get(name) for outcome in outcomes], float) for name in METRICS}


def _summary(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    return entries(scores_of(outcomes), [outcome.house for outcome in outcomes])


def inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
