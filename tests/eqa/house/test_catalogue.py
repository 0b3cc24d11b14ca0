import numpy as np
import pytest

from builders import thing
from eqa import InputError
from eqa.house.catalogue import catalogue, load_catalogue
from eqa.house.colors import COLORS, color_named
from eqa.house.mesh import object_mesh
from eqa.house.model import BUILDING_CLASSES
from eqa.house.primitives import PRIMITIVES
from eqa.house.rooms import room_types
from eqa.house.store import load_house, save_house
from eqa.questions.vocabulary import base_vocabulary, split_words
from eqa.synthesis.generate import generate_house
from eqa_envs.render.packing import DIMMEST


@pytest.mark.parametrize("shape", PRIMITIVES)
def test_primitives_are_closed_and_face_outward(shape):
    faces = PRIMITIVES[shape]
    normals = np.cross(faces[:, 2] - faces[:, 0], faces[:, 3] - faces[:, 1])
    assert np.allclose(normals.sum(axis=0), 0, atol=1e-5)
    assert (np.einsum("ij,ij->i", normals, faces.mean(axis=1) - 0.5) > 0).all()


def test_every_style_fills_its_box_and_stays_inside():
    for name, category in catalogue().items():
        for style in category.styles:
            corners = object_mesh(thing(name, 0, 0, category.size, style=style), {}).faces.reshape(-1, 3)
            assert (np.abs(corners - (0, category.size[1] / 2, 0)) <= np.array(category.size) / 2 + 1e-6).all(), name
            assert (np.ptp(corners, axis=0) >= 0.8 * np.array(category.size)).all(), name


def test_a_category_that_has_a_colour_is_mostly_that_colour():
    for name, category in catalogue().items():
        for style in category.styles if category.colors else ():
            mesh = object_mesh(thing(name, 0, 0, category.size, style=style, color="purple"), {})
            area = np.linalg.norm(np.cross(*(mesh.faces[:, 2:] - mesh.faces[:, :2]).transpose(1, 0, 2)), axis=1)
            purple = np.isclose(mesh.rgb[:, 0] / mesh.rgb[:, 2], COLORS["purple"][0] / COLORS["purple"][2])
            assert area[purple].sum() > 0.3 * area.sum(), name


def test_the_base_vocabulary_covers_the_catalogue():
    vocabulary = base_vocabulary()
    assert {*catalogue(), *BUILDING_CLASSES} <= set(vocabulary.classes)
    assert {*catalogue(), *COLORS} <= set(vocabulary.answers)
    assert {word for name in catalogue() for word in split_words(name)} <= set(vocabulary.words)
    assert all(len(set(strings)) == len(strings) for _, strings in vocabulary)


def test_the_originals_objects_and_rooms_are_there():
    names = """rug, piano, dryer, computer, fireplace, whiteboard, bookshelf, wardrobe cabinet, pan, toilet, plates,
    ottoman, fish tank, dishwasher, microwave, water dispenser, bed, table, mirror, tv stand, stereo set, chessboard,
    playstation, vacuum cleaner, cup, xbox, heater, bathtub, shoe rack, range oven, refrigerator, coffee machine, sink,
    sofa, kettle, dresser, knife rack, towel rack, loudspeaker, utensil holder, desk, vase, shower, washer, fruit bowl,
    television, dressing table, cutting board, ironing board, food processor"""
    rooms = "gym,dining room,patio,living room,office,bathroom,lobby,bedroom,garage,elevator,kitchen,balcony"
    found = {catalogue().named(name) for name in names.split(",")}
    assert len(found) == 50 and all(catalogue()[name].rooms for name in found)
    assert set(rooms.split(",")) <= set(room_types())


@pytest.mark.parametrize("light", [DIMMEST * 0.85, DIMMEST, 1.0])
def test_a_colour_keeps_its_name_in_any_light(light):
    """Against every other colour in any light. 0.85 is the darker `shade` paint."""
    for name, rgb in COLORS.items():
        gaps = {
            other: min(np.abs(np.multiply(rgb, light) - np.multiply(theirs, each)).max() for each in (DIMMEST, 0.9, 1))
            for other, theirs in COLORS.items()
        }
        assert all(gap > 25 for other, gap in gaps.items() if other != name), name
        assert color_named(rgb) == name


@pytest.mark.parametrize("name", ["basketball_hoop", "hair_dryer", "table_and_chair", "food_tray", "toy"])
def test_a_name_that_only_resembles_a_category_is_unknown(name):
    assert catalogue().named(name) == "unknown"


LAMP = """["lava lamp"]
size = [0.12, 0.4, 0.12]
rooms = { bedroom = 1.0, "living room" = 1.0 }
supports = ["side table", "dresser", "coffee table"]
styles.plain = ["cone metal 0:100 0:25 0:100", "cone main 10:90 25:100 10:90"]
"""


def test_a_users_category_is_placed_and_its_houses_stand_alone(tmp_path):
    (tmp_path / "mine.toml").write_text(LAMP, "utf-8-sig", newline="\r\n")
    house = generate_house(0, 0, "large", load_catalogue(tmp_path / "mine.toml"))
    assert "lava lamp" in {obj.category for obj in load_house(save_house(house, tmp_path)).objects}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("bedroom", "bedrom", "did you mean 'bedroom'"),
        ("cone metal", "cone", "not of the form"),
        ("]\n", "\n", "TOML"),
        ("0.4", "40", "in metres"),
        ("lava lamp", "", "needs a name"),
    ],
)
def test_a_bad_category_is_refused(tmp_path, old, new, cause):
    (tmp_path / "mine.toml").write_text(LAMP.replace(old, new))
    with pytest.raises(InputError, match=cause):
        load_catalogue(tmp_path / "mine.toml")
