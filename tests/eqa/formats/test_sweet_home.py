import gzip
import math
import zipfile

import pytest
import shapely

from eqa import InputError
from eqa.formats.sources import Importer
from eqa.house.free_space import free_space
from eqa.house.plan import facing, wall_shape

CORNERS = [(0, 0), (800, 0), (800, 400), (0, 400)]
WALLS = "".join(
    f"<wall xStart='{a}' yStart='{b}' xEnd='{c}' yEnd='{d}' height='250' thickness='20'/>"
    for (a, b), (c, d) in [*((CORNERS[i - 1], CORNERS[i]) for i in range(4)), ((400, 0), (400, 400))]
)


def room(x0, x1, attributes=""):
    points = [(x0, 10), (x1, 10), (x1, 390), (x0, 390)]
    return f"<room {attributes}>" + "".join(f"<point x='{x}' y='{y}'/>" for x, y in points) + "</room>"


def piece(name, x, y, size=(60, 90, 60), tag="pieceOfFurniture", **more):
    more = {"name": name, "x": x, "y": y, **dict(zip(("width", "height", "depth"), size, strict=True)), **more}
    return f"<{tag} " + " ".join(f"{key}='{value}'" for key, value in more.items()) + "/>"


ROOMS = room(10, 390, "name='Küche'") + room(410, 790)
PIECES = (
    piece("Door", 402, 200, (90, 210, 26), "doorOrWindow", angle=math.pi / 2)
    + piece("Window", 200, 0, (100, 110, 26), "doorOrWindow", elevation=90)
    + piece("Lit", 690, 200, (140, 70, 200), angle=math.pi / 2, catalogId="eTeks#bed140x190", color="FF2040E0")
    + piece("Table", 100, 100, (100, 75, 100))
    + piece("Vase", 100, 100, (15, 30, 15), elevation=75)
    + piece("Box", 300, 350)
)
HOME = f"<?xml version='1.0'?>\n<home version='7000' wallHeight='250'>\n{WALLS}\n{ROOMS}\n{PIECES}\n</home>\n"


@pytest.fixture
def read(tmp_path):
    def run(content, name="home.xml", level=None):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        (result,) = Importer(level=level).read(tmp_path / name)
        return result

    return run


def test_a_home_keeps_its_geometry_and_is_not_mirrored(read):
    """On the plan the bed is at the right wall, turned a quarter clockwise from facing down: it faces left."""
    house = read(HOME).house
    bed, table, vase, box = house.objects
    assert [room.polygon.bounds for room in house.rooms] == [(0, 0, 4, 4), (4, 0, 8, 4)]
    assert (bed.category, bed.color, bed.center, bed.size) == ("bed", "blue", (6.9, 0.35, 2), (1.4, 0.7, 2))
    assert facing(bed.yaw_deg) == (-1, 0)
    assert (vase.support, box.category) == (table.id, "unknown")
    assert [(o.kind, o.bottom_m) for o in house.openings] == [("doorway", 0), ("window", 0.9)]
    assert free_space(house).reachable_rooms(house).all()


def test_rooms_are_typed_by_name_in_any_language_or_else_by_contents(read):
    assert [room.type for room in read(HOME).house.rooms] == ["kitchen", "bedroom"]


@pytest.mark.parametrize("name", ["Sink", "Kitchen sink", "Double sink", "Washbasin with cabinet"])
def test_a_kitchen_sink_has_no_pedestal(read, name):
    assert read(HOME.replace("'Box'", f"'{name}'")).house.objects[-1].style == "vanity"


def test_walls_alone_make_rooms(read):
    assert sorted(room.polygon.area for room in read(HOME.replace(ROOMS, "")).house.rooms) == pytest.approx([16, 16])


def test_a_room_drawn_inside_another_is_cut_out_of_it(read):
    island = "<room name='bath'><point x='150' y='150'/><point x='250' y='150'/><point x='250' y='250'/></room>"
    house = read(HOME.replace(ROOMS, ROOMS + island)).house
    assert [room.polygon.area for room in house.rooms] == pytest.approx([15.5, 16, 0.5], abs=0.01)


