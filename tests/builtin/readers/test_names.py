"""Names that are not UTF-8 are read as Windows-1252, as stored files expect, and with a note."""

import pytest

from files import writers
from files.writers import PYRAMID, surface, triangles

FILES = {
    "a.obj": b"o pyramid\n" + writers.obj(),
    "a.stl": writers.stl(),
    "a.dae": writers.dae(),
}


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Gehäuse", "cp1252"), ("歯車の表", "shift_jis"), ("齿轮", "gbk"), ("Шестерня", "cp1251")],
)
def test_a_name_in_a_code_page(read, file, name, encoding):
    written = name.encode(encoding)  # in Shift JIS the last byte is a backslash
    scene = read(file, FILES[file].replace(b"pyramid", written)).scene
    assert [part.name for part in scene] == [written.decode("cp1252", errors="replace")]
    assert surface(triangles(scene)) == PYRAMID
    (note,) = scene.notes
    assert "not UTF-8" in note.message and not note.lossy


@pytest.mark.parametrize("file", FILES)
def test_utf8_needs_no_note(read, file):
    scene = read(file, FILES[file].replace(b"pyramid", "歯車".encode())).scene
    assert (scene.parts[0].name, scene.notes) == ("歯車", ())


def test_the_note_suggests_what_a_name_says(read):
    name = "Корпус редуктора и ведущая шестерня"
    assert name in read("a.obj", f"o {name}\n".encode("cp1251") + writers.obj()).notes[0]
