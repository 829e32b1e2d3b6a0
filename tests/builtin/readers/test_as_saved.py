"""Files as people save them read as the clean file does. A damaged one gives its cause."""

import codecs
import re

import numpy as np
import pytest

from files import writers
from files.writers import POINTS, POLYGONS, PYRAMID, SAMPLES, surface, triangles

TEXT = [name for name in SAMPLES if name.startswith("text")]
LINE_BASED = ["text.obj", "text.off", "text.ply", "text.stl"]
SPELLINGS = {
    "mark": lambda text: codecs.BOM_UTF8 + text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "tabs": lambda text: text.replace(b" ", b"\t"),
    "spaces": lambda text: text.replace(b" ", b"   ").replace(b"\n", b" \n  "),
    "blank lines": lambda text: text.replace(b"\n", b"\n\n \n"),
    "no last newline": bytes.rstrip,
    "utf-16": lambda text: text.decode().encode("utf-16"),
}
POLYGONAL = {
    "a.obj": writers.obj,
    "a.off": writers.off,
    "a.ply": writers.ply,
    "binary.ply": writers.binary_ply,
    "a.dae": writers.dae,
}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_in_any_case_and_script(read, name):
    assert surface(triangles(read("模型 é " + name.upper(), SAMPLES[name]).scene)) == PYRAMID


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("name", TEXT)
def test_spellings(read, name, spelling):
    assert surface(triangles(read(name, SPELLINGS[spelling](SAMPLES[name])).scene)) == PYRAMID


@pytest.mark.parametrize("case", [bytes.upper, bytes.lower])
@pytest.mark.parametrize("name", LINE_BASED)
def test_keywords_in_any_case(read, name, case):
    assert surface(triangles(read(name, case(SAMPLES[name])).scene)) == PYRAMID


@pytest.mark.parametrize("encoding", ["latin-1", "shift-jis", "utf-8"])
def test_comments_in_any_encoding(read, encoding):
    remark = "f 1 2 3 é ソ".encode(encoding, errors="ignore")  # in Shift JIS it ends in a backslash
    files = {
        "a.obj": b"# " + remark + b"\n" + writers.obj().replace(b"\n", b" #" + remark + b"\n"),
        "a.off": b"# " + remark + b"\n" + writers.off().replace(b"\n", b" #" + remark + b"\n"),
        "a.ply": writers.ply().replace(b"element", b"comment " + remark + b"\nelement", 1),
        "a.stl": writers.stl().replace(b"pyramid", remark),
    }
    for name, content in files.items():
        assert surface(triangles(read(name, content).scene)) == PYRAMID


@pytest.mark.parametrize("padding", [b"", b"\0\0", b"\r\n", bytes(100), b"\xff" * 50, b"end " * 25])
@pytest.mark.parametrize("header", [b"", b"solid pyramid\nfacet"])
def test_binary_stl_with_padding_or_a_solid_header(read, header, padding):
    assert surface(triangles(read("a.stl", writers.binary_stl(header) + padding).scene)) == PYRAMID


def test_each_solid_of_an_stl_file_is_a_part(read):
    first, second = read("a.stl", writers.stl("solid vertex") + writers.stl("Normal")).scene
    assert (first.name, second.name) == ("solid vertex", "Normal")
    assert second.mesh.source_face.tolist() == list(range(6, 12))


def test_off_with_its_counts_on_the_first_line_and_colours(read):
    (part,) = read(
        "a.off", "COFF3 1 0\n0 0 0 255 0 0 255\n1 0 0 0 255 0 255\n0 1 0 0 0 0 255\n3 0 1 2"
    ).scene
    assert part.mesh.colors[:2].tolist() == [[1, 0, 0, 1], [0, 1, 0, 1]]


def test_ply_with_face_colours_and_seams(read, tmp_path):
    def square(properties, first, second, comment=""):
        content = writers.ply(POINTS[:4], [[0, 1, 2], [2, 3, 0]]).decode()
        content = content.replace("end_header", f"{properties}\n{comment}\nend_header")
        content = content.replace("3 0 1 2", f"3 0 1 2 {first}").replace(
            "3 2 3 0", f"3 2 3 0 {second}"
        )
        return read("a.ply", content).scene["a"].mesh

    channels = "\n".join(f"property uchar {each}" for each in ("red", "green", "blue"))
    mesh = square(channels, "255 0 0", "0 0 255")
    assert [mesh.materials[i].color for i in mesh.face_material] == [(1, 0, 0, 1), (0, 0, 1, 1)]
    (tmp_path / "a b.png").write_bytes(writers.png())
    uv = "property list uchar float texcoord"
    mesh = square(uv, "6 0 0 1 0 1 1", "6 1 1 0 1 0.5 0.5", "comment TextureFile a b.png")
    assert mesh.uv[mesh.faces].ravel().tolist() == [0, 0, 1, 0, 1, 1, 1, 1, 0, 1, 0.5, 0.5]
    assert len(mesh.vertices) == 5
    assert mesh.materials[0].texture.size == (2, 2)


