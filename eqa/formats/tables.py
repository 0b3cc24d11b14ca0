"""Small tables, as text editors and spreadsheets save them."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from eqa.errors import InputError
from eqa.files import read_text


def read_table(path: Path, needed: Sequence[str]) -> dict[int, dict[str, str]]:
    """The rows that are not blank, by line number. Cells are parted by commas, semicolons or tabs."""
    text = read_text(path)
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error
    lines = {number: row for number, row in rows if any(row)}
    if not lines:
        raise InputError(f"{path}: the file is empty")
    header = [name.lower() for name in lines.pop(min(lines))]
    if missing := [name for name in needed if header.count(name) != 1]:
        raise InputError(
            f"{path}: its first line must name one column {missing[0]!r}; it has {', '.join(header)[:200]}"
        )
    if long := [number for number, row in lines.items() if any(row[len(header) :])]:
        raise InputError(f"{path}, line {long[0]}: has more cells than the first line; quote a cell that has a comma")
    return {number: dict(zip(header, row + [""] * len(header), strict=False)) for number, row in lines.items()}
