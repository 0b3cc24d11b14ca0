import numpy as np
import pytest

from builders import thing, two_rooms
from eqa.house.free_space import CELL_M, free_space


def is_free(house, x, z):
    space = free_space(house)
    return space.free[round((z - space.origin[1]) / CELL_M), round((x - space.origin[0]) / CELL_M)]


def test_an_empty_room_is_free_up_to_a_radius_from_its_walls():
    assert free_space(two_rooms(door=None)).free.sum() * CELL_M**2 == pytest.approx(3.7**2)


@pytest.mark.parametrize(("door", "reachable"), [((1, 2), 2), ((1, 1.3), 2), ((1, 1.15), 1), (None, 1)])
def test_a_doorway_must_be_wider_than_the_body(door, reachable):
    house = two_rooms(door=door)
    assert free_space(house).reachable_rooms(house).sum() == reachable


def test_only_objects_at_body_height_block():
    assert not is_free(two_rooms(thing("box", 2, 2)), 2, 2)
    assert is_free(two_rooms(thing("box", 2, 2, bottom=1.6)), 2, 2)
    assert is_free(two_rooms(thing("cloth", 2, 2, (1, 0.02, 1))), 2, 2)


def test_a_turned_object_blocks_along_its_own_axes():
    house = two_rooms(thing("sofa", 2, 2, (2, 1, 0.2), yaw_deg=45))
    assert [is_free(house, *point) for point in np.array([[2.5, 1.5], [2.5, 2.5]])] == [False, True]


def test_the_inside_of_a_corner_counter_is_free():
    house = two_rooms(thing("counter", 1.1, 1.1, (2, 0.9, 2), style="corner"))
    assert [is_free(house, *point) for point in [(1.5, 1.5), (0.4, 1.5), (1.5, 0.4)]] == [True, False, False]
