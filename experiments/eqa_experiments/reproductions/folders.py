"""Finding a public data set, none of which is part of the project."""

import os
from pathlib import Path

from eqa.errors import InputError


def data_folder(data: Path | None, name: str) -> Path:
    """`data` is the set's folder, or the one that holds it under its `name`. The default is `$EQA_DATA`."""
    if data is None and not os.environ.get("EQA_DATA"):
        raise InputError(f"give --data the folder of the {name} data set, or set EQA_DATA to the one that holds it")
    if not (data := data or Path(os.environ["EQA_DATA"])).is_dir():
        raise InputError(f"{data}: not a folder; give --data the folder of the {name} data set")
    return data / name if (data / name).is_dir() else data
