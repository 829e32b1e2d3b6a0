import pytest

import meshclash as mc
from meshclash.editor import Move, Solid
from meshclash.editor.state.commands import SetMesh
from oracles.clips import Animated
from oracles.editing import at, editor_of, kinds, press, state


@pytest.fixture
def editor(tmp_path):
    """A pyramid passes through two others in 2 s."""
    model = Animated(
        mover={}, first={"translation": [10, 0, 0]}, second={"translation": [30, 0, 0]}
    )
    model.channel(0, "translation", [0, 2], [(0, 0, 0), (40, 0, 0)])
    return editor_of(mc.load(model.saved(tmp_path)))


def test_only_the_latest_time_is_shown_and_undo_returns_to_rest(editor):
    before = state(editor.scene)
    for time in (0.1, 0.2, 0.51):
        editor.timeline.show("move", time)
    editor.do(Move({"second": at(50)}))  # while a frame is being posed
    assert kinds(editor) == {("mover", "first"): "overlapping"}
    assert (editor.scene.moment, editor.scene["second"].pose[0, 3]) == (("move", 0.51), 50)
    press(editor, "ctrl+z", "ctrl+z")
    assert (state(editor.scene), editor.scene.moment) == (before, None)


def test_space_plays_in_a_loop_and_pauses(editor):
    press(editor, "space")
    for _ in range(5):
        editor.tick(0.5)
    press(editor, "space")
    editor.tick(0.5)
    editor.wait_until_idle()
    assert editor.scene["mover"].pose[0, 3] == pytest.approx(10)
    assert len(editor.history.done) == 1


def test_the_jump_visits_the_start_of_each_clash_in_turn(editor):
    low, high = editor.scene["mover"].bounds[:, 0]
    for other, x in ("first", 10), ("second", 30), ("first", 10):
        editor.timeline.move_to_clash()
        editor.wait_until_idle()
        assert set(editor.selection.parts) == {"mover", other}
        assert editor.scene["mover"].pose[0, 3] == pytest.approx(x - (high - low), abs=0.02)
    assert editor.status().startswith("Clash 1 of 2")


def test_a_part_keeps_its_colour_when_its_mesh_is_replaced(editor):
    def colors():
        return [each.color for each in editor.draw() if isinstance(each, Solid)]

    before, mesh = colors(), editor.scene["mover"].mesh
    editor.do(SetMesh({"mover": mesh.with_vertices(2 * mesh.vertices)}))
    assert colors() == before


def test_an_unknown_clip_is_refused(editor):
    with pytest.raises(mc.NotFoundError, match="'move'"):
        editor.timeline.show("walk")
