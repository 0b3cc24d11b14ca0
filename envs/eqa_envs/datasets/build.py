"""Building a dataset from houses."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from eqa.compiled import usable_cores
from eqa.errors import InputError
from eqa.files import digest, output_folder
from eqa.house.store import load_house, save_house
from eqa.questions.balance import remove_peaks
from eqa.questions.vocabulary import base_vocabulary
from eqa_envs.datasets.dataset import Description, HouseEntry
from eqa_envs.datasets.staging import stage_questions
from eqa_envs.questions import Question
from eqa_envs.randomness import seed_of
from eqa_envs.render.camera import Camera

_TEST_SHARE, _VAL_SHARE = 0.2, 0.1
# Beyond this, threads only queue for the interpreter.
_MOST_THREADS = 4


@dataclass(frozen=True)
class Built:
    """What a build made, and why each house that it left out was left out."""

    houses: Counter[str]
    questions: Counter[str]
    types: Counter[str]
    skipped: list[str]


@dataclass(frozen=True)
class _Staged:
    file: Path
    house_id: str
    layout_key: str
    questions: list[Question]


def build_dataset(
    files: Sequence[Path],
    out: Path,
    seed: int = 0,
    camera: Camera | None = None,
    on_house: Callable[[], object] = lambda: None,
) -> Built:
    """Write a dataset of the houses in `files` to the folder `out`. A bad house is skipped and reported."""
    camera = camera or Camera()
    if any(file.resolve().is_relative_to(out.resolve()) for file in files):
        raise InputError(f"{out}: holds the houses that it would be built from; choose another --out")
    with output_folder(out, "dataset") as folder:
        staged, skipped = _stage_all(files, camera, seed, on_house)
        rng = Random(seed)
        splits = _split_layouts([house.layout_key for house in staged], rng)
        marked = [q.model_copy(update={"split": splits[h.layout_key]}) for h in staged for q in h.questions]
        questions = remove_peaks(marked, rng)
        if not questions:
            raise InputError("every question's answer could be guessed from its wording; add more houses")
        used, entries, classes = {question.house for question in questions}, [], set[str]()
        for house in staged:
            if house.house_id not in used:
                skipped.append(f"{house.file}: all its answers could be guessed from the wording")
                continue
            loaded = load_house(house.file)
            classes.update(obj.category for obj in loaded.objects)
            content = digest(save_house(loaded, folder / "houses").read_bytes())
            split = splits[house.layout_key]
            entries.append(HouseEntry(id=house.house_id, split=split, layout_key=house.layout_key, digest=content))
        description = Description(
            seed=seed,
            camera=camera,
            question_count=len(questions),
            houses=tuple(entries),
            vocabulary=base_vocabulary().extended(
                (q.question for q in questions), (q.answer for q in questions), classes
            ),
        )
        with (folder / "questions.jsonl").open("wb") as file:
            file.writelines(question.model_dump_json().encode() + b"\n" for question in questions)
        (folder / "dataset.json").write_bytes(description.model_dump_json(indent=1).encode())
    houses = Counter(entry.split for entry in entries)
    return Built(houses, Counter(q.split for q in questions), Counter(q.type for q in questions), skipped)


def _stage_all(
    files: Sequence[Path], camera: Camera, seed: int, on_house: Callable[[], object]
) -> tuple[list[_Staged], list[str]]:
    staged: dict[str, _Staged] = {}
    skipped = []
    pool = ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS))
    try:
        for result in pool.map(lambda file: _stage(file, camera, seed), files):
            if isinstance(result, str):
                skipped.append(result)
            elif (other := staged.setdefault(result.house_id, result)) is not result:
                skipped.append(f"{result.file}: has the id {result.house_id!r}, as {other.file} does")
            on_house()
    finally:
        pool.shutdown(cancel_futures=True)
    if not staged:
        raise InputError("; ".join(["none of the houses can be used"] * (len(skipped) != 1) + skipped[:1]))
    return list(staged.values()), skipped


def _stage(file: Path, camera: Camera, seed: int) -> _Staged | str:
    try:
        house = load_house(file)
    except InputError as error:
        return str(error)
    rng = np.random.default_rng(seed_of(seed, house.id))
    try:
        return _Staged(file, house.id, house.layout_key, stage_questions(house, camera, rng))
    except InputError as error:
        return f"{file}: {error}"


def _split_layouts(keys: Sequence[str], rng: Random) -> dict[str, str]:
    """Houses that share a floor plan share a split. Three plans are enough to fill all three."""
    layouts = sorted(set(keys))
    rng.shuffle(layouts)
    test = max(round(_TEST_SHARE * len(layouts)), len(layouts) > 1)
    val = max(round(_VAL_SHARE * len(layouts)), len(layouts) > 2)
    return dict(zip(layouts, ["test"] * test + ["val"] * val + ["train"] * (len(layouts) - test - val), strict=True))
