"""The labels that imitation learns from.

The expert knows the map, and no frame shows what it knows: an imitator of it dithers, and never learns to search.
So until the evidence has been seen, the teacher prefers moves that the pupil could have chosen by itself.
"""

import numpy as np

from eqa_envs.navigation.motion import HEADINGS, LEFT, RIGHT, STOP
from eqa_envs.simulator import Ints, Simulator
from eqa_envs.vector_env import EmbodiedQAVectorEnv

_TURNS_IN_VIEW = 4
_LOOK_AROUND_TURNS = HEADINGS - 2 * _TURNS_IN_VIEW
_NO_TOUR = -1


class Teacher:
    """For a batch of episodes that has just begun.

    One that `explores` looks all around, and then tours the house until it is in the evidence's room. It takes its
    tour from one of the house's `room_count` questions, and in a house with none it goes straight there.
    """

    def __init__(self, env: EmbodiedQAVectorEnv, explores: bool) -> None:
        self._simulator, dataset, count = env.simulator, env.dataset, env.num_envs
        self._explores, self._last_moves, self._turned = explores, np.full(count, STOP), np.zeros(count, np.int64)
        self._guide = Simulator(env.simulator.scenes, dataset.tasks, dataset.camera, count, rewards=False)
        self._touring = np.zeros(count, bool)
        if explores:
            tours, numbers = (
                np.full(len(dataset.description.houses), _NO_TOUR),
                dataset.select("train", types=["room_count"]),
            )
            tours[dataset.tasks.questions["house"][numbers]] = numbers
            episodes = env.simulator.state["episode"].copy()
            episodes["question"] = tours[env.simulator.state["pose"]["house"]]
            self._touring = episodes["question"] != _NO_TOUR
            self._guide.begin(np.flatnonzero(self._touring), episodes[self._touring])

    def advise(self, rows: Ints) -> Ints:
        state, last = self._simulator.state[rows], self._last_moves[rows]
        searching, at_start = state["unseen"] != 0, state["walked_m"] == 0
        self._touring[rows] &= searching & (self._guide.state["unseen"][rows] != 0)
        moves, turns = np.full((2, len(rows)), STOP)
        guided = self._touring[rows] & ~state["in_room"]
        moves[guided], turns[guided] = self._guide.expert(rows[guided])
        unguided = moves == STOP
        moves[unguided], turns[unguided] = self._simulator.expert(rows[unguided])

        out_of_view = searching & (np.abs(turns) > _TURNS_IN_VIEW)
        turning_around = out_of_view & (np.abs(turns) > 2 * _TURNS_IN_VIEW) & ((last == LEFT) | (last == RIGHT))
        moves[turning_around] = last[turning_around]
        looking = searching & (self._turned[rows] < _LOOK_AROUND_TURNS) if self._explores else out_of_view
        moves[at_start & looking] = LEFT
        return moves

    def follow(self, rows: Ints, moves: Ints) -> None:
        """Take in the moves that are made."""
        self._last_moves[rows] = moves
        self._turned[rows] += (moves == LEFT).astype(int) - (moves == RIGHT)
        touring = self._touring[rows]
        self._guide.step(rows[touring], moves[touring], np.zeros(touring.sum(), np.int64))
