"""Small houses, datasets and settings whose right results can be worked out on paper."""

import gzip

from eqa.files import digest
from eqa.house.model import House, Object, Opening, Room, Wall
from eqa.house.store import house_bytes
from eqa.questions.vocabulary import base_vocabulary
from eqa_agents.settings import ModelSettings, StageSettings, TrainSettings
from eqa_envs.datasets.dataset import Dataset, Description, HouseEntry, house_path
from eqa_envs.navigation.viewpoints import ViewpointFinder
from eqa_envs.questions import Question, Start
from eqa_envs.render.camera import Camera
from eqa_envs.scenes import Scenes


def thing(category, x, z, size=(0.6, 0.9, 0.6), bottom=0.0, **fields):
    fields = {"id": category, "color": "red", "room": "west" if x < 4 else "east", **fields}
    return Object(category=category, center=(x, bottom + size[1] / 2, z), size=size, **fields)


def two_rooms(*objects, door=(3.0, 3.9), types=("kitchen", "bedroom")):
    """Two rooms of 4 × 4 m. The wall between them is at x = 4, with a doorway over the range of z in `door`."""
    corners = [(0, 0), (8, 0), (8, 4), (0, 4)]
    return House(
        id="two-rooms",
        rooms=[
            Room(id="west", type=types[0], outline=[(0, 0), (4, 0), (4, 4), (0, 4)]),
            Room(id="east", type=types[1], outline=[(4, 0), (8, 0), (8, 4), (4, 4)]),
        ],
        walls=[Wall(start=corners[i - 1], end=corners[i]) for i in range(4)] + [Wall(start=(4, 0), end=(4, 4))],
        openings=[Opening(kind="doorway", start=(4, door[0]), end=(4, door[1]))] if door else [],
        objects=objects,
    )


def one_question(folder, house, places, x, z, yaw_deg, expert_m=1.0, walk=""):
    """A dataset with one question, whose answer is red and whose evidence is `places` of object ids."""
    finder = ViewpointFinder(house, Scenes.of(house), Camera())
    question = Question(
        id="q",
        split="train",
        house=house.id,
        type="color",
        question="what color is the dresser?",
        answer="red",
        program=(),
        evidence=list(map(finder.find, places)),
        starts=dict.fromkeys(["anywhere", "t10"], Start(x=x, z=z, yaw_deg=yaw_deg, expert_steps=1, expert_m=expert_m)),
        walk=walk,
    )
    (folder / "houses").mkdir()
    house_path(folder, house.id).write_bytes(gzip.compress(content := house_bytes(house)))
    entry = HouseEntry(id=house.id, split="train", layout_key=house.layout_key, digest=digest(content))
    description = Description(seed=0, camera=Camera(), question_count=1, houses=[entry], vocabulary=base_vocabulary())
    (folder / "dataset.json").write_text(description.model_dump_json())
    (folder / "questions.jsonl").write_text(question.model_dump_json())
    return Dataset(folder)


_BRIEF = StageSettings(steps=200, envs=8, batch=8, learning_rate=3e-3, checks=1)
TINY = TrainSettings(
    model=ModelSettings(
        vision="grounded",
        trail=True,
        frame_size=(32, 16),
        channels=(8, 8, 8),
        question_size=16,
        question_layers=1,
        image_size=16,
        move_size=4,
        planner_size=16,
        controller_size=16,
        answerer_size=32,
    ),
    pretrain=_BRIEF,
    answerer=_BRIEF,
    imitation=_BRIEF,
    reinforce=_BRIEF,
    val_starts=("t10",),
    val_questions=2,
)


def tiny_with(stage, **changes):
    return TINY.model_copy(update={stage: _BRIEF.model_copy(update=changes)})
