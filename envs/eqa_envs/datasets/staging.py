"""From a house's proposed questions to ones that can be played: viewpoints, starts and the expert's walks."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from eqa.errors import InputError
from eqa.house.free_space import CELL_M
from eqa.house.model import House
from eqa.house.probes import Probe, find_probes
from eqa.questions.templates import V1_TYPES, Proposal
from eqa_envs.navigation.motion import HEADINGS, TURN_DEG, spell
from eqa_envs.navigation.viewpoints import ViewpointFinder
from eqa_envs.questions import ANYWHERE_M, MAX_PLACES, Place, Question, Start, step_limit
from eqa_envs.randomness import seed_of, uniform
from eqa_envs.render.camera import Camera
from eqa_envs.scenes import Scenes
from eqa_envs.simulator import Simulator
from eqa_envs.state import EPISODE, make_tasks

_ACTIONS_BACK = {"t10": 10, "t30": 30, "t50": 50}
_DRAWS = 32
_ROW = np.zeros(1, np.int64)
_LONGEST_WALK = 6000

Points = NDArray[np.float64]


class Staged(NamedTuple):
    """`tally` counts questions that were `unseen` or `startless`, and `starts` tried and `failed` by the expert."""

    questions: list[Question]
    tally: Counter[str]


class _Walk(NamedTuple):
    start: Start
    moves: str
    points: Points


def stage_questions(house: House, proposals: Sequence[Proposal], split: str, camera: Camera, seed: int) -> Staged:
    """Those of the proposals whose evidence the expert sees from every start."""
    scenes = Scenes.of(house)
    locate, visible = cache(ViewpointFinder(house, scenes, camera).find), []
    for proposal in proposals:
        places = tuple(map(locate, proposal.evidence)) if len(proposal.evidence) <= MAX_PLACES else ()
        if places and all(places):
            visible.append((proposal, tuple(filter(None, places))))
    stage, questions = _Stage(house, scenes, [evidence for _, evidence in visible], camera), list[Question]()
    for number, (proposal, evidence) in enumerate(visible):
        if walks := stage.walks(number, proposal, seed_of(seed, house.id, proposal.question)):
            questions.append(_question(house, len(questions), split, proposal, evidence, walks))
    stage.tally.update(unseen=len(proposals) - len(visible), startless=len(visible) - len(questions))
    return Staged(questions, stage.tally)


def stage_somehow(house: House, proposal: Proposal, camera: Camera, seed: int) -> tuple[Question, bool]:
    """Any question, made playable, and whether all its evidence can be seen. The start is as far off as will do.

    Evidence that is too small to see, or too much, is left out. If that leaves none, its room stands for it.
    """
    scenes = Scenes.of(house)
    locate = ViewpointFinder(house, scenes, camera).find
    evidence = tuple(islice(filter(None, map(locate, proposal.evidence)), MAX_PLACES))
    complete = len(evidence) == len(proposal.evidence)
    if not (evidence := evidence or tuple(islice(filter(None, map(locate, _probes_near(house, proposal))), 1))):
        raise InputError(f"house {house.id!r} has no free floor to walk on")
    stage, seed = _Stage(house, scenes, [evidence], camera), seed_of(seed, house.id, proposal.question)
    walks = stage.walks(0, proposal, seed) or {"anywhere": stage.farthest_walk(0, seed)}
    return _question(house, 0, "test", proposal, evidence, walks), complete


def _probes_near(house: House, proposal: Proposal) -> list[Probe]:
    rooms = {obj.room for obj in house.objects if any(obj.id in sight for sight in proposal.evidence)}
    return sorted(chain(*find_probes(house).values()), key=lambda probe: probe.room not in rooms)


def _question(
    house: House, number: int, split: str, proposal: Proposal, evidence: tuple[Place, ...], walks: dict[str, _Walk]
) -> Question:
    return Question(
        id=f"{house.id}/{number}",
        split=split,
        house=house.id,
        **{name: getattr(proposal, name) for name in ("type", "question", "answer", "program")},
        evidence=evidence,
        starts={name: walk.start for name, walk in walks.items()},
        walk=walks["anywhere"].moves,
    )


class _Stage:
    """A simulator of one env, in which starts are tried."""

    def __init__(self, house: House, scenes: Scenes, evidence: Sequence[Sequence[Place]], camera: Camera) -> None:
        tasks, floor = make_tasks([0] * len(evidence), [0] * len(evidence), evidence), scenes.loaded[0].floor
        self._simulator = Simulator(scenes, tasks, camera, 1, rewards=False)
        self._house, self._evidence, self._rooms, self._origin = house, evidence, floor.room, scenes.origins[0]
        self._cells = np.flatnonzero(floor.clearance > 1)
        self.tally = Counter[str]()

    def walks(self, number: int, proposal: Proposal, seed: int) -> dict[str, _Walk]:
        """The expert's walk from each start of a question; none at all if it has no `anywhere` start."""
        chances, cells, drawn = self._draw(seed)
        away_m = shapely.distance(_aim(self._house, proposal, self._evidence[number]), shapely.points(drawn)).round(6)
        for draw in range(_DRAWS):
            # A room that is searched is kept away from as a whole, or else the start would hint at the answer.
            if proposal.searched is None or away_m[draw] >= ANYWHERE_M:
                self._begin(number, drawn[draw], chances[_DRAWS + draw])
                if self._simulator.state["distance_m"][0] >= ANYWHERE_M and not self._simulator.evidence_pixels(_ROW):
                    break
        else:
            return {}
        room = self._house.rooms[self._rooms.flat[cells[draw]]].type
        if not (first := self._walk("anywhere", room=room, away_m=round(away_m[draw] + 1e-6, 1))):
            return {}
        walks, path = {"anywhere": first}, first.points
        for (name, back), chance in zip(_ACTIONS_BACK.items(), chances[2 * _DRAWS :], strict=True):
            if proposal.type in V1_TYPES and len(path) <= back and path is first.points:
                self._begin(number, drawn[away_m.argmax()], chance)
                path = self._simulator.follow_expert(0)[1]
            if proposal.type in V1_TYPES and len(path) > back:
                self._begin(number, path[-1 - back], chance)
                walks |= {name: walk} if (walk := self._walk(name)) else {}
        return walks

    def farthest_walk(self, number: int, seed: int) -> _Walk:
        """From the drawn spot that is farthest from the evidence, whether the expert succeeds or not."""
        (chances, _, drawn), distances_m = self._draw(seed), []
        for spot in drawn:
            self._begin(number, spot, 0)
            distances_m.append(self._simulator.state["distance_m"][0])
        self._begin(number, drawn[np.argmax(distances_m)], chances[_DRAWS])
        return self._follow()

    def _draw(self, seed: int) -> tuple[list[float], NDArray[np.intp], Points]:
        """Random numbers, and the free cells and their spots that the first few of them pick."""
        chances = uniform(np.array([seed], np.uint64), np.arange(2 * _DRAWS + len(_ACTIONS_BACK))).tolist()
        cells = self._cells[[int(chance * len(self._cells)) for chance in chances[:_DRAWS]]]
        return chances, cells, np.stack(np.divmod(cells, self._rooms.shape[1])[::-1], axis=-1) * CELL_M + self._origin

    def _begin(self, number: int, spot: Points, chance: float) -> None:
        self._simulator.begin(
            _ROW, np.array([(number, *spot.round(6), int(chance * HEADINGS), _LONGEST_WALK)], EPISODE)
        )

    def _walk(self, name: str, **told: Any) -> _Walk | None:
        """The expert's walk from the start just begun, if it succeeds in time."""
        walk = self._follow(**told)
        steps = walk.start.expert_steps
        failed = not self._simulator.state["success"][0] or steps > step_limit(name, steps)
        self.tally.update(starts=1, failed=int(failed))
        return None if failed else walk

    def _follow(self, **told: Any) -> _Walk:
        (moves, points), state = self._simulator.follow_expert(0), self._simulator.state[0]
        _, x, z, heading, _ = state["episode"].tolist()
        start = Start(x=x, z=z, yaw_deg=heading * TURN_DEG, expert_steps=len(moves), expert_m=state["walked_m"], **told)
        return _Walk(start, spell(moves[:-1]), points)


def _aim(house: House, proposal: Proposal, evidence: Sequence[Place]) -> shapely.Geometry:
    if proposal.searched:
        return next(room.polygon for room in house.rooms if room.id == proposal.searched)
    return shapely.MultiPoint([place.point(house) for place in evidence])
