import numpy as np
import pytest

from meshclash.editor import Select, SetIgnored
from oracles.editing import (
    CORNER,
    at,
    click,
    cubes,
    drag,
    editor_of,
    kinds,
    press,
    send,
    state,
    two_cubes,
)

GRABBED = np.array([-1.2, -0.5, -0.2])  # on the front of the left cube, clear of the arrows
STOPPING = {"stop-at-contact": True}


def position(editor, name="left"):
    return editor.scene[name].pose[:3, 3]


def test_the_grabbed_point_stays_under_the_pointer():
    editor = editor_of(two_cubes(), "move", camera=CORNER)
    goal = GRABBED + 0.7 * CORNER.axes[0] - 0.4 * CORNER.axes[1]
    drag(editor, GRABBED, goal)
    assert position(editor) == pytest.approx((-1, 0, 0) + goal - GRABBED)


def test_a_clash_shows_during_the_drag_and_one_undo_takes_it_all_back():
    editor = editor_of(two_cubes(), "move")
    before = state(editor.scene)
    drag(editor, GRABBED, GRABBED + (0.5, 0, 0), release=False)
    assert editor.review.issues == []
    send(editor, "drag", GRABBED + (1.25, 0, 0.1))
    assert [(each.a, each.b) for each in editor.review.pending_clashes] == [("left", "right")]
    send(editor, "release", GRABBED + (1.25, 0, 0.1))
    editor.wait_until_idle()
    (clash,) = editor.review.issues
    assert (clash.kind, clash.depth) == ("overlapping", pytest.approx(0.25, rel=0.05))
    press(editor, "ctrl+z")
    assert state(editor.scene) == before
    assert editor.review.issues == []


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("by", ["key", "arrow"])
def test_an_axis_leaves_the_other_coordinates_exactly_alone(axis, by):
    editor, along = editor_of(two_cubes(), "move", camera=CORNER), np.eye(3)[axis]
    if by == "key":
        press(editor, "xyz"[axis])
        drag(editor, GRABBED, GRABBED + 0.6 * along)
    else:
        click(editor, GRABBED)
        drag(editor, (-1, 0, 0) + 0.9 * along, (-1, 0, 0) + 1.5 * along)
    moved = position(editor) - (-1, 0, 0)
    assert moved[axis] == pytest.approx(0.6)
    assert np.count_nonzero(moved) == 1


def test_the_whole_selection_moves():
    editor = editor_of(two_cubes(), "move")
    editor.do(Select(["left", "right"]))
    drag(editor, GRABBED, GRABBED + (0, 0, 1))
    assert position(editor, "right") == pytest.approx([1, 0, 1])


def test_escape_puts_the_part_back():
    editor = editor_of(two_cubes(), "move")
    before = state(editor.scene)
    drag(editor, GRABBED, GRABBED + (1.5, 0, 0), release=False)
    press(editor, "escape")
    send(editor, "drag", GRABBED + (2, 0, 0))
    send(editor, "release", GRABBED + (2, 0, 0))
    assert (state(editor.scene), editor.history.done, kinds(editor)) == (before, [], {})


def test_it_stops_at_a_thin_wall_however_fast_and_can_leave_again():
    scene = cubes(left=at(-1), wall=at(1, scale=(0.001, 3, 3)))
    editor = editor_of(scene, "move", settings=STOPPING)
    drag(editor, GRABBED, GRABBED + (4, 0, 0), GRABBED + (4.5, 0, 0))
    assert position(editor)[0] == pytest.approx(0.4995, abs=1e-5)
    assert "stopped by wall" in editor.status()
    assert kinds(editor) == {("left", "wall"): "touching"}
    drag(editor, (0.3, -0.5, -0.2), (-0.7, -0.5, -0.2))
    assert position(editor)[0] == pytest.approx(-0.5005, abs=1e-5)


@pytest.mark.parametrize(
    ("axis", "pull", "expected"),
    [("x", (1, 0, 0), (0, 0, 0)), ("z", (0, 0, 1), (-1, 0, 1)), ("z", (0, 0, -3), (-1, 0, 0))],
)
def test_a_resting_part_slides_and_lifts_but_does_not_sink(axis, pull, expected):
    scene = cubes(left=at(-1), floor=at(0, 0, -1, scale=(8, 2, 1)))
    editor = editor_of(scene, "move", settings=STOPPING | {"axis": axis})
    drag(editor, GRABBED, GRABBED + pull)
    assert position(editor) == pytest.approx(expected, abs=1e-4)


def test_a_part_is_pulled_out_of_a_clash_and_passes_an_ignored_one():
    editor = editor_of(
        cubes(left=at(-1), stuck=at(-1.5, 0.2), right=at(1)), "move", settings=STOPPING
    )
    editor.do(SetIgnored("left", "right"))
    drag(editor, GRABBED, GRABBED + (0.1, 0, 0), GRABBED + (4, 0, 0))
    assert position(editor) == pytest.approx([3, 0, 0])
