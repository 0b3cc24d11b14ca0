"""Trees of arrays as safetensors files. The rest of the tree is JSON in the header, so nothing in a file is run."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from eqa.errors import InputError
from eqa.files import Record, parse_json, validate_versioned, write_whole

type Tree = Any
"""Dicts, lists and tuples of tensors, arrays and JSON's values. Tuples come back as lists."""


class _Header(Record):
    format: Literal["eqa-checkpoint"] = "eqa-checkpoint"
    version: Literal[1] = 1
    owner: str
    outline: str
    sha256: str


def save_tree(path: Path, tree: Tree, owner: str) -> None:
    """Write the file whole or not at all. `owner` stands for the run that it belongs to."""
    tensors: dict[str, Tensor] = {}
    outline = json.dumps(_outline(tree, "", tensors))
    header = _Header(owner=owner, outline=outline, sha256=_checksum(outline, tensors))
    write_whole(path, safetensors.torch.save(tensors, {"eqa": header.model_dump_json()}), durably=True)


def load_tree(path: Path, owner: str, remedy: str) -> Tree:
    try:
        with safe_open(path, "pt") as file:
            described = parse_json((file.metadata() or {}).get("eqa", "{}").encode(), str(path))
            header = validate_versioned(_Header, described, str(path), remedy)
            if header.owner != owner:
                raise InputError(f"{path}: belongs to another run; {remedy}")
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise InputError(f"{path}: damaged, or not a safetensors file ({error}); {remedy}") from error
    if _checksum(header.outline, tensors) != header.sha256:
        raise InputError(f"{path}: damaged (its checksum is wrong); {remedy}")
    return _filled(json.loads(header.outline), tensors)


def _outline(tree: Tree, name: str, tensors: dict[str, Tensor]) -> Any:
    match tree:
        case Tensor() | np.ndarray():
            tensor = tree.detach().cpu() if isinstance(tree, Tensor) else torch.tensor(tree)
            tensors[name[1:]] = tensor.clone(memory_format=torch.contiguous_format)
            return {"tensor" if isinstance(tree, Tensor) else "array": name[1:]}
        case dict():
            return {"items": [[key, _outline(value, f"{name}/{key}", tensors)] for key, value in tree.items()]}
        case list() | tuple():
            return [_outline(value, f"{name}/{index}", tensors) for index, value in enumerate(tree)]
    return tree


def _filled(outline: Any, tensors: dict[str, Tensor]) -> Tree:
    match outline:
        case {"tensor": name}:
            return tensors[name]
        case {"array": name}:
            return tensors[name].numpy()
        case {"items": items}:
            return {key: _filled(value, tensors) for key, value in items}
        case list():
            return [_filled(value, tensors) for value in outline]
    return outline


def _checksum(outline: str, tensors: dict[str, Tensor]) -> str:
    content = hashlib.sha256(outline.encode())
    for name, tensor in sorted(tensors.items()):
        content.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        content.update(tensor.flatten().view(torch.uint8).numpy().data)
    return content.hexdigest()
