from eqa.house.catalogue import catalogue
from eqa_experiments.commands import catalogue as sheet


def test_a_style_with_no_extent_gets_an_empty_cell():
    speck = catalogue()["sofa"].model_copy(update={"styles": {"speck": ("box main 0:0 0:0 0:0",)}})
    (cell,) = sheet._style_cells({"speck": speck})
    assert (cell[: sheet._CELL_PX] == sheet._BACKDROP).all()
