"""REINFORCE's RLlib module and env runner.

RLlib's stock runner spends more on episode objects and connectors than our env does on a step.
This one plays whole batches through `rollout` and returns arrays.
"""

from typing import Any

import numpy as np
import ray
import safetensors.torch
import torch
from gymnasium import spaces
from ray.rllib.core import COMPONENT_RL_MODULE, DEFAULT_MODULE_ID
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env import INPUT_ENV_SPACES
from ray.rllib.env.env_runner import EnvRunner

from eqa_agents.learning.practice import Practice, iteration_rng
from eqa_agents.learning.trajectories import Trajectories, record
from eqa_agents.model import Model
from eqa_agents.navigators import Navigator
from eqa_agents.pacman import Pacman
from eqa_envs.navigation.motion import MOVES


def model_from(model_config: Any) -> Model:
    """The model that `reinforce_config` described."""
    model = Model(model_config["settings"], model_config["vocabulary"])
    model.load_state_dict(safetensors.torch.load(model_config["weights"]))
    return model


class NavigatorModule(TorchRLModule):
    """The part that learns. The CNN and the answerer are frozen, and stay with the runners."""

    navigator: Navigator

    def setup(self) -> None:
        self.navigator = model_from(self.model_config).navigator.train()

    def _forward_train(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        return self.navigator.replay(batch["tokens"], batch["route"], batch["moves"], batch["planned"])._asdict()


class RolloutRunner(EnvRunner):
    """Holds a vector env and a copy of the model, on one core."""

    def __init__(self, *, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        torch.set_num_threads(1)
        self._seed, self._model = config.seed, model_from(config.rl_module_spec.model_config)
        dataset, frame_size = config.env_config["dataset"], self._model.settings.frame_size
        self._practice = Practice(dataset, frame_size, config.num_envs_per_env_runner, threads=1)
        self.env = self._practice.env  # type: ignore[assignment]

    def sample(self, *, iteration: int = 0, share: float = 0.0, **kwargs: Any) -> Trajectories:
        """One episode from each env, started in the last `share` of the expert's walk."""
        agent = Pacman(self._model, temperature=1.0)
        rng = iteration_rng(self._seed or 0, "reinforce", iteration, self.worker_index)
        played = record(agent, self._practice.play(agent, share, rng))
        for name in ("correct", "success"):
            played[name] = played["alive"] & self._practice.env.simulator.state[name][:, None]
        return played

    def set_state(self, state: Any) -> None:
        """Take the learner's weights. RLlib sends them, or a reference to them, among other things."""
        if modules := _fetched(state).get(COMPONENT_RL_MODULE):
            weights = _fetched(modules)[DEFAULT_MODULE_ID]
            self._model.load_state_dict({name: torch.tensor(array) for name, array in weights.items()}, strict=False)

    def get_spaces(self) -> dict[str, Any]:
        route = spaces.Box(-np.inf, np.inf, (self._model.vision.route_size,))
        return dict.fromkeys((INPUT_ENV_SPACES, DEFAULT_MODULE_ID), (route, spaces.Discrete(len(MOVES))))

    def assert_healthy(self) -> None:
        """A runner whose constructor returned is healthy."""

    def stop(self) -> None:
        self._practice.env.close()


def _fetched(value: Any) -> Any:
    return ray.get(value) if isinstance(value, ray.ObjectRef) else value
