"""Finding the agent that a name stands for."""

import inspect
from dataclasses import dataclass, replace
from pathlib import Path

from eqa.errors import InputError
from eqa.files import digest
from eqa.plugins import is_plugin_name, load_plugin
from eqa_agents import SHIPPED
from eqa_envs.baselines import GUESSERS, Expert, Guesser
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.datasets.starter import open_dataset
from eqa_envs.protocol import Agent


@dataclass(frozen=True)
class Entrant:
    """`version` changes when the agent does. Runs that differ only in their seed share a `family`."""

    agent: Agent
    family: str
    version: str = ""
    trained_layouts: frozenset[str] = frozenset()

    @property
    def privileges(self) -> tuple[str, ...]:
        """What it uses beyond RGB."""
        if isinstance(self.agent, Expert):
            return ("the map and the answer",)
        return tuple(name for name in self.agent.sensors if name != "rgb")


def load_agent(name: str, dataset: Dataset | None = None) -> Entrant:
    """A built-in agent, a run folder's, or a user's `module:Class`. Guessers learn from `dataset`, or the starter."""
    shipped = sorted(path.parent.name for path in SHIPPED.glob("*/run.json"))
    if name in (built_in := [*GUESSERS, "expert", *shipped]) and Path(name, "run.json").exists():
        raise InputError(f"{name}: is both a built-in agent and a run folder here; write ./{name} for the folder")
    if name in GUESSERS:
        return Entrant(Guesser(dataset or open_dataset(None), GUESSERS[name]), name)
    if name == "expert":
        return Entrant(Expert(), name)
    if name in shipped:
        rest = None if name == "pacman" else SHIPPED / "pacman"
        return replace(_trained_agent(SHIPPED / name, rest), family=name)
    if Path(name).is_dir():
        return _trained_agent(Path(name))
    if is_plugin_name(name):
        return _users_agent(name)
    raise InputError(f"{name}: no such run folder; an agent is one, module:Class, or {', '.join(built_in)}")


def _trained_agent(folder: Path, rest: Path | None = None) -> Entrant:
    # Imported here so that the other agents need not wait for torch.
    from eqa_agents.model import best_device
    from eqa_agents.pacman import Pacman
    from eqa_agents.run import WEIGHTS, load_model, read_run

    agent, run = Pacman(load_model(folder, rest).to(best_device())), read_run(folder)
    family = digest((run.dataset_fingerprint + run.settings.model_dump_json(exclude={"seed"})).encode())
    version = digest(
        run.model_dump_json().encode() + b"".join((at / WEIGHTS).read_bytes() for at in (folder, rest) if at)
    )
    return Entrant(agent, family, version, frozenset(run.trained_layouts))


def _users_agent(name: str) -> Entrant:
    factory = load_plugin(name)
    try:
        inspect.signature(factory).bind()
        source = Path(inspect.getfile(factory)).read_bytes()
    except TypeError as error:
        raise InputError(f"{name}: is not a class that can be called without arguments ({error})") from error
    agent = factory()
    if not isinstance(agent, Agent):
        raise InputError(f"{name}: an agent needs sensors, frame_size, reset, act and answer; see docs/evaluation.md")
    return Entrant(agent, f"{name} {digest(source)}", digest(source))
