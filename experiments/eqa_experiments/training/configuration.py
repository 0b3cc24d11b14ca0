"""Settings from a preset, a TOML file and flags. Each overrides those before it."""

import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from eqa.errors import InputError, check_choice
from eqa.files import read_text, validate
from eqa_agents.settings import Resources, TrainSettings


def configure(
    preset: TrainSettings, file: Path | None = None, assignments: Sequence[str] = (), flags: Mapping[str, Any] = {}
) -> tuple[TrainSettings, Resources]:
    """`assignments` are like `imitation.steps=1000`. `flags` has the same keys, and None where nothing was given."""
    values = flattened(preset.model_dump() | Resources().model_dump())
    layers = {
        str(file): flattened(_parse(read_text(file), str(file))) if file else {},
        "--set": dict(map(_assignment, assignments)),
        "a flag": {key: value for key, value in flags.items() if value is not None},
    }
    for source, layer in layers.items():
        for key, value in layer.items():
            _check_key(key, values, source)
            if isinstance(value, bool) != isinstance(values[key], bool):
                raise InputError(f"{source}: {key} cannot be {value!r}; it is now {values[key]!r}")
        values |= layer
    source = " or ".join(source for source, layer in layers.items() if layer)
    resources = {key: values.pop(key) for key in Resources.model_fields}
    return validate(TrainSettings, _nested(values), source), validate(Resources, resources, source)


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one, with keys such as `model.vision`."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _nested(values: Mapping[str, Any]) -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for key, value in values.items():
        table, _, name = key.rpartition(".")
        (tables.setdefault(table, {}) if table else tables)[name] = value
    return tables


def _check_key(key: str, known: Mapping[str, Any], source: str) -> None:
    """A right name in the wrong table is the likeliest slip, since a TOML table runs on until the next."""
    elsewhere = [each for each in known if each.rpartition(".")[2] == key.rpartition(".")[2]]
    if key not in known and elsewhere:
        meant = get_close_matches(key, elsewhere, n=1, cutoff=0.85) or elsewhere
        raise InputError(f"{source}: unknown setting {key!r}; did you mean {' or '.join(map(repr, meant))}?")
    try:
        check_choice("setting", key, known)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def _parse(text: str, source: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source}: not TOML ({error})") from error


def _assignment(text: str) -> tuple[str, Any]:
    """The value is TOML, in which a shell's user may leave a string's quotes out."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, such as imitation.steps=1000, not {text!r}")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, [each.strip() for each in value[1:-1].split(",")] if value.startswith("[") else value
