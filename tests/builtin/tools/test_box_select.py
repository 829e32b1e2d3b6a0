import numpy as np
import pytest
import trimesh

import meshclash as mc
from meshclash.editor import Lines, SetVisible
from oracles.editing import CUBE, FRONT, at, click, cubes, drag, editor_of, world_positions


def row():
    return cubes(front=at(0), behind=at(0, 3), aside=at(2), at_my_back=at(0, -20))


@pytest.mark.parametrize(("through", "parts"), [(False, ("front",)), (True, ("front", "behind"))])
def test_a_rectangle_inside_one_face_selects_its_part(through, parts):
    editor = editor_of(row(), "select", settings={"through": through})
    drag(editor, (0.1, 0, 0.3), (0.2, 0, 0.2))
    assert editor.selection.parts == parts


def test_shift_extends_and_hidden_parts_stay_out():
    editor = editor_of(row(), "select", settings={"through": True})
    editor.do(SetVisible({"behind": False}))
    click(editor, (2, 0, 0))
    drag(editor, (-0.2, 0, 0.2), (0.2, 0, -0.2), shift=True)
    assert editor.selection.parts == ("aside", "front")


def test_only_the_faces_that_are_seen_are_selected():
    editor = editor_of(cubes(cube=at(0)), "select", settings={"select": "faces"})
    drag(editor, (-1, 0, 1), (1, 0, -1))
    front = np.flatnonzero((CUBE.vertices[CUBE.faces][..., 1] == -0.5).all(axis=1))
    assert editor.selection.faces["cube"].tolist() == front.tolist()


def test_faces_smaller_than_a_pixel_are_not_missed():
    ball = trimesh.creation.icosphere(3, radius=0.05)
    scene = mc.Scene([mc.Part("ball", mc.Mesh(ball.vertices, ball.faces))])
    editor = editor_of(scene, "select", settings={"select": "faces"})
    drag(editor, (-1, 0, 1), (1, 0, -1))
    facing = ((FRONT.eye - ball.triangles_center) * ball.face_normals).sum(axis=1) > 0
    assert editor.selection.faces["ball"].tolist() == np.flatnonzero(facing).tolist()


def test_selecting_through_agrees_with_gjk_on_the_rectangles_pyramid():
    corners = np.random.default_rng(0).normal(size=(300, 3, 3)) * (2, 4, 2)
    soup = mc.Mesh(corners.reshape(-1, 3), np.arange(900).reshape(-1, 3))
    settings = {"select": "faces", "through": True}
    editor = editor_of(mc.Scene([mc.Part("soup", soup)]), "select", settings=settings)
    drag(editor, (0.5, 0, 1), (1.5, 0, 0.3))
    (left, top), (right, bottom) = FRONT.project([(0.5, 0, 1), (1.5, 0, 0.3)]) + np.array(
        [[-0.5], [0.5]]
    )
    far = FRONT.eye + 100 * FRONT.direction([left, left, right, right], [top, bottom] * 2)
    pyramid = mc.Hull([FRONT.eye, *far])
    expected = [i for i, face in enumerate(corners) if mc.gjk.intersects(mc.Hull(face), pyramid)]
    assert 20 < len(expected) < 200
    assert editor.selection.faces["soup"].tolist() == expected


def test_the_rectangle_is_drawn_while_it_is_dragged():
    editor = editor_of(row(), "select", overlays=())
    drag(editor, (-1, 0, 1), (1, 0, -1), release=False)
    (outline,) = (each for each in editor.draw() if isinstance(each, Lines))
    assert np.abs(world_positions([outline])[..., ::2]) == pytest.approx(1, abs=0.01)
