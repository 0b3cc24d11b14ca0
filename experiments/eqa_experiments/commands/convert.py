"""`eqa houses import` and `export`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from tyro.conf import Positional

from eqa.errors import InputError
from eqa.files import write_new
from eqa.formats.drawing import Imported
from eqa.formats.export import export_files
from eqa.formats.mesh_pack import Pack, dress, load_pack
from eqa.formats.sources import Importer, find_sources
from eqa.house.free_space import free_space
from eqa.house.model import UNKNOWN, House
from eqa.house.store import load_house, save_house
from eqa_experiments.console import Result, progress, report_skipped

_MOST_NOTES = 40


def import_(
    sources: Positional[list[Path]],
    out: Path,
    assets: Path | None = None,
    level: str | None = None,
    meshes: Path | None = None,
    seed: int = 0,
) -> Result:
    """Convert ProcTHOR, Sweet Home 3D and SUNCG houses. A bad one is reported, and the others go on.

    Example: eqa houses import train.jsonl.gz home.sh3d --assets asset-database.json --out houses

    Args:
        sources: Files, folders of them, or a SUNCG folder. The format is told from the content.
        out: The folder to add them to.
        assets: ProcTHOR's asset-database.json, or SUNCG's ModelCategoryMapping.csv.
        level: The storey's name, or its number from 0. By default, the one with most furniture.
        meshes: A mesh pack's table. Its meshes replace ours, in eqa's own house files too.
        seed: Decides the colours that the source lacks.
    """
    if not sources:
        raise InputError("name at least one file or folder to import")
    if assets and not assets.is_file():
        raise InputError(f"{assets}: no such file")
    files = [file for source in sources for file in find_sources(source)]
    notes: dict[str, list[str]] = {}
    objects, skipped = Counter[bool](), []
    with progress("Importing houses", None) as advance:
        for each in _imported(files, Importer(assets, level, seed), load_pack(meshes) if meshes else None, out):
            if isinstance(each, InputError):
                skipped.append(str(each))
            elif each.house.id not in notes:
                notes[each.house.id] = [*each.notes, *_cut_off(each.house)]
                objects.update(obj.category == UNKNOWN for obj in each.house.objects)
            advance()
    report_skipped(skipped, bool(notes))
    summary = (
        f"Wrote {len(notes)} houses to {out}; skipped {len(skipped)}. {objects[True]} of {objects.total()} objects "
        "are of unknown kind: they are obstacles, and are never asked about."
    )
    noted = {house: each for house, each in notes.items() if each}
    data = {"houses": len(notes), "unknown_objects": objects[True], "notes": noted, "skipped": skipped, "out": str(out)}
    return Result(data, [*_grouped(noted), summary])


def export(house: Positional[Path], out: Path) -> Result:
    """Write a house as GLB, or as OBJ with House3D's group names and an MTL and textures beside it.

    Example: eqa houses export houses/house-0-00000.json --out house.glb

    Args:
        house: A house file.
        out: The .glb or .obj file to write.
    """
    files = export_files(load_house(house), out)
    for path, data in files.items():
        write_new(path, data)
    return Result({"out": str(out), "files": list(map(str, files))}, [f"Wrote {out}"])


def _imported(files: list[Path], importer: Importer, pack: Pack | None, out: Path) -> Iterator[Imported | InputError]:
    for file in files:
        for each in importer.read(file):
            try:
                if isinstance(each, Imported):
                    save_house(dress(each.house, pack, importer.seed) if pack else each.house, out)
            except InputError as error:
                yield InputError(f"{file}: {error}")
            else:
                yield each


def _cut_off(house: House) -> list[str]:
    reachable = free_space(house).reachable_rooms(house)
    rooms = [f"{room.id} ({room.type})" for room, fine in zip(house.rooms, reachable, strict=True) if not fine]
    return [f"not reachable: {', '.join(rooms)}"] if rooms else []


def _grouped(notes: dict[str, list[str]]) -> list[str]:
    """A note that several houses share is shown once."""
    houses = defaultdict(list)
    for house, each in notes.items():
        for note in each:
            houses[note].append(house)
    lines = [f"{names[0] if len(names) == 1 else f'{len(names)} houses'}: {note}" for note, names in houses.items()]
    return lines[:_MOST_NOTES] + ["--json lists the other notes"] * (len(lines) > _MOST_NOTES)
