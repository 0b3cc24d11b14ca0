"""A question as a dataset stores it: with its answer, its evidence and its starts."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from eqa.files import Record
from eqa.house.model import Point
from eqa_envs.navigation.motion import TURN_DEG

SPLITS = ("train", "val", "test")
STARTS = ("t10", "t30", "t50", "anywhere")
MAX_PLACES, MAX_OBJECTS, MAX_VIEWPOINTS = 15, 4, 8


class Place(Record):
    """Objects to be seen in one place. The first is its target.

    `instances` are their ids in the instance sensor. From each of `viewpoints`, a camera that faces
    them sees them all; the expert stops at any such spot within `reach_m` of the target.
    """

    objects: tuple[str, ...] = Field(min_length=1, max_length=MAX_OBJECTS)
    instances: tuple[int, ...] = Field(min_length=1, max_length=MAX_OBJECTS)
    viewpoints: tuple[Point, ...] = Field(min_length=1, max_length=MAX_VIEWPOINTS)
    reach_m: float


class Start(Record):
    """A pose, and how many actions and metres the expert takes from it."""

    x: float
    z: float
    yaw_deg: int = Field(ge=0, lt=360, multiple_of=TURN_DEG)
    expert_steps: int
    expert_m: float


class Question(Record):
    """One line of `questions.jsonl`. `walk` is the expert's from the `anywhere` start, in F, L and R."""

    id: str
    split: Literal["train", "val", "test"]
    house: str
    type: str
    question: str
    answer: str
    program: tuple[Any, ...]
    evidence: tuple[Place, ...] = Field(min_length=1, max_length=MAX_PLACES)
    starts: dict[str, Start]
    walk: str = Field(pattern="^[FLR]*$")

    @model_validator(mode="after")
    def _starts_anywhere(self) -> Self:
        if "anywhere" not in self.starts:
            raise ValueError("the question has no `anywhere` start")
        return self


def step_limit(start: str, expert_steps: int) -> int:
    """The most actions that an episode may take."""
    return max(1000, 3 * expert_steps) if start == "anywhere" else 200
