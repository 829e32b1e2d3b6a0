"""Cases that each rule must tell apart, beyond those in `test_every_rule.py`."""

import numpy as np
import PIL.Image
import pytest
import trimesh

import meshclash as mc
from oracles.faults import (
    ball,
    box,
    count,
    findings,
    flipped,
    inspect,
    joined,
    nudged,
    of_triangles,
    pose,
    scene,
    square,
    triangles,
    turned,
)

CUBE = box()


def test_self_intersection_tells_its_three_kinds_apart():
    floor = [[0, 0, 0], [9, 0, 0], [0, 9, 0]]
    through = [[1, 1, -1], [1, 1, 1], [2, 1, 1]]
    flat = [[1, 3, 0], [2, 3, 0], [1, 4, 0]]
    standing = [[5, 1, 0], [5, 1, 1], [6, 1, 1]]
    found = findings(joined(floor, through, flat, standing), "self-intersection")
    assert [(each.kind, each.severity, each.faces) for each in found] == [
        ("overlapping", "error", (0, 2)),
        ("crossing", "error", (0, 1)),
        ("touching", "warning", (0, 3)),
    ]
    assert found[2].point == pytest.approx((5, 1, 0))
    assert (
        findings(joined(floor, standing), "self-intersection", touching="note")[0].severity
        == "note"
    )


def test_copies_count_as_often_as_a_plain_search_finds_them():
    rng = np.random.default_rng(1)
    soup = of_triangles(rng.integers(0, 4, (30, 3, 3))[rng.integers(0, 30, 90)])
    contacts = soup.self_contacts()
    found = findings(soup, "self-intersection")
    assert len(found) == 3
    for finding in found:
        pairs = contacts.pairs[contacts.kinds == finding.kind]
        assert (finding.count, set(finding.faces)) == (len(pairs), set(pairs.ravel()))


def test_faces_keep_their_numbers_after_one_with_a_nan():
    crossing = [[0.7, 0.1, -1], [0.7, 0.1, 1], [0.8, 0.1, 1]]
    mesh = joined([[np.nan, 0, 0], [1, 0, 0], [0, 1, 0]], square(), crossing)
    found = inspect(mesh, "non-finite-vertex", "self-intersection").findings
    assert [finding.faces for finding in found] == [(1, 3), (0,)]


def test_a_count_past_the_limit_is_marked():
    soup = of_triangles(np.random.default_rng(0).random((100, 3, 3)))
    (finding,) = inspect(soup, "self-intersection", max_counted=50).findings
    assert (finding.count, finding.complete, finding.cut_short) == (50, False, True)
    assert finding.message.startswith("at least 50 ")


def test_two_sided_faces_can_be_allowed_but_not_a_third_copy():
    sheet, back = square(), flipped(square())
    assert count(joined(sheet, back), "duplicate-face", allow_two_sided=True) == 0
    assert count(joined(sheet, sheet), "duplicate-face", allow_two_sided=True) == 2
    assert count(joined(sheet, back, back), "duplicate-face", allow_two_sided=True) == 2


def test_a_nonmanifold_edge_is_not_also_two_nonmanifold_vertices():
    assert count(joined(CUBE, box([1, 1, 0], [2, 2, 1])), "nonmanifold-vertex") == 0
    assert count(joined(square(), square((1, 1), (2, 2))), "nonmanifold-vertex") == 1


@pytest.mark.parametrize(
    ("model", "shells"),
    [
        (joined(box(2, 9), flipped(CUBE)), 1),
        (joined(flipped(box(-1, 2)), CUBE), 1),
        (joined(box(0.5, 9), flipped(CUBE)), 1),
        (joined(box(-2, 3), flipped(box(-1, 2)), CUBE), 0),
        (scene(mirrored=(CUBE, pose(scale=-1))), 0),
    ],
    ids=["beside a solid", "hollow", "half buried", "nested", "mirrored"],
)
@pytest.mark.parametrize("thorough", [False, True])
def test_inside_out(model, shells, thorough):
    assert count(model, "inside-out", thorough=thorough) == shells


def test_only_a_thorough_search_tells_the_hole_of_a_ring_from_a_cavity():
    ring = of_triangles(trimesh.creation.annulus(3, 4, 4).triangles)
    model = joined(ring, flipped(CUBE))
    assert [count(model, "inside-out", thorough=each) for each in (False, True)] == [0, 1]


@pytest.mark.parametrize(
    ("inner", "shells"),
    [
        (flipped(box(0.2, 0.8)), 0),
        (square((0.2, 0.2), (0.8, 0.8), 0.5), 1),
        (box(0.2, [0.8, 0.8, 1]), 0),
        (box(0.2, [0.8, 0.8, 1.01]), 0),
        (joined(flipped(box(0.2, 0.8)), box(0.4, 0.6)), 0),
        (joined(box([0.9, 0, 0], 2), box([0.5, 0.2, 0.2], [1.5, 0.8, 0.8])), 1),
    ],
    ids=["cavity", "sheet", "flush", "proud", "in a cavity", "in two shells"],
)
def test_hidden_shell(inner, shells):
    assert count(turned(joined(CUBE, inner)), "hidden-shell") == shells


