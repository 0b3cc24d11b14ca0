"""The Explore page: any house, walked freely by the simulator's rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import cv2
import numpy as np
from pydantic import Field, TypeAdapter

from eqa.errors import InputError
from eqa.files import Record
from eqa.house.free_space import CELL_M
from eqa.house.model import House, Point
from eqa.house.store import find_files, load_house
from eqa.questions.vocabulary import base_vocabulary
from eqa.synthesis.generate import generate_house
from eqa_envs.navigation.motion import HEADINGS, MOVES
from eqa_envs.questions import Place
from eqa_envs.render.camera import FAR_M, Camera
from eqa_envs.render.cpu import CpuRenderer
from eqa_envs.render.frames import POSE
from eqa_envs.render.top_down import TopDownMap
from eqa_envs.scenes import Scenes
from eqa_envs.simulator import Simulator
from eqa_envs.state import EPISODE, NO_ANSWER, make_tasks
from eqa_experiments.commands.ask import STARTER_HOUSE
from eqa_experiments.web.session import Move, Reply
from eqa_experiments.web.views import HEIGHT, MAP_SIDE, ROW, WIDTH, View, Viewer, data_url

_NO_LIMIT = 2**62


@dataclass(frozen=True)
class Site:
    """A house made ready to visit. Sessions share it, and only read it. `entry` is x, z and a heading."""

    house: House
    scenes: Scenes
    plan: TopDownMap
    entry: tuple[float, float, int]


class Houses:
    """The houses on offer, which pages choose by number. The last few that were used stay in memory."""

    def __init__(self, folder: Path | None) -> None:
        self._sources: list[Callable[[], House]]
        if folder:
            paths = find_files(folder)
            self.names = [path.name.removesuffix(".gz").removesuffix(".json") for path in paths]
            self._sources = [partial(load_house, path) for path in paths]
        else:
            kinds = [(size, index) for size in ("small", "studio", "medium", "large") for index in range(3)]
            self.names = [f"{size} {index + 1}" for size, index in kinds]
            self._sources = [partial(generate_house, STARTER_HOUSE[0], index, size) for size, index in kinds]
        self.site = lru_cache(maxsize=8)(self._site)

    def _site(self, number: int) -> Site:
        if not 0 <= number < len(self._sources):
            raise InputError("There is no such house.")
        scenes = Scenes.of(house := self._sources[number]())
        floor = scenes.loaded[0].floor
        if not (floor.clearance.any() and len(floor.boxes)):
            raise InputError(f"House {house.id!r} has no floor to stand on.")
        return Site(house, scenes, TopDownMap(house, MAP_SIDE, MAP_SIDE), _entry(scenes))


class Stroll:
    """A body in a house, with no question and no step limit."""

    def __init__(self, site: Site, x: float, z: float, heading: int) -> None:
        # The simulator wants a goal. This one is never looked at.
        goal = Place(probe=(x, z), instances=(1,), viewpoints=((x, z),), reach_m=0)
        self._simulator = Simulator(site.scenes, make_tasks([0], [NO_ANSWER], [[goal]]), Camera(), 1, rewards=False)
        self._simulator.begin(ROW, np.array([(0, x, z, heading, _NO_LIMIT)], EPISODE))
        self.site, self.viewer, self._path = site, Viewer(self._simulator, Camera()), [(x, z)]

    def go(self, move: int) -> None:
        self._simulator.step(ROW, np.array([move]), np.zeros(1, np.int64))
        x, z, _ = self._simulator.positions(ROW)[0].tolist()
        if (x, z) != self._path[-1]:
            self._path.append((x, z))

    def show(self, view: View = "rgb", marks: Sequence[Point] = ()) -> Reply:
        """The view, and the map with the path and a ring around each of `marks`."""
        plan = self.site.plan.with_walk(self._path, self._simulator.positions(ROW)[0, 2], marks)
        return {"frame": self.viewer.frame(view), "map": data_url(plan), "blocked": self.viewer.blocked}


class Open(Record):
    type: Literal["open"]
    house: int
    view: View = "rgb"


class Go(Record):
    type: Literal["move"]
    move: Move


class Switch(Record):
    type: Literal["view"]
    view: View


class Pick(Record):
    """A pixel of the frame."""

    type: Literal["pick"]
    x: int = Field(ge=0, lt=WIDTH)
    y: int = Field(ge=0, lt=HEIGHT)


class ExploreSession:
    messages: ClassVar[TypeAdapter[Any]] = TypeAdapter(
        Annotated[Open | Go | Switch | Pick, Field(discriminator="type")]
    )

    def __init__(self, houses: Houses) -> None:
        self._houses = houses
        self._stroll: Stroll | None = None
        self._view: View = "rgb"

    def handle(self, message: Open | Go | Switch | Pick) -> Reply:
        if isinstance(message, Open):
            site = self._houses.site(message.house)
            self._stroll = Stroll(site, *site.entry)
        if self._stroll is None:
            raise InputError("Pick a house first.")
        facts, marks = _identify(self._stroll, message) if isinstance(message, Pick) else ({}, [])
        if isinstance(message, Go):
            self._stroll.go(MOVES.index(message.move))
        if isinstance(message, Open | Switch):
            self._view = message.view
        return {"type": "view", "facts": facts, **self._stroll.show(self._view, marks)}

    def close(self) -> None:
        """There is nothing to release."""


def _identify(stroll: Stroll, pixel: Pick) -> tuple[dict[str, str], list[Point]]:
    """What is at a pixel, and if it is an object, where that is on the plan."""
    instance, kind, depth_m = (stroll.viewer.read(name)[pixel.y, pixel.x] for name in ("instance", "semantic", "depth"))
    house, depth = stroll.site.house, f"{depth_m:.2f} m"
    if depth_m >= FAR_M:
        return {"What": "sky"}, []
    if not instance:
        return {"What": base_vocabulary().classes[kind], "Depth": depth}, []
    obj = house.objects[instance - 1]
    facts = {
        "What": f"{obj.color or ''} {obj.category}".strip(),
        "Room": next(room.type for room in house.rooms if room.id == obj.room),
        "On": next((other.category for other in house.objects if other.id == obj.support), ""),
        "Size": "{:.2f} m wide, {:.2f} high, {:.2f} deep".format(*obj.size),
        "Depth": depth,
        "Id": obj.id,
    }
    return {name: text for name, text in facts.items() if text}, [obj.center[::2]]


def _entry(scenes: Scenes) -> tuple[float, float, int]:
    """The most open spot, facing the most objects."""
    scene, poses = scenes.loaded[0], np.zeros(HEADINGS, POSE)
    openness = cv2.distanceTransform(scene.floor.clearance, cv2.DIST_L2, 5)
    z, x = CELL_M * np.array(np.unravel_index(openness.argmax(), openness.shape))
    poses["x"], poses["z"], poses["heading"] = x, z, np.arange(HEADINGS)
    frames = CpuRenderer(scenes, Camera(), 1).render(poses, ("instance",))["instance"]
    return x + scene.origin[0], z + scene.origin[1], int(np.argmax([len(np.unique(frame)) for frame in frames]))
