"""House files: one JSON document a house."""

import re
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import numpy as np
import shapely

from eqa.errors import InputError, check_choice
from eqa.files import digest, parse_json, read_unzipped, validate_versioned, write_new
from eqa.house.catalogue import catalogue
from eqa.house.colors import COLORS
from eqa.house.model import UNKNOWN, House

_OVERLAP_M2, _ASTRAY_M = 1.0, 0.3


def load_house(path: Path | str) -> House:
    """Read and check a house file, which may be gzipped."""
    house = parse_house(parse_json(read_unzipped(Path(path)), str(path)), str(path))
    if fault := next(_contradictions(house), None):
        raise InputError(f"{path}: {fault}")
    return house


def parse_house(data: object, source: str) -> House:
    """Check the JSON document of a house file; `source` names it in errors."""
    house = validate_versioned(House, data, source, "convert other formats with `eqa houses import`")
    for obj in house.objects:
        try:
            if obj.parts is None and obj.model is None:
                check_choice("category", obj.category, catalogue())
            if obj.color is not None:
                check_choice("color", obj.color, COLORS)
            if obj.style is not None:
                check_choice("style", obj.style, catalogue().get(obj.category, catalogue()[UNKNOWN]).styles)
        except InputError as error:
            raise InputError(f"{source}: object {obj.id!r}: {error}") from error
    return house


def _contradictions(house: House) -> Iterator[str]:
    """Slips in a hand-written file that would give questions wrong answers."""
    floors, ids = shapely.STRtree([room.polygon for room in house.rooms]), [room.id for room in house.rooms]
    for a, b in floors.query(floors.geometries, "intersects").T:
        if a < b and (floors.geometries[a] & floors.geometries[b]).area > _OVERLAP_M2:
            yield f"rooms {ids[a]!r} and {ids[b]!r} overlap"
    standing = [obj for obj in house.objects if obj.support is None]
    points = shapely.points(np.reshape([obj.center[::2] for obj in standing], (-1, 2)))
    for index, room in floors.query(points, "within").T:
        obj = standing[index]
        if obj.room != ids[room] and floors.geometries[ids.index(obj.room)].distance(points[index]) > _ASTRAY_M:
            yield f"object {obj.id!r} stands in room {ids[room]!r}, not in {obj.room!r}"
    try:
        TopologicalSorter({obj.id: [obj.support] for obj in house.objects if obj.support}).prepare()
    except CycleError as error:
        yield f"object {error.args[1][0]!r} stands on something that stands on it"


def save_house(house: House, folder: Path | str) -> Path:
    """Write a house into `folder`, under a name made from its id."""
    path = Path(folder) / file_name(house.id)
    write_new(path, house_bytes(house))
    return path


def house_bytes(house: House) -> bytes:
    """The content of a house file. Defaults are left out, so a field added later changes no old house's bytes."""
    fields = house.model_dump_json(exclude_defaults=True)[1:]
    return f'{{"format":"{house.format}","version":{house.version},{fields}\n'.encode()


def file_name(house_id: str) -> str:
    """A file name that is safe on any system, and different for different ids."""
    safe = re.sub(r"[^a-z0-9_-]", "_", house_id.lower())
    if safe != house_id:
        safe += "-" + digest(house_id.encode())[:8]
    return safe + ".json"


def find_files(path: Path, suffixes: Iterable[str] = (".json", ".json.gz")) -> list[Path]:
    """The file itself, or the folder's files with one of `suffixes`, in order of name."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [path]
    suffixes = tuple(suffixes)
    files = sorted(f for f in path.iterdir() if f.name.lower().endswith(suffixes) and not f.name.startswith("."))
    if not files:
        raise InputError(f"{path}: the folder has no {' or '.join(suffixes)} files")
    return files
