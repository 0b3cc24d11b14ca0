"""Reading GLB and OBJ files as coloured triangles, without leaving the folder that they belong to."""

import codecs
import io
import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from numpy.typing import NDArray

from eqa.errors import InputError
from eqa.files import read_bytes
from eqa.house.models import MAX_TRIANGLES, Model

_GREY = (180, 180, 180)
_SAMPLES, _CELLS = 8000, 16


@dataclass(frozen=True)
class Triangles:
    """Corners (n, 3, 3), colours (n, 3), and each one's material (n,) as an index into `materials`."""

    corners: NDArray[np.float64]
    rgb: NDArray[np.float64]
    material: NDArray[np.intp]
    materials: tuple[str, ...]

    @property
    def normals(self) -> NDArray[np.float64]:
        """Each as long as twice its triangle's area."""
        return np.cross(self.corners[:, 1] - self.corners[:, 0], self.corners[:, 2] - self.corners[:, 0])

    def commonest_color(self) -> tuple[NDArray[np.bool_], float]:
        """The triangles of the colour that shows most from the front, sides and top, and the share that it has."""
        group = np.unique(np.rint(self.rgb) @ (1, 256, 65536), return_inverse=True)[1]
        areas, samples = np.linalg.norm(self.normals, axis=1).cumsum(), np.arange(_SAMPLES) + 0.5
        triangle = np.searchsorted(areas, samples / _SAMPLES * areas[-1])
        # Evenly spread over each triangle, by two irrational strides.
        weights = np.diff(np.sort(np.outer(samples, (0.7548776662, 0.5698402910)) % 1), prepend=0, append=1)
        points = (self.corners[triangle] * weights[..., None]).sum(axis=1)
        cells = ((points - points.min(axis=0)) / np.ptp(points, axis=0).max() * _CELLS).astype(int)
        shown = []
        for axis, way in ((2, 1), (2, 1), (0, 1), (0, -1), (1, 1)):
            nearest_first = np.argsort(-way * points[:, axis], kind="stable")
            pixels = np.delete(cells, axis, axis=1)[nearest_first] @ (1, _CELLS + 1)
            shown.append(triangle[nearest_first[np.unique(pixels, return_index=True)[1]]])
        counts = np.bincount(group[np.concatenate(shown)])
        return group == counts.argmax(), counts.max() / counts.sum()

    def transformed(self, matrix: NDArray[np.float64]) -> Triangles:
        return replace(self, corners=self.corners @ matrix.T)

    def model(self, main: NDArray[np.bool_] | bool = False) -> Model:
        """Renderers draw one side of a face, so a surface that is not closed gets both."""
        normals, corners = self.normals, self.corners - self.corners.mean(axis=(0, 1))
        sides = [corners if (normals * corners[:, 0]).sum() >= 0 else corners[:, ::-1]]
        if np.linalg.norm(normals.sum(axis=0)) > 0.02 * np.linalg.norm(normals, axis=1).sum():
            sides.append(sides[0][:, ::-1])
        flags = np.tile(np.broadcast_to(main, len(corners)), len(sides))
        return Model.of(np.concatenate(sides), np.tile(self.rgb, (len(sides), 1)), flags)


def inside(root: Path, name: str, base: Path | None = None) -> Path:
    """Where a path in a file leads from `base`, provided that is within `root`, even through links.

    macOS spells accents apart from their letters, so either spelling finds the other.
    """
    plain = name.replace("\\", "/").replace("\0", "")
    spellings = (plain, unicodedata.normalize("NFC", plain), unicodedata.normalize("NFD", plain))
    paths = [(base or root) / spelling for spelling in spellings]
    path = next(filter(Path.exists, paths), paths[0]).resolve()
    if not path.is_relative_to(root.resolve()):
        raise InputError(f"{base or root}: the path {name!r} leads outside {root}; copy that file inside")
    return path


def read_mesh(path: Path, root: Path) -> Triangles:
    """A GLB or OBJ, told apart by content. A texture gives each triangle one colour."""
    data, beside = read_bytes(path).removeprefix(codecs.BOM_UTF8), _Beside(root, path.parent)
    kind = "glb" if data.startswith(b"glTF") else "obj"
    try:
        scene = trimesh.load_scene(io.BytesIO(data), kind, resolver=beside, process=False)
        placed = [(scene.geometry[name], matrix) for matrix, name in map(scene.graph.get, scene.graph.nodes_geometry)]
        meshes = [(mesh, matrix) for mesh, matrix in placed if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces)]
        count = sum(len(mesh.faces) for mesh, _ in meshes)
        parts = [_part(*each, kind) for each in meshes] if count <= MAX_TRIANGLES // 2 else []
    except Exception as error:  # trimesh raises whatever its parsing runs into
        raise beside.refusal or InputError(f"{path}: not a readable GLB or OBJ ({error!r})") from error
    if beside.refusal:
        raise beside.refusal
    if not parts:
        raise InputError(f"{path}: has {count:,} triangles; a mesh is a GLB or OBJ of 1 to {MAX_TRIANGLES // 2:,}")
    corners, rgb, names = zip(*parts, strict=True)
    used = (name.decode(errors="replace") for name in re.findall(rb"^usemtl +(.*?)\s*$", data, re.MULTILINE))
    materials = tuple(dict.fromkeys([*used, *names]))
    material = np.repeat([materials.index(name) for name in names], [len(each) for each in corners])
    triangles = Triangles(np.concatenate(corners), np.concatenate(rgb), material, materials)
    if not np.isfinite(triangles.corners).all() or not triangles.normals.any():
        raise InputError(f"{path}: has no area, or a coordinate that is NaN or infinite")
    return triangles


def _part(mesh: Any, matrix: Any, kind: str) -> tuple[NDArray[np.float64], NDArray[np.float64], str]:
    corners = trimesh.transform_points(mesh.vertices, matrix)[mesh.faces]
    material, rgb = getattr(mesh.visual, "material", None), np.full((len(corners), 3), _GREY, float)
    if material is not None:
        image = getattr(material, "baseColorTexture" if kind == "glb" else "image", None)
        tint = np.divide(material.main_color[:3], 255)
        if kind == "glb":
            # glTF's colour factors are linear, and white if they are left out.
            tint = np.ones(3) if material.baseColorFactor is None else tint ** (1 / 2.2)
        rgb[:] = 255 * tint
        if image is not None and mesh.visual.uv is not None:
            texels: Any = trimesh.visual.uv_to_color(mesh.visual.uv[mesh.faces].mean(axis=1), image)
            rgb = tint * texels[:, :3]
    elif mesh.visual.defined:
        rgb[:] = mesh.visual.face_colors[:, :3]
    return corners[:, ::-1] if np.linalg.det(matrix) < 0 else corners, rgb, getattr(material, "name", None) or ""


class _Beside(dict[str, bytes]):
    """The files that a mesh refers to. trimesh ignores errors here, so a refusal is kept for afterwards."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root, self._folder = root, folder
        self.refusal: InputError | None = None

    def __getitem__(self, name: str) -> bytes:
        try:
            path = inside(self._root, name.strip(), self._folder)
            if not path.is_file():
                raise FileNotFoundError(name)
            return read_bytes(path).removeprefix(codecs.BOM_UTF8)
        except InputError as error:
            self.refusal = error
            raise

    def __bool__(self) -> bool:
        return True
