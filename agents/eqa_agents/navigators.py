"""The planner-controller navigator.

The planner, a GRU, picks a move. After each step the controller, which has no memory, looks at
the new frame and either repeats the move or hands back. The planner's state advances only when it
acts, so it spans a long walk in few updates.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from eqa_agents.language import QuestionEncoder
from eqa_agents.settings import ModelSettings
from eqa_envs.navigation.motion import MOVES

NO_MOVE = len(MOVES)


class Memory(NamedTuple):
    """What the navigator carries from step to step, for n episodes."""

    question: Tensor  # (n, question_size)
    planner: Tensor  # (n, planner_size)
    move: Tensor  # (n,): the last move
    run: Tensor  # (n,): the steps since the planner acted


class Options(NamedTuple):
    """What each level would do at a step. In a replay, each has a time axis after the first."""

    plan: Tensor  # (n, moves): the planner's logits
    repeat: Tensor  # (n,): the controller's logit for repeating
    may_repeat: Tensor  # (n,): false where the controller must hand back
    previous: Tensor  # (n,): the move that it would repeat


class PlannerController(nn.Module):
    def __init__(self, settings: ModelSettings, words: int, route_size: int) -> None:
        super().__init__()
        s, self.longest_run = settings, settings.longest_run
        self.question = QuestionEncoder(words, s.question_size, s.question_layers)
        self.image = nn.Sequential(nn.Linear(route_size, s.image_size), nn.ReLU())
        self.move = nn.Embedding(NO_MOVE + 1, s.move_size)
        self.planner = nn.GRUCell(s.image_size + s.question_size + s.move_size, s.planner_size)
        self.choose = nn.Linear(s.planner_size, len(MOVES))
        self.controller = nn.Sequential(
            nn.Linear(s.image_size + s.move_size + s.planner_size, s.controller_size),
            nn.ReLU(),
            nn.Linear(s.controller_size, 1),
        )

    def begin(self, tokens: Tensor) -> Memory:
        question, ones = self.question(tokens), torch.ones_like(tokens[:, 0])
        planner = question.new_zeros(len(tokens), self.planner.hidden_size)
        return Memory(question, planner, ones * NO_MOVE, ones * self.longest_run)

    def consider(self, route: Tensor, memory: Memory) -> tuple[Options, Tensor]:
        """The options at a frame, and the planner's state should it act."""
        return self._consider(self.image(route), memory)

    def remember(self, memory: Memory, planner: Tensor, moves: Tensor, planned: Tensor) -> Memory:
        """The memory after `moves`, of which those that are `planned` were the planner's."""
        planner = torch.where(planned[:, None], planner, memory.planner)
        return Memory(memory.question, planner, moves, torch.where(planned, 1, memory.run + 1))

    def replay(self, tokens: Tensor, route: Tensor, moves: Tensor, planned: Tensor) -> Options:
        """The options at every step of recorded episodes, given as (n, time, ...)."""
        memory, steps = self.begin(tokens), []
        for time, image in enumerate(self.image(route).unbind(dim=1)):
            options, planner = self._consider(image, memory)
            memory = self.remember(memory, planner, moves[:, time], planned[:, time])
            steps.append(options)
        return Options(*(torch.stack(parts, dim=1) for parts in zip(*steps, strict=True)))

    def _consider(self, image: Tensor, memory: Memory) -> tuple[Options, Tensor]:
        move = self.move(memory.move)
        planner = self.planner(torch.cat([image, memory.question, move], dim=1), memory.planner)
        repeat = self.controller(torch.cat([image, move, memory.planner], dim=1))[:, 0]
        return Options(self.choose(planner), repeat, memory.run < self.longest_run, memory.move), planner
