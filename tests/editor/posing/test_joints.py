import math

import numpy as np
import pytest

import meshclash as mc
from meshclash.editor import Label, Move
from oracles.editing import at, cubes, editor_of, kinds, press, state


def gate():
    """Return a thin arm that turns about z, and a wire whose middle it would reach at 90°."""
    scene = cubes(arm=at(2, scale=(4, 0.02, 1)), wire=at(0, 3, scale=(0.02, 0.02, 2)))
    scene.add_joint(mc.Joint("swing", "revolute", moves="arm", axis=(0, 0, 1), lower=-1, upper=3))
    return editor_of(scene)


def test_a_slider_shows_contacts_at_once_and_its_moves_are_one_undo_step():
    editor = gate()
    before = state(editor.scene)
    for value in (0.5, 1.0, math.pi / 2):
        editor.posing.set_joint("swing", value)
    assert [(each.a, each.b) for each in editor.review.pending_clashes] == [("arm", "wire")]
    assert kinds(editor) == {("arm", "wire"): "overlapping"}
    editor.posing.set_joint("swing", 2.0)
    press(editor, "ctrl+z")
    assert (state(editor.scene), editor.scene.joints["swing"].value) == (before, 0)


def test_an_edit_between_two_moves_of_a_slider_is_a_step_of_its_own():
    editor = gate()
    editor.posing.set_joint("swing", 0.5)
    editor.do(Move({"wire": at(9)}), label="move")
    editor.posing.set_joint("swing", 0.6)
    editor.wait_until_idle()
    labels = [step.label for step in editor.history.done]
    assert labels == ["the move of swing", "move", "the move of swing"]


def test_the_jump_stops_at_the_first_contact_or_else_at_the_limit():
    editor = gate()
    editor.posing.move_to_contact("swing", upward=True)
    editor.wait_until_idle()
    corner = math.atan2(2.99, 0.01) - math.asin(0.01 / math.hypot(2.99, 0.01))
    assert editor.scene.joints["swing"].value == pytest.approx(corner, abs=1e-4)
    assert set(editor.selection.parts) == {"arm", "wire"}
    assert any(isinstance(d, Label) and "first contact" in d.text for d in editor.draw())
    editor.posing.set_joint("swing", 0)
    editor.posing.move_to_contact("swing", upward=False)
    editor.wait_until_idle()
    assert editor.scene.joints["swing"].value == -1
    assert editor.status().startswith("No new contact")


def test_a_joint_goes_with_its_parts_when_they_are_moved():
    editor = gate()
    editor.do(Move({"arm": at(0, 0, 5) @ at(1) @ editor.scene["arm"].pose}))
    editor.posing.set_joint("swing", math.pi / 2)
    assert np.allclose(editor.scene["arm"].pose[:3, 3], (1, 2, 5))
