"""Stage 4: REINFORCE, as an RLlib algorithm. Remote runners play whole episodes, and the learners go over them once."""

import logging
import warnings
from copy import deepcopy
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import torch
from ray.rllib.algorithms import AlgorithmConfig
from ray.rllib.core import COMPONENT_LEARNER, COMPONENT_OPTIMIZER, DEFAULT_MODULE_ID
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, EPISODE_RETURN_MEAN, NUM_ENV_STEPS_SAMPLED_LIFETIME
from torch import Tensor
from torch.nn import functional

from eqa_agents.learning.cluster import Contained
from eqa_agents.learning.crew import Crew, send_code_of
from eqa_agents.learning.descent import check_finite
from eqa_agents.learning.returns import Baseline, attempt
from eqa_agents.learning.runner import Runner
from eqa_agents.learning.stage import Job, Report, Stage, iteration_rng
from eqa_agents.learning.trajectories import join, replay
from eqa_agents.learning.validation import validate_navigator
from eqa_agents.model import Model
from eqa_agents.navigators import Navigator, Options
from eqa_agents.settings import TrainSettings

_SMOOTHING = 0.2
_PROMOTION_SHARE = 0.1


class NavigatorModule(TorchRLModule):
    """The part that learns. The CNN and the answerer are frozen."""

    navigator: Navigator
    model_config: Any

    def setup(self) -> None:
        self.navigator = deepcopy(self.model_config["navigator"]).train()

    def _forward_train(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        return replay(self.navigator, batch)._asdict()


class ReinforceLearner(TorchLearner):
    def compute_loss_for_module(self, *, module_id: Any, config: Any, batch: Any, fwd_out: Any) -> Tensor:
        chances = log_chances(Options(**fwd_out), batch["moves"], batch["planned"])
        loss: Tensor = -(chances * batch["advantages"])[batch["alive"]].mean()
        check_finite(loss)
        return loss


def log_chances(options: Options, moves: Tensor, planned: Tensor) -> Tensor:
    """The log probability of all that was chosen at each step, by controller and planner."""
    control = functional.logsigmoid(torch.where(planned, -options.repeat, options.repeat))
    planning = options.plan.log_softmax(dim=-1).gather(-1, moves[..., None])[..., 0]
    return options.may_repeat * control + planned * planning


class ReinforceConfig(AlgorithmConfig):
    def get_default_learner_class(self) -> Any:
        return ReinforceLearner

    def get_default_rl_module_spec(self) -> RLModuleSpec:
        return RLModuleSpec(NavigatorModule)


@dataclass
class _Course:
    """How far the algorithm has got. Starts move back as the smoothed return passes a threshold."""

    share: float
    smoothed_return: float = 0.0
    iterations: int = 0


class Reinforce(Contained):
    """Trains `model`'s navigator in place. The crew's runners become its env runners, and end with it."""

    config: Any
    metrics: Any
    env_runner_group: Any
    learner_group: Any

    def __init__(self, model: Model, settings: TrainSettings, crew: Crew) -> None:
        self._model, self._settings, self._crew = model, settings, crew
        self._course, self._baseline = _Course(settings.first_share), Baseline()
        gpus = crew.resources.gpus_per_learner if settings.learners else int(model.device.type == "cuda")
        if settings.learners:
            send_code_of(model.navigator)
            crew.await_room(settings.learners, settings.learners * gpus)
        config = ReinforceConfig(type(self))
        config.env_runners(env_runner_cls=Runner, num_env_runners=0)
        config.learners(num_learners=settings.learners, num_gpus_per_learner=gpus, num_cpus_per_learner=1)
        config.training(lr=settings.reinforce.learning_rate, grad_clip=1.0)
        navigator = deepcopy(model.navigator).cpu()
        config.rl_module(rl_module_spec=RLModuleSpec(NavigatorModule, model_config={"navigator": navigator}))
        config.debugging(log_sys_usage=False)
        config._dont_auto_sync_env_runner_states = True
        # RLlib warns about its own deprecated parts, and that its current API is in use.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            logging.getLogger("ray.rllib").setLevel(logging.ERROR)
            super().__init__(config)
        self.env_runner_group.reset(crew.runners)

    @classmethod
    def get_default_config(cls) -> ReinforceConfig:
        return ReinforceConfig(cls)

    def training_step(self) -> None:
        settings, course = self._settings, self._course
        tasks = [partial(attempt, settings, course.iterations, n + 1, course.share) for n in range(settings.workers)]
        parts, endings = zip(*self._crew.map(tasks, self._model), strict=True)
        played, ended = join(parts), join(endings)
        played["advantages"], steps = self._baseline.advantages(played), int(played["alive"].sum())

        order = iteration_rng(settings.seed, "reinforce", course.iterations).permutation(len(played["alive"]))
        batch = MultiAgentBatch({DEFAULT_MODULE_ID: SampleBatch({k: v[order] for k, v in played.items()})}, steps)
        size = max(min(settings.reinforce.batch, len(order)) // max(settings.learners, 1), 1)
        self.learner_group.update(batch=batch, minibatch_size=size)
        weights = self.learner_group.get_weights()[DEFAULT_MODULE_ID]
        self._model.navigator.load_state_dict(
            {k.removeprefix("navigator."): torch.tensor(v) for k, v in weights.items()}
        )

        report = {"share_of_walk": course.share} | {name: float(values.mean()) for name, values in ended.items()}
        for name, value in report.items():
            self.metrics.log_value((ENV_RUNNER_RESULTS, name), value, window=1)
        self.metrics.log_value((ENV_RUNNER_RESULTS, "steps"), steps, window=1)
        self.metrics.log_value((ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME), steps, reduce="lifetime_sum")
        course.iterations += 1
        course.smoothed_return += _SMOOTHING * (report[EPISODE_RETURN_MEAN] - course.smoothed_return)
        if course.smoothed_return > settings.promotion_return:
            course.share, course.smoothed_return = min(course.share + _PROMOTION_SHARE, 1.0), 0.0

    def progress(self) -> dict[str, Any]:
        """All but the weights that it needs to go on exactly. RLlib's own checkpoints are pickles."""
        learner = self.learner_group.get_state(components=f"{COMPONENT_LEARNER}/{COMPONENT_OPTIMIZER}")
        optimiser = learner[COMPONENT_LEARNER][COMPONENT_OPTIMIZER]
        return deepcopy({"optimiser": optimiser, "course": asdict(self._course), "baseline": asdict(self._baseline)})

    def resume(self, progress: dict[str, Any]) -> None:
        progress = deepcopy(progress)
        self.learner_group.set_state({COMPONENT_LEARNER: {COMPONENT_OPTIMIZER: progress["optimiser"]}})
        self._course, self._baseline = _Course(**progress["course"]), Baseline(**progress["baseline"])

    def cleanup(self) -> None:
        # Otherwise RLlib would wait for each runner to stop, even one that has nowhere to run.
        self.env_runner_group.reset([])
        super().cleanup()


class Reinforcement(Stage):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._algorithm = Reinforce(job.model, job.settings, job.crew())

    def iterate(self, iteration: int, spent: int) -> Report:
        result = self._algorithm.train()[ENV_RUNNER_RESULTS]
        del result[NUM_ENV_STEPS_SAMPLED_LIFETIME]
        return {name: float(value) for name, value in result.items()} | {"steps": spent + int(result["steps"])}

    def validate(self) -> Report:
        return validate_navigator(self.job)

    def state(self) -> dict[str, Any]:
        return self._algorithm.progress()

    def restore(self, state: dict[str, Any]) -> None:
        self._algorithm.resume(state)

    def close(self) -> None:
        self._algorithm.stop()
