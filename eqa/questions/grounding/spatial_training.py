"""Learning the spatial words from a scripted speaker: `python -m eqa.questions.grounding.spatial_training`.

The speaker says things like "objects to the left of the sofa" and points at them. The learner gets no more than that:
not which word is the relation, nor which thing is the sofa, nor the speaker's rule.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations
from random import Random

import numpy as np
import shapely

from eqa.files import write_whole
from eqa.house.model import House, Object
from eqa.house.plan import to_local, to_world
from eqa.questions.grounding.learning import Lesson, Statement, learn
from eqa.questions.grounding.perception import Scene
from eqa.questions.grounding.spatial import SIDES, WEIGHTS, SpatialWords, by_room, pair_features, spatial_facts
from eqa.synthesis.generate import generate_house

REACH_M = 1.5
_THINGS_A_SCENE = 6
_TRAINING_SEED, _CHECKING_SEED = 8101, 8102
_WORDINGS = {
    "left of": "to the left of",
    "right of": "to the right of",
    "behind": "behind",
    "in front of": "in front of",
}
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def side_of(a: Object, b: Object) -> str | None:
    """The speaker's rule: a is level with b, its middle is beyond one face, and it lies in the strip out from there."""
    if min(a.top_m, b.top_m) <= max(a.bottom_m, b.bottom_m) + 0.01:
        return None
    (x, z), (width, _, depth) = to_local(b, *a.center[::2]), b.size
    outline = shapely.Polygon([to_local(b, *corner) for corner in to_world(a, _CORNERS * a.size[::2])])
    strips = {
        "left of": (-x - width / 2, shapely.box(-width / 2 - REACH_M, -depth / 2, 0, depth / 2)),
        "right of": (x - width / 2, shapely.box(0, -depth / 2, width / 2 + REACH_M, depth / 2)),
        "behind": (-z - depth / 2, shapely.box(-width / 2, -depth / 2 - REACH_M, width / 2, 0)),
        "in front of": (z - depth / 2, shapely.box(-width / 2, 0, width / 2, depth / 2 + REACH_M)),
    }
    side = max(strips, key=lambda name: strips[name][0])
    return side if strips[side][0] > 0 and strips[side][1].intersects(outline) else None


def lessons_of(houses: Sequence[House], rng: Random) -> Iterator[Lesson]:
    """Each scene is an object and some that are near it. A thing's only feature is its category."""
    categories = sorted({obj.category for house in houses for obj in house.objects})
    for room in (room for house in houses for room in by_room(house.objects)):
        for middle in rng.sample(room, len(room) // _THINGS_A_SCENE):
            near = sorted(room, key=lambda obj: np.linalg.norm(np.subtract(obj.center, middle.center)) * rng.random())
            things = near[:_THINGS_A_SCENE]
            looks = 4.0 * np.array([[obj.category == name for name in categories] for obj in things])
            yield Lesson(Scene(looks, pair_features(things)), list(_statements(things, rng)))


def _statements(things: Sequence[Object], rng: Random) -> Iterator[Statement]:
    """A landmark is named by the last word of its category. Sides with nothing on them are seldom mentioned."""
    nouns = [obj.category.split()[-1] for obj in things]
    sides = [[side_of(a, b) for b in things] for a in things]
    for noun in sorted(set(nouns)):
        landmarks = frozenset(n for n, other in enumerate(nouns) if other == noun)
        yield Statement(["the", noun], landmarks)
        for side, wording in _WORDINGS.items():
            meant = frozenset(a for a, row in enumerate(sides) if any(row[b] == side for b in landmarks))
            if meant or rng.random() < 0.2:
                yield Statement(f"objects {wording} the {noun}".split(), meant)


def learn_sides(houses: Sequence[House], steps: int = 150) -> SpatialWords:
    grounder = learn(list(lessons_of(houses, Random(0))), most_relations=1, l2=0.1, steps=steps)
    return SpatialWords(relations={word: grounder.relations[word].round(2).tolist() for word in SIDES.values()})


def agreement(words: SpatialWords | None, houses: Sequence[House]) -> dict[str, tuple[float, float]]:
    """Each side's precision and recall against the speaker, over all pairs of objects that share a room."""
    found = [spatial_facts(house.objects, words) for house in houses]
    pairs = [
        (n, a, b) for n, house in enumerate(houses) for room in by_room(house.objects) for a, b in permutations(room, 2)
    ]
    said = {(n, a.id, b.id): side_of(a, b) for n, a, b in pairs}
    scores = {}
    for side in SIDES:
        ours = {(n, *row) for n, facts in enumerate(found) for row in facts[side]}
        theirs = {pair for pair, name in said.items() if name == side}
        scores[side] = len(ours & theirs) / max(len(ours), 1), len(ours & theirs) / max(len(theirs), 1)
    return scores


if __name__ == "__main__":
    learned = learn_sides([generate_house(_TRAINING_SEED, index, "small") for index in range(60)])
    write_whole(WEIGHTS, f"{learned.model_dump_json()}\n".encode())
    unseen = [generate_house(_CHECKING_SEED, index, "small") for index in range(10)]
    for name, (precision, recall) in agreement(learned, unseen).items():
        print(f"{name}: precision {precision:.2f} and recall {recall:.2f} in other houses")
