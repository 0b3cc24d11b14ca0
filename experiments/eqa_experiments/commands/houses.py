"""`eqa houses generate`, `import` and `info`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from tyro.conf import Positional

from eqa.errors import InputError
from eqa.formats.procthor import SUFFIXES, read_procthor
from eqa.formats.procthor_assets import Assets, load_assets
from eqa.house.catalogue import load_catalogue
from eqa.house.free_space import free_space
from eqa.house.model import UNKNOWN, House
from eqa.house.store import find_files, load_house, save_house
from eqa.synthesis.generate import generate_house
from eqa_experiments.console import Result, at_least, complain, progress, table

_OBJECT_FIELDS = {"id", "category", "color", "room", "center", "size", "yaw_deg", "support"}


def generate(
    out: Path,
    count: int = 100,
    seed: int = 0,
    size: Literal["any", "studio", "small", "medium", "large"] = "any",
    catalogue: Path | None = None,
) -> Result:
    """Make furnished houses. The same seed gives the same files.

    Example: eqa houses generate --count 200 --seed 1 --out houses

    Args:
        out: The folder to add them to.
        count: How many to make.
        seed: Which series of houses to make.
        size: 28-48 m², 70-140, 140-300, or the original's 300-800. `any` mixes them.
        catalogue: A TOML file of your own categories, to add to ours.
    """
    at_least(1, count=count)
    categories = load_catalogue(catalogue)
    with progress("Generating houses", count) as advance:
        for index in range(count):
            save_house(generate_house(seed, index, size, categories), out)
            advance()
    return Result({"houses": count, "out": str(out)}, [f"Wrote {count} houses to {out}"])


def import_(sources: Positional[list[Path]], out: Path, assets: Path | None = None, seed: int = 0) -> Result:
    """Convert ProcTHOR houses. A bad one is reported, and the others go on.

    Example: eqa houses import train.jsonl.gz --assets asset-database.json --out houses

    Args:
        sources: Files (.json, .jsonl or .jsonl.gz), or folders of them.
        out: The folder to add them to.
        assets: ProcTHOR's asset-database.json. Without it, objects' sizes are estimates.
        seed: Decides the colours, which ProcTHOR's objects lack.
    """
    if not sources:
        raise InputError("name at least one file or folder to import")
    files = [file for source in sources for file in find_files(source, SUFFIXES)]
    written, unknown, skipped = set(), 0, []
    with progress("Importing houses", None) as advance:
        for house in _imported(files, load_assets(assets) if assets else None, seed, out):
            if isinstance(house, InputError):
                skipped.append(str(house))
            elif house.id not in written:
                written.add(house.id)
                unknown += sum(obj.category == UNKNOWN for obj in house.objects)
            advance()
    _report(skipped, bool(written))
    shown = [f"Wrote {len(written)} houses to {out}; skipped {len(skipped)}; {unknown} objects of unknown kind"]
    if assets is None:
        shown.append("Objects' sizes are estimates; for exact ones, give --assets ProcTHOR's asset-database.json")
    return Result({"houses": len(written), "unknown_objects": unknown, "skipped": skipped, "out": str(out)}, shown)


def _imported(files: list[Path], assets: Assets | None, seed: int, out: Path) -> Iterator[House | InputError]:
    for file in files:
        for house in read_procthor(file, assets, seed):
            try:
                if isinstance(house, House):
                    save_house(house, out)
            except InputError as error:
                yield InputError(f"{file}: {error}")
            else:
                yield house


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
    _report(skipped, bool(described))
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


def _report(skipped: list[str], any_good: bool) -> None:
    """Name each bad house. If there is no good one, the command fails."""
    for message in skipped if any_good else skipped[:-1]:
        complain(f"skipped {message}")
    if not any_good:
        raise InputError(skipped[-1])
