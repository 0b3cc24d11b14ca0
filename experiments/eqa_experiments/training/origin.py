"""What a run is: describing a new one, recognising an old one, and taking weights from another."""

from dataclasses import dataclass
from pathlib import Path

from eqa.errors import InputError
from eqa.files import digest
from eqa.house.model import BUILDING_CLASSES
from eqa.questions.vocabulary import FIRST_REAL_ID
from eqa_agents.concepts import Lexicon
from eqa_agents.model import Model
from eqa_agents.run import WEIGHTS, Run, Weights, read_run, read_weights
from eqa_agents.settings import TrainSettings
from eqa_envs.datasets.dataset import Dataset
from eqa_experiments.console import complain
from eqa_experiments.training.configuration import flattened
from eqa_experiments.training.folder import versions


@dataclass(frozen=True)
class Donor:
    """Another run, whose weights a new one starts from."""

    folder: Path
    run: Run
    weights: Weights
    digest: str

    @staticmethod
    def at(folder: Path) -> Donor:
        run = read_run(folder)
        return Donor(folder, run, read_weights(folder, run), digest((folder / WEIGHTS).read_bytes()))

    def give(self, model: Model, to_train: set[str]) -> list[str]:
        """Fill in the parts that it has, and name those that are trained. One that is `to_train` need not fit."""
        taken = []
        for name, part in model.named_children():
            prefix = f"{name}."
            theirs = {k.removeprefix(prefix): v for k, v in self.weights.tensors.items() if k.startswith(prefix)}
            fits = {k: v.shape for k, v in theirs.items()} == {k: v.shape for k, v in part.state_dict().items()}
            if fits:
                part.load_state_dict(theirs)
            if name not in self.weights.trained:
                continue
            if fits:
                taken.append(name)
            elif name in to_train:
                complain(f"the {name} of {self.folder} has other sizes, so this run's starts afresh")
            else:
                changes = differences(self.run.settings.model.model_dump(), model.settings.model_dump())
                raise InputError(f"{self.folder}: its {name} does not fit these settings ({changes})")
        return taken


def describe(dataset: Dataset, settings: TrainSettings, donor: Donor | None, demonstrations: str | None = None) -> Run:
    layouts = {house.layout_key for house in dataset.description.houses if house.split == "train"}
    return Run(
        dataset_fingerprint=dataset.fingerprint,
        settings=settings,
        started_from=donor.digest if donor else None,
        demonstrations=demonstrations,
        versions=versions(),
        vocabulary=donor.run.vocabulary if donor else _lexicon(dataset),
        trained_layouts=tuple(sorted(layouts.union(donor.run.trained_layouts if donor else ()))),
    )


def check_same(
    out: Path, stored: Run, dataset: Dataset, settings: TrainSettings, donor: Donor | None, demonstrations: str | None
) -> None:
    if stored.dataset_fingerprint != dataset.fingerprint:
        other = f"another dataset ({stored.dataset_fingerprint}, and {dataset.folder} is {dataset.fingerprint})"
    elif changes := differences(stored.settings.model_dump(), settings.model_dump()):
        other = f"other settings ({changes})"
    elif demonstrations != stored.demonstrations:
        other = "other demonstrations" if stored.demonstrations else "no demonstrations"
    elif donor and donor.digest != stored.started_from:
        raise InputError(
            f"{out}: had other first weights than {donor.folder} has; leave --weights out to go on with it"
        )
    else:
        return
    raise InputError(f"{out}: holds a run with {other}; choose another --out")


def differences(theirs: dict[str, object], ours: dict[str, object]) -> str:
    was, now = flattened(theirs), flattened(ours)
    return "; ".join(f"{key} is {was[key]} there and {now[key]} here" for key in now if was[key] != now[key])


def _lexicon(dataset: Dataset) -> Lexicon:
    """The CNN gets an output only for the classes that it will see."""
    houses, known = [house for house in dataset.description.houses if house.split == "train"], dataset.vocabulary
    present = {obj.category for house in houses for obj in dataset.house(house.id).objects} | set(BUILDING_CLASSES)
    classes = known.classes[:FIRST_REAL_ID] + tuple(name for name in known.classes[FIRST_REAL_ID:] if name in present)
    return Lexicon(words=known.words, answers=known.answers, classes=classes)
