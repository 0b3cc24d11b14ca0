"""What RLlib's own PPO needs to run on our vector envs: its default models refuse dict observations."""

from typing import Any

import gymnasium
import torch
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.distribution.torch.torch_distribution import TorchMultiCategorical
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor, nn

from eqa.questions.vocabulary import PADDING_ID
from eqa_agents.learning.cluster import Contained

_WIDTH = 128


class PixelsAndWords(TorchRLModule, ValueFunctionAPI):
    """A small CNN over `rgb`, and the mean of the `question`'s word embeddings. It has no memory."""

    observation_space: Any
    action_space: Any

    def setup(self) -> None:
        self.image = nn.Sequential(
            nn.Conv2d(3, 16, 4, stride=4),
            nn.ReLU(),
            nn.Conv2d(16, 32, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.AdaptiveAvgPool2d(4),
            nn.Flatten(),
            nn.Linear(32 * 4 * 4, _WIDTH),
        )
        words = int(self.observation_space["question"].high.max()) + 1
        self.words = nn.EmbeddingBag(words, _WIDTH, padding_idx=PADDING_ID)
        self.mix = nn.Sequential(nn.ReLU(), nn.Linear(2 * _WIDTH, _WIDTH), nn.ReLU())
        self.policy = nn.Linear(_WIDTH, gymnasium.spaces.flatdim(self.action_space))
        self.value = nn.Linear(_WIDTH, 1)
        if isinstance(self.action_space, gymnasium.spaces.MultiDiscrete):
            choices: Any = TorchMultiCategorical.get_partial_dist_cls(input_lens=list(self.action_space.nvec))  # type: ignore[misc]
            self.action_dist_cls = choices

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        return {Columns.ACTION_DIST_INPUTS: self.policy(self._embed(batch))}

    def _forward_train(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        embeddings = self._embed(batch)
        return {Columns.ACTION_DIST_INPUTS: self.policy(embeddings), Columns.EMBEDDINGS: embeddings}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        return self.value(self._embed(batch) if embeddings is None else embeddings)[:, 0]

    def _embed(self, batch: dict[str, Any]) -> Tensor:
        seen = batch[Columns.OBS]
        image = self.image(seen["rgb"].permute(0, 3, 1, 2) / 255 - 0.5)
        return self.mix(torch.cat([image, self.words(seen["question"].long())], dim=1))


class ContainedPPO(Contained, PPO):
    """RLlib's PPO, unchanged but for `Contained`."""


def ppo_config(env_id: str = "eqa_envs:EmbodiedQA-v0", **settings: Any) -> PPOConfig:
    """A configuration in which each runner holds one of our vector envs, made with `settings`."""
    config = PPOConfig(ContainedPPO)
    config.environment(env_id, env_config={"sensors": ("rgb",), "threads": 1, **settings})
    config.env_runners(gym_env_vectorize_mode="vector_entry_point")
    config.rl_module(rl_module_spec=RLModuleSpec(PixelsAndWords))
    return config
