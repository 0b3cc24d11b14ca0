"""Our vector envs as Stable-Baselines3 wants them. It needs the `sb3` extra."""

from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from eqa_envs.vector_env import EmbodiedQAVectorEnv


class SB3VecEnv(VecEnv):
    """Resets within the step that ends an episode, and gives each env its own `info`."""

    def __init__(self, env: EmbodiedQAVectorEnv) -> None:
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Any:
        observation, _ = self.env.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observation

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observation, rewards, stopped, timed_out, info = self.env.step(self._actions)
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": flag} for flag in timed_out.tolist()]
        rows, fresh = self.env.reset_ended()
        for row in rows:
            last = {name: array[row].copy() for name, array in observation.items()}
            infos[row] |= {"terminal_observation": last, "is_success": info["success"][row]}
        for name, array in observation.items():
            array[rows] = fresh[name]
        return observation, rewards.astype(np.float32), stopped | timed_out, infos

    def get_images(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """The envs are one object, so this sets it for all."""
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        result = getattr(self.env, method_name)(*args, **kwargs)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: Any = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