def test_a_positive_arc_bulges_to_the_left_of_its_direction_on_the_plan(read):
    arc = f"<wall xStart='0' yStart='0' xEnd='400' yEnd='0' thickness='10' arcExtent='{math.pi}'/>"
    assert wall_shape(read(HOME.replace(WALLS, WALLS + arc)).house).contains(shapely.Point(2, -2))


def test_one_level_is_taken_and_named(read):
    levels = "<level id='a' name='Cellar' height='230'/><level id='b' name='Ground' height='250'/>"
    text = HOME.replace(WALLS, levels + WALLS)
    for tag in ("wall", "room", "doorOrWindow", "pieceOfFurniture"):
        text = text.replace(f"<{tag} ", f"<{tag} level='b' ")
    text = text.replace("</home>", room(0, 200, "level='a'") + "</home>")
    assert "took level 1 (Ground)" in read(text).notes[0]
    cellar = read(text, level="cellar").house
    assert (cellar.id, cellar.height_m, len(cellar.rooms)) == ("home-level-0", 2.3, 1)
    assert "has no level 'Roof'; it has 0 (Cellar), 1 (Ground)" in str(read(text, level="Roof"))


def test_a_roof_of_many_pieces_is_not_taken_for_the_home(read):
    levels = "<level id='a' name='Ground'/><level id='b' name='Roof'/>"
    tiles = piece("Box", 0, 0, level="b") * 3
    text = "<home>" + levels + room(0, 400, "level='a'") + piece("Bed", 200, 200, level="a") + tiles + "</home>"
    assert [obj.category for obj in read(text).house.objects] == ["bed"]
    assert "level 1: it has no rooms" in str(read(text, level="Roof"))


@pytest.mark.parametrize(
    "content",
    [
        HOME.encode("utf-8-sig"),
        HOME.encode("utf-16"),
        HOME.replace("\n", "\r\n"),
        "\n" + HOME,
        gzip.compress(HOME.encode()),
    ],
    ids=["bom", "utf-16", "crlf", "blank line", "gzip"],
)
def test_a_file_as_people_save_it_gives_the_same_house(read, content):
    house = read(content, "Ma maison d'été.XML").house
    assert house.id == "Ma maison d'été"
    assert house.model_copy(update={"id": "home"}) == read(HOME).house


def test_an_archive_is_known_by_its_content(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "home.json", "w") as archive:
        archive.writestr("Home.xml", HOME)
    assert read(None, "home.json") == read(HOME)
    assert "damaged" in str(read((tmp_path / "home.json").read_bytes()[:200], "cut.sh3d"))


@pytest.mark.parametrize(("member", "size", "cause"), [("Home", 9, "save it again"), ("Home.xml", 65 << 20, "limit")])
def test_an_old_or_huge_archive_is_refused(read, tmp_path, member, size, cause):
    with zipfile.ZipFile(tmp_path / "home.sh3d", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(member, b" " * size)
    assert cause in str(read(None, "home.sh3d"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("x='690'", "x='NaN'", "piece 'Lit': x"),
        ("width='140'", "width='-140'", "piece 'Lit': width"),
        ("xEnd='800'", "xEnd='300000'", "over the limit"),
        ("<point x='10' y='10'/>", "<point x='10' y='700'/>", "crosses itself"),
        ("</home>", "", "cut short"),
        ("home", "svg", "not a Sweet Home 3D file"),
    ],
)
def test_a_bad_home_is_refused_with_the_cause(read, old, new, cause):
    error = read(HOME.replace(old, new))
    assert isinstance(error, InputError) and cause in str(error)


def test_real_homes_import_with_their_rooms_reachable_and_furniture_facing_them(outside_data):
    reachable, backed = [], []
    for file in sorted((outside_data / "sweethome3d-homes").glob("*.xml")):
        (house,) = (each.house for each in Importer().read(file))
        reachable += free_space(house).reachable_rooms(house).tolist()
        for obj in house.objects:
            if obj.category in ("wardrobe", "bookshelf", "toilet", "stove", "refrigerator"):
                (dx, dz), (x, _, z), half_m = facing(obj.yaw_deg), obj.center, obj.size[2] / 2
                backed.append(wall_shape(house).distance(shapely.Point(x - dx * half_m, z - dz * half_m)) < 0.15)
    assert len(reachable) >= 35 and sum(reachable) >= 0.9 * len(reachable)
    assert sum(backed) >= 0.9 * len(backed)
