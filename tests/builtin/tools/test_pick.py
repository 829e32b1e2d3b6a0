import numpy as np
import pytest
import trimesh

import meshclash as mc
from meshclash.editor import Move, PointerEvent, SetVisible
from oracles.editing import CORNER, at, click, cubes, drag, editor_of, two_cubes

TRIANGLE = mc.Mesh(
    [(0, 0, 0), (2, 0, 0), (0, 0, 2)], [(0, 1, 2)], uv=[(0, 0), (1, 0), (0, 1)], colors=np.eye(3)
)


def picked(point, snap):
    editor = editor_of(mc.Scene([mc.Part("sail", TRIANGLE)]), "pick", settings={"snap": snap})
    click(editor, point)
    return editor.document.picks[-1]


def test_a_click_gives_all_that_is_known_of_the_point():
    hit = picked((0.5, 0, 1), "face")
    assert (hit.part, hit.face, hit.vertices) == ("sail", 0, ())
    assert hit.point == pytest.approx([0.5, 0, 1])
    assert hit.normal == pytest.approx([0, -1, 0])
    assert hit.barycentric == pytest.approx([0.25, 0.25, 0.5])
    assert hit.uv == pytest.approx([0.25, 0.5])
    assert hit.color[:3] == pytest.approx([0.25, 0.25, 0.5])


@pytest.mark.parametrize(
    ("snap", "point", "vertices"), [("vertex", (2, 0, 0), (1,)), ("edge", (1.4, 0, 0), (0, 1))]
)
def test_snapping(snap, point, vertices):
    hit = picked((1.4, 0, 0.1), snap)
    assert (hit.point, hit.vertices) == (pytest.approx(point), vertices)
    assert hit.uv == pytest.approx([point[0] / 2, 0])
    assert hit.color[:3] == pytest.approx(hit.barycentric)


def test_picks_agree_with_trimesh():
    ball = trimesh.creation.icosphere(2, radius=2)
    editor = editor_of(
        mc.Scene([mc.Part("ball", mc.Mesh(ball.vertices, ball.faces))]), camera=CORNER
    )
    for x, y in np.random.default_rng(0).integers((240, 160), (400, 320), (20, 2)):
        editor.send(PointerEvent("click", x, y))
        origin, direction = CORNER.ray(x, y)
        assert editor.document.picks[-1].face == ball.ray.intersects_first([origin], [direction])[0]


def test_clicks_select_toggle_and_clear():
    editor = editor_of(two_cubes())
    for point, shift, selected in [
        ((-1, 0, 0), False, ("left",)),
        ((1, 0, 0), True, ("left", "right")),
        ((-1, 0, 0), True, ("right",)),
        ((0, 0, 2), False, ()),
    ]:
        click(editor, point, shift=shift)
        assert editor.selection.parts == selected


def test_a_drag_turns_the_camera_and_picks_nothing():
    editor = editor_of(two_cubes())
    drag(editor, (-1, 0, 0), (1, 0, 0))
    assert editor.camera.eye[0] < -1
    assert editor.document.picks == ()


def test_a_hidden_part_is_not_picked_and_a_pick_goes_when_its_part_moves():
    editor = editor_of(cubes(front=at(0), back=at(0, 3)))
    editor.do(SetVisible({"front": False}))
    click(editor, (0.1, 0, 0))
    (hit,) = editor.document.picks
    assert (hit.part, hit.uv) == ("back", None)
    editor.do(Move({"back": at(1)}))
    assert editor.document.picks == ()
