"""Left of, right of, behind and in front of, as classifiers that LSP has learned from the geometry of boxes.

They are in the landmark's own frame. Left and right are those of somebody who stands before it and looks at it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from eqa.files import Record, read_json, validate_versioned
from eqa.house.model import Object
from eqa.questions.executor import Unanswerable
from eqa.questions.grounding.forms import RELATION
from eqa.questions.grounding.perception import Array, Grounder, Scene, rows_of

SIDES = {"left of": "left", "right of": "right", "behind": "behind", "in front of": "front"}
"""Each relation, and the word that it is learned as."""
WEIGHTS = Path(__file__).with_name("spatial.json")
MOST_IN_A_ROOM = 300

_KNOTS_M = np.array([-0.4, -0.1, -0.025, 0, 0.025, 0.1, 0.4, 0.8, 1.2, 1.6, 3.2])


class SpatialWords(Record):
    format: Literal["eqa-spatial-words"] = "eqa-spatial-words"
    version: Literal[1] = 1
    relations: dict[str, list[float]]


def spatial_facts(objects: Iterable[Object], words: SpatialWords | None = None) -> dict[str, list[tuple[str, str]]]:
    """For each of `SIDES`, the ids (a, b) of the objects of one room such that a is on that side of b."""
    grounder = Grounder({}, {word: np.array(w) for word, w in (words or _shipped()).relations.items()}, {})
    facts: dict[str, list[tuple[str, str]]] = {side: [] for side in SIDES}
    for room in by_room(objects):
        if len(room) > MOST_IN_A_ROOM:
            raise Unanswerable(f"sides are judged in rooms of at most {MOST_IN_A_ROOM} objects")
        scene = Scene(np.zeros((len(room), 0)), pair_features(room))
        for side, word in SIDES.items():
            rows = rows_of(grounder.chances(scene, RELATION.format(word)) > 0.5)
            facts[side] += [(room[a].id, room[b].id) for a, b in rows]
    return facts


def by_room(objects: Iterable[Object]) -> list[list[Object]]:
    """The objects of each room that are not enclosed."""
    rooms = defaultdict(list)
    for obj in objects:
        if not obj.enclosed:
            rooms[obj.room].append(obj)
    return list(rooms.values())


def pair_features(objects: Sequence[Object]) -> Array:
    """(a, b, features). They treat all six faces of b's box alike: which belongs to which word is learned.

    For each face: how far a's middle is beyond it, and how far a's nearest corner is, each as a row of ramps.
    """
    centers, halves = np.array([obj.center for obj in objects]), np.array([obj.size for obj in objects]) / 2
    yaws = np.radians([obj.yaw_deg for obj in objects])
    offsets, turns = centers[:, None] - centers, yaws[:, None] - yaws
    x, y, z = np.moveaxis(offsets, -1, 0)
    local = np.stack([x * np.cos(yaws) - z * np.sin(yaws), y, x * np.sin(yaws) + z * np.cos(yaws)], axis=-1)
    along, across = np.abs(np.cos(turns))[..., None], np.abs(np.sin(turns))[..., None]
    reach = halves[:, None] * along + halves[:, None, ::-1] * across
    reach[..., 1] = halves[:, None, 1]
    middles = np.concatenate([local - halves, -local - halves], axis=-1)
    corners = middles - np.tile(reach, 2)
    beyond = np.concatenate([middles, corners], axis=-1)[..., None]
    ramps = ((beyond - _KNOTS_M[:-1]) / np.diff(_KNOTS_M)).clip(0, 1)
    return 2 * ramps.reshape(len(objects), len(objects), -1)


@cache
def _shipped() -> SpatialWords:
    return validate_versioned(SpatialWords, read_json(WEIGHTS), str(WEIGHTS), "install eqa again")
