"""The planner-controller navigator, its two baselines, and the base for a user's own.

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
_REACTIVE_FRAMES = 5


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
        planner = select(planned, planner, memory.planner)
        return Memory(memory.question, planner, moves, torch.where(planned, 1, memory.run + 1))

    def replay(self, memory: Memory, route: Tensor, moves: Tensor, planned: Tensor) -> Options:
        """The options at every step of recorded stretches, given as (n, time, ...), from the memory before them."""
        steps = []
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
        return self._planning(logits, memory), state

    def _planning(self, logits: Tensor, memory: Memory) -> Options:
        return Options(logits, logits.new_zeros(len(logits)), memory.run < self.longest_run, memory.move)


def select(rows: Tensor, chosen: Tensor, others: Tensor) -> Tensor:
    """`torch.where` along the first axis."""
    return torch.where(rows.view(-1, *[1] * (chosen.ndim - 1)), chosen, others)


class _Embedding(Navigator):
    """The built-in navigators embed the question, the frame and the last move alike."""

    def __init__(self, settings: ModelSettings, words: int, route_size: int, memory_shape: tuple[int, ...]) -> None:
        super().__init__()
        self.question = QuestionEncoder(words, settings.question_size, settings.question_layers)
        self.image = nn.Sequential(nn.Linear(route_size, settings.image_size), nn.ReLU())
        self.move, self._memory_shape = nn.Embedding(NO_MOVE + 1, settings.move_size), memory_shape

    def begin(self, tokens: Tensor) -> Memory:
        question = self.question(tokens)
        return self._fresh(question, question.new_zeros(len(tokens), *self._memory_shape))

    def _embed(self, route: Tensor) -> Tensor:
        return self.image(route)


class PlannerController(_Embedding):
    def __init__(self, settings: ModelSettings, words: int, route_size: int) -> None:
        super().__init__(s := settings, words, route_size, (s.planner_size,))
        self.longest_run = s.longest_run
        self.planner = nn.GRUCell(s.image_size + s.question_size + s.move_size, s.planner_size)
        self.choose = nn.Linear(s.planner_size, len(MOVES))
        self.controller = nn.Sequential(
            nn.Linear(s.image_size + s.move_size + s.planner_size, s.controller_size),
            nn.ReLU(),
            nn.Linear(s.controller_size, 1),
        )

    def _consider(self, image: Tensor, memory: Memory) -> tuple[Options, Tensor]:
        move = self.move(memory.move)
        planner = self.planner(torch.cat([image, memory.question, move], dim=1), memory.planner)
        repeat = self.controller(torch.cat([image, move, memory.planner], dim=1))[:, 0]
        return Options(self.choose(planner), repeat, memory.run < self.longest_run, memory.move), planner


class Lstm(_Embedding):
    """Recurrent, with no controller: it decides every step."""

    def __init__(self, settings: ModelSettings, words: int, route_size: int) -> None:
        super().__init__(s := settings, words, route_size, (2, s.planner_size))
        self.cell = nn.LSTMCell(s.image_size + s.question_size + s.move_size, s.planner_size)
        self.choose = nn.Linear(s.planner_size, len(MOVES))

    def _consider(self, image: Tensor, memory: Memory) -> tuple[Options, Tensor]:
        inputs = torch.cat([image, memory.question, self.move(memory.move)], dim=1)
        state = self.cell(inputs, memory.planner.unbind(dim=1))
        return self._planning(self.choose(state[0]), memory), torch.stack(state, dim=1)


class Reactive(_Embedding):
    """Goes by the last few frames and the question, and knows nothing of its own moves."""

    def __init__(self, settings: ModelSettings, words: int, route_size: int) -> None:
        super().__init__(s := settings, words, route_size, (_REACTIVE_FRAMES, s.image_size))
        del self.move
        hidden = nn.Linear(_REACTIVE_FRAMES * s.image_size + s.question_size, s.planner_size)
        self.choose = nn.Sequential(hidden, nn.ReLU(), nn.Linear(s.planner_size, len(MOVES)))

    def _consider(self, image: Tensor, memory: Memory) -> tuple[Options, Tensor]:
        recent = torch.cat([image[:, None], memory.planner[:, :-1]], dim=1)
        return self._planning(self.choose(torch.cat([recent.flatten(1), memory.question], dim=1)), memory), recent


_BUILT_IN = {"pacman": PlannerController, "lstm": Lstm, "reactive": Reactive}


def make_navigator(settings: ModelSettings, words: int, route_size: int) -> Navigator:
    name = settings.navigator
    kind = load_plugin(name) if is_plugin_name(name) else _BUILT_IN.get(name)
    if not (isinstance(kind, type) and issubclass(kind, Navigator)):
        raise InputError(
            f"{name}: a navigator is {', '.join(_BUILT_IN)}, or module:Class for a subclass of {__name__}.Navigator"
        )
    return kind(settings, words, route_size)
