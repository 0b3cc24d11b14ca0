"""Putting any question about any house to an agent: the truth, the walk, and the agent's answers."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from eqa.questions.english.answering import Asked, Declined
from eqa.questions.templates import Proposal
from eqa_envs.baselines import Expert, Guesser
from eqa_envs.datasets.single import single_question
from eqa_envs.datasets.staging import stage_somehow
from eqa_envs.escort import Escort
from eqa_envs.navigation.motion import spell
from eqa_envs.outcomes import Outcome, ranking_of
from eqa_envs.randomness import seed_of
from eqa_envs.render.camera import Camera
from eqa_envs.rollout import env_for, offered_answers, rollout
from eqa_experiments.agents import Entrant
from eqa_experiments.video import write_video

_START = "anywhere"

Ranking = tuple[tuple[str, float], ...]


class Moment(NamedTuple):
    """A move (0 forward, 1 left, 2 right, 3 stop), the agent's note on it, and the pose that it led to."""

    move: int
    note: str
    x: float
    z: float
    yaw_deg: float


def wording_for(entrant: Entrant, asked: Asked) -> str:
    """What the agent is told. One that learned from a dataset knows only the templates, and is spared the rest."""
    if not (entrant.trained_layouts or isinstance(entrant.agent, Guesser)):
        return asked.text.encode(errors="replace").decode()
    if asked.reading.template is None:
        raise Declined(f"this agent knows only what a dataset asks, not {asked.reading.words!r}; ask the expert")
    return asked.reading.template


class Walk:
    """One agent's episode on one question. Iterate over it to play; `ranking` is then its answers, best first.

    Use it in a `with` block. `in_sight` is False if some of the evidence cannot be seen from any free floor.
    """

    def __init__(self, asked: Asked, entrant: Entrant, seed: int = 0) -> None:
        self._asked, self._agent, self._seed = asked, entrant.agent, seed
        self.wording = wording_for(entrant, asked)
        proposal = Proposal("asked", self.wording, asked.reading.program, asked.truth, asked.evidence, None)
        self.question, self.in_sight = stage_somehow(asked.house, proposal, Camera(), seed)
        self.start = self.question.starts[_START]
        self._scratch = tempfile.TemporaryDirectory()
        self.dataset = single_question(asked.house, self.question, Camera(), Path(self._scratch.name))
        self.moments: list[Moment] = []
        self.ranking: Ranking = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._scratch.cleanup()

    def __iter__(self) -> Iterator[Moment]:
        self.moments = []
        episodes, seeds = self.dataset.episodes(np.zeros(1, np.int64), _START), [seed_of(self.wording, self._seed)]
        with closing(env_for(self._agent, self.dataset, 1, backend="cpu", threads=1)) as env:
            if isinstance(self._agent, Expert):
                self._agent.env = env
            for step in rollout(env, Escort(self._agent), episodes, np.array(seeds, np.uint64)):
                pose = env.simulator.positions(step.rows)[0].tolist()
                self.moments.append(Moment(int(step.moves[0]), step.notes[0] if step.notes else "", *pose))
                if step.ended[0]:
                    self.ranking = self._ranked(step.scores[0])
                yield self.moments[-1]

    def film(self, path: Path) -> None:
        """Write the video of a walk that has been played."""
        outcome = Outcome(
            number=0,
            **self.question.model_dump(include={"id", "house", "type"}),
            question=self._asked.reading.words,
            truth=self._asked.truth,
            start=_START,
            moves=spell(np.array([moment.move for moment in self.moments])),
            notes={time: moment.note for time, moment in enumerate(self.moments)},
            ranking=self.ranking,
            scores={},
        )
        write_video(outcome, self.dataset, path)

    def _ranked(self, scores: NDArray[np.float64]) -> Ranking:
        if isinstance(self._agent, Expert):
            return ((self._asked.truth, 1.0),)
        if not np.isfinite(scores).any():
            return ()
        are_chances = scores.min() >= 0 and scores.sum() <= 1 + 1e-6
        chances = scores if are_chances else softmax(scores)
        return ranking_of(np.where(chances > 0, chances, -np.inf), offered_answers(self.dataset))
