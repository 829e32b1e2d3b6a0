import threading

from meshclash.editor import (
    Editor,
    Move,
    SetIgnored,
)
from oracles.editing import (
    at,
    cubes,
    drag,
    editor_of,
    kinds,
    two_cubes,
)


def test_clashes_follow_the_limits_and_the_ignored_pairs():
    editor = editor_of(cubes(a=at(0), b=at(0.9), c=at(2.1)))
    assert kinds(editor) == {("a", "b"): "overlapping"}
    editor.set_limits(0.15, 0.3)
    assert kinds(editor) == {("a", "b"): "touching", ("b", "c"): "near"}
    editor.do(SetIgnored("c", "b"))
    assert kinds(editor) == {("a", "b"): "touching"}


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
