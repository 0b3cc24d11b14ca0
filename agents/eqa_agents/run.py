"""A run folder: `run.json` says what was trained, and `weights.safetensors` how far it has got."""

from pathlib import Path
from typing import Literal

import safetensors.torch
from safetensors import SafetensorError, safe_open

from eqa.errors import InputError
from eqa.files import Record, read_json, validate_versioned, write_whole
from eqa.questions.vocabulary import Vocabulary
from eqa_agents.model import Model
from eqa_agents.settings import TrainSettings

STAGES = ("pretrain", "answerer", "imitation", "reinforce")
DESCRIPTION, WEIGHTS, METRICS = "run.json", "weights.safetensors", "metrics.jsonl"


class Run(Record):
    """`trained_layouts` are the layout keys of the houses that it learns from."""

    format: Literal["eqa-run"] = "eqa-run"
    version: Literal[1] = 1
    dataset_fingerprint: str
    settings: TrainSettings
    vocabulary: Vocabulary
    trained_layouts: tuple[str, ...]


def read_run(folder: Path) -> Run:
    path = folder / DESCRIPTION
    if not path.is_file():
        raise InputError(f"{folder}: not a run folder (it has no {DESCRIPTION}); make one with `eqa train`")
    return validate_versioned(Run, read_json(path), str(path), "make one with `eqa train`")


def weights_of(model: Model, stages_done: int = 0) -> bytes:
    """The content of a weights file."""
    tensors = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    return safetensors.torch.save(tensors, {"stages_done": str(stages_done)})


def save_weights(folder: Path, model: Model, stages_done: int) -> None:
    write_whole(folder / WEIGHTS, weights_of(model, stages_done))


def load_weights(folder: Path, model: Model) -> int:
    """Fill a model from a run folder, and return how many stages are done: 0 if it has no weights yet."""
    path = folder / WEIGHTS
    if not path.exists():
        return 0
    try:
        model.load_state_dict(safetensors.torch.load_file(path))
        with safe_open(path, "pt") as file:
            return int((file.metadata() or {})["stages_done"])
    except (SafetensorError, RuntimeError, KeyError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path}: damaged, or not this run's weights ({cause}); remove it to train again") from error


def load_model(folder: Path | str) -> Model:
    """The model of a finished run, on the CPU."""
    run = read_run(Path(folder))
    model = Model(run.settings.model, run.vocabulary)
    if (done := load_weights(Path(folder), model)) < len(STAGES):
        raise InputError(f"{folder}: training stopped before its {STAGES[done]} stage; run `eqa train` again to go on")
    return model
