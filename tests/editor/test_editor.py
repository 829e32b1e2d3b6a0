import numpy as np
import pytest

import meshclash as mc
from meshclash.editor import (
    Move,
    Remove,
    Select,
    Solid,
)
from oracles.editing import (
    at,
    cubes,
    drag,
    editor_of,
    kinds,
    press,
    state,
    two_cubes,
)


def test_commands_that_fail_half_way_change_nothing():
    editor = editor_of(two_cubes())
    before = state(editor.scene)
    with pytest.raises(mc.NotFoundError, match="ghost"):
        editor.do(Remove(["left"]), Move({"ghost": at(0)}))
    assert state(editor.scene) == before
    assert editor.history.done == []


def test_hiding_and_isolating():
    editor = editor_of(cubes(a=at(-2), b=at(0), c=at(2)))
    for key, visible in (("h", "ac"), ("shift+h", "abc"), ("i", "b")):
        editor.do(Select(["b"]))
        press(editor, key)
        assert "".join(part.name for part in editor.scene if part.visible) == visible
        assert sum(isinstance(each, Solid) for each in editor.draw()) == len(visible)


def test_looking_at_a_clash_flies_there_and_fades_the_rest_until_it_is_resolved():
    editor = editor_of(cubes(a=at(0), b=at(30), c=at(30.5, 0.2, 0.2)))
    press(editor, "n")
    editor.wait_until_idle()
    assert np.linalg.norm(editor.camera.target - (30.25, 0.1, 0.1)) < 0.3
    opacities = [each.opacity for each in editor.draw() if isinstance(each, Solid)]
    assert opacities[0] < 0.1 < 0.5 < min(opacities[1:])
    editor.do(Move({"c": at(32)}))
    editor.wait_until_idle()
    assert editor.focus is None
    assert {each.opacity for each in editor.draw() if isinstance(each, Solid)} == {1}


def test_an_enclosed_part_that_is_looked_at_can_be_dragged_out_past_the_faded_ones():
    scene = cubes(screen=at(0, -3, scale=(9, 1, 9)), block=at(0, scale=3), enclosed=at(0))
    editor = editor_of(scene, "move")
    press(editor, "n")
    editor.wait_until_idle()
    drag(editor, (0, -0.5, 0), (3, -0.5, 0))
    assert (editor.selection.parts, kinds(editor)) == (("enclosed",), {})


def test_an_empty_scene_takes_every_key_and_overlay():
    editor = editor_of(mc.Scene())
    for layer in editor.layers.values():
        layer.shown = True
    for key in (*editor.shortcuts, *(tool.key for tool in editor.tools.values()), "home", "7"):
        press(editor, key)
        drag(editor, (0, 0, 0), (1, 0, 1))
        editor.wait_until_idle()
    assert (editor.draw(), editor.problems) == ([], [])
