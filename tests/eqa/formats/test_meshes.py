"""Mesh packs, SUNCG and export: all that reads or writes GLB and OBJ."""

import json
import shutil

import numpy as np
import pytest
import trimesh

from builders import thing, two_rooms
from eqa import InputError
from eqa.formats.export import export_files
from eqa.formats.mesh_files import read_mesh
from eqa.formats.mesh_pack import dress, load_pack
from eqa.formats.sources import Importer, find_sources
from eqa.house.colors import COLORS
from eqa.house.free_space import free_space
from eqa.house.mesh import object_mesh
from eqa.house.store import load_house, save_house

MTL = "newmtl cloth\nKd 0.1 0.7 0.2\nnewmtl trim\nKd 0.5 0.5 0.5\n"


def boxes_obj(*boxes, materials=("cloth",) * 99, library="m.mtl"):
    lines = [f"mtllib {library}"]
    for number, (bounds, material) in enumerate(zip(boxes, materials, strict=False)):
        box = trimesh.creation.box(bounds=bounds)
        lines += [f"v {x} {y} {z}" for x, y, z in box.vertices] + [f"usemtl {material}"]
        lines += [f"f {a} {b} {c}" for a, b, c in box.faces + 1 + 8 * number]
    return "\n".join(lines) + "\n"


# Small, with its origin at a corner and its back at +z, so that it faces -z.
SOFA = boxes_obj([(0, 0, 0), (1, 0.2, 0.4)], [(0, 0.2, 0.3), (1, 0.4, 0.4)])
HOUSE = two_rooms(
    thing("sofa", 2, 0.6, (2, 0.8, 0.8)), thing("pillow", 2, 0.7, (0.3, 0.1, 0.3), bottom=0.43, support="sofa")
)


@pytest.fixture
def pack(tmp_path):
    (folder := tmp_path / "pack").mkdir()
    (folder / "m.mtl").write_text(MTL)
    (folder / "Canapé 1.OBJ").write_text(SOFA, "utf-8-sig", newline="\r\n")

    def load(table="file,category,front\nCanapé 1.OBJ,sofa,-z\n"):
        (folder / "pack.csv").write_bytes(table.encode())
        return load_pack(folder / "pack.csv")

    return load


def test_a_packs_mesh_fills_the_box_faces_the_front_and_takes_the_colour(pack, tmp_path):
    house = load_house(save_house(dress(HOUSE, pack()), tmp_path))
    mesh = object_mesh(house.objects[0], house.models)
    corners = mesh.faces.reshape(-1, 3)
    assert np.allclose([corners.min(axis=0), corners.max(axis=0)], [(1, 0, 0.2), (3, 0.8, 1)], atol=1e-3)
    assert corners[corners[:, 1] > 0.5, 2].max() == pytest.approx(0.4, abs=1e-3)
    assert (mesh.rgb == COLORS["red"]).all()
    assert house.objects[1].bottom_m == pytest.approx(0.4, abs=1e-3)


@pytest.mark.parametrize(
    "table",
    [
        "\ufeffFile;Category;Front\r\nCanapé 1.OBJ;Couch;'-Z\r\n;;\r\n",
        'category\tfile\tfront\tnote\nsofa\t"Canapé 1.OBJ"\tz-\n',
        "file, category, front\n\nCanapé 1.OBJ , sofa , -z",
        "sep=;\nfile;category;front\nCanapé 1.OBJ;sofa;-z\n",
        "My meshes, 2024\n\nfile\tcategory\tfront\nCanapé 1.OBJ\tsofa\t-z\n",
        "file,category,front\nCanape\u0301 1.OBJ,sofa,-z\n",
    ],
)
def test_a_table_from_a_spreadsheet_is_the_same_pack(pack, table):
    assert pack(table) == pack()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("file,category,frnt\nCanapé 1.OBJ,sofa,-z", "did you mean 'front'"),
        ("file,category,front,front\nCanapé 1.OBJ,sofa,-z,", "two columns named 'front'"),
        ("file,category,front\nCanapé 1.OBJ,sofa,#NAME?", "line 2: unknown axis '#NAME"),
        ("file,category\n,sofa", "line 2: needs both"),
        ("Canapé 1.OBJ,sofa", "needs a header"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(pack, table, cause):
    with pytest.raises(InputError, match=cause):
        pack(table)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Canapé 1.OBJ,sofaa", "line 2: unknown category 'sofaa'"),
        ("gone.obj,sofa", "No such file"),
        ("m.mtl,sofa", "has 0 triangles"),
        ("../outside.obj,sofa", "leads outside"),
        ("link.obj,sofa", "leads outside"),
        ("borrower.obj,sofa", "leads outside"),
        ("nan.obj,sofa", "NaN"),
        ("cut.glb,sofa", "not a readable GLB"),
    ],
)
def test_a_bad_pack_is_refused_with_the_cause(pack, tmp_path, row, cause):
    (tmp_path / "outside.obj").write_text(SOFA)
    (tmp_path / "pack" / "link.obj").symlink_to(tmp_path / "outside.obj")
    (tmp_path / "pack" / "borrower.obj").write_text(SOFA.replace("m.mtl", "../m.mtl"))
    (tmp_path / "pack" / "nan.obj").write_text(SOFA.replace("v 0.0", "v nan", 1))
    (tmp_path / "pack" / "cut.glb").write_bytes(trimesh.creation.box().export(file_type="glb")[:90])
    with pytest.raises(InputError, match=cause):
        pack(f"file,category\n{row}\n")


