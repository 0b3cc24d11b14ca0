"""House files: one JSON document a house."""

import re
from collections.abc import Iterable
from pathlib import Path

from eqa.errors import InputError, check_choice
from eqa.files import digest, parse_json, read_unzipped, validate_versioned, write_new
from eqa.house.catalogue import catalogue
from eqa.house.colors import COLORS
from eqa.house.model import UNKNOWN, House


def load_house(path: Path | str) -> House:
    """Read and check a house file, which may be gzipped."""
    return parse_house(parse_json(read_unzipped(Path(path)), str(path)), str(path))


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
