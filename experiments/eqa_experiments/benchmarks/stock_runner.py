"""Our navigator as a recurrent module in RLlib's stock env runner, to compare speeds with."""

from contextlib import ExitStack
from typing import Any

import torch

import eqa_agents.learning  # noqa: F401  (before Ray, which it keeps from starting by itself)

# isort: split
import ray
from ray.rllib.algorithms import AlgorithmConfig
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner

from eqa_agents.model import Model
from eqa_agents.navigators import Memory
from eqa_experiments.benchmarks.walks import Walk


class _Module(TorchRLModule):
    """Like `Pacman`, it reads a question only as its episode begins."""

    model_config: Any

    def setup(self) -> None:
        self.model: Model = self.model_config["model"]

    def get_initial_state(self) -> dict[str, Any]:
        tokens, named = self.model.read(["what"])
        memory = self.model.navigator.begin(tokens)._asdict()
        return {name: part[0].detach().float() for name, part in {**memory, "named": 0 * named}.items()}

    @torch.no_grad()
    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        model, navigator, state, seen = self.model, self.model.navigator, batch[Columns.STATE_IN], batch[Columns.OBS]
        question, named = state["question"].clone(), state["named"].long()
        if (new := named[:, 0] == 0).any():
            words = model.vocabulary.words
            tokens, named[new] = model.read(
                [" ".join(words[i] for i in row if i) for row in seen["question"][new, 0].tolist()]
            )
            question[new] = navigator.begin(tokens).question
        memory = Memory(question, state["planner"], state["move"].long(), state["run"].long())
        options, planner = navigator.consider(model.routes(seen["rgb"][:, 0].numpy(), named), memory)
        planned = ~options.may_repeat | (torch.rand(len(named)) >= options.repeat.sigmoid())
        moves = torch.where(planned, torch.multinomial(options.plan.softmax(dim=1), 1)[:, 0], options.previous)
        after = {**navigator.remember(memory, planner, moves, planned)._asdict(), "named": named}
        return {
            Columns.ACTIONS: torch.stack([moves, 0 * moves], dim=1)[:, None],
            Columns.STATE_OUT: {name: part.float() for name, part in after.items()},
        }


def stock_runner(model: Model, env: dict[str, Any], envs: int, steps: int, stack: ExitStack) -> Walk:
    """A remote one on one thread, like ours. Ray must be running."""
    config: AlgorithmConfig = PPOConfig()
    config.environment("eqa_envs:EmbodiedQA-v0", env_config=env)
    config.env_runners(num_envs_per_env_runner=envs, gym_env_vectorize_mode="vector_entry_point")
    config.rl_module(rl_module_spec=RLModuleSpec(_Module, model_config={"model": model, "max_seq_len": steps}))
    runner: Any = ray.remote(num_cpus=0)(SingleAgentEnvRunner).remote(config=config, worker_index=1)
    stack.callback(ray.kill, runner)
    ray.get(runner.apply.remote(lambda _: torch.set_num_threads(1)))
    return lambda: sum(map(len, ray.get(runner.sample.remote(num_timesteps=envs * steps))))
