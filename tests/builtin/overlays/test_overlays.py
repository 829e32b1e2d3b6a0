from dataclasses import replace

import numpy as np
import pytest
import trimesh

import meshclash as mc
from meshclash.editor import Label, Lines, Move, Points, Select, Solid, Triangles
from meshclash_viewers import open_editor
from oracles.editing import (
    CORNER,
    CUBE,
    FRONT,
    at,
    click,
    cubes,
    drag,
    drawn,
    editor_of,
    press,
    two_cubes,
    world_positions,
)

SPHERE = trimesh.creation.icosphere(3)
BALL = mc.Mesh(SPHERE.vertices, SPHERE.faces)


def length(segments):
    return np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1).sum()


def corner_in_corner():
    """The cubes a and b share a cube of side 0.5. Their surfaces cross on six of its edges."""
    return cubes(a=at(0), b=at(0.5, 0.5, 0.5), far=at(5), resting=at(6))


def boxes_of(edges):
    corners = edges.reshape(-1, 24, 3)
    return corners.min(axis=1), corners.max(axis=1)


def test_hits_show_the_point_its_face_its_normal_and_its_ray():
    editor, point = editor_of(two_cubes()), np.array([1.1, -0.5, 0.3])
    click(editor, (-1, 0, 0))
    click(editor, point)
    assert world_positions(drawn(editor, "hits", Points)) == pytest.approx(point[None])
    (face,) = world_positions(drawn(editor, "hits", Triangles))
    assert (trimesh.triangles.points_to_barycentric([face], [point]) >= 0).all()
    normal, ray = (each.positions[0] for each in drawn(editor, "hits", Lines))
    assert trimesh.unitize(normal[1] - normal[0]) == pytest.approx([0, -1, 0])
    assert FRONT.project(ray[0]) == pytest.approx(FRONT.project(point))
    assert len(world_positions(drawn(editor, "hits", Points, earlier=True))) == 2


@pytest.mark.parametrize(("of", "count"), [("faces", 1280), ("vertices", 642)])
def test_normals_point_out_of_a_stretched_and_mirrored_ball(of, count):
    scale = np.array([-3, 1, 0.5])
    editor = editor_of(mc.Scene([mc.Part("egg", BALL, at(0, scale=scale))]))
    origins, tips = world_positions(drawn(editor, "normals", Lines, of=of)).swapaxes(0, 1)
    assert len(origins) == count
    assert (trimesh.unitize(tips - origins) * trimesh.unitize(origins / scale**2)).sum(
        1
    ).min() > 0.99


def test_back_faces_follow_the_camera():
    sheet = mc.Mesh([(0, 0, 0), (1, 0, 0), (0, 0, 1)], [(0, 1, 2)])  # its front is towards -y
    editor = editor_of(mc.Scene([mc.Part("sheet", sheet, at(0, scale=(-1, 1, 1)))]))
    assert len(world_positions(drawn(editor, "back-faces", Triangles))) == 0
    editor.camera = FRONT.seen_from((0, 1, 0))
    assert len(world_positions(drawn(editor, "back-faces", Triangles))) == 1


def test_each_level_of_the_triangle_tree_holds_every_face():
    editor = editor_of(mc.Scene([mc.Part("ball", BALL, at(3))]))
    counts, corners = [], SPHERE.triangles[:, :, None] + (3, 0, 0)
    for depth in (0, 1, 2):
        low, high = boxes_of(world_positions(drawn(editor, "tree", Lines, depth=depth)))
        held = ((low - 1e-6 <= corners) & (corners <= high + 1e-6)).all(axis=(1, 3))
        assert held.any(axis=1).all()
        counts.append(len(low))
    assert 1 == counts[0] < counts[1] < counts[2]
    assert len(world_positions(drawn(editor, "tree", Lines, depth=12)))


def test_the_scenes_tree_follows_a_move():
    editor = editor_of(two_cubes())
    editor.do(Move({"right": at(4)}))
    low, high = boxes_of(world_positions(drawn(editor, "tree", Lines, of="parts", depth=0)))
    assert np.array([*low, *high]) == pytest.approx(np.array([(-1.5, -0.5, -0.5), (4.5, 0.5, 0.5)]))


def test_the_boxes_that_a_pick_visited_all_lie_on_its_ray():
    editor = editor_of(mc.Scene([mc.Part("ball", BALL, at(1, scale=2))]), camera=CORNER)
    click(editor, (1.3, 0, 0.4))
    hit = editor.document.picks[-1]
    bounds = np.array(boxes_of(world_positions(drawn(editor, "tree", Lines, of="last-pick"))))
    t = np.sort((bounds - hit.origin) / hit.direction, axis=0)
    assert 2 < bounds.shape[1] < 30
    assert (t[0].max(axis=1) <= t[1].min(axis=1) + 1e-4).all()


def test_contact_curves_are_seen_through_and_leave_out_what_only_touches():
    editor = editor_of(corner_in_corner())
    (curve,) = drawn(editor, "contacts", Lines)
    assert curve.on_top
    assert np.ptp(curve.positions, axis=(0, 1)) == pytest.approx([0.5] * 3)
    assert length(curve.positions) >= 3 - 1e-9
    assert len(drawn(editor, "contacts", Triangles, faces=True)) == 2
    assert len(drawn(editor, "contacts", Lines, touching=True)) == 2
    assert world_positions(drawn(editor, "contacts", Lines, worst=1)).max() == 0.5
    editor.do(Select(["far"]))
    assert world_positions(drawn(editor, "contacts", Lines))[..., 0] == pytest.approx(5.5)


