"""The planner-controller navigator, and the base for a user's own.

The planner, a GRU, picks a move. After each step the controller, which has no memory, looks at
the new frame and either repeats the move or hands back. The planner's state advances only when it
acts, so it spans a long walk in few updates.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from eqa.errors import InputError
from eqa.plugins import is_plugin_name, load_plugin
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


class Navigator(nn.Module):
    """Chooses moves from the frozen CNN's features. A subclass needs only `__init__`, `start` and `forward`.

    `__init__` gets the settings, the number of words and the width of a frame's features.
    """

    longest_run = 1

    def start(self, tokens: Tensor) -> Tensor:
        """The memory (n, ...) at the start of episodes, from their questions' padded tokens (n, length)."""
        raise NotImplementedError

    def forward(self, features: Tensor, last_move: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Logits over the four moves (n, 4), and the new memory. At first the last move is `NO_MOVE`."""
        raise NotImplementedError

    def begin(self, tokens: Tensor) -> Memory:
        return self._fresh(tokens, self.start(tokens))

    def consider(self, route: Tensor, memory: Memory) -> tuple[Options, Tensor]:
        """The options at a frame, and the planner's state should it act."""
        return self._consider(self._embed(route), memory)

    def remember(self, memory: Memory, planner: Tensor, moves: Tensor, planned: Tensor) -> Memory:
        """The memory after `moves`, of which those that are `planned` were the planner's."""
        planner = torch.where(planned.view(-1, *[1] * (planner.ndim - 1)), planner, memory.planner)
        return Memory(memory.question, planner, moves, torch.where(planned, 1, memory.run + 1))

    def replay(self, tokens: Tensor, route: Tensor, moves: Tensor, planned: Tensor) -> Options:
        """The options at every step of recorded episodes, given as (n, time, ...)."""
        memory, steps = self.begin(tokens), []
        for time, image in enumerate(self._embed(route).unbind(dim=1)):
            options, planner = self._consider(image, memory)
            memory = self.remember(memory, planner, moves[:, time], planned[:, time])
            steps.append(options)
        return Options(*(torch.stack(parts, dim=1) for parts in zip(*steps, strict=True)))

    def _fresh(self, question: Tensor, planner: Tensor) -> Memory:
        ones = torch.ones(len(question), dtype=torch.int64, device=question.device)
        return Memory(question, planner.clone(), ones * NO_MOVE, ones * self.longest_run)

    def _embed(self, route: Tensor) -> Tensor:
        return route

    def _consider(self, image: Tensor, memory: Memory) -> tuple[Options, Tensor]:
        logits, state = self(image, memory.move, memory.planner)
        if logits.shape != (len(image), len(MOVES)) or state.shape != memory.planner.shape:
            raise InputError(
                f"{type(self).__name__}.forward must return logits of shape {(len(image), len(MOVES))} and a memory of "
                f"shape {tuple(memory.planner.shape)}, not {tuple(logits.shape)} and {tuple(state.shape)}"
            )
        return Options(logits, logits.new_zeros(len(logits)), memory.run < self.longest_run, memory.move), state


class PlannerController(Navigator):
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
        question = self.question(tokens)
        return self._fresh(question, question.new_zeros(len(tokens), self.planner.hidden_size))

    def _embed(self, route: Tensor) -> Tensor:
        return self.image(route)

    def _consider(self, image: Tensor, memory: Memory) -> tuple[Options, Tensor]:
        move = self.move(memory.move)
        planner = self.planner(torch.cat([image, memory.question, move], dim=1), memory.planner)
        repeat = self.controller(torch.cat([image, move, memory.planner], dim=1))[:, 0]
        return Options(self.choose(planner), repeat, memory.run < self.longest_run, memory.move), planner


def make_navigator(settings: ModelSettings, words: int, route_size: int) -> Navigator:
    name = settings.navigator
    kind = PlannerController if name == "pacman" else load_plugin(name) if is_plugin_name(name) else None
    if not (isinstance(kind, type) and issubclass(kind, Navigator)):
        raise InputError(f"{name}: a navigator is pacman, or module:Class for a subclass of {__name__}.Navigator")
    return kind(settings, words, route_size)
