import threading

import numpy as np
import pytest

from builders import thing, two_rooms
from eqa.house.colors import COLORS
from eqa.house.free_space import CELL_M
from eqa.house.mesh import object_mesh
from eqa.house.model import Finish, House, Room
from eqa.house.shell import build_shell
from eqa.house.textures import PATTERNS
from eqa.questions.vocabulary import base_vocabulary
from eqa_envs.render.backends import make_renderer
from eqa_envs.render.camera import FAR_M, Camera
from eqa_envs.render.frames import PIXEL_SENSORS, POSE
from eqa_envs.scenes import Scenes

ALL = tuple(PIXEL_SENSORS)
CLASSES = base_vocabulary().classes


@pytest.fixture(scope="module")
def scenes(houses):
    return Scenes.of(*houses)


def random_poses(scenes, count, seed=0):
    rng, poses = np.random.default_rng(seed), np.zeros(count, POSE)
    for index in range(count):
        house = index % len(scenes.loaded)
        z, x = rng.choice(np.argwhere(scenes.loaded[house].floor.clearance)) + rng.uniform(-0.5, 0.5, 2)
        poses[index] = house, x * CELL_M, z * CELL_M, rng.integers(40)
    return poses


def render(backend, scenes, camera, poses, sensors=ALL, batch=64, threads=1):
    renderer = make_renderer(backend, scenes, camera, batch, threads)
    try:
        return renderer.render(poses, sensors)
    finally:
        renderer.close()


def ray_cast(house, camera, x, z, yaw_deg):
    """Möller-Trumbore in float64 against every triangle, with no packing and no culling of any kind."""
    meshes = [(object_mesh(obj, {}), n) for n, obj in enumerate(house.objects, 1)] + [
        (m, 0) for m in build_shell(house).meshes
    ]
    yaw, up = np.radians(yaw_deg), np.array([0.0, 1, 0])
    ahead = np.array([np.sin(yaw), 0, np.cos(yaw)])
    pixel = 2 * np.tan(np.radians(camera.fov_deg) / 2) / camera.width
    v, u = np.mgrid[: camera.height, : camera.width].reshape(2, -1, 1) + 0.5
    rays = ahead + (u - camera.width / 2) * pixel * np.cross(ahead, up) + (camera.height / 2 - v) * pixel * up
    depth, (semantic, instance) = np.full(len(rays), FAR_M), np.zeros((2, len(rays)), int)
    for mesh, number in meshes:
        a, b, c = np.concatenate([mesh.faces[:, [0, 1, 2]], mesh.faces[:, [0, 2, 3]]]).transpose(1, 0, 2)
        eye, normal = (x, camera.height_m, z) - a, np.cross(b - a, c - a)
        with np.errstate(divide="ignore", invalid="ignore"):
            scale = -1 / (rays @ normal.T)
            s, t = rays @ np.cross(c - a, eye).T * scale, rays @ np.cross(eye, b - a).T * scale
            along = (eye * normal).sum(axis=1) * scale
            hit = np.where((s >= 0) & (t >= 0) & (s + t <= 1) & (along > 0), along, np.inf).min(1, initial=np.inf)
        nearer = hit < depth
        depth[nearer], semantic[nearer], instance[nearer] = hit[nearer], CLASSES.index(mesh.label), number
    arrays = {"depth": depth, "semantic": semantic, "instance": instance}
    return {name: array.reshape(camera.height, camera.width) for name, array in arrays.items()}


def assert_agree(a, b):
    assert (a["semantic"] == b["semantic"]).mean() >= 0.99
    assert (a["instance"] == b["instance"]).mean() >= 0.99
    assert np.isclose(a["depth"], b["depth"], rtol=0.01).mean() >= 0.99


@pytest.mark.parametrize("camera", [Camera(width=52, height=39), Camera(width=32, height=32, fov_deg=60, height_m=1.0)])
def test_each_renderer_matches_a_ray_cast(backend, houses, scenes, camera):
    poses = random_poses(scenes, 12)
    frames = render(backend, scenes, camera, poses)
    assert (frames["instance"] > 0).mean() > 0.05
    for index, (house, x, z, heading) in enumerate(poses.tolist()):
        x0, z0 = scenes.origins[house]
        expected = ray_cast(houses[house], camera, x + x0, z + z0, 9 * heading)
        assert_agree({name: frame[index] for name, frame in frames.items()}, expected)