def test_contact_curves_are_drawn_during_a_drag():
    editor = editor_of(two_cubes(), "move")
    drag(editor, (-1, -0.5, 0), (0.3, -0.5, 0.2), release=False)
    x = world_positions(drawn(editor, "contacts", Lines))[..., 0]
    assert (x.min(), x.max()) == pytest.approx((0.5, 0.8))


def test_the_focus_shows_the_ball_that_proves_the_depth():
    editor = editor_of(corner_in_corner())
    assert drawn(editor, "focus", object) == []
    press(editor, "n")
    _, ball = drawn(editor, "focus", Lines)
    assert -1e-9 <= ball.positions.min() < 0.02 < 0.48 < ball.positions.max() <= 0.5 + 1e-9
    assert drawn(editor, "focus", Label)[0].text.startswith("overlapping, 0.")


@pytest.mark.parametrize("mirror", [1, -1])
def test_the_focus_shows_the_overlap_as_a_solid(mirror):
    editor = editor_of(cubes(a=at(0), b=at(0.5, 0.6, 0.7, scale=(mirror, 1, 1))))
    press(editor, "n")
    (overlap,) = drawn(editor, "focus", Solid)
    assert overlap.mesh.to_trimesh().volume == pytest.approx(0.5 * 0.4 * 0.3)
    assert overlap.mesh.bounds == pytest.approx(np.array([(0, 0.1, 0.2), (0.5, 0.5, 0.5)]))


def test_the_focus_shows_the_faces_where_a_surface_is_not_closed():
    holed = mc.Part("holed", mc.Mesh(CUBE.vertices, CUBE.faces[1:]))
    editor = editor_of(mc.Scene([holed, mc.Part("b", CUBE, at(0.5, 0.5, 0.5))]))
    press(editor, "n")
    assert (len(drawn(editor, "focus", Triangles)), drawn(editor, "focus", Solid)) == (2, [])


def test_the_triad_points_along_the_axes_as_they_are_seen():
    editor = editor_of(two_cubes())
    editor.camera = camera = replace(CORNER, ortho=True)
    for axis, lines in zip(np.eye(3), drawn(editor, "axes", Lines), strict=True):
        seen = camera.project(axis) - camera.project((0, 0, 0))
        shaft = np.diff(lines.positions[0, :, :2], axis=0)[0]
        assert trimesh.unitize(shaft) == pytest.approx(trimesh.unitize(seen))


@pytest.mark.parametrize(("units", "text", "size"), [("mm", "2 mm", 2), (None, "2", 2)])
def test_the_scale_bar_is_as_long_as_it_says(units, text, size):
    editor = editor_of(mc.Scene(two_cubes().parts, units=units))
    (bar,), (label,) = drawn(editor, "scale-bar", Lines), drawn(editor, "scale-bar", Label)
    pixels = FRONT.project((size, 0, 0)) - FRONT.project((0, 0, 0))
    assert (label.text, np.ptp(bar.positions[..., 0])) == (text, pytest.approx(pixels[0]))


def test_the_focus_spans_the_closest_points_of_a_near_miss():
    editor = editor_of(two_cubes(), clearance=1.5)
    press(editor, "n")
    assert length(world_positions(drawn(editor, "focus", Lines))) == pytest.approx(1)


@pytest.mark.parametrize(
    ("x", "span", "words"), [(2.5, 1.5, "are 1.5 apart"), (0.75, 0.25, "move b 0.25")]
)
def test_hulls_show_the_distance_or_the_penetration_vector(x, span, words):
    editor = editor_of(cubes(a=at(0), b=at(x), other=at(9)))
    assert len(drawn(editor, "hulls", Solid)) == 3
    editor.do(Select(["a", "b"]))
    *outlines, gap = drawn(editor, "hulls", Lines)
    assert length(world_positions(outlines)) == pytest.approx(24)
    assert gap.positions[0, 1] - gap.positions[0, 0] == pytest.approx([span, 0, 0], abs=1e-6)
    assert words in drawn(editor, "hulls", Label)[0].text


def test_findings_are_drawn_where_the_part_now_is():
    editor = open_editor(mc.Mesh(CUBE.vertices, CUBE.faces[1:]))
    editor.do(Move({"mesh": at(5)}))
    boundary = world_positions(drawn(editor, "findings", Lines))
    assert np.unique(boundary.reshape(-1, 3), axis=0).tolist() == sorted(
        (CUBE.vertices[CUBE.faces[0]] + (5, 0, 0)).tolist()
    )
    assert [label.text for label in drawn(editor, "findings", Label)] == ["open-boundary"]
    assert drawn(editor, "findings", object, **{"from": "error"}) == []


def test_wireframe_and_outlines():
    editor = editor_of(two_cubes())
    editor.do(Select(["right"]))
    wires = world_positions(drawn(editor, "wireframe", Lines))
    assert (len(wires), wires[..., 0].min()) == (18, 0.5)
    plain, selected = drawn(editor, "outlines", Lines)
    assert length(world_positions([plain, selected])) == pytest.approx(24)
    assert plain.color != selected.color


def test_a_move_reuses_the_arrays_that_a_viewer_has_uploaded():
    editor = editor_of(two_cubes())
    before = drawn(editor, "wireframe", Lines)[0].positions
    editor.do(Move({"left": at(-3)}))
    assert drawn(editor, "wireframe", Lines)[0].positions is before
