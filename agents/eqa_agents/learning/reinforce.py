"""Stage 4: REINFORCE, as an RLlib algorithm. Remote runners play whole episodes; the learner makes one update."""

import logging
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import ray
import torch
from numpy.typing import NDArray
from ray.rllib.algorithms import AlgorithmConfig
from ray.rllib.core import COMPONENT_RL_MODULE, DEFAULT_MODULE_ID
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, EPISODE_RETURN_MEAN, NUM_ENV_STEPS_SAMPLED_LIFETIME
from torch import Tensor
from torch.nn import functional

from eqa_agents.learning.cluster import Contained, local_ray
from eqa_agents.learning.practice import Report
from eqa_agents.learning.runner import NavigatorModule, RolloutRunner
from eqa_agents.learning.trajectories import join
from eqa_agents.model import Model
from eqa_agents.navigators import Options
from eqa_agents.run import weights_of
from eqa_agents.settings import TrainSettings
from eqa_envs.datasets.dataset import Dataset

_SMOOTHING = 0.2
_PROMOTION_SHARE = 0.1


class ReinforceConfig(AlgorithmConfig):
    """`env_config["dataset"]` is the dataset, and the module spec's `model_config` holds the model."""

    def __init__(self, algo_class: type | None = None) -> None:
        super().__init__(algo_class or Reinforce)
        self.promotion_return = 1.5
        self.env_runners(
            env_runner_cls=RolloutRunner,
            create_local_env_runner=False,
            merge_env_runner_states=False,
            broadcast_env_runner_states=False,
        )
        # By default a fault that lasts is retried for hours, and looks like a hang.
        self.fault_tolerance(restart_failed_env_runners=False)
        self.debugging(log_sys_usage=False)

    def get_default_learner_class(self) -> Any:
        return ReinforceLearner

    def get_default_rl_module_spec(self) -> RLModuleSpec:
        return RLModuleSpec(NavigatorModule)


class ReinforceLearner(TorchLearner):
    def compute_loss_for_module(self, *, module_id: Any, config: Any, batch: Any, fwd_out: Any) -> Tensor:
        chances = log_chances(Options(**fwd_out), batch["moves"], batch["planned"])
        loss: Tensor = -(chances * batch["advantages"])[batch["alive"]].mean()
        if not loss.isfinite():
            raise FloatingPointError("the loss is not finite; the last finished stage's weights are intact")
        return loss


def log_chances(options: Options, moves: Tensor, planned: Tensor) -> Tensor:
    """The log probability of all that was chosen at each step, by controller and planner."""
    control = functional.logsigmoid(torch.where(planned, -options.repeat, options.repeat))
    planning = options.plan.log_softmax(dim=-1).gather(-1, moves[..., None])[..., 0]
    return options.may_repeat * control + planned * planning


def discounted_returns(rewards: NDArray[np.float32], discount: float) -> NDArray[np.float32]:
    """For rewards (episodes, time), the discounted sum from each step on."""
    returns = rewards.copy()
    for time in range(rewards.shape[1] - 2, -1, -1):
        returns[:, time] += discount * returns[:, time + 1]
    return returns


class Reinforce(Contained):
    """The baseline is a moving average of returns. Starts move back as the smoothed return passes a threshold."""

    config: Any
    metrics: Any
    env_runner_group: Any
    learner_group: Any

    @classmethod
    def get_default_config(cls) -> ReinforceConfig:
        return ReinforceConfig()

    def setup(self, config: Any) -> None:
        super().setup(config)
        self._share, self._smoothed_return = _PROMOTION_SHARE, 0.0
        self._baseline: float | None = None

    def training_step(self) -> None:
        weights = {COMPONENT_RL_MODULE: ray.put(self.learner_group.get_weights())}
        iteration, share = self.iteration, self._share

        def sample(runner: RolloutRunner) -> Any:
            runner.set_state(weights)
            return runner.sample(iteration=iteration, share=share)

        played = join(self.env_runner_group.foreach_env_runner(sample, local_env_runner=False))
        returns, steps = discounted_returns(played["rewards"], self.config.gamma), int(played["alive"].sum())
        mean = float(returns[played["alive"]].mean())
        baseline = mean if self._baseline is None else self._baseline
        batch = SampleBatch({**played, "advantages": returns - np.float32(baseline)})
        self.learner_group.update(batch=MultiAgentBatch({DEFAULT_MODULE_ID: batch}, steps))
        self._baseline = baseline + _SMOOTHING * (mean - baseline)

        episode_return = float(played["rewards"].sum(axis=1).mean())
        self._smoothed_return += _SMOOTHING * (episode_return - self._smoothed_return)
        if self._smoothed_return > self.config.promotion_return:
            self._share, self._smoothed_return = min(share + _PROMOTION_SHARE, 1.0), 0.0
        outcomes = {"accuracy": played["correct"][:, 0].mean(), "success": played["success"][:, 0].mean()}
        for name, value in {EPISODE_RETURN_MEAN: episode_return, "share_of_walk": share, **outcomes}.items():
            self.metrics.log_value((ENV_RUNNER_RESULTS, name), float(value), window=1)
        self.metrics.log_value((ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME), steps, reduce="lifetime_sum")


def reinforce_config(model: Model, dataset: Dataset, settings: TrainSettings) -> ReinforceConfig:
    """The RLlib configuration that goes on training `model`'s navigator."""
    described = {"settings": model.settings, "vocabulary": model.vocabulary, "weights": weights_of(model)}
    config = ReinforceConfig()
    config.environment("eqa_envs:EmbodiedQA-v0", env_config={"dataset": dataset})
    config.env_runners(num_env_runners=settings.workers, num_envs_per_env_runner=settings.reinforce.envs)
    config.learners(num_gpus_per_learner=int(model.device.type == "cuda"))
    config.training(lr=settings.reinforce.learning_rate, gamma=settings.discount, grad_clip=1.0)
    config.rl_module(rl_module_spec=RLModuleSpec(NavigatorModule, model_config=described))
    config.debugging(seed=settings.seed)
    config.promotion_return = settings.promotion_return
    return config


def reinforce(model: Model, dataset: Dataset, settings: TrainSettings) -> Iterator[Report]:
    """Train for the stage's budget, and put the navigator back in `model`."""
    with local_ray(settings.workers):
        # RLlib warns about its own deprecated parts, and that its current API is in use.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            logging.getLogger("ray.rllib").setLevel(logging.ERROR)
            algorithm = Reinforce(reinforce_config(model, dataset, settings))
        try:
            steps = 0
            while steps < settings.reinforce.steps:
                result = algorithm.train()[ENV_RUNNER_RESULTS]
                steps = int(result.pop(NUM_ENV_STEPS_SAMPLED_LIFETIME))
                yield {"steps": steps, **{name: float(value) for name, value in result.items()}}
            weights = algorithm.learner_group.get_weights()[DEFAULT_MODULE_ID]
            model.load_state_dict({name: torch.tensor(array) for name, array in weights.items()}, strict=False)
        finally:
            algorithm.stop()
