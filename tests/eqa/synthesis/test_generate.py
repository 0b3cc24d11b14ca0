from collections import Counter
from itertools import combinations

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from eqa.house.catalogue import catalogue, style_of
from eqa.house.free_space import free_space
from eqa.house.mesh import object_meshes
from eqa.house.model import House
from eqa.house.plan import footprint_shape, opening_shapes, wall_shape
from eqa.synthesis.generate import SIZES, generate_house

seeds, sizes = st.integers(0, 10**9), st.sampled_from(list(SIZES))


def check_connected(house):
    assert House.model_validate_json(house.model_dump_json()) == house
    assert free_space(house).reachable_rooms(house).all()
    assert {"doorway", "closed door"} <= {opening.kind for opening in house.openings}
    assert all(a.polygon.intersection(b.polygon).area < 1e-6 for a, b in combinations(house.rooms, 2))


def check_clear(house):
    """Of walls, doors and other furniture. Only a rug may lie under something or by a door."""
    walls, rooms = wall_shape(house), {room.id: room.polygon for room in house.rooms}
    tree = shapely.STRtree([footprint_shape(obj) for obj in house.objects])
    doors = shapely.union_all(opening_shapes(house)[[opening.bottom_m == 0 for opening in house.openings]])
    for obj, shape in zip(house.objects, tree.geometries, strict=True):
        assert rooms[obj.room].contains(shape)
        assert shape.intersection(walls).area < 1e-4
        assert obj.category == "rug" or obj.bottom_m > 2.1 or shape.distance(doors) > 0.05
    for i, j in tree.query(tree.geometries, "intersects").T:
        a, b = house.objects[i], house.objects[j]
        level = min(a.top_m, b.top_m) > max(a.bottom_m, b.bottom_m) + 1e-3
        if i < j and level and a.id != b.support and (a.category == "rug") == (b.category == "rug"):
            assert tree.geometries[i].intersection(tree.geometries[j]).area < 1e-3, (a, b)


def check_supported(house):
    walls, objects = wall_shape(house), {obj.id: obj for obj in house.objects}
    for obj in house.objects:
        if obj.support:
            base = objects[obj.support]
            tops = base.center[1] + style_of(base).boxes(base.size, "top")[:, 1, 1]
            assert abs(tops - obj.bottom_m).min() < 1e-3
            assert footprint_shape(base).buffer(1e-3).contains(footprint_shape(obj))
        elif obj.bottom_m > 1e-3:
            assert obj.top_m == pytest.approx(house.height_m, abs=1e-3) or footprint_shape(obj).distance(walls) < 0.01


def check_equipped(house):
    counts = Counter(obj.category for obj in house.objects) + Counter(r.type for r in house.rooms)
    for name, room_type in (("bed", "bedroom"), ("stove", "kitchen"), ("toilet", "bathroom"), ("sink", "bathroom")):
        assert counts[name] >= max(counts[room_type], 1)


def check_large(house):
    assert 300 <= sum(room.polygon.area for room in house.rooms) <= 800
    assert {"kitchen", "living room", "dining room", "bedroom"} <= {room.type for room in house.rooms}
    assert len(house.rooms) >= 8 and len(house.objects) >= 100
    faces = [mesh.faces for mesh in object_meshes(house)]
    assert sum(len(each) + (each[:, 2] != each[:, 3]).any(axis=1).sum() for each in faces) >= 15_000
    outline = shapely.union_all([room.polygon for room in house.rooms])
    assert outline.area < 0.99 * outline.envelope.area


def test_a_seed_decides_the_house():
    assert generate_house(3, 1) == generate_house(3, 1)
    assert len({generate_house(seed, index, "large").layout_key for seed in range(3) for index in range(3)}) == 9


@pytest.mark.parametrize("check", [check_connected, check_clear, check_supported, check_equipped])
@given(seeds, sizes)
def test_houses_are_sound(check, seed, size):
    check(generate_house(seed, size=size))


@given(seeds)
def test_large_houses_are_like_the_originals(seed):
    check_large(generate_house(seed, size="large"))


def test_furniture_stands_in_groups(houses):
    def share(category, beside):
        objects = [(obj, house) for house in houses for obj in house.objects if obj.category == category]
        others = [[o for o in house.objects if o.category == beside and o.room == obj.room] for obj, house in objects]
        near = [
            any(footprint_shape(obj).distance(footprint_shape(other)) < 0.1 for other in each)
            for (obj, _), each in zip(objects, others, strict=True)
        ]
        return sum(near) / len(near)

    assert share("table", "chair") > 0.6
    assert share("bed", "side table") > 0.5


def test_most_categories_turn_up_in_several_kinds_of_room():
    assert sum(len(category.rooms) >= 3 for category in catalogue().values()) >= 60