@pytest.mark.parametrize("name", POLYGONAL)
def test_each_triangle_leads_back_to_its_polygon(read, name):
    (part,) = read(name, POLYGONAL[name]()).scene
    assert sorted(part.mesh.source_face) == [0, 1, 1, 2, 3, 4]
    for corners, number in zip(triangles([part]).tolist(), part.mesh.source_face):
        assert all(corner in POINTS[POLYGONS[number]].tolist() for corner in corners)


@pytest.mark.parametrize("name", POLYGONAL)
def test_a_concave_polygon_keeps_its_area(read, name):
    ell = [[2, 1, 0], [1, 1, 0], [1, 2, 0], [0, 2, 0], [0, 0, 0], [2, 0, 0]]
    a, b, c = triangles(read(name, POLYGONAL[name](ell, [range(6)])).scene).swapaxes(0, 1)
    areas = np.cross(b - a, c - a)[:, 2] / 2
    assert areas.min() > 0
    assert areas.sum() == 3


@pytest.mark.parametrize("name", POLYGONAL)
def test_a_nan_is_kept_for_the_rules(read, name):
    points = np.where(POINTS == 1.5, np.nan, POINTS)
    corners = triangles(read(name, POLYGONAL[name](points)).scene)
    assert np.isnan(corners).any(axis=(1, 2)).tolist().count(True) == 4


@pytest.mark.parametrize("name", [*SAMPLES, "a.step", "a.meshclash.json"])
def test_files_without_a_model(refusal, name):
    assert "empty" in refusal(name, b"")
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"
    assert "Git LFS" in refusal(name, pointer)
    assert re.search(r"\bnot\b", refusal(name, "<html>Not Found, and so on</html>\n" * 5))


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - {"text.obj"}))
def test_a_file_that_is_cut_anywhere_is_refused(refusal, name):
    content = SAMPLES[name].removesuffix(b" pyramid\n").rstrip(b"\n")
    for size in range(1, len(content), len(content) // 100 + 1):
        reason = refusal(name, content[:size])
        assert "truncated" in reason or size < 100, size


def test_a_cut_obj_file_is_refused_where_that_shows(refusal):
    assert "truncated" in refusal("a.obj", writers.obj()[:-3])
    assert "truncated" in refusal("a.obj", writers.obj()[:20])
    assert "truncated" in refusal("a.obj", writers.obj() + b"vt 0 0\nf 1/1 2/1 3")


@pytest.mark.parametrize("name", LINE_BASED)
def test_decimal_commas(refusal, name):
    line = SAMPLES[name].split(b"1.5")[0].count(b"\n") + 1
    reason = refusal(name, SAMPLES[name].replace(b"1.5", b"1,5"))
    assert f"line {line} " in reason
    assert "decimal comma" in reason


@pytest.mark.parametrize("index", [5, 2**31 - 1, -7])
@pytest.mark.parametrize("name", POLYGONAL)
def test_an_index_out_of_range(refusal, name, index):
    assert re.search("ind(ex|ices)", refusal(name, POLYGONAL[name](POINTS, [[0, 1, index]])))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.stl", writers.binary_stl().replace(b"\x06\0", b"\x02\0")[:-9], "data for 5"),
        ("a.stl", writers.stl().replace(b"  vertex 0 0 0\n", b"", 1), "facet of 2 vertices"),
        ("a.stl", writers.stl() + writers.stl()[14:], "in no solid"),
        ("a.ply", writers.ply().replace(b"face 5", b"face 4"), "header counts only"),
        ("a.ply", writers.ply().replace(b"3 1 2 4", b"4 1 2 4"), "does not fit"),
        ("a.ply", writers.ply().replace(b"3 1 2 4", b"3 1 2 3.5"), "whole number"),
        ("a.ply", writers.binary_ply().replace(b"face 5", b"face 4"), "bytes more"),
        ("a.ply", writers.binary_ply().replace(b"face 5", b"face 99999999999"), "truncated"),
        ("a.ply", writers.ply(POINTS, []), "point cloud"),
        ("a.off", writers.off().replace(b"5 5 0", b"5 4 0"), "header counts only"),
        ("a.off", writers.off().replace(b"3 1 2 4", b"4 1 2 4"), "fewer corners"),
        ("a.max", b"anything", "the format .max is not supported"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_damage(refusal, name, content, cause):
    assert cause in refusal(name, content)
