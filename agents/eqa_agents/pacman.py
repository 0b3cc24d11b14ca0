"""A model as an agent. It sees RGB frames and the question's text, and nothing else."""

from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from eqa.questions.vocabulary import UNKNOWN_ID, translate
from eqa_agents.grounded import GroundedVision
from eqa_agents.model import Model
from eqa_agents.navigators import Memory, Options
from eqa_agents.trail import Trail
from eqa_envs.navigation.motion import STOP
from eqa_envs.protocol import Briefing, Decision
from eqa_envs.randomness import uniform
from eqa_envs.simulator import Ints

_ACTORS = np.array(["controller", "planner"], object)
_RECENCY = 1e-9


class KeptFrames:
    """The few frames of each episode that are worth most. An episode with fewer repeats its own first."""

    def __init__(self, model: Model, episodes: int) -> None:
        (width, height), length = model.settings.frame_size, model.settings.answer_frames
        self.frames = np.empty((episodes, length, height, width, 3), np.uint8)
        self._ranks = np.zeros((episodes, length))

    def add(self, rows: Ints, frames: NDArray[np.uint8], worth: NDArray[np.float32], step: int) -> None:
        ranks = worth.astype(float) + step * _RECENCY
        if not step:
            self.frames[rows], self._ranks[rows] = frames[:, None], -np.inf
        slots = self._ranks[rows].argmin(axis=1)
        better = ranks > self._ranks[rows, slots]
        where = rows[better], slots[better]
        self.frames[where], self._ranks[where] = frames[better], ranks[better]


class Pacman:
    """After each `act`, `route` is that step's features, `before` the memory that it met, and `planned` who chose."""

    sensors: tuple[str, ...] = ("rgb",)

    def __init__(self, model: Model, temperature: float | None = None) -> None:
        self.model, self.frame_size = model, model.settings.frame_size
        self._temperature = temperature or model.settings.temperature

    @torch.no_grad()
    def reset(self, briefing: Briefing) -> None:
        model, count, (width, height) = self.model, len(briefing.questions), self.frame_size
        self._asked = model.read(briefing.questions)
        self.tokens = (self._asked if model.settings.hears_question else model.read([""] * count))[0]
        self._memory, self._seeds = model.navigator.begin(self.tokens), briefing.seeds
        self._answer_ids = translate(briefing.answers, model.vocabulary.answers)
        self._kept, self._steps = KeptFrames(model, count), 0
        self.trail = Trail(count, cast(GroundedVision, model.vision)) if model.settings.trail else None
        self._last_frames = np.zeros((count, height, width, 3), np.uint8)
        self._routes = torch.zeros(count, model.vision.route_size, device=model.device)

    @torch.no_grad()
    def act(self, rows: Ints, observation: dict[str, NDArray[Any]]) -> Decision:
        navigator, index = self.model.navigator, torch.as_tensor(rows, device=self.model.device)
        self.route = self._perceive(rows, observation["rgb"])
        self.before = Memory(*(part[index] for part in self._memory))
        options, planner = navigator.consider(self.route, self.before)
        moves, self.planned = self.choose(rows, options)
        after = navigator.remember(self.before, planner, moves, self.planned)
        for whole, part in zip(self._memory, after, strict=True):
            whole[index] = part
        self.follow(rows, made := moves.cpu().numpy())
        self._steps += 1
        return Decision(made, _ACTORS[self.planned.int().cpu().numpy()].tolist())

    def follow(self, rows: Ints, moves: Ints) -> None:
        """Take in the moves that are made, which are another's when it is led."""
        if self.trail:
            self.trail.moves[rows] = moves

    def choose(self, rows: Ints, options: Options) -> tuple[Tensor, Tensor]:
        """Sample each row's move, and whether the planner made it, from the episode's own random stream."""
        draws = uniform(self._seeds[rows, None], 2 * self._steps + np.arange(2))
        for_controller, for_planner = torch.as_tensor(draws.T, dtype=torch.float32, device=options.plan.device)
        planned = ~options.may_repeat | (for_controller >= (options.repeat / self._temperature).sigmoid())
        below = (options.plan / self._temperature).softmax(dim=1).cumsum(dim=1) <= for_planner[:, None]
        return torch.where(planned, below.sum(dim=1).clamp_max(STOP), options.previous), planned

    @torch.no_grad()
    def answer(self, rows: Ints) -> NDArray[np.float64]:
        """Probabilities; an answer that the model has never heard of gets 0."""
        tokens, named = (each[rows] for each in self._asked)
        logits = self.model.answerer(tokens, self.model.looks(self._kept.frames[rows], named))
        chances = logits.double().softmax(dim=1).cpu().numpy()
        return np.where(self._answer_ids == UNKNOWN_ID, 0.0, chances[:, self._answer_ids])

    def _perceive(self, rows: Ints, frames: NDArray[np.uint8]) -> Tensor:
        """A frame that has not changed is not looked at again, nor with a trail one that has changed little."""
        unchanged = (frames == self._last_frames[rows]).reshape(len(rows), -1).all(axis=1) & (self._steps > 0)
        self._last_frames[rows] = frames
        due = self.trail.advance(rows, unchanged) if self.trail else ~unchanged
        if due.any():
            self._see(rows[due], frames[due])
        route = self._routes[rows]
        if not self.trail:
            return route
        return torch.cat([route, torch.as_tensor(self.trail.features(rows), device=route.device)], dim=1)

    def _see(self, rows: Ints, frames: NDArray[np.uint8]) -> None:
        vision, route = self.model.vision, self.model.routes(frames, self._asked[1][rows])
        # The answerer hears the question even if the navigator does not.
        self._kept.add(rows, frames, vision.worth(route).cpu().numpy(), self._steps)
        route = self._routes[rows] = route if self.model.settings.hears_question else vision.untold(route)
        if self.trail:
            self.trail.look(rows, route)
