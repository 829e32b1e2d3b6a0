import struct

import pytest

from files import writers
from files.writers import PYRAMID, surface, triangles


def counting(count):
    content = writers.binary_stl()
    return content[:80] + struct.pack("<I", count) + content[84:]


@pytest.mark.parametrize("count", [0, 2, 2**32 - 1])
def test_whole_facets_are_read_whatever_the_count(read, refusal, count):
    scene = read("a.stl", counting(count)).scene
    assert surface(triangles(scene)) == PYRAMID
    assert [("it has 6" in note.message, note.lossy) for note in scene.notes] == [(True, False)]
    assert "truncated" in refusal("a.stl", counting(count)[:-20])


def test_a_count_past_the_facets_means_a_cut(refusal):
    assert "holds 6 of the 7" in refusal("a.stl", counting(7))


@pytest.mark.parametrize(
    "ending",
    [b"end solid", b"END_SOLID x", b"endsolid\nendsolid\n", b"endsolid\n\0\0", b"endsolid\x1a"],
)
def test_odd_endings(read, ending):
    content = writers.stl().replace(b"endsolid pyramid\n", ending)
    assert surface(triangles(read("a.stl", content).scene)) == PYRAMID


def test_every_end_as_two_words(read):
    assert (
        surface(triangles(read("a.stl", writers.stl().replace(b"end", b"end ")).scene)) == PYRAMID
    )


def test_a_new_solid_ends_the_last(read):
    content = writers.stl("backend solid").rpartition(b"endsolid")[0] + writers.stl("b")
    assert [part.name for part in read("a.stl", content).scene] == ["backend solid", "b"]
