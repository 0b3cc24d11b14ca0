"""`eqa houses show`."""

from pathlib import Path

import cv2
import numpy as np
from tyro.conf import Positional

from eqa.errors import InputError
from eqa.files import write_new
from eqa.house.free_space import CELL_M
from eqa.house.store import load_house
from eqa_envs.navigation.motion import HEADINGS
from eqa_envs.render.camera import Camera
from eqa_envs.render.cpu import CpuRenderer
from eqa_envs.render.frames import POSE
from eqa_envs.render.top_down import TopDownMap
from eqa_envs.scenes import Scenes
from eqa_experiments.console import Result

_WIDTH, _HEIGHT, _TRIES = 400, 300, 300


def show(house: Positional[Path], out: Path) -> Result:
    """Draw a house's plan, and four views of its fullest rooms.

    Example: eqa houses show houses/house-0-00000.json --out house.png

    Args:
        house: A house file.
        out: The PNG file to write.
    """
    if out.suffix.lower() != ".png":
        raise InputError(f"{out}: the picture is a PNG, so --out must end in .png")
    loaded = load_house(house)
    scenes = Scenes.of(loaded)
    if not scenes.loaded[0].floor.clearance.any():
        raise InputError(f"{house}: has no floor to stand on")
    frames = CpuRenderer(scenes, Camera(width=2 * _WIDTH, height=2 * _HEIGHT), 1).render(_best_poses(scenes), ("rgb",))
    views = [cv2.resize(frame, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA) for frame in frames["rgb"]]
    plan = TopDownMap(loaded, 2 * _HEIGHT, 2 * _HEIGHT).image
    picture = np.hstack([plan, np.vstack(views[:2]), np.vstack(views[2:])])
    write_new(out, cv2.imencode(".png", picture[..., ::-1])[1].tobytes())
    return Result({"out": str(out)}, [f"Wrote {out}"])


def _best_poses(scenes: Scenes) -> np.ndarray:
    """Of some random poses, those that show most objects, each in another room while there are rooms."""
    floor, rng = scenes.loaded[0].floor, np.random.default_rng(0)
    z, x = rng.choice(np.argwhere(floor.clearance == floor.clearance.max()), _TRIES).T
    poses = np.zeros(_TRIES, POSE)
    poses["x"], poses["z"], poses["heading"] = x * CELL_M, z * CELL_M, rng.integers(HEADINGS, size=_TRIES)
    frames = CpuRenderer(scenes, Camera(), 1).render(poses, ("instance",))["instance"]
    merit = np.array([np.sqrt(np.bincount(frame.ravel())[1:]).sum() for frame in frames])
    chosen, rooms = [], floor.room[z, x]
    for _ in range(4):
        chosen.append(merit.argmax())
        merit[rooms == rooms[chosen[-1]]] /= 100
        merit[chosen[-1]] = -1
    return poses[chosen]
