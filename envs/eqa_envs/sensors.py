"""What an agent can sense, and its Gymnasium spaces."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from eqa.errors import InputError, check_choice
from eqa.house.model import MAX_OBJECT_COUNT, MAX_SIDE_M
from eqa_envs.navigation.motion import DIRECTIONS, HEADINGS
from eqa_envs.render.backends import BACKENDS, make_renderer
from eqa_envs.render.camera import FAR_M, Camera
from eqa_envs.render.frames import PIXEL_SENSORS, Frames, Renderer, blank_frames
from eqa_envs.simulator import Ints, Simulator

SENSORS = (*PIXEL_SENSORS, "odometry")


class Sensors:
    """A camera on each env of a simulator. The renderer is made on first use, in the process that uses it."""

    def __init__(self, simulator: Simulator, names: Sequence[str], camera: Camera, backend: str, threads: int) -> None:
        if isinstance(names, str):
            raise InputError(f"sensors must be a list of names, such as ({names!r},)")
        for name in names:
            check_choice("sensor", name, SENSORS)
        check_choice("backend", backend, BACKENDS)
        self.names, self.camera = tuple(names), camera
        self._pixel_names = tuple(name for name in names if name in PIXEL_SENSORS)
        self._simulator, self._backend, self.threads = simulator, backend, threads
        self._renderer: Renderer | None = None

    def spaces(self, classes: int) -> dict[str, spaces.Box]:
        frame = (self.camera.height, self.camera.width)
        reach = np.array([2 * MAX_SIDE_M, 2 * MAX_SIDE_M, np.pi], np.float32)
        every = {
            "rgb": spaces.Box(0, 255, (*frame, 3), np.uint8),
            "depth": spaces.Box(0, FAR_M, frame, np.float32),
            "semantic": spaces.Box(0, classes - 1, frame, np.int16),
            "instance": spaces.Box(0, MAX_OBJECT_COUNT, frame, np.int16),
            "odometry": spaces.Box(-reach, reach),
        }
        return {name: every[name] for name in self.names}

    def read(self, rows: Ints) -> Frames:
        """New arrays of each sensor, for some envs."""
        self._simulator.check_begun(rows)
        frames = blank_frames(0, self.camera.height, self.camera.width, self._pixel_names)
        if self._pixel_names and len(rows):
            if self._renderer is None:
                scenes, batch = self._simulator.scenes, len(self._simulator.state)
                self._renderer = make_renderer(self._backend, scenes, self.camera, batch, self.threads)
            frames = self._renderer.render(self._simulator.state["pose"][rows], self._pixel_names)
        if "odometry" in self.names:
            frames["odometry"] = _odometry(self._simulator.state[rows])
        return frames

    def use(self, renderer: Renderer) -> None:
        """Draw with this renderer from now on, and close it with the rest."""
        self.close()
        self._renderer = renderer

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None


def _odometry(state: NDArray[np.void]) -> NDArray[np.float32]:
    """Metres ahead of and to the left of the start, and radians turned to the left."""
    start, pose = state["episode"], state["pose"]
    dx, dz = pose["x"] - (start["x"] - state["origin"][:, 0]), pose["z"] - (start["z"] - state["origin"][:, 1])
    sin, cos = DIRECTIONS[start["heading"]].T
    turns = (pose["heading"] - start["heading"] + HEADINGS // 2) % HEADINGS - HEADINGS // 2
    return np.stack(
        [dx * sin + dz * cos, dx * cos - dz * sin, turns * (2 * np.pi / HEADINGS)], axis=1, dtype=np.float32
    )
