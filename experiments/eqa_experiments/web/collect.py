"""The Collect page. It is sent frames and the question, and nothing that tells where to go or what is true."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, TypeAdapter

from eqa.errors import InputError
from eqa.files import Record
from eqa.questions.free_text import match_answer
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.demonstrations import Attempt, Participant
from eqa_envs.navigation.motion import LETTERS, MOVES, STOP
from eqa_envs.protocol import Briefing, Decision
from eqa_envs.rollout import Step, env_for, offered_answers, rollout
from eqa_envs.simulator import Ints
from eqa_experiments.web.collection import Collection, Unfinished
from eqa_experiments.web.session import Move, Reply
from eqa_experiments.web.views import ROW, Viewer


class Join(Record):
    """A newcomer is given no question until `begin`, so that merely opening a link takes none."""

    type: Literal["join"]
    participant: Participant
    begin: bool = False


class Input(Record):
    """`turn` is the one that the page shows, so that a late input cannot land on the next question."""

    turn: int
    by_hand: bool = False


class Go(Input):
    type: Literal["move"]
    move: Move


class Answer(Input):
    type: Literal["answer"]
    answer: str


class CollectSession:
    """The collection is the record. A session only follows it, so any number may serve one participant."""

    messages: ClassVar[TypeAdapter[Any]] = TypeAdapter(Annotated[Join | Go | Answer, Field(discriminator="type")])

    def __init__(self, collection: Collection) -> None:
        self._collection, self._participant = collection, ""
        self._follower: Follower | None = None

    def handle(self, message: Join | Go | Answer) -> Reply:
        if isinstance(message, Join):
            if not (message.begin or self._collection.knows(message.participant)):
                return {"type": "welcome"}
            self._participant = message.participant
        elif not self._participant:
            raise InputError("Join first.")
        with self._collection.lock(self._participant):
            saved = False
            if not isinstance(message, Join) and message.turn == self._turn:
                saved = self._apply(message)
            return {**self._state(), "saved": saved}

    def close(self) -> None:
        """Everything is saved already."""

    @property
    def _turn(self) -> int:
        return self._collection.finished(self._participant) + 1

    def _apply(self, message: Go | Answer) -> bool:
        """Whether this finished a demonstration."""
        if (attempt := self._collection.attempt(self._participant)) is None:
            return False
        may_move = self._steps_left(attempt) > 0
        if isinstance(message, Go):
            if may_move:
                self._collection.note(attempt.after(LETTERS[MOVES.index(message.move)], message.by_hand))
            return False
        if message.answer not in offered_answers(self._collection.dataset):
            raise InputError("Choose one of the listed answers.")
        self._collection.finish(attempt.after(LETTERS[STOP] * may_move, message.by_hand), message.answer)
        return True

    def _state(self) -> Reply:
        collection = self._collection
        if (attempt := collection.attempt(self._participant)) is None:
            return {"type": "done", "code": collection.code(self._participant) if self._turn > 1 else None}
        self._follower = follower = self._follower or Follower(collection.dataset)
        follower.follow(attempt)
        return {
            "type": "view",
            "turn": self._turn,
            "question": collection.dataset.summaries[attempt.number].question,
            "choices": follower.choices,
            # A longer limit would give away the length of the expert's walk.
            "steps_left": min(self._steps_left(attempt), 1000),
            "blocked": follower.viewer.blocked,
            "frame": follower.viewer.frame(),
        }

    def _steps_left(self, attempt: Unfinished) -> int:
        limits = self._collection.dataset.questions.episodes[attempt.start]["limit"]
        return int(limits[attempt.number]) - len(attempt.moves)


class Follower:
    """An agent that makes an attempt's moves in the rollout loop, as they come."""

    sensors: tuple[str, ...] = ()
    frame_size = (1, 1)

    def __init__(self, dataset: Dataset) -> None:
        self._env = env_for(self, dataset, 1, backend="cpu", threads=1)
        self.viewer = Viewer(self._env.simulator, dataset.camera)
        self._episode: tuple[str, int, str] | None = None
        self._made, self._steps = "", iter(list[Step]())
        self.choices: list[str] = []

    def follow(self, attempt: Attempt) -> None:
        """Catch up with an attempt, from its start if it is another than the last."""
        if (episode := (attempt.participant, attempt.number, attempt.start)) != self._episode:
            self._episode, self._made, self._steps = episode, "", self._begin(attempt)
            self.choices = choices_for(self._env.dataset, attempt.number)
        for letter in attempt.moves[len(self._made) :]:
            self._made += letter
            next(self._steps)

    def rehearse(self) -> None:
        """Compile or load the kernels now, so that the first participant need not wait for them."""
        self._env.reset()
        self.viewer.frame()

    def reset(self, briefing: Briefing) -> None:
        """The person has read the question."""

    def act(self, rows: Ints, observation: dict[str, NDArray[Any]]) -> Decision:
        return Decision([LETTERS.index(self._made[-1])])

    def answer(self, rows: Ints) -> list[str]:
        """Nothing is judged until `eqa eval`."""
        return [""]

    def _begin(self, attempt: Attempt) -> Iterator[Step]:
        episodes = self._env.dataset.episodes(np.array([attempt.number]), attempt.start)
        # The loop begins the episode only at the first move, and the person must see the start before that.
        self._env.simulator.begin(ROW, episodes)
        return rollout(self._env, self, episodes, np.zeros(1, np.uint64))


def choices_for(dataset: Dataset, number: int) -> list[str]:
    """Every answer of the kind that the wording asks for, such as all colours; or all, if the kind is misjudged."""
    asked, answers = dataset.summaries[number], offered_answers(dataset)
    fitting = [answer for answer in answers if match_answer(answer, asked.question, answers) == answer]
    return sorted(fitting if asked.answer in fitting else answers, key=lambda a: a.zfill(4) if a.isdigit() else a)