def test_a_t_junction_is_found_after_rounding_and_without_a_shared_corner():
    assert count(turned(joined(square(), square((1, 0.3), (2, 0.6)))), "t-junction") == 2
    assert count(turned(joined(square(), square((1.001, 0.3), (2, 0.6)))), "t-junction") == 0


def test_the_leaves_of_a_tree_are_no_debris_and_only_those_in_the_trunk_are_hidden():
    rng = np.random.default_rng(0)
    leaves = rng.uniform(-2, 3, (20_000, 1, 3)) + rng.random((20_000, 3, 3)) / 30
    clear = (np.minimum(abs(leaves[:, :1]), abs(leaves[:, :1] - 1)) > 0.04).all(axis=(1, 2))
    leaves = leaves[clear]
    tree = joined(CUBE, of_triangles(leaves))
    assert count(tree, "hidden-shell") == (abs(leaves - 0.5) < 0.5).all(axis=(1, 2)).sum() > 0
    (skip,) = inspect(tree, "floating-debris").skipped
    assert "small pieces" in skip.reason


def test_a_bubble_is_not_debris():
    assert count(joined(CUBE, flipped(box(0.5, 0.51))), "floating-debris") == 0


@pytest.mark.parametrize(
    ("model", "faces"),
    [
        (joined(box(0, 10), flipped(box(0.5, 9.5))), 24),
        (turned(box(0, [9, 9, 1])), 0),
        (joined(box(0, 10), box([9.9, 0, 0], [20, 10, 10])), 0),
        (joined(box(0, 10), box([10.1, 0, 0], [20, 10, 10])), 0),
        (scene(big=(CUBE, pose(scale=9)), flat=(CUBE, pose(scale=[9, 9, -0.5]))), 4),
        (flipped(box(0, [9, 9, 0.5])), 4),
        (joined(box(0, 10), box([9.9, 0, 0], [10.3, 0.2, 0.2])), 0),
        (box(0, 0.1), 12),
    ],
    ids=["hollow", "at the limit", "overlapping", "gap", "squashed", "inside out", "burr", "tiny"],
)
def test_thin_wall(model, faces):
    assert count(model, "thin-wall", min_thickness=1) == faces


def test_thin_wall_knows_the_files_unit():
    (finding,) = findings(scene("m", lid=box(0, [0.02, 0.02, 0.0005])), "thin-wall")
    assert "thinner than 0.8 mm, down to 0.5 mm" in finding.message


@pytest.mark.parametrize(("units", "faces"), [("mm", 4), ("cm", 0), (None, 4)])
def test_a_length_with_a_unit_suits_any_file(units, faces):
    model = scene(units, lid=box(0, [20, 20, 1]))
    assert count(model, "thin-wall", min_thickness="1.5 mm") == faces


@pytest.mark.parametrize(
    ("model", "found"),
    [
        (turned(joined(square(), square((0.9, 0.9), (2, 2)))), 1),
        (joined(square((-5, 0), (5, 1)), square((0, -5), (1, 5))), 1),
        (turned(joined(square(), square((1, 0), (2, 1)))), 0),
        (scene(a=CUBE, b=(CUBE, pose([1, 0, 0]))), 0),
        (scene(a=CUBE, b=(CUBE, pose([1, 0, 0], [-1, 1, 1]))), 1),
        (scene(wall=square(), poster=square((0.4, 0.4), (0.41, 0.41))), 1),
        (scene(a=CUBE, UCX_a=CUBE, a_LOD1=CUBE), 0),
    ],
    ids=["corner", "cross", "side by side", "back to back", "mirrored", "decal", "stand-ins"],
)
def test_z_fighting(model, found):
    assert len(findings(model, "z-fighting")) == found


def test_many_parts_in_one_place_get_a_finding_each_and_not_one_for_each_pair():
    found = findings(scene(**dict.fromkeys("abcd", CUBE)), "z-fighting")
    assert [(each.part, each.other, each.count) for each in found] == [
        ("a", "b", 36),
        ("b", "c", 24),
        ("c", "d", 12),
    ]


def test_a_palette_can_be_allowed_but_not_a_few_flat_faces():
    palette = mc.Mesh(CUBE.vertices, CUBE.faces, uv=np.zeros((8, 2)))
    assert count(palette, "uv-degenerate") == 12
    assert count(palette, "uv-degenerate", allow_palette=True) == 0
    half = square(uv=[[0, 0], [1, 0], [1, 1], [1, 1]])
    assert count(half, "uv-degenerate", allow_palette=True) == 1


def test_smooth_normals_on_a_cube_and_absent_ones_are_no_mismatch():
    smooth = mc.Mesh(CUBE.vertices, CUBE.faces, normals=CUBE.vertices - 0.5)
    assert count(smooth, "normal-mismatch") == 0
    assert count(square(normals=np.zeros((4, 3))), "normal-mismatch", max_angle=10) == 0


