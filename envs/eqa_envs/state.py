"""The arrays that the simulator's kernels work on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqa_envs.questions import MAX_OBJECTS, MAX_VIEWPOINTS, Place, has_target
from eqa_envs.render.culling import Lens
from eqa_envs.render.frames import POSE
from eqa_envs.render.raster import Canvas

# A question and where it is begun, in the house's own coordinates.
EPISODE = np.dtype([("question", "i8"), ("x", "f8"), ("z", "f8"), ("heading", "i8"), ("limit", "i8")])
QUESTION = np.dtype([("house", "i8"), ("answer", "i8"), ("first_place", "i8"), ("places", "i8"), ("aim", "i8")])
# What an episode aims at: one object, several places, or any part of the room that its one place is in.
TARGET, TOUR, ROOM = range(3)
NO_ANSWER = -1
"""In place of an answer's id: the episode asks nothing, and is right if it succeeds."""
PLACE = np.dtype(
    [
        ("instances", "i4", MAX_OBJECTS),
        ("objects", "i4"),
        ("views", "i4"),
        ("viewpoints", "f8", (MAX_VIEWPOINTS, 2)),
        ("reach_m", "f8"),
    ]
)
# What a distance field leads to, and how far from there it is complete.
FIELD = np.dtype([("question", "i8"), ("places", "i8"), ("settled_cm", "i8")])
STATE = np.dtype(
    [
        ("episode", EPISODE),
        ("pose", POSE),
        ("origin", "f8", 2),
        ("steps", "i8"),
        ("unseen", "i8"),  # bit MAX_OBJECTS × place + object
        ("distance_m", "f8"),  # to the nearest unseen place; once all are seen, to a single target
        ("first_distance_m", "f8"),
        ("least_distance_m", "f8"),
        ("walked_m", "f8"),
        ("reward", "f8"),
        ("collided", "?"),
        ("in_room", "?"),
        ("entered_room", "?"),
        ("stopped", "?"),
        ("timed_out", "?"),
        ("success", "?"),
        ("correct", "?"),
    ],
    align=True,
)


class Tasks(NamedTuple):
    """A list of questions, as arrays."""

    questions: NDArray[np.void]  # of QUESTION
    places: NDArray[np.void]  # of PLACE

    @staticmethod
    def joined(parts: Sequence[Tasks]) -> Tasks:
        questions, places = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        questions["first_place"] = np.cumsum(questions["places"]) - questions["places"]
        return Tasks(questions, places)


class World(NamedTuple):
    """What every env of a batch shares."""

    addresses: NDArray[np.int64]
    questions: NDArray[np.void]
    places: NDArray[np.void]
    lens: Lens  # the reference camera
    seen_px: int
    rewards: bool


class Fields(NamedTuple):
    """A distance field for each env, in centimetres over its house's flattened grid."""

    about: NDArray[np.void]  # (envs,) of FIELD
    cm: NDArray[np.uint16]  # (envs, cells)


class Scratch(NamedTuple):
    """One thread's working memory."""

    canvas: Canvas
    buckets: NDArray[np.uint32]  # (BUCKETS, cells)
    sizes: NDArray[np.int64]  # (BUCKETS,)
    came: NDArray[np.uint8]  # (cells,): the direction in which a flood reached each


def make_tasks(houses: Sequence[int], answers: Sequence[int], evidence: Sequence[Sequence[Place]]) -> Tasks:
    """Arrays for questions, given each one's house number, answer id and evidence."""
    questions = np.zeros(len(houses), QUESTION)
    questions["house"], questions["answer"], questions["places"] = houses, answers, [len(each) for each in evidence]
    questions["aim"] = [TARGET if has_target(each) else TOUR for each in evidence]
    places = [
        (
            (place.instances + (0,) * MAX_OBJECTS)[:MAX_OBJECTS],
            len(place.instances),
            len(place.viewpoints),
            (place.viewpoints + ((0, 0),) * MAX_VIEWPOINTS)[:MAX_VIEWPOINTS],
            place.reach_m,
        )
        for each in evidence
        for place in each
    ]
    return Tasks.joined([Tasks(questions, np.array(places, PLACE))])
