"""Writing a house as GLB, or as OBJ with the group names that House3D reads."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import trimesh
from numpy.typing import NDArray
from PIL import Image

from eqa.errors import InputError
from eqa.house.mesh import Mesh, object_meshes
from eqa.house.model import House
from eqa.house.shell import build_shell
from eqa.house.textures import PATTERNS, SIDE, TEXELS_PER_M, texels

_GROUPS = {"wall": "WallInside", "floor": "Floor", "ceiling": "Ceiling"}
_UV_AXES = np.array([[2, 1], [0, 2], [0, 1]])


@dataclass(frozen=True)
class _Surface:
    """Triangles of one material, with a row for each of their corners."""

    rgb: tuple[int, ...]
    pattern: str
    points: NDArray[np.float64]
    normals: NDArray[np.float64]
    uv: NDArray[np.float64]

    @property
    def material(self) -> str:
        return f"{self.pattern}_{bytes(self.rgb).hex()}"


def export_files(house: House, path: Path) -> dict[Path, bytes]:
    """The content of `path`, by its suffix, and of the files that go beside it."""
    match path.suffix.lower():
        case ".glb":
            return {path: _glb(house)}
        case ".obj":
            return _obj(house, path)
    raise InputError(f"{path}: --out must end in .glb or .obj")


def _groups(house: House) -> Iterator[tuple[str, list[_Surface]]]:
    for number, mesh in enumerate(object_meshes(house) + build_shell(house).meshes):
        name = f"{_GROUPS[mesh.label]}#{number}" if mesh.label in _GROUPS else f"Model#{_token(mesh.label)}"
        if surfaces := list(_surfaces(mesh)):
            yield name, surfaces


def _token(text: str) -> str:
    """OBJ has no quoting."""
    return re.sub(r"[^\w.-]", "_", text)


def _surfaces(mesh: Mesh) -> Iterator[_Surface]:
    corners = np.concatenate([mesh.faces[:, [0, 1, 2]], mesh.faces[:, [0, 2, 3]]])
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas, colors = np.linalg.norm(normals, axis=1), np.tile(np.rint(mesh.rgb).astype(int), (2, 1))
    for rgb in np.unique(colors[areas > 1e-12], axis=0):
        chosen = (colors == rgb).all(axis=1) & (areas > 1e-12)
        points, unit = corners[chosen].reshape(-1, 3), np.repeat(normals[chosen] / areas[chosen, None], 3, axis=0)
        uv = np.take_along_axis(points, _UV_AXES[np.abs(unit).argmax(axis=1)], axis=1) * TEXELS_PER_M / SIDE
        yield _Surface(tuple(rgb.tolist()), mesh.pattern, points, unit, uv)


@cache
def _texture(pattern: str) -> Image.Image:
    return Image.fromarray(texels()[PATTERNS.index(pattern), 0, ::-1]).convert("RGB")


def _glb(house: House) -> bytes:
    scene = trimesh.Scene()
    for number, (name, surfaces) in enumerate(_groups(house)):
        node = f"{name}.{number}"
        scene.graph.update(node)
        for surface in surfaces:
            material = trimesh.visual.material.PBRMaterial(
                surface.material,
                baseColorFactor=np.append(np.divide(surface.rgb, 255) ** 2.2, 1),  # glTF's factors are linear
                baseColorTexture=None if surface.pattern == "plain" else _texture(surface.pattern),
                metallicFactor=0.0,
            )
            visual = trimesh.visual.TextureVisuals(surface.uv, material)
            faces, part = np.arange(len(surface.points)).reshape(-1, 3), f"{node}.{surface.material}"
            mesh = trimesh.Trimesh(surface.points, faces, vertex_normals=surface.normals, visual=visual, process=False)
            scene.add_geometry(mesh, part, part, parent_node_name=node)
    return trimesh.exchange.gltf.export_glb(scene, include_normals=True)


def _obj(house: House, path: Path) -> dict[Path, bytes]:
    stem, text, count, materials = _token(path.stem), io.StringIO(), 0, {}
    text.write(f"mtllib {stem}.mtl\n")
    for name, surfaces in _groups(house):
        text.write(f"g {name}\n")
        for surface in surfaces:
            materials[surface.material] = surface
            np.savetxt(text, surface.points, "v %.4f %.4f %.4f")
            np.savetxt(text, surface.uv, "vt %.4f %.4f")
            np.savetxt(text, surface.normals, "vn %.4f %.4f %.4f")
            text.write(f"usemtl {surface.material}\n")
            indices = np.repeat(count + 1 + np.arange(len(surface.points)), 3).reshape(-1, 9)
            np.savetxt(text, indices, "f" + " %d/%d/%d" * 3)
            count += len(surface.points)
    files, library = {}, []
    for name, surface in materials.items():
        library += [f"newmtl {name}", "Kd " + " ".join(f"{channel / 255:.4f}" for channel in surface.rgb)]
        if surface.pattern != "plain":
            picture, png = path.with_name(f"{stem}-{surface.pattern}.png"), io.BytesIO()
            _texture(surface.pattern).save(png, "PNG")
            files[picture] = png.getvalue()
            library.append(f"map_Kd {picture.name}")
    return files | {path.with_name(f"{stem}.mtl"): "\n".join([*library, ""]).encode(), path: text.getvalue().encode()}
