import pytest

from eqa import InputError
from eqa.files import output_folder, write_new


def write(folder, kind="dataset", name="a.txt", text="first"):
    with output_folder(folder, kind) as draft:
        (draft / name).write_text(text)


def test_an_earlier_output_is_replaced_whole(tmp_path):
    write(tmp_path / "out")
    write(tmp_path / "out", name="b.txt")
    assert [path.name for path in (tmp_path / "out").glob("*.txt")] == ["b.txt"]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_failure_leaves_the_earlier_output(tmp_path):
    write(tmp_path / "out")
    with pytest.raises(ZeroDivisionError), output_folder(tmp_path / "out", "dataset") as draft:
        (draft / "a.txt").write_text(str(1 / 0))
    assert (tmp_path / "out" / "a.txt").read_text() == "first"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_what_a_user_added_is_never_removed(tmp_path):
    write(tmp_path / "out")
    (tmp_path / "out" / "notes.md").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.md"):
        write(tmp_path / "out")
    assert (tmp_path / "out" / "notes.md").read_text() == "mine"


def test_another_kind_of_output_is_not_replaced(tmp_path):
    write(tmp_path / "out")
    with pytest.raises(InputError, match="no part of an earlier evaluation"):
        write(tmp_path / "out", kind="evaluation")


def test_a_new_file_may_repeat_but_not_replace(tmp_path):
    for _ in range(2):
        write_new(tmp_path / "a", b"same")
    with pytest.raises(InputError, match="other content"):
        write_new(tmp_path / "a", b"other")
    assert (tmp_path / "a").read_bytes() == b"same"


@pytest.mark.parametrize(
    "meddle",
    [
        lambda out: (out / "a.txt").write_text("edited"),
        lambda out: (out / "link").symlink_to(".."),
        lambda out: (out / "new").mkdir(),
    ],
)
def test_edits_links_and_folders_are_the_users_too(tmp_path, meddle):
    write(tmp_path / "out")
    meddle(tmp_path / "out")
    with pytest.raises(InputError, match="choose another --out"):
        write(tmp_path / "out")


def test_finished_work_is_kept_if_its_place_is_taken_meanwhile(tmp_path):
    write(tmp_path / "out")
    with pytest.raises(InputError, match="the new dataset is in"), output_folder(tmp_path / "out", "dataset") as draft:
        (draft / "a.txt").write_text("second")
        (tmp_path / "out" / ".DS_Store").touch()
    assert sorted(path.read_text() for path in tmp_path.glob("out*/a.txt")) == ["first", "second"]
