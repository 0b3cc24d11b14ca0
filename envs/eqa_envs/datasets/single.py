"""A dataset of one question about one house, for asking something new."""

import gzip
from pathlib import Path

from eqa.files import digest, write_whole
from eqa.house.model import UNKNOWN, House
from eqa.house.store import house_bytes
from eqa.questions.vocabulary import base_vocabulary
from eqa_envs.datasets.dataset import Dataset, Description, HouseEntry, house_path
from eqa_envs.datasets.fingerprint import styles_of
from eqa_envs.questions import Question
from eqa_envs.render.camera import Camera


def single_question(house: House, question: Question, camera: Camera, folder: Path) -> Dataset:
    """An answer that is no single name, such as a list, is stored as unknown: to offer it would give it away."""
    categories, content = [obj.category for obj in house.objects], house_bytes(house)
    names = [*categories, *(room.type for room in house.rooms)]
    vocabulary = base_vocabulary().extended([question.question], names, categories)
    if question.answer not in vocabulary.answers:
        question = question.model_copy(update={"answer": UNKNOWN})
    description = Description(
        seed=0,
        camera=camera,
        question_count=1,
        houses=(HouseEntry(id=house.id, split=question.split, layout_key=house.layout_key, digest=digest(content)),),
        styles=tuple(sorted(styles_of(house))),
        vocabulary=vocabulary,
    )
    write_whole(house_path(folder, house.id), gzip.compress(content, 1, mtime=0))
    write_whole(folder / "questions.jsonl", question.model_dump_json().encode())
    write_whole(folder / "dataset.json", description.model_dump_json().encode())
    return Dataset(folder)
