from dataclasses import replace

import numpy as np
import pytest
import trimesh

import meshclash as mc
from meshclash.editor import Colors, Lines, Solid, Triangles, transformed
from oracles.editing import CORNER, FRONT, at, click, cubes, drag, editor_of, press, world_positions

both_projections = pytest.mark.parametrize("ortho", [False, True])


def cut_open(camera=FRONT, ortho=False):
    """A pin is buried off-centre in a block. One cube is before the cut, and one behind it."""
    scene = cubes(block=at(0, scale=3), pin=at(0.5, 0.2), before=at(3, -2), behind=at(3, 2))
    return editor_of(scene, "section", camera=replace(camera, ortho=ortho))


def test_solids_are_capped_in_their_colour_and_the_overlap_stands_out():
    editor = cut_open()
    solids = [each for each in editor.draw() if isinstance(each, Solid)]
    surfaces = [transformed(s.pose, s.mesh.vertices[s.mesh.faces]) for s in solids]
    assert np.concatenate(surfaces)[..., 1].min() == pytest.approx(0)
    caps = [each for each in surfaces if np.allclose(each[..., 1], 0)]
    assert [trimesh.triangles.area(cap).sum() for cap in caps] == pytest.approx([9, 1])
    assert len({solid.color for solid in solids}) == 1  # they are instances of one mesh
    (overlap,) = (each for each in editor.draw() if isinstance(each, Triangles))
    assert overlap.color == Colors.RED
    assert np.ptp(overlap.positions, axis=(0, 1)) == pytest.approx([1, 0, 1])
    outlines = [each for each in editor.draw() if isinstance(each, Lines) and not each.on_top]
    assert world_positions(outlines)[..., 1].min() == pytest.approx(0)


@both_projections
def test_a_drag_on_a_cap_moves_the_plane_and_escape_puts_it_back(ortho):
    editor = cut_open(CORNER, ortho)
    drag(editor, (-1, 0, 1), (-1, 0.6, 1))
    assert editor.section.point[1] == pytest.approx(0.6)
    drag(editor, (-1, 0.6, 1), (-1, -1, 1), release=False)
    press(editor, "escape")
    assert (editor.section.point[1], editor.history.done) == (pytest.approx(0.6), [])


def test_the_keys_turn_flip_place_and_remove_the_plane():
    editor = cut_open(CORNER)
    press(editor, "z", "v")
    assert editor.section.normal.tolist() == [0, 0, -1]
    press(editor, "o", "escape")
    assert editor.section is None
    press(editor, "n", "c")
    assert editor.section.heights(editor.focus.point) == 0


@both_projections
def test_a_pick_passes_what_is_removed_and_stops_on_a_cap(ortho):
    editor = cut_open(ortho=ortho)
    press(editor, "p")
    for point, part, on_cap in (
        ((0.5, 0, 0.1), "pin", True),
        ((-1, 0, 0), "block", True),
        ((3, 1.5, 0), "behind", False),
    ):
        click(editor, point)
        hit = editor.document.picks[-1]
        assert (hit.part, hit.on_cap, hit.point) == (part, on_cap, pytest.approx(point))
    press(editor, "s", "v", "p")  # from the kept side, the ray ends at the plane
    click(editor, (2.6, 1.5, 0))
    assert "behind" not in editor.selection.parts


def test_a_measurement_snaps_to_the_outlines_of_caps():
    editor = cut_open()
    press(editor, "m")
    editor.tool_settings["measure"]["snap"] = "edge"
    click(editor, (0.9, 0, 0))
    click(editor, (1.4, 0, 0))
    assert editor.status().startswith("The points are 0.5 apart")


@both_projections
@pytest.mark.parametrize("through", [False, True])
def test_a_rectangle_does_not_select_what_is_removed(ortho, through):
    editor = cut_open(ortho=ortho)
    press(editor, "b")
    editor.tool_settings["select"]["through"] = through
    drag(editor, (2.1, 0, -1), (4.1, 0, 1))
    assert editor.selection.parts == ("behind",)


def test_a_position_is_in_world_coordinates_and_an_axis_is_checked():
    editor = cut_open()
    editor.set_section("x", -0.25)
    assert editor.section.heights((-0.25, 7, 7)) == 0
    with pytest.raises(mc.ArgumentError, match="x, y or z"):
        editor.set_section("w")
