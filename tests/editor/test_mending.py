import numpy as np

import meshclash as mc
from meshclash.editor import Select, Triangles
from meshclash.editor.mending import changed_faces
from oracles.editing import CUBE, at, editor_of, press, state

FLIPPED = mc.Mesh(CUBE.vertices, np.vstack([CUBE.faces[:1, ::-1], CUBE.faces[1:]]))
DOUBLED = mc.Mesh(CUBE.vertices, np.vstack([CUBE.faces, CUBE.faces[:1]]))


def previewing(name):
    meshes = {"a": FLIPPED, "twin": FLIPPED, "other": DOUBLED, "sound": CUBE}
    scene = mc.Scene(mc.Part(n, meshes[n], at(2 * row)) for row, n in enumerate(meshes))
    editor = editor_of(scene)
    editor.do(Select([name]))
    press(editor, "k")
    editor.wait_until_idle()
    return editor


def test_a_preview_changes_nothing_and_enter_mends_every_instance_in_one_step():
    editor = previewing("a")
    before = state(editor.scene)
    assert editor.history.done == []
    assert editor.mending.summary == "turned 1 flipped face"
    assert [len(d.positions) for d in editor.draw() if isinstance(d, Triangles)] == [1, 1]
    press(editor, "enter")
    a, twin, other, _ = editor.scene
    assert (a.mesh is twin.mesh, other.mesh) == (True, DOUBLED)
    assert not mc.repair(a.mesh).changes
    assert editor.mending.fixed_parts == [a, twin]
    editor.undo()
    assert (state(editor.scene), editor.mending.fixed_parts) == (before, [])


def test_escape_drops_a_preview_and_a_sound_part_has_none():
    editor = previewing("other")
    press(editor, "escape", "enter")
    assert (editor.history.done, editor.selection.parts) == ([], ("other",))
    assert "nothing here" in previewing("sound").status()


def test_the_marks_are_the_faces_that_differ_but_not_those_that_moved_by_a_hair():
    first = CUBE.vertices[CUBE.faces[:1]]
    gone, new = changed_faces(DOUBLED, CUBE)
    assert (sorted(gone[0].tolist()), len(gone), len(new)) == (sorted(first[0].tolist()), 1, 0)
    gone, new = changed_faces(mc.Mesh(CUBE.vertices + 1e-7, CUBE.faces[1:]), CUBE)
    assert (len(gone), len(new), sorted(new[0].tolist())) == (0, 1, sorted(first[0].tolist()))
