"""References to other files. In external/top.step, #58 defines `block` and #63 is its shape."""

import shutil

import pytest

import meshclash as mc
from files.reading import read_model
from oracles.formats.cad import CAD, TRUTH, bounds_mm, edited, entity, losses

TOP = "external/top.step"
WITHOUT_BLOCK = [entity(number) for number in (110, 114, 115, 136, 139, 141, 142, 143, 147)]
DIRECT = (
    "#9000=DOCUMENT_FILE('{}','',$,#116,'',$);#9001=APPLIED_DOCUMENT_REFERENCE(#9000,'',(#58));"
)
IDENTIFIED = DIRECT.format("1") + (
    "#9002=APPLIED_EXTERNAL_IDENTIFICATION_ASSIGNMENT('{}',#137,#9003,(#9000));"
    "#9003=EXTERNAL_SOURCE(IDENTIFIER('{}'));"
)


@pytest.fixture(autouse=True)
def parts(tmp_path):
    shutil.copytree(CAD / "external", tmp_path, dirs_exist_ok=True)


def referring(added):
    return edited(TOP, *WITHOUT_BLOCK, added=added)


def assert_whole(scene):
    assert ["/".join(part.path) for part in scene] == TRUTH[TOP]["paths"]
    assert not scene.notes


@pytest.mark.parametrize(
    "added",
    [
        DIRECT.format("block.stp"),
        DIRECT.format("BLOCK.STP"),
        DIRECT.format("C:\\\\Users\\\\me\\\\block.stp"),
        IDENTIFIED.format("block.stp", ""),
        IDENTIFIED.format("", "block.stp"),
        IDENTIFIED.format("block.stp", "/home/me/export"),
        "#9000=DOCUMENT_FILE('block.stp','',$,#116,'',$);"
        "#9001=PROPERTY_DEFINITION('external definition','',#9000);"
        "#9002=PROPERTY_DEFINITION_REPRESENTATION(#9001,#63);",
    ],
)
def test_each_form_of_reference_is_followed(load, added):
    assert_whole(load(referring(added)))


def test_a_document_associated_with_the_definition_is_followed(load):
    definition = "PRODUCT_DEFINITION_WITH_ASSOCIATED_DOCUMENTS('design','',#59,#62,(#9000))"
    added = "#9000=DOCUMENT('block.stp','','CAD model associated to the part',#116);"
    assert_whole(load(edited(TOP, *WITHOUT_BLOCK, entity(58, definition), added=added)))


@pytest.mark.parametrize(
    "added", [DIRECT.format("parts\\\\Block.stp"), IDENTIFIED.format("block.stp", "Parts")]
)
def test_a_file_in_a_subfolder(load, tmp_path, added):
    (tmp_path / "Parts").mkdir()
    (tmp_path / "block.stp").rename(tmp_path / "Parts/block.stp")
    assert_whole(load(referring(added)))


def test_a_subassembly_finds_its_parts_beside_itself(load, tmp_path):
    shutil.copytree(CAD / "external", tmp_path / "sub")
    scene = load(referring(DIRECT.format("sub/top.step")))
    inner = [part for part in scene if part.path[:2] == ("fixture", "block")]
    assert [part.path[2] for part in inner] == ["table", "block", "post", "post"]
    assert bounds_mm(*inner)[0] == pytest.approx([30, 20, 9])
    assert tmp_path / "sub/post.stp" in read_model(tmp_path / "a.step").dependencies


def test_a_missing_file_is_a_loss_and_a_dependency(tmp_path):
    (tmp_path / "block.stp").unlink()
    model = read_model(tmp_path / "top.step")
    assert losses(model.scene) == [
        "'block' is missing: it refers to 'block.stp', but there is no such file"
    ]
    assert len(model.scene) == 3 and tmp_path / "block.stp" in model.dependencies


def test_a_loss_in_another_file_names_that_file(load, tmp_path):
    shutil.copy(CAD / "damaged.step", tmp_path)
    (loss,) = losses(load(referring(DIRECT.format("damaged.step"))))
    assert loss.startswith("damaged.step: the body #210 of 'key'")


def test_a_file_outside_the_folder_needs_a_root(tmp_path):
    shutil.copytree(CAD / "external", tmp_path / "sub", ignore=shutil.ignore_patterns("block.stp"))
    (tmp_path / "sub/top.step").write_text(referring(DIRECT.format("../block.stp")))
    assert "outside its own folder" in losses(mc.load(tmp_path / "sub/top.step"))[0]
    assert_whole(mc.load(tmp_path / "sub/top.step", root=tmp_path))


def test_a_shape_in_another_format_is_a_loss_but_a_drawing_is_not(load, tmp_path):
    (tmp_path / "block.jt").write_text("JT")
    assert "not a STEP file" in losses(load(referring(DIRECT.format("block.jt"))))[0]
    assert not losses(load(referring(DIRECT.format("block.pdf"))))


@pytest.mark.parametrize("number", [110, 111, 114, 115, 141])
@pytest.mark.parametrize("text", ["", "UNKNOWN()"])
def test_a_damaged_reference_does_not_pass(load, number, text):
    scene = load(edited(TOP, entity(number, text)))
    assert "block" in scene or "'block'" in losses(scene)[0]


def test_a_cycle_of_files_is_refused(load, tmp_path):
    (tmp_path / "b.step").write_text(referring(DIRECT.format("a.step")))
    with pytest.raises(mc.LoadError, match="cycle"):
        load(referring(DIRECT.format("b.step")))
