"""Whole houses from a seed."""

from random import Random

from eqa.house.free_space import free_space
from eqa.house.model import House
from eqa.synthesis.floor_plan import draw_floor_plan
from eqa.synthesis.rules import furnish


def generate_house(seed: int, index: int = 0) -> House:
    """House number `index` of the series `seed`: furnished, and with every room reachable."""
    rng = Random(f"house {seed} {index}")
    while True:
        house = furnish(draw_floor_plan(f"house-{seed}-{index:05d}", rng), rng)
        if free_space(house).reachable_rooms(house).all():
            return house
