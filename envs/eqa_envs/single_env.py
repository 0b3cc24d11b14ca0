"""The single env: a view of a vector env of one."""

from typing import Any

import gymnasium
import numpy as np

from eqa.errors import InputError
from eqa_envs.render.frames import Frames
from eqa_envs.render.top_down import Image
from eqa_envs.simulator import Ints
from eqa_envs.vector_env import EmbodiedQAVectorEnv

_ONLY_ROW = np.zeros(1, np.int64)


class EmbodiedQAEnv(gymnasium.Env[Frames, Ints]):
    """`EmbodiedQAVectorEnv`, whose docstring is the specification, without the batch axis or autoreset."""

    metadata = {key: EmbodiedQAVectorEnv.metadata[key] for key in ("render_modes", "render_fps")}  # noqa: RUF012

    vector_class = EmbodiedQAVectorEnv

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.vector = self.vector_class(num_envs=1, render_mode=render_mode, **settings)
        self.dataset, self.render_mode = self.vector.dataset, render_mode
        self.observation_space = self.vector.single_observation_space
        self.action_space = self.vector.single_action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Frames, dict[str, Any]]:
        super().reset(seed=seed)
        observation, info = self.vector.reset(seed=seed, options=options)
        return _first(observation), _first_info(info)

    def step(self, action: Ints) -> tuple[Frames, float, bool, bool, dict[str, Any]]:
        if self.vector.simulator.ended(_ONLY_ROW)[0]:
            raise InputError("the episode has ended; call reset()")
        observation, reward, stopped, timed_out, info = self.vector.step(np.asarray(action)[None])
        return _first(observation), reward.item(), stopped.item(), timed_out.item(), _first_info(info)

    def expert_action(self) -> Ints:
        """What the expert would do, with the true answer."""
        return self.vector.expert_actions()[0]

    def render(self) -> Any:
        views = self.vector.render()
        return views[0] if views else None

    def top_down(self, size: int = 480) -> Image:
        """The house from above, with the agent."""
        return self.vector.top_down(0, size)

    def close(self) -> None:
        self.vector.close()


def _first(observation: Frames) -> Frames:
    return {name: array[0] for name, array in observation.items()}


def _first_info(info: dict[str, Any]) -> dict[str, Any]:
    return {name: array.item() for name, array in info.items() if name[0] != "_"}
