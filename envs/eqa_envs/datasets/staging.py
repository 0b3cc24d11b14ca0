"""From a house's proposed questions to ones that can be played: viewpoints, starts and the expert's walks."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from eqa.errors import InputError
from eqa.house.free_space import CELL_M
from eqa.house.model import House
from eqa.questions.templates import Proposal, propose_questions
from eqa_envs.navigation.motion import HEADINGS, STOP, TURN_DEG
from eqa_envs.navigation.viewpoints import ViewpointFinder
from eqa_envs.questions import Place, Question, Start, step_limit
from eqa_envs.render.camera import Camera
from eqa_envs.scenes import Scenes
from eqa_envs.simulator import Ints, Simulator
from eqa_envs.state import EPISODE, make_tasks

ANYWHERE_M = 3.0
_ACTIONS_BACK = {"t10": 10, "t30": 30, "t50": 50}
_DRAWS = 24
# Questions staged at once, each with two distance fields of the whole house.
_BATCH = 128
_LONGEST_WALK = 2000

Path = NDArray[np.float64]


def stage_questions(house: House, camera: Camera, rng: np.random.Generator) -> list[Question]:
    """The questions of a house whose evidence the expert sees from every start. All are marked `train`."""
    proposals = propose_questions(house)
    if not proposals:
        cause = "no known object is the only one of its kind in a room" if house.objects else "it has no objects"
        raise InputError(f"no question can be asked: {cause}")
    scenes = Scenes.of(house)
    finder = ViewpointFinder(scenes, 0, camera)
    instances = {obj.id: number for number, obj in enumerate(house.objects, start=1)}

    @cache
    def locate(objects: tuple[str, ...]) -> Place | None:
        return finder.find(objects, [instances[name] for name in objects])

    located = [(proposal, tuple(filter(None, map(locate, proposal.evidence)))) for proposal in proposals]
    visible = [(proposal, places) for proposal, places in located if len(places) == len(proposal.evidence)]
    if not visible:
        raise InputError("no question can be asked: no object can be seen well from the floor that can be reached")

    questions: list[Question] = []
    for first in range(0, len(visible), _BATCH):
        batch, evidence = zip(*visible[first : first + _BATCH], strict=True)
        starts, walks = _Stage(scenes, evidence, camera, rng).choose_starts()
        for row, walk in walks.items():
            questions.append(
                _question(f"{house.id}/{len(questions)}", house, batch[row], evidence[row], starts[row], walk)
            )
    if not questions:
        raise InputError(
            f"no question can be asked: there is no start {ANYWHERE_M:g} m from an object and out of its sight"
        )
    return questions


def _question(
    name: str, house: House, proposal: Proposal, evidence: tuple[Place, ...], starts: dict[str, Start], walk: str
) -> Question:
    return Question(
        id=name,
        split="train",
        house=house.id,
        type=proposal.type,
        question=proposal.question,
        answer=proposal.answer,
        program=proposal.program,
        evidence=evidence,
        starts=starts,
        walk=walk,
    )


class _Stage:
    """A simulator with one env for each question, so that each keeps its distance fields."""

    def __init__(
        self, scenes: Scenes, evidence: Sequence[Sequence[Place]], camera: Camera, rng: np.random.Generator
    ) -> None:
        count = len(evidence)
        self.simulator = Simulator(scenes, make_tasks([0] * count, [0] * count, evidence), camera, count)
        self.rng, self.single = rng, [len(places) == 1 for places in evidence]
        self.spots = np.argwhere(scenes.loaded[0].floor.clearance > 1)[:, ::-1] * CELL_M + scenes.origins[0]
        self.starts: list[dict[str, Start]] = [{} for _ in evidence]

    def choose_starts(self) -> tuple[list[dict[str, Start]], dict[int, str]]:
        """Each question's starts, and the `anywhere` walks of those that have one."""
        anywhere, farthest = self._draw_far_starts()
        walks = self._keep("anywhere", anywhere)
        paths = {row: path for row, (_, path) in walks.items() if self.single[row]}
        short = [row for row, path in paths.items() if len(path) <= max(_ACTIONS_BACK.values())]
        longer = self._walk(farthest[short])
        for name, back in _ACTIONS_BACK.items():
            options = {row: path if len(path) > back else longer.get(row, ("", path))[1] for row, path in paths.items()}
            spots = {row: path[-1 - back] for row, path in options.items() if len(path) > back}
            self._keep(name, self._episodes(np.array(list(spots), np.int64), np.reshape(list(spots.values()), (-1, 2))))
        return self.starts, {row: moves for row, (moves, _) in walks.items()}

    def _draw_far_starts(self) -> tuple[NDArray[np.void], NDArray[np.void]]:
        """The first fair start drawn for each question that gets one, and the farthest drawn for all."""
        rows, state = np.arange(len(self.starts)), self.simulator.state
        first, farthest = np.zeros((2, len(rows)), EPISODE)
        found, most_m = np.zeros(len(rows), bool), np.full(len(rows), -1.0)
        for _ in range(_DRAWS):
            episodes = self._episodes(rows, self.spots[self.rng.integers(len(self.spots), size=len(rows))])
            self.simulator.begin(rows, episodes)
            fair = ~found & (state["distance_m"] >= ANYWHERE_M)
            fair[fair] = self.simulator.evidence_pixels(rows[fair]) == 0
            first[fair], found[fair] = episodes[fair], True
            farther = state["distance_m"] > most_m
            farthest[farther], most_m[farther] = episodes[farther], state["distance_m"][farther]
        return first[found], farthest

    def _episodes(self, rows: Ints, spots: NDArray[np.float64]) -> NDArray[np.void]:
        episodes = np.zeros(len(rows), EPISODE)
        episodes["question"], episodes["limit"] = rows, _LONGEST_WALK
        episodes["x"], episodes["z"] = spots.round(9).T
        episodes["heading"] = self.rng.integers(HEADINGS, size=len(rows))
        return episodes

    def _keep(self, name: str, episodes: NDArray[np.void]) -> dict[int, tuple[str, Path]]:
        """Store the starts from which the expert succeeds in time, and return its walks."""
        walks = self._walk(episodes)
        for row in walks:
            state = self.simulator.state[row]
            episode, steps = state["episode"], int(state["steps"])
            if steps <= step_limit(name, steps):
                self.starts[row][name] = Start(
                    x=episode["x"],
                    z=episode["z"],
                    yaw_deg=int(episode["heading"]) * TURN_DEG,
                    expert_steps=steps,
                    expert_m=state["walked_m"],
                )
        return walks

    def _walk(self, episodes: NDArray[np.void]) -> dict[int, tuple[str, Path]]:
        """The moves and positions of the expert's successful walks, by row."""
        simulator, rows = self.simulator, np.ascontiguousarray(episodes["question"])
        simulator.begin(rows, episodes)
        moves, points, active = [], [], rows
        while len(active):
            moves.append(np.full(len(self.starts), STOP))
            moves[-1][active] = chosen = simulator.expert(active)[0]
            points.append(simulator.state["pose"].copy())
            simulator.step(active, chosen, chosen)
            active = active[~simulator.ended(active)]
        letters, poses, walks = np.array(list("FLR"))[np.minimum(moves, 2).astype(int)], np.array(points), {}
        for row in rows[simulator.state["success"][rows]].tolist():
            steps = simulator.state["steps"][row]
            path = np.stack([poses["x"][:steps, row], poses["z"][:steps, row]], axis=1) + simulator.state["origin"][row]
            walks[row] = "".join(letters[: steps - 1, row]), path
        return walks
