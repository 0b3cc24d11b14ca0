"""Houses that differ from the usual in one way."""

from random import Random

import numpy as np

from eqa.house.catalogue import catalogue
from eqa.house.mesh import object_mesh
from eqa.house.model import House, Object
from eqa.house.models import Model
from eqa.synthesis.floor_plan import draw_floor_plan
from eqa.synthesis.rules import furnish
from eqa_envs.datasets.standard import standard_house

_STRIPS = 10


def house_of_area(index: int, area_m2: float) -> House:
    rng = Random(f"bench {index}")
    return furnish(draw_floor_plan(f"bench-{index}", area_m2, rng), catalogue(), rng)


def detailed_house(index: int) -> House:
    """A standard house as if dressed by a mesh pack, with one mesh a category and ten times the triangles."""
    house = standard_house(index)
    models = {name: _detailed(obj) for name, obj in {obj.category: obj for obj in house.objects}.items()}
    objects = [obj.model_copy(update={"model": obj.category, "style": None, "parts": None}) for obj in house.objects]
    return House(**{**dict(house), "objects": objects, "models": models})


def _detailed(obj: Object) -> Model:
    """Each face is cut into strips of two triangles."""
    mesh, along = object_mesh(obj.model_copy(update={"yaw_deg": 0}), {}), np.linspace(0, 1, _STRIPS + 1)[:, None, None]
    a, b, c, d = mesh.faces.swapaxes(0, 1)
    near, far = a + along * (b - a), d + along * (c - d)
    corners = np.stack([[near[:-1], near[1:], far[1:]], [near[:-1], far[1:], far[:-1]]])
    return Model.of(np.moveaxis(corners, 1, 3).reshape(-1, 3, 3), np.tile(mesh.rgb, (2 * _STRIPS, 1)))
