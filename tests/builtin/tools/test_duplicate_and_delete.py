from meshclash.editor import Select, SetIgnored
from oracles.editing import CUBE, at, cubes, editor_of, kinds, press, state, two_cubes


def test_copies_share_the_mesh_and_get_new_names():
    editor = editor_of(two_cubes(), "move")
    before = state(editor.scene)
    editor.do(Select(["left"]))
    press(editor, "ctrl+d")
    assert kinds(editor) == {("left", "left_copy"): "duplicate"}
    press(editor, "ctrl+d")
    assert editor.selection.parts == ("left_copy2",)
    assert editor.scene["left_copy2"].mesh is CUBE
    assert editor.tool.name == "move"
    press(editor, "ctrl+z", "ctrl+z")
    assert state(editor.scene) == before


def test_undo_brings_a_deleted_part_back_in_its_place_with_its_ignored_pairs():
    editor = editor_of(cubes(a=at(0), b=at(0.5), c=at(4)))
    editor.do(SetIgnored("a", "b"), Select(["b"]))
    before = state(editor.scene)
    press(editor, "delete")
    assert ([part.name for part in editor.scene], editor.scene.ignored) == (["a", "c"], set())
    press(editor, "ctrl+z")
    assert (state(editor.scene), editor.selection.parts) == (before, ("b",))


def test_with_nothing_selected_they_say_so():
    editor = editor_of(two_cubes())
    for key in ("delete", "ctrl+d"):
        press(editor, key)
        assert editor.status().startswith("Select the parts")
    assert editor.history.done == []
