"""Small tables, as text editors and spreadsheets save them."""

import csv
import io
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from eqa.errors import InputError
from eqa.files import read_text

_MOST_TITLE_LINES = 20


def read_table(path: Path, needed: Sequence[str], optional: Sequence[str] = ()) -> dict[int, dict[str, str]]:
    """The rows that are not blank, by line number. Cells are parted by commas, semicolons or tabs.

    The header is the first line that names the `needed` columns; a title above it is passed over.
    """
    text = read_text(path)
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    first, delimiter, header = _find_header(text, needed, path)
    for name in (*needed, *optional):
        if header.count(name) > 1:
            raise InputError(f"{path}, line {first}: has two columns named {name!r}")
        if name not in header and (near := get_close_matches(name, header, cutoff=0.8)):
            raise InputError(f"{path}, line {first}: unknown column {near[0]!r}; did you mean {name!r}?")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error
    lines = {number: row for number, row in rows if number > first and any(row)}
    if long := [number for number, row in lines.items() if any(row[len(header) :])]:
        raise InputError(f"{path}, line {long[0]}: has more cells than the header; quote a cell that has a comma")
    return {number: dict(zip(header, row + [""] * len(header), strict=False)) for number, row in lines.items()}


def _find_header(text: str, needed: Sequence[str], path: Path) -> tuple[int, str, list[str]]:
    """Its line number, its delimiter, and its names in lower case."""
    for number, line in enumerate(islice(io.StringIO(text, newline=""), _MOST_TITLE_LINES), start=1):
        delimiter = max(",;\t", key=line.count)
        cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
        if set(needed) <= set(header := [cell.strip().lower() for cell in cells]):
            return number, delimiter, header
    raise InputError(f"{path}: needs a header line that names the columns {' and '.join(needed)}")
