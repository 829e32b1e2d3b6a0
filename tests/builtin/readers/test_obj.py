import numpy as np
import pytest

from files import writers
from files.writers import POINTS, POLYGONS, PYRAMID, row, surface, triangles

CORNERS = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\n"


def test_relative_indices_count_from_their_own_face(read):
    blocks = (
        "".join(f"v {row(p)}\n" for p in POINTS[each]) + f"f {row(range(-len(each), 0))}\n"
        for each in POLYGONS
    )
    assert surface(triangles(read("a.obj", "".join(blocks)).scene)) == PYRAMID


def test_objects_are_parts_with_all_their_materials_in_the_files_order(read, tmp_path):
    (tmp_path / "my colours.mtl").write_text(
        "newmtl red #1\nKd 1 0 0\nd 0.5\nNEWMTL wood\nKd 0.6 0.6 0.6\n"
        "map_Kd -s 2 2 1 -clamp on maps\\old wood.png\nmap_Bump -bm 2 gone.png\n"
    )
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps/old wood.png").write_bytes(writers.png())
    model = read(
        "a.obj",
        f"mtllib my colours.mtl\n{CORNERS}f 1 2 3\no lid\nf 1 2 4\nusemtl red #1\nf 1 2 4 3\n"
        "usemtl wood\ng side\nf 2 3 4\nusemtl red #1\nf 1 3 4\no empty\no lid\nf 4 2 1\n",
    )
    first, lid, second = model.scene
    assert [first.name, lid.name, second.name] == ["a", "lid", "lid_1"]
    assert lid.mesh.source_face.tolist() == [1, 2, 2, 3, 4]
    assert lid.mesh.face_material.tolist() == [-1, 0, 0, 1, 0]
    red, wood = lid.mesh.materials
    assert (red.name, red.color, wood.texture.size) == ("red #1", (1, 0, 0, 0.5), (2, 2))
    assert second.mesh.materials == (red,)
    assert len(second.mesh.vertices) == 3
    assert model.missing_textures == {"lid": ("gone.png",)}
    assert {path.name for path in model.dependencies} == {
        "my colours.mtl",
        "old wood.png",
        "gone.png",
    }


def test_a_missing_library_is_noted(read):
    model = read("a.obj", f"mtllib gone.mtl\nusemtl a\n{CORNERS}f 1 2 3\n")
    assert "gone.mtl" in model.notes[0]
    assert model.missing_textures == {"a": ("gone.mtl",)}


def test_faces_of_every_form_in_one_file(read):
    content = (
        f"{CORNERS}vt 0.25 0.5\nvt 0.75 1 0\nvn 0 0 1\n"
        "f 1/1 2/2 3/1\nf 1//1 2//1 4//1\nf 1 \\\n 3 \\\n4\nf 2/2/1 3/-2/-1 4/2/1\nf 4// 3// 2//\n"
    )
    mesh = read("a.obj", content).scene["a"].mesh
    assert mesh.vertices[mesh.faces][:, 2, :2].tolist() == [[0, 1], [1, 1], [1, 1], [1, 1], [1, 0]]
    np.testing.assert_equal(mesh.uv[mesh.faces[:, 1], 0], [0.75, np.nan, np.nan, 0.25, np.nan])
    np.testing.assert_equal(mesh.normals[mesh.faces[:, 0], 2], [np.nan, 1, np.nan, 1, np.nan])


def test_vertices_with_and_without_colours(read):
    mesh = read("a.obj", "v 0 0 0 1\nv 1 0 0 1 0 0\nv 0 1 0\nf 1 2 3\n").scene["a"].mesh
    assert mesh.vertices.tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert mesh.colors[1:].tolist() == [[1, 0, 0, 1], [1, 1, 1, 1]]


def test_what_is_not_a_face_is_noted(read):
    model = read("a.obj", f"{CORNERS}l 1 2\nf 1 2 3\ncall other.obj\n")
    assert model.notes == ("its lines were left out", "its 'call' statements were passed over")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("f 0 1 2", "index 0"),
        ("f 1 2 -0", "index 0"),
        ("f 1/0 0/0 3/0", "index 0"),
        ("f 1 2 5", "index 5, out of range: there are 4 vertices"),
        ("f 1 2 -5", "index -5, out of range"),
        ("f 1 2 99999999999999999999", "out of range"),
        ("f 1/1 2/1 3/2", "there are 1 texture coordinates"),
        ("f 1 2 3.5", "'3.5' for an index"),
        ("f 1 2", "too few corners"),
        ("f 1/1 2 3/1", "different forms"),
        ("v 1 2", "too few numbers"),
        ("v 1 2 x", "'x' for a number"),
        ("v1 2 3", "not an OBJ statement"),
    ],
)
def test_a_bad_line_is_named(refusal, line, cause):
    reason = refusal("a.obj", f"{CORNERS}vt 0 0\n# so\nf 1 \\\n2 3\n{line}\nf 1 2 3\n")
    assert reason.startswith(f"line 9 ({line!r})")
    assert cause in reason


