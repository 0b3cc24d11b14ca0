"""Finding files to import, and telling their format from their content."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from eqa.errors import InputError
from eqa.files import parse_json, read_lines, read_unzipped, unzipped
from eqa.formats import procthor, suncg, sweet_home
from eqa.formats.drawing import Imported
from eqa.formats.procthor_assets import Assets, load_assets
from eqa.house.store import find_files, parse_house

_SUFFIXES = (".json", ".jsonl", ".gz", ".sh3d", ".xml")
_KNOWN = "ProcTHOR, Sweet Home 3D, SUNCG or eqa house"
_BEFORE_TEXT = codecs.BOM_UTF8 + codecs.BOM_UTF16 + b"\0 \t\r\n"
_HEAD_LINES = 5


@dataclass(frozen=True)
class Importer:
    """`assets` is ProcTHOR's asset database or SUNCG's table of categories. `seed` decides missing colours."""

    assets: Path | None = None
    level: str | None = None
    seed: int = 0

    def read(self, path: Path) -> Iterator[Imported | InputError]:
        """Each house in a file, or the error that it gave; one bad line does not stop the rest."""
        try:
            with unzipped(path) as file:
                magic = file.read(4)
            if magic.startswith(b"PK"):
                yield sweet_home.convert(sweet_home.unpack(path), _stem(path), str(path), self.level, self.seed)
            elif magic == b"glTF" or path.suffix.lower() == ".obj":
                raise InputError(f"{path}: is a mesh, not a house; list it in a table for --meshes")
            elif _has_a_house_a_line(path):
                yield from self._read_lines(path)
            elif (data := read_unzipped(path)).lstrip(_BEFORE_TEXT).startswith(b"<"):
                yield sweet_home.convert(data.lstrip(), _stem(path), str(path), self.level, self.seed)
            else:
                yield self._convert(parse_json(data, str(path)), _stem(path), str(path), path)
        except InputError as error:
            yield error
        except OSError as error:
            yield InputError(f"{path}: {error}")

    def _read_lines(self, path: Path) -> Iterator[Imported | InputError]:
        for source, line in read_lines(path):
            try:
                yield self._convert(parse_json(line, source), f"{_stem(path)}-{source.split()[-1]:0>5}", source, path)
            except InputError as error:
                yield error

    def _convert(self, data: Any, house_id: str, source: str, path: Path) -> Imported:
        keys = data if isinstance(data, dict) else {}
        if "format" in keys:
            return Imported(parse_house(data, source))
        if "levels" in keys:
            return suncg.convert(data, path, self.assets, self.level, self.seed)
        if "rooms" in keys:
            notes = () if self.assets else ("sizes are estimates; for exact ones, give --assets asset-database.json",)
            return Imported(procthor.convert(data, house_id, source, self._procthor_assets, self.seed), notes)
        raise InputError(f"{source}: not a {_KNOWN}")

    @cached_property
    def _procthor_assets(self) -> Assets | None:
        return load_assets(self.assets) if self.assets else None


def find_sources(path: Path) -> list[Path]:
    """A file itself; the houses of a SUNCG folder; or else a folder's files that may be houses."""
    return sorted([*path.glob("house/*/house.json"), *path.glob("*/house.json")]) or find_files(path, _SUFFIXES)


def _has_a_house_a_line(path: Path) -> bool:
    """Whether one of several first lines is a whole house. The others may be damaged."""
    found = False
    for count, (source, line) in enumerate(islice(read_lines(path), _HEAD_LINES), start=1):
        with suppress(InputError):
            found = found or (isinstance(data := parse_json(line, source), dict) and "rooms" in data)
        if found and count > 1:
            return True
    return False


def _stem(path: Path) -> str:
    """macOS spells accents apart from their letters."""
    return unicodedata.normalize("NFC", re.sub(r"(?i)(\.(jsonl?|gz|sh3d|xml))+$", "", path.name) or path.name)[:180]
