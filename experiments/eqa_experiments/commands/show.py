"""`eqa houses show`."""

from pathlib import Path

import numpy as np
from tyro.conf import Positional

from eqa.errors import InputError
from eqa.house.free_space import CELL_M
from eqa.house.store import load_house
from eqa_envs.navigation.motion import HEADINGS
from eqa_envs.render.camera import Camera
from eqa_envs.render.cpu import CpuRenderer
from eqa_envs.render.frames import POSE
from eqa_envs.render.top_down import TopDownMap
from eqa_envs.scenes import Scenes
from eqa_experiments.console import Result
from eqa_experiments.pictures import check_picture_name, save_picture, shrunk

_WIDTH, _HEIGHT, _TRIES = 400, 300, 300


def show(house: Positional[Path], out: Path) -> Result:
    """Draw a house's plan, and four views of its fullest rooms.

    Example: eqa houses show houses/house-0-00000.json --out house.png

    Args:
        house: A house file.
        out: The PNG or JPEG file to write.
    """
    check_picture_name(out)
    loaded = load_house(house)
    scenes = Scenes.of(loaded)
    if not scenes.loaded[0].floor.clearance.any():
        raise InputError(f"{house}: has no floor to stand on")
    frames = CpuRenderer(scenes, Camera(width=2 * _WIDTH, height=2 * _HEIGHT), 1).render(_best_poses(scenes), ("rgb",))
    views = [shrunk(frame, 2) for frame in frames["rgb"]]
    plan = TopDownMap(loaded, 2 * _HEIGHT, 2 * _HEIGHT).image
    picture = np.hstack([plan, np.vstack(views[:2]), np.vstack(views[2:])])
    save_picture(out, picture)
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
