"""Pictures for a page, as data URLs."""

import base64
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from eqa_envs.render.camera import Camera
from eqa_envs.render.top_down import Image
from eqa_envs.sensors import Sensors
from eqa_envs.simulator import Simulator
from eqa_experiments.pictures import in_color

WIDTH, HEIGHT, MAP_SIDE = 640, 480, 480
ROW = np.zeros(1, np.int64)

View = Literal["rgb", "depth", "semantic"]


class Viewer:
    """A large camera on a simulator of one env. It shows what the reference camera does, in more pixels.

    It draws with `cpu`: a session moves between threads, which a GL context cannot.
    """

    def __init__(self, simulator: Simulator, reference: Camera) -> None:
        scale = min(WIDTH / reference.width, HEIGHT / reference.height)
        self._simulator = simulator
        self._camera = reference.resized(round(reference.width * scale), round(reference.height * scale))
        self._sensors: dict[str, Sensors] = {}

    @property
    def blocked(self) -> bool:
        return bool(self._simulator.state["collided"][0])

    def read(self, sensor: str) -> NDArray[Any]:
        if sensor not in self._sensors:
            self._sensors[sensor] = Sensors(self._simulator, [sensor], self._camera, "cpu", threads=1)
        return self._sensors[sensor].read(ROW)[sensor][0]

    def frame(self, view: View = "rgb") -> str:
        return data_url(in_color(view, self.read(view)))


def data_url(picture: Image) -> str:
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.tobytes()).decode()
