import sys
import threading

import numpy as np
import pytest

import meshclash as mc
from meshclash.editor import (
    Add,
    Editor,
    Move,
    Overlay,
    PointerEvent,
    Remove,
    Select,
    SetIgnored,
    SetVisible,
    Slider,
    Solid,
    Tool,
)
from oracles.editing import (
    CUBE,
    at,
    click,
    cubes,
    drag,
    editor_of,
    kinds,
    press,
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


def test_clashes_follow_the_limits_and_the_ignored_pairs():
    editor = editor_of(cubes(a=at(0), b=at(0.9), c=at(2.1)))
    assert kinds(editor) == {("a", "b"): "overlapping"}
    editor.set_limits(0.15, 0.3)
    assert kinds(editor) == {("a", "b"): "touching", ("b", "c"): "near"}
    editor.do(SetIgnored("c", "b"))
    assert kinds(editor) == {("a", "b"): "touching"}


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


def test_a_drag_that_pauses_is_classified_before_it_ends():
    editor = editor_of(two_cubes(), "move")
    drag(editor, (-1, -0.5, 0), (0.4, -0.5, 0.2), release=False)
    assert kinds(editor) == {}
    editor.tick(1)
    assert kinds(editor) == {("left", "right"): "overlapping"}


def test_checks_run_off_the_callers_thread_and_do_not_hold_it_up():
    go, threads = threading.Event(), []

    def slow(scene):
        threads.append(threading.current_thread())
        assert go.wait(60)
        return [], ["The rule 'x' crashed"]

    editor = Editor(two_cubes(), checker=slow)
    editor.do(Move({"left": at(-2)}))
    editor.tick(0.1)
    assert editor.busy
    go.set()
    editor.wait_until_idle()
    assert threading.current_thread() not in threads
    assert editor.problems == ["The rule 'x' crashed"]


def test_a_part_with_a_nan_can_be_picked_and_classified_and_stays_as_it_was():
    damaged = mc.Mesh([*CUBE.vertices, (np.nan, 0, 0)], [(0, 1, 8), *CUBE.faces])
    editor = editor_of(
        mc.Scene([mc.Part("bad", damaged), mc.Part("good", CUBE, at(0.5, 0.2, 0.2))])
    )
    click(editor, (-0.3, -0.5, 0.1))
    assert editor.document.picks[-1].point == pytest.approx([-0.3, -0.5, 0.1])
    assert kinds(editor) == {("bad", "good"): "overlapping"}
    assert editor.scene["bad"].mesh is damaged


def test_an_empty_scene_takes_every_key_and_overlay():
    editor = editor_of(mc.Scene())
    for layer in editor.layers.values():
        layer.shown = True
    for key in (*editor.shortcuts, *(tool.key for tool in editor.tools.values()), "home", "7"):
        press(editor, key)
        drag(editor, (0, 0, 0), (1, 0, 1))
        editor.wait_until_idle()
    assert (editor.draw(), editor.problems) == ([], [])


class Vandal(Tool):
    name = "vandal"

    def handle(self, context):
        if isinstance(context.event, PointerEvent):
            yield Remove(["left"])
            sys.exit("goodbye")

    def draw(self, context):
        return ["a line"]


class Blind(Overlay):
    name = "blind"
    shown = True

    def draw(self, context):
        return 1 / 0


class Bare:
    name = "bare"


def test_plugins_that_fail_are_named_and_the_work_is_kept():
    editor = editor_of(two_cubes(), tools=[Bare(), Vandal()], overlays=[Blind()])
    before = state(editor.scene)
    editor.send(PointerEvent("click", 0, 0))
    assert len(editor.draw()) == 2
    assert state(editor.scene) == before
    assert not editor.layers["blind"].shown
    expected = ["'bare' was left out", "'blind' failed", "SystemExit: goodbye", "not str"]
    assert all(words in problem for words, problem in zip(expected, editor.problems, strict=True))


@pytest.mark.parametrize("value", ["deep", 13, 1.5, float("nan")])
def test_a_setting_out_of_range_is_refused_by_name(value):
    with pytest.raises(mc.ArgumentError, match="depth must be a whole number from 0 to 12"):
        Slider("depth", 0, 12, 1).accept(value)
