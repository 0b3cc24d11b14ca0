"""A model as an agent. It sees RGB frames and the question's text, and nothing else."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from eqa.questions.vocabulary import UNKNOWN_ID, translate
from eqa_agents.model import Model
from eqa_agents.navigators import Memory, Options
from eqa_envs.navigation.motion import STOP
from eqa_envs.protocol import Briefing, Decision
from eqa_envs.randomness import uniform
from eqa_envs.simulator import Ints

_ACTORS = np.array(["controller", "planner"], object)


class RecentFrames:
    """The last few frames of each episode. An episode with fewer repeats its own first."""

    def __init__(self, model: Model, episodes: int) -> None:
        width, height = model.settings.frame_size
        self._model, self._length = model, model.settings.answer_frames
        self._frames = np.empty((episodes, self._length, height, width, 3), np.uint8)
        self.steps = 0

    def add(self, rows: Ints, frames: NDArray[np.uint8]) -> None:
        if self.steps == 0:
            self._frames[rows] = frames[:, None]
        self._frames[rows, self.steps % self._length] = frames
        self.steps += 1

    @torch.no_grad()
    def looks(self, rows: Ints, named: Tensor) -> Tensor:
        """The answerer's input (rows, frames, look_size). Attention does not mind their order."""
        frames = torch.as_tensor(self._frames[rows], device=named.device).flatten(0, 1)
        return self._model.vision.look(frames, named.repeat_interleave(self._length)).unflatten(0, (len(rows), -1))


class Pacman:
    """After each `act`, `route` and `planned` hold that step's features and who chose each move."""

    sensors: tuple[str, ...] = ("rgb",)

    def __init__(self, model: Model, temperature: float | None = None) -> None:
        self.model, self.frame_size = model, model.settings.frame_size
        self._temperature = temperature or model.settings.temperature

    @torch.no_grad()
    def reset(self, briefing: Briefing) -> None:
        self.tokens, self._named = self.model.read(briefing.questions)
        self._memory, self._seeds = self.model.navigator.begin(self.tokens), briefing.seeds
        self._answer_ids = translate(briefing.answers, self.model.vocabulary.answers)
        self._recent = RecentFrames(self.model, len(briefing.questions))

    @torch.no_grad()
    def act(self, rows: Ints, observation: dict[str, NDArray[Any]]) -> Decision:
        navigator, index = self.model.navigator, torch.as_tensor(rows, device=self.model.device)
        self._recent.add(rows, observation["rgb"])
        self.route = self.model.vision.route(
            torch.as_tensor(observation["rgb"], device=index.device), self._named[index]
        )
        memory = Memory(*(part[index] for part in self._memory))
        options, planner = navigator.consider(self.route, memory)
        moves, self.planned = self.choose(rows, options)
        for whole, part in zip(self._memory, navigator.remember(memory, planner, moves, self.planned), strict=True):
            whole[index] = part
        return Decision(moves.cpu().numpy(), _ACTORS[self.planned.int().cpu().numpy()].tolist())

    def choose(self, rows: Ints, options: Options) -> tuple[Tensor, Tensor]:
        """Sample each row's move, and whether the planner made it, from the episode's own random stream."""
        draws = uniform(self._seeds[rows, None], 2 * self._recent.steps + np.arange(2))
        for_controller, for_planner = torch.as_tensor(draws.T, dtype=torch.float32, device=options.plan.device)
        planned = ~options.may_repeat | (for_controller >= (options.repeat / self._temperature).sigmoid())
        below = (options.plan / self._temperature).softmax(dim=1).cumsum(dim=1) <= for_planner[:, None]
        return torch.where(planned, below.sum(dim=1).clamp_max(STOP), options.previous), planned

    @torch.no_grad()
    def answer(self, rows: Ints) -> NDArray[np.float64]:
        """Probabilities; an answer that the model has never heard of gets 0."""
        logits = self.model.answerer(self.tokens[rows], self._recent.looks(rows, self._named[rows]))
        chances = logits.double().softmax(dim=1).cpu().numpy()
        return np.where(self._answer_ids == UNKNOWN_ID, 0.0, chances[:, self._answer_ids])
