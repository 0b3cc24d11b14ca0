"""Users' own classes, named as `module:Class`."""

import importlib
import pkgutil
import re
import sys
from pathlib import Path
from typing import Any

from eqa.errors import InputError


def is_plugin_name(name: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.]*:\w+", name))


def load_plugin(name: str) -> Any:
    """The module is looked for in the current folder too."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    importlib.invalidate_caches()
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"{name}: cannot be imported ({error})") from error


def lies_within(name: str, folder: Path) -> bool:
    """Whether loading `name` from the current folder would run a file in `folder`. Nothing is run to find out."""
    parts = name.partition(":")[0].split(".")
    paths = (Path(*parts[: count + 1]).resolve() for count in range(len(parts)))
    return any(path.is_relative_to(folder.resolve()) and any(path.parent.glob(f"{path.name}*")) for path in paths)
