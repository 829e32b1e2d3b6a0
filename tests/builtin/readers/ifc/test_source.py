import zipfile

import pytest

import meshclash as mc
from oracles.buildings import room


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9, 0.999])
def test_a_cut_file_is_refused(refusal, share):
    text = room().text()
    assert "cut short" in refusal("a.ifc", text[: int(len(text) * share)])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("ISO-10303-21", "<xml>", "not an IFC file"),
        ("'IFC4'", "'AUTOMOTIVE_DESIGN'", "AUTOMOTIVE_DESIGN"),
        ("IFCDOOR", "\0" * 7, "null bytes"),
        ("IFCPROJECT(", "IFCPROJECTLIBRARY(", "no IfcProject"),
    ],
)
def test_what_is_not_a_whole_model_is_refused(refusal, old, new, cause):
    assert cause in refusal("a.ifc", room().text().replace(old, new))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("T\\X2\\00FC\\X0\\r", "ascii"), ("Tür", "utf-8-sig"), ("Tür", "cp1252"), ("Tür", "utf-16")],
)
def test_names_are_decoded(read, name, encoding):
    text = room().text().replace("'Door'", f"'{name}'").replace("\n", "\r\n")
    assert "Tür" in read("a.IFC", text.encode(encoding)).scene


@pytest.mark.parametrize("name", [r"C:\temp\door", r"C:\\temp\\door"])
def test_a_backslash_need_not_be_doubled(load, name):
    assert r"C:\temp\door" in load(room().text().replace("'Door'", f"'{name}'"))


def test_an_archive_holds_one_model(tmp_path):
    path = tmp_path / "a.ifcZIP"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("house.ifc", room().text())
    assert len(mc.load(path)) == 2
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("pipes.ifc", room().text())
    with pytest.raises(mc.LoadError, match="it holds 2"):
        mc.load(path)