@pytest.mark.parametrize(
    ("line", "lossy"),
    [("l 1 2", False), ("p 1", False), ("surf 0 1 0 1 1 2 3 4", True), ("call other.obj", True)],
)
def test_a_note_is_lossy_if_a_surface_may_be_missing(read, line, lossy):
    assert [note.lossy for note in read("a.obj", f"{CORNERS}f 1 2 3\n{line}\n").scene.notes] == [
        lossy
    ]


@pytest.mark.parametrize(("end", "lossy"), [("v 1 2 3.2", True), ("v 1 2 3.25\n", False)])
def test_a_file_that_ends_among_vertices_may_be_cut(read, end, lossy):
    (note,) = read("a.obj", f"{CORNERS}f 1 2 3\no next\n{end}").scene.notes
    assert "truncated" in note.message
    assert note.lossy == lossy


@pytest.mark.parametrize(
    ("word", "value"),
    [
        *((word, np.nan) for word in ("-1.#IND00", "1.#QNAN0", "-1.#IND", "1.#R", "-nan(ind)")),
        ("1.#QNAN0e+000", np.nan),
        ("1.#INF00", np.inf),
        ("-1.#J", -np.inf),
    ],
)
def test_nans_and_infinities_from_windows(read, word, value):
    content = f"v 0 0 0\nv 1 0 0\nv 0 1 {word}\nvn {word} {word} {word}\nf 1//1 2//1 3//1\n"
    mesh = read("a.obj", content).scene["a"].mesh
    np.testing.assert_equal(mesh.vertices[2], [0, 1, value])


@pytest.mark.parametrize("corner", ["//0", "/0", "/0/0", "/-1/-1", "/00/-0"])
def test_an_index_that_stands_for_none(read, corner):
    mesh = read("a.obj", f"{CORNERS}f 1{corner} 2{corner} 3{corner}\n").scene["a"].mesh
    assert mesh.vertices[mesh.faces].tolist() == [[[0, 0, 0], [1, 0, 0], [0, 1, 0]]]
    assert mesh.uv is None and mesh.normals is None


def test_index_zero_among_real_ones(read):
    content = f"{CORNERS}vt 0.5 1\nvn 0 0 1\nvn 0 1 0\nf 1/1/0 2/0/02 3/0/0\n"
    mesh = read("a.obj", content).scene["a"].mesh
    np.testing.assert_equal(mesh.uv[mesh.faces[0], 0], [0.5, np.nan, np.nan])
    np.testing.assert_equal(mesh.normals[mesh.faces[0], 1], [np.nan, 1, np.nan])


@pytest.mark.parametrize(
    ("statement", "image"),
    [
        ("map_Kd -o 1e-05 0 0 wood.png", "looks/wood.png"),
        ("bump wood.png -bm 0.5", "looks/wood.png"),
        ("map_Kd -s 2 2 -mm 0 1 old wood -2.png -clamp on -o .5 -1", "looks/old wood -2.png"),
        ("map_Kd -bm 1 2 by 4.png", "looks/2 by 4.png"),
        ('refl -type sphere -imfchan r "..\\maps\\sky.png"', "maps/sky.png"),
        ("map_Kd maps/wood.png", "maps/wood.png"),
    ],
)
def test_an_image_is_found_among_options_and_folders(read, tmp_path, statement, image):
    for folder in ("looks", "maps"):
        (tmp_path / folder).mkdir()
    (tmp_path / "looks/a.mtl").write_text(f"newmtl wood\n{statement}\n")
    content = f"mtllib looks\\a.mtl\nusemtl wood\n{CORNERS}f 1 2 3\n"
    assert read("a.obj", content).missing_textures
    (tmp_path / image).write_bytes(writers.png())
    assert not read("a.obj", content).missing_textures


def test_a_material_that_no_library_defines_is_noted(read, tmp_path):
    (tmp_path / "a.mtl").write_text("newmtl wood\n")
    assert "'oak'" in read("a.obj", f"mtllib a.mtl\nusemtl oak\n{CORNERS}f 1 2 3\n").notes[0]