@pytest.mark.parametrize(("kind", "front"), [("glb", ""), ("obj", "-z")])
def test_real_seats_stand_upright_with_their_backs_behind(outside_data, tmp_path, kind, front):
    shutil.copytree(outside_data / "kenney-furniture" / kind, tmp_path / kind, copy_function=shutil.copyfile)
    rows = [f"{kind}/{name}.{kind},chair,{front}" for name in ("chair", "loungeSofa", "bench", "bedDouble")]
    (tmp_path / "pack.csv").write_text("\n".join(["file,category,front", *rows]))
    for mesh in load_pack(tmp_path / "pack.csv")["chair"]:
        corners = mesh.model.unpacked()[0].reshape(-1, 3)
        assert corners[corners[:, 1] > 0.95, 2].max() < 0.4


@pytest.mark.parametrize("name", ["my house.glb", "my house.OBJ"])
def test_an_export_reads_back_with_its_size_and_colours(tmp_path, name):
    for path, data in export_files(HOUSE, tmp_path / name).items():
        path.write_bytes(data)
    mesh = read_mesh(tmp_path / name, tmp_path)
    assert np.allclose([mesh.corners.min(axis=(0, 1)), mesh.corners.max(axis=(0, 1))], [(0, 0, 0), (8, 2.6, 4)])
    red = mesh.corners[np.abs(mesh.rgb - COLORS["red"]).max(axis=1) < 6]
    assert np.allclose([red[..., 0].min(), red[..., 0].max()], (1, 3))


def test_an_obj_has_house3ds_groups(tmp_path):
    lines = export_files(HOUSE, tmp_path / "h.obj")[tmp_path / "h.obj"].decode().splitlines()
    groups = [line[2:] for line in lines if line.startswith("g ")]
    assert groups[:2] == ["Model#sofa", "Model#pillow"]
    assert {group.split("#")[0] for group in groups} == {"Model", "WallInside", "Floor", "Ceiling"}
    assert {"vn", "vt", "usemtl"} <= {line.split()[0] for line in lines}


