"""Programs that use the editor's released names keep working."""

from dataclasses import replace

import pytest

import meshclash.editor
from meshclash.editor import Editor, Overlay, OverlayContext, Viewport
from meshclash.editor.core import EditorCore
from meshclash_viewers import Workspace
from oracles.editing import drag, editor_of, two_cubes


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        ("Meeting", "PendingClash"),
        ("Record", "AddPick"),
        ("Say", "SetStatus"),
        ("Stage", "Viewport"),
    ],
)
def test_an_alias_is_the_same_class(alias, name):
    assert getattr(meshclash.editor, alias) is getattr(meshclash.editor, name)


@pytest.mark.parametrize("cls", [Viewport, EditorCore, Workspace])
def test_settle_is_each_class_s_own_wait_until_idle(cls):
    assert cls.settle is vars(cls)["wait_until_idle"]


def test_the_editor_inherits_both_names():
    assert Editor.settle is Editor.wait_until_idle is EditorCore.wait_until_idle


@pytest.mark.parametrize("called", ["settle", "wait_until_idle"])
def test_overrides_under_either_name_all_run_once(called):
    calls = []

    class Released(Editor):
        def settle(self):
            calls.append("released")
            super().settle()

    class Current(Released):
        def wait_until_idle(self):
            calls.append("current")
            super().wait_until_idle()

    class Mixin:
        def settle(self):
            calls.append("mixin")
            super().settle()

    class Mixed(Mixin, Current):
        pass

    editor = Mixed(two_cubes(), clearance=2)
    getattr(editor, called)()
    assert calls == ["mixin", "current", "released"]
    assert [clash.kind for clash in editor.review.clashes] == ["near"]


def test_meetings_are_the_pending_clashes_as_an_attribute_and_as_a_keyword():
    contexts = []

    class Spy(Overlay):
        name, shown = "spy", True

        def draw(self, context):
            contexts.append(context)
            return ()

    editor = editor_of(two_cubes(), "move", overlays=[Spy()])
    drag(editor, (-1, -0.5, 0), (0.3, -0.5, 0.2), release=False)
    editor.settle()
    context, (pending,) = contexts[-1], editor.review.meetings
    assert (pending.a, pending.b, pending.kind) == ("left", "right", "meeting")
    assert context.meetings == context.pending_clashes == [pending]
    assert replace(context, meetings=()).pending_clashes == ()
    assert replace(context, pending_clashes=()).meetings == ()
    required = ("scene", "selection", "camera", "clashes", "settings")
    made = OverlayContext(**{name: getattr(context, name) for name in required}, meetings=[pending])
    assert made.pending_clashes == [pending]