@pytest.mark.parametrize(("width", "height"), [(120, 90), (224, 224), (33, 47)])
def test_the_renderers_draw_the_same_picture(painter, scenes, width, height):
    camera, poses = Camera(width=width, height=height), random_poses(scenes, 50, seed=1)
    cpu, gpu = render("cpu", scenes, camera, poses), render("gl", scenes, camera, poses, batch=16)
    for index in range(len(poses)):
        assert_agree(*({name: frame[index] for name, frame in frames.items()} for frames in (cpu, gpu)))
    assert (np.abs(cpu["rgb"].astype(int) - gpu["rgb"]).max(axis=-1) <= 2).mean() >= 0.99


def test_a_closed_house_has_no_cracks(houses):
    scenes = Scenes.of(*(house for house in houses if not any(room.outdoor for room in house.rooms)))
    assert (render("cpu", scenes, Camera(), random_poses(scenes, 500), ("semantic",))["semantic"] == 0).mean() < 1e-5


def test_depth_is_along_the_axis_and_the_picture_is_not_mirrored(backend):
    """Looking along +z, with Y up and right-handed axes, +x is to the left."""
    scenes = Scenes.of(two_rooms(thing("refrigerator", 2.8, 3.5, (0.6, 1.8, 0.6))))
    x0, z0 = scenes.origins[0]
    frames = {k: v[0] for k, v in render(backend, scenes, Camera(), np.array([(0, 2 - x0, 2 - z0, 0)], POSE)).items()}
    assert frames["depth"][45, 60:110] == pytest.approx(1.95, abs=1e-3)
    assert np.nonzero(frames["instance"])[1].max() < 60
    assert (CLASSES[frames["semantic"][0, 60]], CLASSES[frames["semantic"][-1, 60]]) == ("ceiling", "floor")
    color = np.median(frames["rgb"][frames["instance"] == 1], axis=0)
    assert min(COLORS, key=lambda name: np.abs(COLORS[name] - color).sum()) == "red"


def test_frames_do_not_depend_on_threads_batch_or_other_sensors(scenes):
    camera, poses = Camera(width=21, height=9), random_poses(scenes, 30)
    together = render("cpu", scenes, camera, poses, threads=3)
    for name in ALL:
        alone = [render("cpu", scenes, camera, poses[i : i + 1], (name,))[name] for i in range(len(poses))]
        assert np.array_equal(np.concatenate(alone), together[name])


def test_gl_renderers_can_be_interleaved_and_moved_between_threads(painter, scenes):
    poses, sizes = random_poses(scenes, 3), (16, 40)
    renderers = [make_renderer("gl", scenes, Camera(width=size, height=size), 2, 1) for size in sizes]
    first, again = [renderer.render(poses, ALL) for renderer in renderers], []
    thread = threading.Thread(target=lambda: again.extend(renderer.render(poses, ALL) for renderer in renderers))
    thread.start()
    thread.join()
    renderers[0].close()
    np.testing.assert_equal(again, first)
    np.testing.assert_equal(renderers[1].render(poses, ALL), first[1])
    renderers[1].close()


def test_gl_makes_room_for_new_houses(painter, scenes):
    renderer, poses = make_renderer("gl", scenes, Camera(), 1, 1), random_poses(scenes, 20)
    for index in range(len(poses)):
        assert_agree(
            renderer.render(poses[index : index + 1], ALL), render("cpu", scenes, Camera(), poses[index : index + 1])
        )
    renderer.close()


@pytest.mark.parametrize("pattern", PATTERNS)
def test_distant_floor_does_not_shimmer(pattern):
    """Beyond 6 m, a step of a centimetre moves the floor by a small part of a pixel."""
    hall = Room(id="hall", type="gym", outline=[(0, 0), (30, 0), (30, 30), (0, 30)], floor=Finish(pattern=pattern))
    poses = np.array([(0, 15 + step / 100, 1 + step / 100, 0) for step in range(20)], POSE)
    frames = render("cpu", Scenes.of(House(id="hall", rooms=[hall])), Camera(), poses)
    far = (frames["semantic"] == CLASSES.index("floor")).all(axis=0) & (frames["depth"][0] > 6)
    assert far.sum() > 500
    assert np.abs(np.diff(frames["rgb"][:, far].astype(int), axis=0)).mean() < 0.5
