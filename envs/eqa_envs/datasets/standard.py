"""The standard benchmark: 1,000 generated houses at the original's size, with every question type.

`standard.json` fixes which of the catalogue's styles and how much of the vocabulary it uses, so that
later additions leave it unchanged, and holds the fingerprint that it must have.
"""

from collections.abc import Callable
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from random import Random

from eqa.files import Record
from eqa.house.catalogue import Catalogue, catalogue
from eqa.house.model import House
from eqa.questions.vocabulary import Vocabulary, base_vocabulary
from eqa.synthesis.generate import draw_house
from eqa_envs.datasets.build import Built, build_dataset

HOUSES = 1000


class Recipe(Record):
    """`sample_fingerprint` is that of a dataset of the first few houses, which tests can afford to build."""

    fingerprint: str
    sample_fingerprint: str
    types: tuple[str, ...]
    vocabulary: dict[str, int]
    styles: dict[str, tuple[str, ...]]


@cache
def recipe() -> Recipe:
    return Recipe.model_validate_json(files(__package__).joinpath("standard.json").read_bytes())


def standard_house(index: int) -> House:
    """No seed of `generate_house` gives this stream of random numbers."""
    return draw_house(f"standard-{index:04d}", Random(f"standard {index}"), "large", _categories())


def build_standard(
    out: Path, houses: int = HOUSES, workers: int | None = None, on_progress: Callable[[int], object] = lambda _: None
) -> Built:
    """Write the standard dataset, or with fewer `houses` a sample of it, to the folder `out`."""
    words = Vocabulary(**{name: strings[: recipe().vocabulary[name]] for name, strings in base_vocabulary()})
    sources = [partial(standard_house, index) for index in range(houses)]
    return build_dataset(sources, out, types=recipe().types, vocabulary=words, workers=workers, on_progress=on_progress)


@cache
def _categories() -> Catalogue:
    known = catalogue()
    return Catalogue(
        {
            name: known[name].model_copy(update={"styles": {style: known[name].styles[style] for style in styles}})
            for name, styles in recipe().styles.items()
        }
    )
