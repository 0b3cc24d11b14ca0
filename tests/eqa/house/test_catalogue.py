import numpy as np
import pytest

from builders import thing
from eqa.house.catalogue import catalogue
from eqa.house.colors import COLORS
from eqa.house.mesh import object_mesh
from eqa.house.model import BUILDING_CLASSES
from eqa.house.primitives import PRIMITIVES
from eqa.questions.vocabulary import base_vocabulary, split_words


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
