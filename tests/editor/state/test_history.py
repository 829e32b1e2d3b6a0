import numpy as np
import pytest

import meshclash as mc
from meshclash.editor import (
    Add,
    Move,
    Remove,
    Select,
    SetIgnored,
    SetVisible,
)
from oracles.editing import (
    CUBE,
    at,
    cubes,
    editor_of,
    kinds,
    state,
    two_cubes,
)


def random_command(rng, scene, step):
    a, b = rng.choice([part.name for part in scene], 2, replace=False).tolist()
    commands = [
        Move({a: at(*rng.normal(size=3) * 3)}),
        Add([mc.Part(f"new {step}", CUBE, at(step))]),
        SetVisible({a: not scene[a].visible}),
        SetIgnored(a, b, frozenset((a, b)) not in scene.ignored),
        *[Remove([a])] * (len(scene) > 2),
    ]
    return commands[rng.integers(len(commands))]


@pytest.mark.parametrize("seed", range(3))
def test_undo_and_redo_retrace_any_edits_exactly(seed):
    rng, editor = np.random.default_rng(seed), editor_of(cubes(a=at(0), b=at(2), c=at(4)))
    states = [state(editor.scene)]
    for step in range(25):
        editor.do(random_command(rng, editor.scene, step))
        states.append(state(editor.scene))
    for expected in reversed(states[:-1]):
        editor.undo()
        assert state(editor.scene) == expected
    for expected in states[1:]:
        editor.redo()
        assert state(editor.scene) == expected
    fresh = mc.Scene(editor.scene.parts)
    fresh.ignored = editor.scene.ignored
    assert kinds(editor) == {(c.a, c.b): c.kind for c in fresh.clashes()}


def test_a_new_edit_ends_redo_and_selecting_is_no_edit():
    editor = editor_of(two_cubes())
    editor.do(Move({"left": at(-2)}))
    editor.undo()
    editor.do(Select(["left"]))
    assert len(editor.history.undone) == 1
    editor.do(Move({"left": at(-3)}))
    editor.redo()
    assert editor.status() == "Nothing to redo"
