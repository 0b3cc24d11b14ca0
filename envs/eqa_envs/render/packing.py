"""A house as the arrays that both renderers draw, with its lighting baked in.

Faces are kept in blocks of sixteen, one lane each, and consecutive blocks form a cluster that is
culled as a whole. Positions are measured from the origin of the house's free-space grid.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from eqa.errors import InputError
from eqa.house.mesh import object_meshes
from eqa.house.model import House
from eqa.house.shell import build_shell
from eqa.house.textures import PATTERNS
from eqa.questions.vocabulary import translate
from eqa_envs.render.lanes import WIDTH

# Rows of a block: x, y and z of four corners, then the normal, then two rows of int32 bits.
NORMAL, PAINT, LABEL, BLOCK_ROWS = 12, 15, 16, 17
# A paint is red, green and blue bytes, the pattern's index, and the axis that the face looks down.
PATTERN_SHIFT, AXIS_SHIFT = 24, 28
# A label is the semantic id, and above it the instance id.
INSTANCE_SHIFT = 16

CLUSTER = np.dtype([("center", "f4", 3), ("half", "f4", 3), ("first", "i4"), ("stop", "i4")])

MOST_BLOCKS = 1 << 18

DIMMEST = 0.78
"""The least light that any face gets."""
LIGHT = np.array([0.09, 0.12, 0.045])


class Geometry(NamedTuple):
    """Cluster n - 1 is the object with instance id n; the building's own clusters follow."""

    blocks: NDArray[np.float32]  # (blocks, BLOCK_ROWS, WIDTH)
    clusters: NDArray[np.void]  # (clusters,) of CLUSTER
    discs: NDArray[np.float32]  # (groups, 3, WIDTH): x, z and radius of a disc that holds each cluster on the plan
    walls: NDArray[np.float32]  # (groups, 4, WIDTH): x and z of both ends of each floor-to-ceiling face


def pack(house: House, origin: tuple[float, float], classes: Sequence[str]) -> Geometry:
    """Mesh, light and pack a house. Semantic ids are positions in `classes`."""
    shell = build_shell(house)
    meshes = object_meshes(house) + shell.meshes
    faces = np.concatenate([mesh.faces for mesh in meshes]) - (origin[0], 0, origin[1])
    owner = np.repeat(np.arange(len(meshes)), [len(mesh.faces) for mesh in meshes])
    normals = np.cross(faces[:, 2] - faces[:, 0], faces[:, 3] - faces[:, 1])
    area = np.linalg.norm(normals, axis=1)
    real = area > 1e-10
    faces, owner, normals = faces[real], owner[real], normals[real] / area[real, None]

    rgb = np.concatenate([mesh.rgb for mesh in meshes])[real]
    patterns = np.array([PATTERNS.index(mesh.pattern) for mesh in meshes])
    labels = translate([mesh.label for mesh in meshes], classes)
    labels[: len(house.objects)] |= np.arange(1, len(house.objects) + 1) << INSTANCE_SHIFT
    words = np.stack([_paint(rgb, normals, patterns[owner]), labels[owner]], axis=1).astype(np.int32)
    floats = np.concatenate([faces.reshape(-1, 12), normals], axis=1, dtype=np.float32)

    counts = np.bincount(owner, minlength=len(meshes))
    starts, sizes = np.cumsum(counts) - counts, -(-counts // WIDTH)
    if sizes.sum() > MOST_BLOCKS:
        raise InputError(f"house {house.id!r}: has more than the limit of {WIDTH * MOST_BLOCKS:,} faces")
    clusters = np.zeros(len(meshes), CLUSTER)
    clusters["stop"] = np.cumsum(sizes)
    clusters["first"] = clusters["stop"] - sizes
    corners, first_corner = faces.reshape(-1, 3), 4 * starts[counts > 0]
    low, high = np.minimum.reduceat(corners, first_corner), np.maximum.reduceat(corners, first_corner)
    clusters["center"][counts > 0], clusters["half"][counts > 0] = (low + high) / 2, (high - low) / 2

    block, lane = np.divmod(np.arange(len(faces)) - starts[owner] + WIDTH * clusters["first"][owner], WIDTH)
    blocks = aligned_empty((int(sizes.sum()), BLOCK_ROWS, WIDTH))
    blocks.fill(0)
    blocks.view(np.int32)[block, :, lane] = np.concatenate([floats.view(np.int32), words], axis=1)
    radii = np.where(counts > 0, np.hypot(*clusters["half"][:, ::2].T) + 0.01, -1)
    discs = _in_lanes(np.column_stack([clusters["center"][:, ::2], radii]), spare=-1)
    return Geometry(blocks, clusters, discs, _in_lanes((shell.full_height - origin).reshape(-1, 4), spare=0))


def _in_lanes(rows: NDArray[np.float64], spare: float) -> NDArray[np.float32]:
    """Rows (n, fields) as (groups, fields, WIDTH), with `spare` in the lanes left over."""
    padded = np.pad(rows, ((0, -len(rows) % WIDTH), (0, 0)), constant_values=spare)
    return np.ascontiguousarray(padded.reshape(-1, WIDTH, rows.shape[1]).swapaxes(1, 2), np.float32)


def aligned_empty(shape: Sequence[int], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An array that starts on a cache line, so that no row of lanes straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    spare = np.empty(size + 64, np.uint8)
    return spare[-spare.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def _paint(rgb: NDArray[np.float64], normals: NDArray[np.float64], patterns: NDArray[np.int64]) -> NDArray[np.int64]:
    """Light comes mostly from above, and is weak enough that a colour keeps its name on every side."""
    light = np.clip(0.88 + (normals * LIGHT).sum(axis=1) + 0.12 * np.maximum(-normals[:, 1], 0), DIMMEST, 1.0)
    red, green, blue = np.rint(rgb * light[:, None]).astype(np.int64).T
    axis = np.abs(normals).argmax(axis=1)
    return red | green << 8 | blue << 16 | patterns << PATTERN_SHIFT | axis << AXIS_SHIFT
