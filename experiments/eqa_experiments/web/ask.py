"""The Ask page. It asks for each step when it has shown the last, so a slow page never falls behind."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, TypeAdapter

from eqa.errors import InputError
from eqa.files import Record
from eqa.house.model import House
from eqa.questions.english.answering import Asked, Declined, ask_house
from eqa.questions.templates import V1_TYPES, propose_questions
from eqa_envs.escort import Escort
from eqa_envs.navigation.motion import MOVES, STOP, TURN_DEG
from eqa_envs.questions import step_limit
from eqa_envs.rollout import as_scores, offered_answers
from eqa_experiments.agents import Entrant, load_agent
from eqa_experiments.asking import Ranking, Walk
from eqa_experiments.web.explore import Houses, Open, Site, Stroll
from eqa_experiments.web.session import Reply
from eqa_experiments.web.views import ROW

MAX_QUESTION_LENGTH = 300
_STEPS_PER_ANSWER = 5


class Ask(Record):
    """`house` and `agent` are places in the page's lists. Another `seed` gives another start."""

    type: Literal["ask"]
    house: int
    agent: int
    text: str = Field(max_length=MAX_QUESTION_LENGTH)
    seed: int = Field(default=0, ge=0, lt=2**32)


class Next(Record):
    type: Literal["next"]


class WatchedWalk(Walk):
    """A walk that is shown step by step, with what the agent would answer if it stopped now."""

    def __init__(self, asked: Asked, entrant: Entrant, seed: int, site: Site) -> None:
        super().__init__(asked, entrant, seed)
        self._stroll = Stroll(site, self.start.x, self.start.z, self.start.yaw_deg // TURN_DEG)
        self._steps = iter(self)
        self._so_far: Ranking = ()
        self._limit = step_limit("anywhere", self.start.expert_steps)

    @property
    def ended(self) -> bool:
        return bool(self.moments) and (self.moments[-1].move == STOP or len(self.moments) == self._limit)

    def advance(self) -> None:
        self._stroll.go(next(self._steps).move)
        if not self.ended and len(self.moments) % _STEPS_PER_ANSWER == 1:
            # The protocol promises an answer only at the end.
            with suppress(InputError):
                given, answers = Escort(self._agent).answer(ROW), offered_answers(self.dataset)
                self._so_far = self._ranked(as_scores(given, ROW, [self.wording], answers)[0])

    def show(self) -> Reply:
        last, house = self.moments[-1] if self.moments else None, self._stroll.site.house
        return {
            "type": "walk",
            "reading": self._asked.reading.words,
            "truth": self._asked.truth,
            "in_sight": self.in_sight,
            "step": len(self.moments),
            "doing": ", ".join(filter(None, [MOVES[last.move], last.note])) if last else "",
            "ranking": self.ranking if self.ended else self._so_far,
            "ended": self.ended,
            **self._stroll.show(marks=[place.point(house) for place in self.question.evidence]),
        }

    def close(self) -> None:
        self._steps.close()  # type: ignore[attr-defined]
        self.__exit__()


class AskSession:
    """An agent remembers its episode, so each session loads its own."""

    messages: ClassVar[TypeAdapter[Any]] = TypeAdapter(Annotated[Open | Ask | Next, Field(discriminator="type")])

    def __init__(self, houses: Houses, agents: Sequence[str]) -> None:
        self._houses, self._agents = houses, agents
        self._loaded: dict[int, Entrant] = {}
        self._walk: WatchedWalk | None = None

    def handle(self, message: Open | Ask | Next) -> Reply:
        if isinstance(message, Next):
            return self._next()
        self.close()
        site = self._houses.site(message.house)
        if isinstance(message, Open):
            return {"type": "house", "examples": _examples(site.house), **Stroll(site, *site.entry).show()}
        try:
            self._walk = WatchedWalk(
                ask_house(message.text, site.house), self._agent(message.agent), message.seed, site
            )
        except Declined as reason:
            return {"type": "declined", "text": str(reason)}
        return self._walk.show()

    def close(self) -> None:
        if self._walk:
            self._walk.close()
        self._walk = None

    def _next(self) -> Reply:
        if self._walk is None or self._walk.ended:
            raise InputError("Ask a question first.")
        try:
            self._walk.advance()
        except InputError:
            self.close()
            raise
        return self._walk.show()

    def _agent(self, number: int) -> Entrant:
        if not 0 <= number < len(self._agents):
            raise InputError("There is no such agent.")
        if number not in self._loaded:
            self._loaded[number] = load_agent(self._agents[number])
        return self._loaded[number]


def _examples(house: House) -> list[str]:
    """A question of each of the original's types that this house can answer."""
    proposals = list(propose_questions(house, types=V1_TYPES))
    Random(house.id).shuffle(proposals)
    return sorted({proposal.type: proposal.question for proposal in proposals}.values())
