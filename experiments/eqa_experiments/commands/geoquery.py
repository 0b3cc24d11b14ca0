"""`eqa reproduce geoquery`."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from eqa.errors import InputError
from eqa.questions.parser.learning import Example, train
from eqa.questions.parser.lexicon import Lexicon
from eqa_experiments.console import Result, at_least, progress, table
from eqa_experiments.reproductions.folders import data_folder
from eqa_experiments.reproductions.geo_questions import read_examples
from eqa_experiments.reproductions.geobase import Geography

_PUBLISHED = {"dcs": 0.886, "dcs+": 0.911}
_WIDEST_BEAM = 2000

Split = tuple[Sequence[Example], Sequence[Example]]


def geoquery(
    data: Path | None = None,
    test: Path | None = None,
    triggers: tuple[Literal["dcs", "dcs+"], ...] = ("dcs", "dcs+"),
    folds: int = 5,
    rounds: int = 4,
    beam: int = 100,
) -> Result:
    """Learn a DCS parser from GeoQuery's questions and answers, and measure it by cross-validation or on a file.

    Example: eqa reproduce geoquery --data data/geoquery --triggers dcs+

    Args:
        data: The folder with geobase.json and train.jsonl. By default, geoquery in $EQA_DATA.
        test: Train on all of train.jsonl, and measure on this file of one {"question", "answer"} a line.
        triggers: dcs lets any content word stand for any predicate. dcs+ adds a prototype word for each predicate.
        folds: The parts for cross-validation.
        rounds: How often to search for trees and fit the weights to them.
        beam: How many trees are kept for each span of words.
    """
    at_least(1, rounds=rounds, beam=beam)
    at_least(2, folds=folds)
    if beam > _WIDEST_BEAM:
        raise InputError(f"--beam must be at most {_WIDEST_BEAM}, not {beam}")
    if not triggers:
        raise InputError("--triggers needs dcs, dcs+ or both")
    folder = data_folder(data, "geoquery")
    geography = Geography(folder / "geobase.json")
    examples = read_examples(folder / "train.jsonl", geography)
    splits = [(examples, read_examples(test, geography))] if test else _folds(examples, folds)
    found = {
        name: _measure(name, geography.lexicon(prototypes=name == "dcs+"), splits, rounds, beam)
        for name in sorted(set(triggers))
    }
    title = f"GeoQuery, on {test}" if test else f"GeoQuery, by {folds}-fold cross-validation"
    header = "triggers", "accuracy", "right", "CPU s a training", "the paper's, on its test set"
    rows = [
        (name, f"{f['accuracy']:.1%}", f"{f['right']} of {f['questions']}", f["training_s"], f"{_PUBLISHED[name]:.1%}")
        for name, f in found.items()
    ]
    return Result({"accuracy": found[max(found)]["accuracy"], **found}, [table(title, header, rows)])


def _folds(examples: Sequence[Example], folds: int) -> list[Split]:
    if folds > len(examples):
        raise InputError(f"--folds {folds} is more than the {len(examples)} questions")
    return [([e for i, e in enumerate(examples) if i % folds != fold], examples[fold::folds]) for fold in range(folds)]


def _measure(name: str, lexicon: Lexicon, splits: Sequence[Split], rounds: int, beam: int) -> dict[str, float]:
    right, questions, longest_s = 0, 0, 0.0
    with progress(name, rounds * sum(len(taught) for taught, _ in splits)) as advance:
        for taught, asked in splits:
            started = time.process_time()
            parser = train(lexicon, taught, rounds, beam, advance=advance, with_world=True)
            longest_s = max(longest_s, time.process_time() - started)
            right += sum(parser.answer(words, world) == answer for words, ((world, answer),) in asked)
            questions += len(asked)
    return {"accuracy": right / questions, "right": right, "questions": questions, "training_s": round(longest_s)}
