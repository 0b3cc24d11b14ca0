"""`eqa houses generate` and `info`."""

from pathlib import Path
from typing import Any, Literal

from tyro.conf import Positional

from eqa.errors import InputError
from eqa.formats.mesh_pack import dress, load_pack
from eqa.house.catalogue import load_catalogue
from eqa.house.free_space import free_space
from eqa.house.model import House
from eqa.house.store import find_files, load_house, save_house
from eqa.synthesis.generate import generate_house
from eqa_experiments.console import Result, at_least, progress, report_skipped, table

_OBJECT_FIELDS = {"id", "category", "color", "room", "center", "size", "yaw_deg", "support"}


def generate(
    out: Path,
    count: int = 100,
    seed: int = 0,
    size: Literal["any", "studio", "small", "medium", "large"] = "any",
    catalogue: Path | None = None,
    meshes: Path | None = None,
) -> Result:
    """Make furnished houses. The same seed gives the same files.

    Example: eqa houses generate --count 200 --seed 1 --out houses

    Args:
        out: The folder to add them to.
        count: How many to make.
        seed: Which series of houses to make.
        size: 28-48 m², 70-140, 140-300, or the original's 300-800. `any` mixes them.
        catalogue: A TOML file of your own categories, to add to ours.
        meshes: A mesh pack's table. Its meshes replace ours.
    """
    at_least(1, count=count)
    categories = load_catalogue(catalogue)
    pack = load_pack(meshes, categories) if meshes else None
    with progress("Generating houses", count) as advance:
        for index in range(count):
            house = generate_house(seed, index, size, categories)
            save_house(dress(house, pack, seed) if pack else house, out)
            advance()
    return Result({"houses": count, "out": str(out)}, [f"Wrote {count} houses to {out}"])


def info(houses: Positional[Path]) -> Result:
    """List the rooms and objects of houses.

    Example: eqa houses info houses --json

    Args:
        houses: A house file, or a folder of them.
    """
    files, described, skipped = find_files(houses), [], []
    with progress("Reading houses", len(files)) as advance:
        for file in files:
            try:
                described.append(_describe(load_house(file)))
            except InputError as error:
                skipped.append(str(error))
            advance()
    report_skipped(skipped, bool(described))
    rows = [
        (h["id"], f"{h['area_m2']:.0f}", len(h["objects"]), ", ".join(map(_room_name, h["rooms"]))) for h in described
    ]
    return Result(described, [table("", ("house", "m²", "objects", "rooms"), rows)])


def _describe(house: House) -> dict[str, Any]:
    rooms = [
        {"id": room.id, "type": room.type, "area_m2": round(room.polygon.area, 2), "reachable": reachable}
        for room, reachable in zip(house.rooms, free_space(house).reachable_rooms(house).tolist(), strict=True)
    ]
    area_m2 = round(sum(room.polygon.area for room in house.rooms), 2)
    objects = [obj.model_dump(include=_OBJECT_FIELDS) for obj in house.objects]
    return {"id": house.id, "area_m2": area_m2, "rooms": rooms, "objects": objects}


def _room_name(room: dict[str, Any]) -> str:
    return f"{room['type']}{'' if room['reachable'] else ' (unreachable)'}"
