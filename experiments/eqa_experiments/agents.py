"""Finding the agent that a name stands for."""

import importlib
import inspect
import pkgutil
import re
import sys
from pathlib import Path

from eqa.errors import InputError
from eqa_envs.baselines import GUESSERS, Expert, Guesser
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.protocol import Agent


def load_agent(name: str, dataset: Dataset) -> tuple[Agent, frozenset[str]]:
    """A built-in agent, a run folder's, or a user's `module:Class`; and the layouts it is known to have trained on."""
    if name in GUESSERS:
        return Guesser(dataset, GUESSERS[name]), frozenset(
            house.layout_key for house in dataset.description.houses if house.split == "train"
        )
    if name == "expert":
        return Expert(), frozenset()
    if Path(name).is_dir():
        # Imported here so that the other agents need not wait for torch.
        from eqa_agents.model import best_device
        from eqa_agents.pacman import Pacman
        from eqa_agents.run import load_model, read_run

        return Pacman(load_model(name).to(best_device())), frozenset(read_run(Path(name)).trained_layouts)
    if re.fullmatch(r"\w[\w.]*:\w+", name):
        return _users_agent(name), frozenset()
    raise InputError(
        f"{name}: no such run folder; an agent is one, module:Class, or {', '.join([*GUESSERS, 'expert'])}"
    )


def _users_agent(name: str) -> Agent:
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    importlib.invalidate_caches()
    try:
        factory = pkgutil.resolve_name(name)
        inspect.signature(factory).bind()
    except (ImportError, AttributeError, TypeError) as error:
        raise InputError(f"{name}: cannot be imported, or called without arguments ({error})") from error
    agent = factory()
    if not isinstance(agent, Agent):
        raise InputError(f"{name}: an agent needs sensors, frame_size, reset, act and answer; see docs/evaluation.md")
    return agent
