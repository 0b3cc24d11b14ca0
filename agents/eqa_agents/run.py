"""Reading a run folder: `run.json` says what is trained, and `weights.safetensors` is the best that has come of it."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from torch import Tensor

from eqa.errors import InputError
from eqa.files import Record, digest, read_json, validate_versioned
from eqa.plugins import is_plugin_name, lies_within
from eqa_agents.checkpoint import load_tree
from eqa_agents.concepts import Lexicon
from eqa_agents.model import Model
from eqa_agents.settings import StageName, TrainSettings

DESCRIPTION, WEIGHTS = "run.json", "weights.safetensors"
PART_OF = {"pretrain": "vision", "answerer": "answerer", "imitation": "navigator", "reinforce": "navigator"}
"""The part of a model that each stage trains."""

logger = logging.getLogger(__name__)


class Run(Record):
    """`trained_layouts` are the layout keys of the houses that it learns from, or that its first weights did.

    `started_from` is a digest of those weights, if they came from another run, and `demonstrations` of the recorded
    walks that it imitates.
    """

    format: Literal["eqa-run"] = "eqa-run"
    version: Literal[1] = 1
    dataset_fingerprint: str
    settings: TrainSettings
    started_from: str | None = None
    demonstrations: str | None = None
    versions: dict[str, str]
    vocabulary: Lexicon
    trained_layouts: tuple[str, ...]

    @property
    def key(self) -> str:
        """Its files carry this. Only what was written counts, so that a setting added later leaves it unchanged."""
        return digest(self.model_dump_json(exclude_unset=True).encode())


@dataclass(frozen=True)
class Weights:
    """`trained` names the parts that a stage has finished with. `unfinished` is the stage that was under way."""

    tensors: dict[str, Tensor]
    trained: list[str]
    unfinished: StageName | None


def read_run(folder: Path) -> Run:
    path = folder / DESCRIPTION
    if not path.is_file():
        raise InputError(f"{folder}: not a run folder (it has no {DESCRIPTION}); make one with `eqa train`")
    return validate_versioned(Run, read_json(path), str(path), "make one with `eqa train`")


def read_weights(folder: Path, run: Run) -> Weights:
    if not (path := folder / WEIGHTS).exists():
        raise InputError(f"{folder}: has no {WEIGHTS}; run `eqa train` again to go on")
    return Weights(**load_tree(path, run.key, "`eqa train` writes it anew from the run's checkpoint"))


def load_model(folder: Path | str, rest: Path | None = None) -> Model:
    """A run's model, on the CPU. If the folder holds only a navigator, the run `rest` has the other parts."""
    run = read_run(folder := Path(folder))
    weights, name = read_weights(folder, run), run.settings.model.navigator
    if is_plugin_name(name) and lies_within(name, folder):
        raise InputError(f"{folder}: names the navigator {name} inside itself; if you trust that code, move it out")
    model = Model(run.settings.model, run.vocabulary)
    untrained = [part for part in dict.fromkeys(PART_OF.values()) if part not in weights.trained]
    if untrained and weights.unfinished:
        raise InputError(
            f"{folder}: training stopped in its {weights.unfinished} stage; run `eqa train` again to go on"
        )
    if untrained:
        logger.warning("%s: its %s has not been trained", folder, " and its ".join(untrained))
    elif weights.unfinished:
        logger.warning(
            "%s: its %s stage is unfinished, so these are the best weights so far", folder, weights.unfinished
        )
    shared = read_weights(rest, read_run(rest)).tensors if rest else {}
    try:
        model.load_state_dict({k: v for k, v in shared.items() if not k.startswith("navigator.")} | weights.tensors)
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()
        raise InputError(f"{folder / WEIGHTS}: does not fit {run.settings.model.navigator} ({cause})") from error
    return model
