from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqa.house.free_space import free_space
from eqa.house.model import House
from eqa.house.plan import footprint_shape, opening_shapes, wall_shape
from eqa.synthesis.generate import generate_house

seeds = st.integers(0, 10**9)


def test_a_seed_decides_the_house():
    assert generate_house(3, 1) == generate_house(3, 1)
    assert len({generate_house(seed, index).layout_key for seed in range(3) for index in range(3)}) == 9


@given(seeds)
def test_houses_are_valid_and_connected(seed):
    house = generate_house(seed)
    assert House.model_validate_json(house.model_dump_json()) == house
    assert len(house.rooms) >= 4
    assert free_space(house).reachable_rooms(house).all()
    assert {"doorway", "closed door"} <= {opening.kind for opening in house.openings}


@given(seeds)
def test_furniture_keeps_clear_of_walls_doors_and_other_furniture(seed):
    house = generate_house(seed)
    walls, rooms = wall_shape(house), {room.id: room.polygon for room in house.rooms}
    shapes = {obj.id: footprint_shape(obj) for obj in house.objects}
    doors = [cut for cut, hole in zip(opening_shapes(house), house.openings, strict=True) if hole.kind == "doorway"]
    for obj in house.objects:
        assert rooms[obj.room].contains(shapes[obj.id])
        assert shapes[obj.id].intersection(walls).area == pytest.approx(0, abs=1e-4)
        assert all(shapes[obj.id].distance(door) > 0.05 for door in doors)
        assert obj.support is None or shapes[obj.support].buffer(1e-3).contains(shapes[obj.id])
    for a, b in combinations(house.objects, 2):
        if a.id != b.support and min(a.top_m, b.top_m) > max(a.bottom_m, b.bottom_m):
            assert shapes[a.id].intersection(shapes[b.id]).area == pytest.approx(0, abs=1e-4)
