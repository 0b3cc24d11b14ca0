"""Reading with clear errors, and writing whole or not at all."""

import codecs
import gzip
import hashlib
import json
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from platformdirs import user_cache_path
from pydantic import BaseModel, ConfigDict, ValidationError

from eqa.errors import InputError

MANIFEST = ".eqa-manifest"
DRAFTS = f".{'[0-9a-f]' * 32}.draft"
"""A glob for what a writer that was killed leaves behind."""
MAX_DOCUMENT_BYTES = 64 << 20
_MOST_LINES = 10_000_000


class Record(BaseModel):
    """A value stored in a file: immutable, finite, and with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def cache_folder() -> Path:
    """Where compiled kernels and the starter dataset are kept: `$EQA_CACHE`, or the user's cache."""
    return Path(os.environ.get("EQA_CACHE") or user_cache_path("eqa"))


def read_bytes(path: Path) -> bytes:
    """A file's content, up to the limit on documents."""
    try:
        with path.open("rb") as file:
            return read_limited(file, str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


@contextmanager
def unzipped(path: Path) -> Iterator[Any]:
    """A file opened for reading bytes, through gzip if that is what it is."""
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"damaged or cut short ({error})"
        raise InputError(f"{path}: {cause}") from error


def read_unzipped(path: Path) -> bytes:
    with unzipped(path) as file:
        return read_limited(file, str(path))


def read_lines(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each line that is not blank, after a name for it such as "a.jsonl, line 3"."""
    with unzipped(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_DOCUMENT_BYTES + 1), b""), start=1):
            if len(line) > MAX_DOCUMENT_BYTES or number > _MOST_LINES:
                raise InputError(f"{path}: over the limit of {_MOST_LINES:,} lines of {MAX_DOCUMENT_BYTES >> 20} MB")
            if not (line := line.removeprefix(codecs.BOM_UTF8)).isspace():
                yield f"{path}, line {number}", line


def read_limited(file: IO[bytes], source: str) -> bytes:
    """The rest of a stream. No more than the limit is read, however far an archive would unpack."""
    data = file.read(MAX_DOCUMENT_BYTES + 1)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(f"{source}: larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MB")
    return data


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def read_json(path: Path) -> Any:
    """The JSON document in a file."""
    return parse_json(read_bytes(path), str(path))


def parse_json(data: bytes, source: str) -> Any:
    """The JSON document in `data`; `source` names it in errors."""
    if not data.strip():
        raise InputError(f"{source}: the file is empty")
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not JSON, or cut short ({error})") from error


def validate[Model: BaseModel](model: type[Model], data: Any, source: str) -> Model:
    """`data` as a `model`, or an error that names the first field at fault."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{source}: {field + ': ' if field else ''}{cause}") from error


def validate_versioned[Model: BaseModel](model: type[Model], data: Any, source: str, remedy: str) -> Model:
    """Like `validate`, for a model whose `format` and `version` defaults say what we can read."""
    kind, version = (model.model_fields[name].default for name in ("format", "version"))
    if not isinstance(data, dict) or data.get("format") != kind:
        raise InputError(f'{source}: not an {kind} file (it has no "format": "{kind}"); {remedy}')
    if type(found := data.get("version")) is not int:
        raise InputError(f'{source}: needs a whole number for its version, as in "version": {version}')
    if found != version:
        raise InputError(
            f"{source}: has format version {found}, and this eqa reads {version}; a newer file needs a newer eqa"
        )
    return validate(model, data, source)


def write_whole(path: Path, data: bytes, durably: bool = False) -> None:
    """Write a file so that readers see all of it or none; `durably`, even after the machine loses power."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft_of(path)
    try:
        with draft.open("wb") as file:
            file.write(data)
            if durably:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_new(path: Path, data: bytes) -> None:
    """Like `write_whole`, but never over different content."""
    if not path.exists():
        write_whole(path, data)
    elif path.read_bytes() != data:
        raise InputError(f"{path}: already exists with other content; remove it or choose another --out")


class _Manifest(Record):
    kind: str
    contents: dict[str, str]


@contextmanager
def output_folder(path: Path, kind: str) -> Iterator[Path]:
    """A draft folder that becomes `path` when the block ends without an error.

    An earlier output of the same `kind` is replaced, provided that nobody has changed or added to it.
    """
    path = path.resolve()
    _check_replaceable(path, kind)
    draft = _draft_of(path)
    draft.mkdir(parents=True)
    try:
        yield draft
        (draft / MANIFEST).write_text(_Manifest(kind=kind, contents=_contents(draft)).model_dump_json(), "utf-8")
        try:
            _check_replaceable(path, kind)
        except InputError as error:
            kept = draft.rename(path.with_name(f"{path.name}-{draft.name[1:9]}"))
            raise InputError(f"{path}: was changed meanwhile, so the new {kind} is in {kept}") from error
        path.mkdir(exist_ok=True)
        old = path.rename(_draft_of(path))
        draft.rename(path)
        shutil.rmtree(old)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def digest(data: bytes) -> str:
    """A short name for some content."""
    return hashlib.sha256(data).hexdigest()[:16]


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.draft")


def _entries(folder: Path) -> Iterator[tuple[str, Path]]:
    return ((entry.relative_to(folder).as_posix(), entry) for entry in folder.rglob("*") if entry != folder / MANIFEST)


def _identity(entry: Path) -> str:
    return "link" if entry.is_symlink() else digest(entry.read_bytes()) if entry.is_file() else "folder"


def _contents(folder: Path) -> dict[str, str]:
    return {name: _identity(entry) for name, entry in sorted(_entries(folder))}


def _check_replaceable(path: Path, kind: str) -> None:
    if path == Path.cwd() or path.is_file():
        what = "a file" if path.is_file() else "the current folder"
        raise InputError(f"{path}: is {what}; give --out a folder of its own")
    ours = {}
    if (path / MANIFEST).exists():
        manifest = validate(_Manifest, read_json(path / MANIFEST), str(path / MANIFEST))
        ours = manifest.contents if manifest.kind == kind else {}
    for name, entry in _entries(path):
        if name not in ours or ours[name] != _identity(entry):
            cause = "has been edited" if name in ours else f"is no part of an earlier {kind}"
            raise InputError(f"{path}: holds {name}, which {cause}; choose another --out")