def test_stacked_uvs_overlap_only_within_a_material():
    corners = triangles(joined(square(), square(z=1)))
    uv = corners.reshape(-1, 3)[:, :2]
    assert count(of_triangles(corners, uv=uv), "uv-overlap") == 4
    assert count(of_triangles(corners, uv=uv), "uv-overlap", allow_stacked=True) == 0
    materials = {"materials": [mc.Material()] * 2, "face_material": [0, 0, 1, 1]}
    assert count(of_triangles(corners, uv=uv, **materials), "uv-overlap") == 0


@pytest.mark.parametrize(("rule", "uv"), [("uv-overlap", [0, 1]), ("uv-degenerate", [0, 0])])
def test_the_uvs_of_a_plain_material_beside_a_textured_one_do_not_matter(rule, uv):
    corners = triangles(joined(*(square(z=z) for z in range(4)))).reshape(-1, 3)
    materials = [mc.Material(), mc.Material(texture=PIL.Image.new("RGB", (1, 1)))]
    index = np.repeat([0, 1], 4)
    mesh = of_triangles(corners, uv=corners[:, uv], materials=materials, face_material=index)
    assert findings(mesh, rule)[0].faces == (4, 5, 6, 7)


def test_a_texture_is_missing_until_it_lies_beside_the_model(tmp_path):
    model = tmp_path / "sign.obj"
    model.write_text("mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n")
    (tmp_path / "a.mtl").write_text("newmtl a\nmap_Kd paint.png\n")
    config = {"select": ["missing-texture"]}
    (finding,) = mc.check(model, config).findings
    assert "'paint.png'" in finding.message
    PIL.Image.new("RGB", (1, 1)).save(tmp_path / "paint.png")
    assert not mc.check(model, config).findings


def test_what_the_reader_knows_becomes_findings():
    reader = {
        "notes": ["the rest pose was read"],
        "missing_textures": dict.fromkeys("ab", ("x.png",)),
    }
    model = scene(a=CUBE, b=CUBE, c=CUBE)
    texture, note = inspect(model, "missing-texture", "reader-note", reader=reader).findings
    assert (texture.part, texture.count, texture.point) == ("a", 2, (0.5, 0.5, 0.5))
    assert "'x.png'" in texture.message
    assert (note.severity, note.part, note.message) == ("note", None, "the rest pose was read")
    assert inspect(model, "missing-texture", "reader-note").findings == ()


def test_a_budget_for_each_part():
    found = findings(scene(a=CUBE, b=ball()), "triangle-budget", max_part_faces=12)
    assert [(finding.part, finding.count) for finding in found] == [("b", 320)]


def test_size_takes_a_file_without_a_unit_to_be_in_that_of_the_limits():
    (finding,) = findings(box(0, 0.1), "size", unit="mm", min_size=1)
    assert finding.message.startswith("the model is 0.1 mm across, under the limit of 1 mm")


def test_part_clash_keeps_a_clearance_and_the_scenes_ignored_pairs():
    model = scene(a=CUBE, b=(CUBE, pose([1.25, 0, 0])), UCX_a=CUBE)
    assert findings(model, "part-clash") == ()
    (finding,) = findings(model, "part-clash", clearance=0.5)
    assert (finding.kind, {finding.part, finding.other}) == ("near", {"a", "b"})
    model.ignored.add(frozenset("ab"))
    assert findings(model, "part-clash", clearance=0.5) == ()


@pytest.mark.parametrize(("radius", "severity"), [(1, "note"), (1.2, "error")])
def test_the_facets_of_an_exact_fit_are_only_a_note(radius, severity):
    ring = of_triangles(trimesh.creation.annulus(1, 2, 1, sections=24).triangles)
    shaft = of_triangles(trimesh.creation.cylinder(radius, 3, sections=31).triangles)
    (finding,) = findings(scene(ring=ring, shaft=shaft), "part-clash")
    assert (finding.kind, finding.severity) == ("overlapping", severity)


def test_a_part_with_a_nan_still_clashes():
    assert count(scene(a=nudged(ball(), np.nan), b=CUBE), "part-clash") == 1


def test_rounded_and_flat_colliders_are_convex_and_a_ring_is_not():
    ring = of_triangles(trimesh.creation.annulus(1, 2, 1).triangles)
    model = scene(UCX_a=turned(CUBE), UCX_b=square(), UCX_c=ring, d=ring)
    (finding,) = findings(model, "collider-convex")
    assert (finding.part, finding.count) == ("UCX_c", 64)


def test_colliders_find_their_part_and_cover_it_together():
    left, right = box(0, [0.5, 1, 1]), box([0.5, 0, 0], 1)
    assert findings(scene(Wall_1=CUBE, UCX_Wall_1=left, UBX_Wall_1_02=right), "collider-fit") == ()
    model = scene(Wall=CUBE, UCX_Wall=box(-1, 2), UCX_Door=CUBE)
    assert [finding.kind for finding in findings(model, "collider-fit")] == ["excess", "orphan"]
    model = scene(Wall=CUBE, **{"Wall-colonly": left})
    assert findings(model, "collider-fit", pattern="-colonly$")[0].kind == "uncovered"
