"""Building a dataset from houses.

Questions are balanced twice: before they are staged, so that little work is wasted on ones that
would go, and again after, since some turn out not to be playable.
"""

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from joblib import Parallel, delayed

from eqa.compiled import usable_cores
from eqa.errors import InputError, check_choice
from eqa.files import output_folder
from eqa.questions.balance import Kind, Sieve, can_balance, flattened, thinned
from eqa.questions.survey import Survey, Usual
from eqa.questions.templates import TYPES
from eqa.questions.vocabulary import Vocabulary, base_vocabulary
from eqa_envs.datasets.dataset import Description, HouseEntry, house_path
from eqa_envs.datasets.workshop import Source, Workshop
from eqa_envs.questions import ANYWHERE_M
from eqa_envs.render.camera import Camera

STEPS_A_HOUSE = 10
"""How far `on_progress` is advanced for each house."""
_TEST_SHARE, _VAL_SHARE = 0.2, 0.1
# A worker process takes a second or two to start.
_HOUSES_A_WORKER = 25

Counts = dict[str, Counter[Kind]]


@dataclass
class Built:
    """What a build made. `skipped` says why each house that was left out was; `tally` is `Staged`'s."""

    houses: Counter[str] = field(default_factory=Counter)
    questions: Counter[str] = field(default_factory=Counter)
    types: Counter[str] = field(default_factory=Counter)
    unbalanced: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    tally: Counter[str] = field(default_factory=Counter)


