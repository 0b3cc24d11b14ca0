"""Frames from beside the expert's walks, with what is in them. No episode is played for these."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from eqa.compiled import usable_cores
from eqa.errors import InputError
from eqa.house.free_space import CELL_M
from eqa.questions.vocabulary import UNKNOWN_ID, translate
from eqa_agents.concepts import Lexicon
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation.motion import DIRECTIONS
from eqa_envs.render.backends import make_renderer
from eqa_envs.render.frames import POSE, Frames
from eqa_envs.simulator import Ints

_OFF_THE_WALL_M = 0.15


class QuestionPool:
    """Random questions of one split, with the lengths of their walks."""

    def __init__(self, dataset: Dataset, split: str) -> None:
        numbers = dataset.select(split)
        if not len(numbers):
            raise InputError(f"{dataset.folder}: has no questions in its {split} split")
        houses = dataset.tasks.questions["house"][numbers]
        self._numbers, houses = numbers[houses.argsort(kind="stable")], np.sort(houses)
        self._spans = np.stack([np.searchsorted(houses, houses, side) for side in ("left", "right")])
        self.lengths = np.array([len(question.walk) for question in dataset.summaries])

    def draw(self, count: int, per_house: int, rng: np.random.Generator) -> Ints:
        """Question numbers, each as likely as any other. Loading a house takes time, so several come from each."""
        spans = self._spans[:, rng.integers(len(self._numbers), size=-(-count // per_house))]
        return self._numbers[rng.integers(*spans.repeat(per_house, axis=1)[:, :count])]


class Views:
    def __init__(self, dataset: Dataset, lexicon: Lexicon, frame_size: tuple[int, int], batch: int) -> None:
        self._dataset, self._lexicon, self._scenes = dataset, lexicon, dataset.scenes()
        self._camera, self._class_ids = (
            dataset.camera.resized(*frame_size),
            translate(dataset.vocabulary.classes, lexicon.classes),
        )
        self._renderer = make_renderer("auto", self._scenes, self._camera, batch, usable_cores())
        self._contents = cache(self._contents_of)

    def poses(self, questions: Ints, actions_left: Ints, turns: Ints) -> NDArray[np.void]:
        """An array of `POSE`, good until the next call."""
        episodes, poses = self._dataset.episodes_along(questions, actions_left, turns), np.zeros(len(questions), POSE)
        poses["house"], poses["heading"] = self._dataset.tasks.questions["house"][questions], episodes["heading"]
        self._scenes.require(poses["house"])
        x, z = self._scenes.origins[poses["house"]].T
        poses["x"], poses["z"] = episodes["x"] - x, episodes["z"] - z
        return poses

    def frames(self, poses: NDArray[np.void], *sensors: str) -> Frames:
        return self._renderer.render(poses, sensors)

    def labels(self, poses: NDArray[np.void], frames: Frames, pixels: Ints) -> Ints:
        """The ids (n, pixels, 3) of the class, colour and room at some pixels of each frame, given by flat index."""
        depth, semantic, instance = (
            np.take_along_axis(frames[name].reshape(len(poses), -1), pixels, axis=1)
            for name in ("depth", "semantic", "instance")
        )
        (sin, cos), width = DIRECTIONS[poses["heading"]].T[..., None], self._camera.width
        ahead = depth - _OFF_THE_WALL_M
        left = ahead * ((width - 1) / 2 - pixels % width) / self._camera.focal_px
        x, z = poses["x"][:, None] + ahead * sin + left * cos, poses["z"][:, None] + ahead * cos - left * sin
        cells, labels = (np.stack([z, x], axis=-1) / CELL_M).round().astype(int), np.empty((*pixels.shape, 3), np.int64)
        labels[..., 0] = self._class_ids[semantic]
        for house in np.unique(poses["house"]).tolist():
            rows, grid = poses["house"] == house, self._scenes.loaded[house].floor.room
            colors, rooms = self._contents(house)
            labels[rows, :, 1] = colors[instance[rows]]
            labels[rows, :, 2] = rooms[grid[*np.moveaxis(cells[rows].clip(0, np.array(grid.shape) - 1), -1, 0)]]
        return labels

    def close(self) -> None:
        self._renderer.close()

    def _contents_of(self, number: int) -> tuple[Ints, Ints]:
        """The colour of each instance, where 0 is the building; and the type of each room, where -1 is outside."""
        house = self._dataset.house(self._dataset.description.houses[number].id)
        colors = translate([str(each.color) for each in house.objects], self._lexicon.colors)
        rooms = translate([room.type for room in house.rooms], self._lexicon.rooms)
        return np.append(UNKNOWN_ID, colors), np.append(rooms, UNKNOWN_ID)
