"""A question as a dataset stores it: with its answer, its evidence and its starts."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from eqa.files import Record
from eqa.house.model import House, Point
from eqa_envs.navigation.motion import TURN_DEG

SPLITS = ("train", "val", "test")
STARTS = ("t10", "t30", "t50", "anywhere")
MAX_PLACES, MAX_OBJECTS, MAX_VIEWPOINTS = 31, 2, 8
ANYWHERE_M = 3.0
"""The least walk from an `anywhere` start to any evidence."""


class Place(Record):
    """One place to look: `objects` to be seen together, of which the first is its target; or else a `probe`.

    `instances` are the objects' ids in the instance sensor; probes are numbered on from the last object.
    From each of `viewpoints`, a camera that faces them sees them all. The expert stops at any such
    spot within `reach_m` of the target.
    """

    objects: tuple[str, ...] = Field(default=(), max_length=MAX_OBJECTS)
    probe: Point | None = None
    instances: tuple[int, ...] = Field(min_length=1, max_length=MAX_OBJECTS)
    viewpoints: tuple[Point, ...] = Field(min_length=1, max_length=MAX_VIEWPOINTS)
    reach_m: float

    def point(self, house: House) -> Point:
        """Where it is on the plan."""
        return self.probe or house.objects[self.instances[0] - 1].center[::2]


class Start(Record):
    """A pose, and how many actions and metres the expert takes from it.

    An `anywhere` start also has the type of its `room`, and the straight distance to the room that the
    question has the agent search, or else to the nearest evidence.
    """

    x: float
    z: float
    yaw_deg: int = Field(ge=0, lt=360, multiple_of=TURN_DEG)
    expert_steps: int
    expert_m: float
    room: str | None = None
    away_m: float | None = None


class Question(Record):
    """One line of `questions.jsonl`. `walk` is the expert's from the `anywhere` start, in F, L and R."""

    id: str
    split: str = Field(pattern="^(train|val|test)$")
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
        if "anywhere" not in self.starts or not self.starts.keys() <= set(STARTS):
            raise ValueError("the question has no `anywhere` start, or has an unknown one")
        return self


def has_target(evidence: Sequence[Place]) -> bool:
    """Whether there is one object to walk to, rather than a tour to make."""
    return len(evidence) == 1 and evidence[0].probe is None


def step_limit(start: str, expert_steps: int) -> int:
    """The most actions that an episode may take."""
    return max(1000, 3 * expert_steps) if start == "anywhere" else 200
