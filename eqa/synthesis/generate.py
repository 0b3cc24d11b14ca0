"""Whole houses from a seed."""

from random import Random

from eqa.errors import InputError, check_choice
from eqa.house.catalogue import Catalogue, catalogue
from eqa.house.free_space import free_space
from eqa.house.model import House
from eqa.synthesis.floor_plan import draw_floor_plan
from eqa.synthesis.rules import ESSENTIAL, furnish

SIZES = {"studio": (28, 48), "small": (70, 140), "medium": (140, 300), "large": (300, 800)}
"""Ranges of floor area in m². `large` is that of the original's houses."""

_USUAL_ROOMS = {"living room", "bathroom", "kitchen", "bedroom"}
_NEEDED = {"studio": {"living room", "bathroom"}, "small": _USUAL_ROOMS}
_EQUIPMENT = {"bedroom": ("bed",), "kitchen": ("stove", "refrigerator"), "bathroom": ("toilet", "sink")}
_ATTEMPTS = 200


def generate_house(seed: int, index: int = 0, size: str = "any", categories: Catalogue | None = None) -> House:
    """House number `index` of the series `seed`: furnished, and with every room reachable."""
    check_choice("size", size, (*SIZES, "any"))
    rng, name = Random(f"house {size} {seed} {index}"), f"{'house' if size == 'any' else size}-{seed}-{index:05d}"
    return draw_house(name, rng, rng.choice(list(SIZES)) if size == "any" else size, categories or catalogue())


def draw_house(name: str, rng: Random, size: str, categories: Catalogue) -> House:
    """Plans are drawn and furnished until one is complete and connected."""
    least_m2, most_m2 = SIZES[size]
    for _ in range(_ATTEMPTS):
        plan = draw_floor_plan(name, rng.uniform(least_m2, most_m2), rng)
        complete = _NEEDED.get(size, _USUAL_ROOMS | {"dining room"}) <= {room.type for room in plan.rooms}
        has_entrance = any(opening.kind == "closed door" for opening in plan.openings)
        if complete and has_entrance and least_m2 <= sum(room.polygon.area for room in plan.rooms) <= most_m2:
            house = furnish(plan, categories, rng)
            if _is_equipped(house, categories) and free_space(house).reachable_rooms(house).all():
                return house
    raise InputError("no house could be made with every room reachable; are the added categories too large?")


def _is_equipped(house: House, categories: Catalogue) -> bool:
    """Whether there was space for what makes each room what it is."""
    present = {(obj.room, obj.category) for obj in house.objects}
    return all(
        (room.id, name) in present
        for room_type, names in _EQUIPMENT.items()
        for room in [r for r in house.rooms if r.type == room_type]
        or [r for r in house.rooms if r.type == "living room"]
        for name in names
        if categories[name].rooms.get(room_type, 0) >= ESSENTIAL
    )