@pytest.fixture
def suncg(tmp_path):
    """Rooms from x = 40 to 44 and 44 to 48, with a doorway between them and a window in the first."""

    def walls(x0, door_x):
        other_x = x0 if door_x != x0 else x0 + 4
        spans = [(40, 41, 0, 2.7), (41, 42, 2.1, 2.7), (42, 44, 0, 2.7)]
        boxes = [[(door_x - 0.05, y0, z0), (door_x + 0.05, y1, z1)] for z0, z1, y0, y1 in spans]
        boxes += [[(other_x - 0.05, 0, 40), (other_x + 0.05, 2.7, 44)], [(x0, 0, 43.95), (x0 + 4, 2.7, 44.05)]]
        spans = [(0, 1, 0, 2.7), (1, 2, 0, 1), (1, 2, 2, 2.7), (2, 4, 0, 2.7)] if x0 == 40 else [(0, 4, 0, 2.7)]
        return boxes_obj(*boxes, *([(x0 + a, y0, 39.95), (x0 + b, y1, 40.05)] for a, b, y0, y1 in spans))

    def placed(model, x, z, **more):
        box = {"min": [x, 0.05, z], "max": [x + 0.5, 0.55, z + 0.5]}
        turned_and_doubled = [0, 0, -2, 0, 0, 2, 0, 0, 2, 0, 0, 0, x, 0.05, z, 1]
        return {"type": "Object", "valid": 1, "modelId": model, "bbox": box, "transform": turned_and_doubled, **more}

    nodes = [
        {"type": "Room", "valid": 1, "modelId": "fr_0rm_0", "roomTypes": ["Living_Room", "Kitchen"]},
        {"type": "Room", "valid": 1, "modelId": "fr_0rm_1", "roomTypes": []},
        placed("s__1", 40.2, 43.5, materials=[{"diffuse": "#d02020"}]),
        placed("77", 46, 43),
        placed("s__1", 45, 43, valid=0),
        placed("9", 44, 41),
    ]
    files = {
        "house/abc/house.json": json.dumps({"id": "abc", "levels": [{"nodes": nodes}]}),
        "object/s__1/s__1.obj": SOFA,
        "object/s__1/m.mtl": MTL,
        "ModelCategoryMapping.csv": "index,model_id,fine_grained_class\n0,s__1,sofa\n1,9,door\n",
    }
    for number, x0 in enumerate((40, 44)):
        files[f"room/abc/fr_0rm_{number}f.obj"] = boxes_obj([(x0, 0, 40), (x0 + 4, 0.05, 44)])
        files[f"room/abc/fr_0rm_{number}w.obj"] = walls(x0, 44)
    for name, text in files.items():
        (tmp_path / "suncg" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "suncg" / name).write_text(text)
    return tmp_path / "suncg"


def read_suncg(root):
    (file,) = find_sources(root)
    return next(Importer().read(file))


def test_suncg_rooms_walls_and_own_meshes(suncg):
    house = read_suncg(suncg).house
    sofa, unknown = house.objects
    assert [(room.type, round(room.polygon.area, 2)) for room in house.rooms] == [("living room", 16), ("unknown", 16)]
    holes = [(o.kind, sorted([o.start, o.end]), o.bottom_m) for o in sorted(house.openings, key=lambda o: o.kind)]
    assert holes == [("doorway", [(44, 41), (44, 42)], 0), ("window", [(41, 40), (42, 40)], 0.95)]
    assert free_space(house).reachable_rooms(house).all()
    assert (sofa.category, sofa.color, sofa.size, sofa.yaw_deg) == ("sofa", "red", (2, 0.8, 0.8), 90)
    corners = object_mesh(sofa, house.models).faces.reshape(-1, 3)
    assert np.allclose([corners.min(axis=0), corners.max(axis=0)], [(40.2, 0, 41.5), (41, 0.8, 43.5)], atol=1e-3)
    assert corners[corners[:, 1] > 0.5, 0].min() == pytest.approx(40.8, abs=1e-3)
    assert (unknown.category, unknown.size) == ("unknown", (0.5, 0.5, 0.5))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"77"', '"../../x"'),
        ('"abc"', '"../../x"'),
        ('"diffuse": "#d02020"', '"texture": "../../x"'),
        ("fr_0rm_1", "/x"),
    ],
)
def test_no_suncg_path_leaves_the_data_set(suncg, old, new):
    path = suncg / "house" / "abc" / "house.json"
    path.write_text(path.read_text().replace(old, new))
    assert "leads outside" in str(read_suncg(suncg))


@pytest.mark.parametrize(
    ("old", "new", "cause"), [("-2,", "-2e300,", "transform"), ('"77"', f'"{"a" * 300}"', "house.json: ")]
)
def test_a_bad_suncg_node_is_an_error_of_its_house_alone(suncg, old, new, cause):
    path = suncg / "house" / "abc" / "house.json"
    path.write_text(path.read_text().replace(old, new))
    error = read_suncg(suncg)
    assert isinstance(error, InputError) and cause in str(error)


def test_suncg_without_its_table_says_so(suncg):
    (suncg / "ModelCategoryMapping.csv").unlink()
    assert "name it with --assets" in str(read_suncg(suncg))
