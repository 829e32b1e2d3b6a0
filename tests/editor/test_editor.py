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
    send,
    state,
    two_cubes,
)


def opacities(editor):
    return [each.opacity for each in editor.draw() if isinstance(each, Solid)]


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
    faded, *pair, overlap = opacities(editor)
    assert faded < 0.1 < min(pair) <= max(pair) < 0.5 < overlap == 1
    press(editor, "t")
    assert opacities(editor) == [*pair, overlap]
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


def test_a_buried_part_stays_in_sight_for_the_whole_of_its_drag():
    editor = editor_of(cubes(block=at(0, scale=3), buried=at(0), far=at(9)), "move")
    press(editor, "n")
    editor.wait_until_idle()
    before = opacities(editor)[:3]
    send(editor, "press", (0, -0.5, 0))
    for x in (0.3, 1.4, 2.5, 0.2):  # still inside, crossing, clear, and inside again
        send(editor, "drag", (x, -0.5, 0))
        editor.tick(1)
        editor.wait_until_idle()
        assert opacities(editor)[:3] == before
    assert max(before) < 1


def test_only_the_nearest_parts_are_faded_and_the_rest_are_left_out():
    editor = editor_of(cubes(a=at(0.5), **{f"p{i}": at(2 * i) for i in range(100)}))
    press(editor, "n")
    faded = [each.pose[0, 3] for each in editor.draw() if getattr(each, "opacity", 1) < 0.1]
    assert faded == list(range(2, 78, 2))


def test_the_tools_wait_for_their_preparation_while_the_camera_moves():
    editor = editor_of(two_cubes(), "move")
    before, camera = state(editor.scene), editor.camera
    editor.preparation.start(editor.scene)
    drag(editor, (-1, -0.5, 0), (-2, -0.5, 0))
    assert (state(editor.scene), editor.camera is camera) == (before, False)
    assert editor.progress().startswith("Preparing the tools")
    editor.wait_until_idle()
    drag(editor, (-1, 0, 0), (-2, 0, 0))
    assert state(editor.scene) != before


def test_an_empty_scene_takes_every_key_and_overlay():
    editor = editor_of(mc.Scene())
    for layer in editor.layers.values():
        layer.shown = True
    for key in (*editor.shortcuts, *(tool.key for tool in editor.tools.values()), "home", "7"):
        press(editor, key)
        drag(editor, (0, 0, 0), (1, 0, 1))
        editor.wait_until_idle()
    assert (editor.draw(), editor.problems) == ([], [])
