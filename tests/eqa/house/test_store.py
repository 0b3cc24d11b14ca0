import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import thing, two_rooms
from eqa import InputError
from eqa.house.store import file_name, load_house, save_house

HOUSE = two_rooms(thing("sofa", 2, 2))


def test_a_saved_house_opens_unchanged(houses, house_files):
    assert [load_house(file) for file in house_files] == houses


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_house(tmp_path, encoding):
    (tmp_path / "Hôtel 1.JSON").write_text(HOUSE.model_dump_json(indent=2), encoding, newline="\r\n")
    assert load_house(tmp_path / "Hôtel 1.JSON") == HOUSE


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), ("", "empty"), (HOUSE.model_dump_json()[:99], "cut short"), ("[1]", "not an eqa-house")],
)
def test_a_bad_file_is_refused_with_its_name_and_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.json").write_text(content)
    with pytest.raises(InputError, match=rf"bad\.json.*{cause}"):
        load_house(tmp_path / "bad.json")


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["version"], 2, "needs a newer eqa"),
        (["rooms", 0, "outline"], [[0, 0], [4, 4], [4, 0], [0, 4]], "crosses itself"),
        (["rooms", 0, "outline", 0], [-900, 0], "over the limit"),
        (["version"], "1", "a whole number"),
        (["rooms", 1, "outline", 0], [2, 0], "'west' and 'east' overlap"),
        (["objects", 0, "room"], "east", "stands in room 'west'"),
        (["rooms", 1, "id"], "west", "two rooms have the id"),
        (["objects", 0, "center", 0], float("nan"), "objects.0.center"),
        (["objects", 0, "category"], "sofaa", "did you mean 'sofa'"),
        (["objects", 0, "room"], "attic", "does not exist"),
        (["objects", 0, "support"], "sofa", "not another object"),
    ],
)
def test_a_bad_value_is_named(tmp_path, path, value, cause):
    data = parent = HOUSE.model_dump(mode="json")
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    (tmp_path / "house.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match=cause):
        load_house(tmp_path / "house.json")


@given(st.text(min_size=1, max_size=20), st.text(min_size=1, max_size=20))
def test_file_names_differ_where_ids_do_even_ignoring_case(a, b):
    assert (file_name(a).lower() == file_name(b).lower()) == (a == b)


def test_an_id_cannot_leave_the_folder(tmp_path):
    assert save_house(HOUSE.model_copy(update={"id": "../up"}), tmp_path).parent == tmp_path