def build_dataset(
    sources: Sequence[Source],
    out: Path,
    seed: int = 0,
    camera: Camera | None = None,
    types: Collection[str] = tuple(TYPES),
    vocabulary: Vocabulary | None = None,
    workers: int | None = None,
    on_progress: Callable[[int], object] = lambda steps: None,
) -> Built:
    """Write a dataset to the folder `out`, from house files or functions that make houses.

    A bad house is skipped and reported. The result does not depend on the number of `workers`.
    """
    for name in types:
        check_choice("question type", name, TYPES)
    if any(not callable(source) and Path(source).resolve().is_relative_to(out.resolve()) for source in sources):
        raise InputError(f"{out}: holds the houses that it would be built from; choose another --out")
    workers = workers or max(min(usable_cores(), len(sources) // _HOUSES_A_WORKER), 1)
    with output_folder(out, "dataset") as folder, tempfile.TemporaryDirectory(dir=folder) as scratch:
        build = _Build(sources, Workshop(Path(scratch), camera or Camera(), seed), workers, on_progress)
        usual = build.take()
        staged = build.stage(usual, build.propose(usual, types))
        build.write(folder, staged, vocabulary or base_vocabulary())
    return build.built


class _Build:
    def __init__(self, sources: Sequence[Source], shop: Workshop, workers: int, advance: Callable[[int], Any]) -> None:
        self._sources, self._shop, self._workers, self._advance = sources, shop, workers, advance
        self.built, self._rng = Built(), Random(shop.seed)
        self._houses: dict[int, HouseEntry] = {}
        self._styles: set[str] = set()
        self._survey = Survey()

    def take(self) -> Usual:
        """Read the houses and split them."""
        found: dict[str, tuple[int, str, str]] = {}
        for number, taken in enumerate(self._each(self._shop.take, enumerate(self._sources), steps=2)):
            if isinstance(taken, str):
                self.built.skipped.append(taken)
            elif taken.house_id in found:
                self._skip(number, f"has the id {taken.house_id!r}, as {self._sources[found[taken.house_id][0]]} does")
            else:
                found[taken.house_id] = number, taken.layout_key, taken.digest
                self._survey.add(taken.survey)
                self._styles |= taken.styles
        splits = _split_layouts([layout for _, layout, _ in found.values()], self._rng)
        for name, (number, layout, content) in found.items():
            self._houses[number] = HouseEntry(id=name, split=splits[layout], layout_key=layout, digest=content)
        return self._survey.usual()

    def propose(self, usual: Usual, types: Collection[str]) -> dict[str, Sieve]:
        """For each split, a sieve that picks the questions to stage."""
        counts: Counts = defaultdict(Counter)
        houses = list(self._houses.items())
        done = self._each(self._shop.propose, ((number, usual, types) for number, _ in houses), steps=1)
        for (number, house), _ in zip(houses, done, strict=True):
            counts[house.split].update(kinds := self._shop.proposed(number))
            if not kinds:
                self._skip(number, "no question can be asked: no known object is the only one of its kind in a room")
        sizes, sieves = Counter(house.split for house in self._houses.values()), {}
        for split, size in sorted(sizes.items()):
            if not can_balance(counts[split], size):
                self.built.unbalanced.append(split)
            sieves[split] = Sieve(counts[split], thinned(self._balanced(split, counts[split]), size), self._rng)
        return sieves

    def stage(self, usual: Usual, sieves: dict[str, Sieve]) -> Counts:
        """Write every question that can be played to the scratch folder, and count them."""
        counts: Counts = defaultdict(Counter)
        houses = list(self._houses.items())
        jobs = ((n, usual, h.split, list(filter(sieves[h.split].passes, self._shop.proposed(n)))) for n, h in houses)
        with (self._shop.folder / "staged").open("wb") as file:
            for (number, house), (lines, tally) in zip(houses, self._each(self._shop.stage, jobs, 7), strict=True):
                file.writelines(line for _, line in lines)
                counts[house.split].update(kind for kind, _ in lines)
                self.built.tally += tally
                if tally["startless"] and not lines:
                    self._skip(number, f"no question can be asked: no start is {ANYWHERE_M:g} m away and out of sight")
                elif tally["unseen"] and not lines:
                    self._skip(number, "no question can be asked: no object can be seen well from the free floor")
        return counts

    def write(self, folder: Path, staged: Counts, vocabulary: Vocabulary) -> None:
        kept = {split: self._balanced(split, counts) for split, counts in staged.items()}
        sieves, used = {split: Sieve(staged[split], kept[split], self._rng) for split in kept}, set()
        with (self._shop.folder / "staged").open("rb") as lines, (folder / "questions.jsonl").open("wb") as file:
            for line in lines:
                asked = json.loads(line)
                if sieves[asked["split"]].passes(Kind(*(asked[name] for name in Kind._fields))):
                    file.write(line)
                    used.add(asked["house"])
                    self.built.questions[asked["split"]] += 1
                    self.built.types[asked["type"]] += 1
        (folder / "houses").mkdir()
        for number, house in list(self._houses.items()):
            if house.id in used:
                self._shop.house_file(number).rename(house_path(folder, house.id))
                self.built.houses[house.split] += 1
            else:
                self._skip(number, "all its answers could be guessed from the wording")
        if not used:
            skipped = self.built.skipped
            raise InputError("; ".join(["none of the houses can be used"] * (len(skipped) != 1) + skipped[:1]))
        kinds, classes = [kind for counts in kept.values() for kind in counts], dict(self._survey.conspicuous.keys())
        description = Description(
            seed=self._shop.seed,
            camera=self._shop.camera,
            question_count=self.built.questions.total(),
            unbalanced=tuple(self.built.unbalanced),
            houses=tuple(self._houses.values()),
            styles=tuple(sorted(self._styles)),
            vocabulary=vocabulary.extended((k.question for k in kinds), (k.answer for k in kinds), classes),
        )
        (folder / "dataset.json").write_bytes(description.model_dump_json(indent=1).encode())

    def _balanced(self, split: str, counts: Counter[Kind]) -> Counter[Kind]:
        return counts if split in self.built.unbalanced else flattened(counts)

    def _skip(self, number: int, cause: str) -> None:
        self._houses.pop(number, None)
        self.built.skipped.append(f"{self._sources[number]}: {cause}")

    def _each(self, work: Callable[..., Any], jobs: Iterable[tuple[Any, ...]], steps: int) -> Iterator[Any]:
        for result in Parallel(self._workers, return_as="generator")(delayed(work)(*job) for job in jobs):
            self._advance(steps)
            yield result


def _split_layouts(keys: Sequence[str], rng: Random) -> dict[str, str]:
    """Houses that share a floor plan share a split. Three plans are enough to fill all three."""
    layouts = sorted(set(keys))
    rng.shuffle(layouts)
    test = max(round(_TEST_SHARE * len(layouts)), len(layouts) > 1)
    val = max(round(_VAL_SHARE * len(layouts)), len(layouts) > 2)
    return dict(zip(layouts, ["test"] * test + ["val"] * val + ["train"] * (len(layouts) - test - val), strict=True))
