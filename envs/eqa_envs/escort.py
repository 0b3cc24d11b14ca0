"""Standing between the rollout loop and an agent that is being evaluated."""

import traceback
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqa.errors import InputError
from eqa_envs.protocol import Agent, Briefing, Decision
from eqa_envs.rollout import AgentError, checked
from eqa_envs.simulator import Ints


class Escort:
    """Deals out several moves one at a time, counts `calls` to `act`, and turns a crash into an `AgentError`.

    With `walks`, one for each row, the agent is led along those whatever it decides. If it has a method
    `follow(rows, moves)`, that is told the moves that are really made.
    """

    def __init__(self, agent: Agent, walks: Sequence[Sequence[int]] | None = None) -> None:
        self._agent, self._walks = agent, walks
        self.sensors, self.frame_size = agent.sensors, agent.frame_size

    def reset(self, briefing: Briefing) -> None:
        count = len(briefing.questions)
        self.calls, self._waiting = np.zeros(count, np.int64), np.zeros(count, bool)
        self._notes = np.full(count, "", object)
        self._queues: dict[int, deque[int]] = defaultdict(deque)
        _guarded(self._agent.reset, np.arange(count), briefing)

    def act(self, rows: Ints, observation: dict[str, NDArray[Any]]) -> Decision:
        moves, due = np.empty(len(rows), np.int64), ~self._waiting[rows]
        for index, row in zip(np.flatnonzero(~due), rows[~due].tolist(), strict=True):
            moves[index], self._waiting[row] = self._queues[row].popleft(), bool(self._queues[row])
        if due.any():
            seen = observation if due.all() else {name: array[due] for name, array in observation.items()}
            moves[due] = self._ask(rows[due], seen)
        if self._walks is not None:
            moves[:] = [self._walks[row][self.calls[row] - 1] for row in rows]
            if follow := getattr(self._agent, "follow", None):
                _guarded(follow, rows, rows.copy(), moves.copy())
        return Decision(moves, self._notes[rows].tolist())

    def answer(self, rows: Ints) -> Any:
        return _guarded(self._agent.answer, rows, rows.copy())

    def _ask(self, rows: Ints, observation: dict[str, NDArray[Any]]) -> Ints:
        decision = _guarded(self._agent.act, rows, rows.copy(), observation)
        self.calls[rows] += 1
        if isinstance(decision, Decision) and _has_plans(decision.moves, len(rows)):
            plans = [plan if np.iterable(plan) else [plan] for plan in decision.moves]  # type: ignore[union-attr]
            firsts = [self._queue(row, list(plan)) for row, plan in zip(rows.tolist(), plans, strict=True)]
            decision = Decision(firsts, decision.notes)
        moves, notes = checked(decision, rows)
        self._notes[rows] = "" if notes is None or self._walks is not None else notes
        return moves

    def _queue(self, row: int, plan: list[Any]) -> int:
        if not plan:
            raise AgentError("gave an empty list of moves", [row])
        first, *rest = checked(Decision(plan), np.full(len(plan), row))[0].tolist()
        if self._walks is None:
            self._queues[row].extend(rest)
            self._waiting[row] = bool(rest)
        return first


def _has_plans(moves: Any, count: int) -> bool:
    if isinstance(moves, list | tuple):
        return len(moves) == count and any(map(np.iterable, moves))
    return np.ndim(moves) == 2 and len(moves) == count


def _guarded(method: Callable[..., Any], rows: Ints, *arguments: Any) -> Any:
    try:
        return method(*arguments)
    except InputError:
        raise
    except Exception as error:
        # The first frame is this one, and the second the agent's own method.
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == frames[min(1, len(frames) - 1)].filename][-1]
        raise AgentError(f"raised {error!r} at {own.filename}, line {own.lineno}", rows) from error
