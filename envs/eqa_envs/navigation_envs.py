"""Going to a named object or room, in the houses and from the starts of a dataset's questions."""

import re
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from eqa.errors import InputError
from eqa_envs.navigation.motion import MOVES
from eqa_envs.simulator import Ints
from eqa_envs.single_env import EmbodiedQAEnv
from eqa_envs.state import NO_ANSWER, ROOM, TARGET, Tasks
from eqa_envs.vector_env import EmbodiedQAVectorEnv


class ObjectNavVectorEnv(EmbodiedQAVectorEnv):
    """Stop within 2 m of a named object, with it in view. Otherwise as `EmbodiedQAVectorEnv`, except:

    Action: `Discrete(4)`, a move. Observation: `question` holds an instruction, such as "go to the sofa"
    or "go to the sofa in the bedroom", that fits one object. Reward: the 2.5 is for success.
    """

    _TYPES: ClassVar[tuple[str, ...]] = ("location", "color", "color_room")
    _GOAL = re.compile(r"what (?:room|color) is the (.+?)(?: located in)?\?")
    _AIM = TARGET

    def expert_actions(self) -> Ints:
        """What the expert would do in each env: (num_envs,)."""
        return super().expert_actions()[:, 0]

    def _task(self, split: str, start: str) -> tuple[Ints, Tasks, Ints]:
        questions = self.dataset.tasks.questions.copy()
        questions["answer"], questions["aim"], questions["places"] = NO_ANSWER, self._AIM, 1
        goals = (self._GOAL.fullmatch(q.question) for q in self.dataset.summaries)
        tokens = self.dataset.vocabulary.encode([f"go to the {goal[1]}" if goal else "" for goal in goals])
        return self.dataset.select(split, start, self._TYPES), Tasks(questions, self.dataset.tasks.places), tokens

    def _single_action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(len(MOVES))

    def _checked(self, actions: Any) -> Ints:
        moves = np.asarray(actions)
        if (
            moves.shape != (self.num_envs,)
            or moves.dtype.kind not in "iu"
            or (moves.astype(np.uint64) >= len(MOVES)).any()
        ):
            raise InputError(f"an action is an integer from 0 to 3, for each of {self.num_envs} envs; got {moves!r}")
        return np.array([moves, moves], np.int64)


class RoomNavVectorEnv(ObjectNavVectorEnv):
    """Stop anywhere in a named room: "go to the kitchen". Otherwise as `ObjectNavVectorEnv`.

    The room is the only one of its type, and starts are at least 3 m from it. Only `anywhere` starts exist.
    """

    _TYPES = ("existence", "logical", "count", "distance")
    _GOAL = re.compile(r".* in the (.+)\?")
    _AIM = ROOM


class ObjectNavEnv(EmbodiedQAEnv):
    vector_class = ObjectNavVectorEnv


class RoomNavEnv(EmbodiedQAEnv):
    vector_class = RoomNavVectorEnv
