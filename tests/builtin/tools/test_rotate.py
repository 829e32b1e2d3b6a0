import math

import numpy as np
import pytest
from trimesh.transformations import rotation_matrix

from meshclash.editor import Select
from oracles.editing import CORNER, at, cubes, drag, editor_of, kinds, press, state


def around_y(degrees, radius=0.4, y=0.0):
    """A point turned about y from the z axis, as the front view sees it: clockwise."""
    return radius * math.sin(math.radians(degrees)), y, radius * math.cos(math.radians(degrees))


def test_a_ring_turns_the_part_about_its_own_centre():
    centre = np.array([1.0, 0.5, 0])
    editor = editor_of(cubes(cube=at(*centre)), "rotate", camera=CORNER)
    before = state(editor.scene)
    editor.do(Select(["cube"]))
    radius = 85 * CORNER.pixel_size(centre)
    drag(editor, centre + around_y(-40, radius), centre + around_y(-5, radius))
    expected = rotation_matrix(math.radians(35), (0, 1, 0), centre) @ at(*centre)
    assert editor.scene["cube"].pose == pytest.approx(expected)
    assert editor.status() == "35.0\N{DEGREE SIGN} about y"
    press(editor, "ctrl+z")
    assert state(editor.scene) == before


def test_ctrl_turns_in_steps_and_a_quarter_turn_is_exact():
    editor = editor_of(cubes(cube=at(0)), "rotate", settings={"axis": "y"})
    drag(editor, around_y(0), around_y(86), ctrl=True)
    assert editor.scene["cube"].pose[:3, :3].tolist() == [[0, 0, 1], [0, 1, 0], [-1, 0, 0]]


def test_a_free_drag_rolls_the_near_side_after_the_pointer():
    editor = editor_of(cubes(cube=at(0)), "rotate")
    drag(editor, (0, -0.5, 0), (0.3, -0.5, 0.3))
    turn = editor.scene["cube"].pose[:3, :3]
    x, _, z = turn @ (0, -1, 0)
    assert x == pytest.approx(z)
    assert x > 0.1
    assert turn @ turn.T == pytest.approx(np.eye(3))


def test_a_turn_stops_where_a_corner_hits_the_floor():
    scene = cubes(cube=at(0), floor=at(0, 0, -1.1, scale=(4, 4, 1)))
    editor = editor_of(scene, "rotate", settings={"axis": "y", "stop-at-contact": True})
    drag(editor, around_y(0), around_y(10), around_y(85))  # which would be free again
    expected = math.asin(0.6 / math.sqrt(0.5)) - math.pi / 4
    assert math.asin(editor.scene["cube"].pose[0, 2]) == pytest.approx(expected, abs=1e-4)
    assert kinds(editor) == {("cube", "floor"): "touching"}


def test_a_long_step_cannot_turn_a_blade_through_a_thin_wire():
    blade, wire = at(0, scale=(1e-3, 1, 4)), at(*around_y(37, 1.9), scale=(1e-3, 3, 1e-3))
    scene = cubes(blade=blade, wire=wire)
    editor = editor_of(scene, "rotate", settings={"axis": "y", "stop-at-contact": True})
    editor.do(Select(["blade"]))
    ring = 85 * editor.camera.pixel_size((0, 0, 0))
    drag(editor, around_y(-50, ring), around_y(30, ring))
    turn = editor.scene["blade"].pose @ np.linalg.inv(blade)
    assert math.degrees(math.acos(turn[0, 0])) == pytest.approx(37, abs=0.05)
