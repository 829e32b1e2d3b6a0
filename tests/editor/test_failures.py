import sys

from meshclash.editor import (
    Overlay,
    PointerEvent,
    Remove,
    Tool,
)
from oracles.editing import (
    editor_of,
    state,
    two_cubes,
)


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
