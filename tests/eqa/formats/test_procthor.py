import gzip
import json

import pytest

from eqa import InputError
from eqa.formats.procthor import convert
from eqa.formats.sources import Importer
from eqa.house.free_space import free_space
from eqa.house.model import House
from eqa.house.plan import footprint_shape

ASSETS = {"Sofa_1": ("Sofa", (2.0, 0.8, 0.9)), "Fridge_1": ("Fridge", (0.9, 1.8, 0.7))}


def point(x, y, z):
    return {"x": x, "y": y, "z": z}


def placed(asset, x, y, z, yaw=0, children=()):
    return {
        "id": asset,
        "assetId": asset,
        "position": point(x, y, z),
        "rotation": point(0, yaw, 0),
        "children": children,
    }


def source():
    """A 4 × 3 m room. The sofa has its back to the wall at x = 0."""
    corners = [(0, 0), (0, 3), (4, 3), (4, 0)]
    walls = [
        {"id": f"wall{i}", "polygon": [point(x, y, z) for y in (0, 2.5) for x, z in (corners[i - 1], corners[i])]}
        for i in range(4)
    ]
    window = {"wall0": "wall0", "room0": "r", "room1": "r", "holePolygon": [point(0.5, 1, 0), point(1.5, 2, 0)]}
    fridge = placed("Fridge_1", 3.5, 0.9, 2.5, 180, [placed("Egg_2", 3.5, 1.0, 2.5)])
    sofa = placed("Sofa_1", 0.5, 0.4, 1.5, 90, [placed("RoboTHOR_pillow_x_v", 0.6, 0.7, 1.2)])
    room = {"id": "r", "roomType": "LivingRoom", "floorPolygon": [point(x, 0, z) for x, z in corners]}
    objects = [sofa, fridge, placed("Gizmo_9", 2, 0.2, 0.5)]
    return json.loads(json.dumps({"rooms": [room], "walls": walls, "windows": [window], "objects": objects}))


def test_left_handed_coordinates_are_mirrored():
    house = convert(source(), "h", "h.json", ASSETS)
    sofa, window = house.objects[0], house.openings[0]
    assert (house.rooms[0].type, house.bounds, house.height_m) == ("living room", (-4, 0, 0, 3), 2.5)
    assert (sofa.category, sofa.center, sofa.size, sofa.yaw_deg) == ("sofa", (-0.5, 0.4, 1.5), (2.0, 0.8, 0.9), 270)
    assert (window.start, window.end, window.bottom_m, window.top_m) == ((-3.5, 0), (-2.5, 0), 1, 2)


def test_children_are_on_or_inside_their_parents():
    _, pillow, _, egg, gizmo = convert(source(), "h", "h.json", ASSETS).objects
    assert (pillow.category, pillow.support, pillow.enclosed) == ("pillow", "Sofa_1", False)
    assert pillow.bottom_m == pytest.approx(0.52 * 0.8)
    assert (egg.category, egg.enclosed) == ("egg", True)
    assert gizmo.category == "unknown"


def test_without_the_database_names_and_heights_are_used():
    house = convert(source(), "h", "h.json")
    assert (house.objects[0].category, house.objects[0].size[1]) == ("sofa", 0.8)
    assert all(house.rooms[0].polygon.buffer(0.05).contains(footprint_shape(obj)) for obj in house.objects)


def test_the_old_schema_gives_the_same_house():
    old = source()
    old["windows"][0]["boundingBox"] = dict(zip(("min", "max"), old["windows"][0].pop("holePolygon"), strict=True))
    assert convert(old, "h", "h.json") == convert(source(), "h", "h.json")


def test_one_bad_line_does_not_stop_the_rest(tmp_path):
    line = json.dumps(source())
    (tmp_path / "a.jsonl").write_text(
        "\n".join([line, line[:50], "", '{"rooms": []}', line]), "utf-8-sig", newline="\r\n"
    )
    first, cut, empty, last = Importer().read(tmp_path / "a.jsonl")
    assert (first.house.id, last.house.id) == ("a-00001", "a-00005")
    assert "line 2: not JSON, or cut short" in str(cut)
    assert "line 4: rooms" in str(empty)


def test_bad_first_lines_do_not_stop_the_rest(tmp_path):
    (tmp_path / "a.jsonl").write_text(f"Generating...\noops\n{json.dumps(source())}\n")
    first, second, good = Importer().read(tmp_path / "a.jsonl")
    assert "line 1: not JSON" in str(first) and "line 2: not JSON" in str(second)
    assert good.house.id == "a-00003"


def test_one_document_whose_lines_begin_with_braces_is_one_house(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(source()).replace("[{", "[\n  {"))
    (imported,) = Importer().read(tmp_path / "a.json")
    assert imported.house == convert(source(), "a", "a.json")


def test_a_newer_schema_or_a_missing_coordinate_is_refused():
    with pytest.raises(InputError, match=r"schema: is 2\.0\.0"):
        convert({**source(), "metadata": {"schema": "2.0.0"}}, "h", "h.json")
    flat = source()
    del flat["objects"][0]["position"]["z"]
    with pytest.raises(InputError, match=r"position\.z"):
        convert(flat, "h", "h.json")


def test_a_truncated_archive_keeps_its_whole_houses(tmp_path):
    packed = gzip.compress((json.dumps(source()) + "\n").encode() * 400)
    (tmp_path / "a.jsonl.gz").write_bytes(packed[: len(packed) // 2])
    *houses, error = Importer().read(tmp_path / "a.jsonl.gz")
    assert houses and all(isinstance(house.house, House) for house in houses)
    assert isinstance(error, InputError) and "cut short" in str(error)


@pytest.mark.parametrize("with_database", [True, False])
def test_real_houses_import_with_every_room_reachable(outside_data, with_database):
    importer = Importer(outside_data / "procthor-databases" / "asset-database.json" if with_database else None)
    files = sorted((outside_data / "procthor-houses").glob("*.json"))
    assert files
    for file in files:
        (house,) = (each.house for each in importer.read(file))
        assert free_space(house).reachable_rooms(house).all(), file.name
