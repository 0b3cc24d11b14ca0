import gzip
import pickle
import shutil

import gymnasium
import numpy as np
import pytest

from builders import thing, two_rooms
from eqa import InputError
from eqa.house.store import save_house
from eqa.questions.facts import Facts
from eqa.questions.programs import execute
from eqa.questions.templates import TYPES, V1_TYPES
from eqa_envs.datasets.build import build_dataset
from eqa_envs.datasets.dataset import Dataset, house_path


def test_splits_share_no_house_and_all_types_occur(dataset):
    assert len({(q.house, q.split) for q in dataset.questions}) == len({q.house for q in dataset.questions}) == 10
    assert {q.split for q in dataset.questions} == {"train", "val", "test"}
    assert {q.type for q in dataset.questions} == set(TYPES)
    assert len({q.id for q in dataset.questions}) == len(dataset.questions)


def test_stored_programs_give_the_stored_answers(dataset):
    facts = {house.id: Facts(dataset.house(house.id)) for house in dataset.description.houses}
    for question in dataset.questions:
        result = execute(question.program, facts[question.house])
        assert (result.answer, len(result.evidence)) == (question.answer, len(question.evidence))


def test_anywhere_starts_are_far_and_out_of_sight(dataset):
    count = len(dataset.questions)
    env = gymnasium.make_vec(
        "eqa_envs:EmbodiedQA-v0", count, dataset=dataset, split="all", sensors=["instance"], backend="cpu"
    )
    observation, info = env.reset(options={"question": np.arange(count)})
    assert info["distance_m"].min() >= 3
    for frame, question in zip(observation["instance"], dataset.questions, strict=True):
        assert not np.isin(frame, [n for place in question.evidence for n in place.instances]).any()


def test_near_starts_lie_on_the_experts_walk_and_face_any_way(dataset):
    numbers = np.array([n for n in dataset.select("all", "t30") if len(dataset.summaries[n].walk) >= 30])
    stored = dataset.episodes(numbers, "t30")
    along = dataset.episodes_along(numbers, np.full(len(numbers), 30), 0)
    assert np.allclose([along["x"], along["z"]], [stored["x"], stored["z"]], atol=1e-6)
    assert len(set(stored["heading"])) > 35


def test_a_build_is_repeatable_and_can_be_moved(house_files, tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        build_dataset(house_files[:3], tmp_path / name, seed)
    moved = Dataset((tmp_path / "a").rename(tmp_path / "moved"))
    assert moved.fingerprint == Dataset(tmp_path / "b").fingerprint != Dataset(tmp_path / "c").fingerprint
    assert pickle.loads(pickle.dumps(moved)).summaries == moved.summaries


def test_copies_of_a_house_share_a_split(houses, tmp_path):
    copies = [house.model_copy(update={"id": f"{house.id}-{n}"}) for house in houses[:3] for n in range(2)]
    build_dataset([save_house(house, tmp_path) for house in copies], tmp_path / "out")
    assert len({(house.layout_key, house.split) for house in Dataset(tmp_path / "out").description.houses}) == 3


def test_bad_houses_are_reported_and_the_others_go_on(house_files, tmp_path):
    (tmp_path / "cut.json").write_bytes(house_files[0].read_bytes()[:500])
    files = [tmp_path / "cut.json", *house_files[:2], save_house(two_rooms(), tmp_path), house_files[0]]
    built = build_dataset(files, tmp_path / "out")
    assert built.houses.total() == 2
    for message, cause in zip(built.skipped, ["cut short", "it has no objects", "has the id"], strict=True):
        assert cause in message


@pytest.mark.parametrize(
    ("objects", "cause"),
    [([thing("unknown", 2, 2)], "no known object"), ([thing("pen", 2, 2, (0.01, 0.01, 0.1))], "no object can be seen")],
)
def test_a_house_with_nothing_to_ask_says_why(tmp_path, objects, cause):
    with pytest.raises(InputError, match=f"two-rooms.json: no question can be asked: {cause}"):
        build_dataset([save_house(two_rooms(*objects), tmp_path)], tmp_path / "out", types=V1_TYPES)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [(lambda data: data[:-50], "cut short"), (lambda data: data[: data.index(b"\n")], "has 1 questions")],
)
def test_a_truncated_dataset_is_refused(dataset, tmp_path, damage, cause):
    file = shutil.copytree(dataset.folder, tmp_path / "copy") / "questions.jsonl"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=rf"questions\.jsonl.*{cause}"):
        Dataset(tmp_path / "copy")


def test_an_edited_house_is_noticed_and_not_built_over(dataset, tmp_path):
    copy, house = Dataset(shutil.copytree(dataset.folder, tmp_path / "copy")), dataset.description.houses[0].id
    file = house_path(copy.folder, house)
    file.write_bytes(gzip.compress(gzip.decompress(file.read_bytes()).replace(b'"red"', b'"pink"')))
    with pytest.raises(InputError, match="has changed since"):
        copy.house(house)
    with pytest.raises(InputError, match="holds the houses"):
        build_dataset([file], copy.folder)
