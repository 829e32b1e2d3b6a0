import json

import pytest

import meshclash as mc
from meshclash.editor import Move
from meshclash.editor.review.listing import Group
from meshclash.scene.note import Note
from oracles.editing import CUBE, at, editor_of, press


def reviewing(path):
    """Return an editor on a bar with two pins in it, and another pair that overlaps."""
    poses = {
        "frame/bar": at(0, scale=(6, 1, 1)),
        "pins/pin_1": at(-2, 0, 0.7),
        "pins/pin_2": at(2, 0, 0.8),
        "motor/rotor": at(10),
        "motor/stator": at(10.9),
    }
    parts = (mc.Part(p.split("/")[1], CUBE, poses[p], path=p.split("/")) for p in poses)
    editor = editor_of(mc.Scene(parts))
    editor.decisions.use_baseline(path)
    return editor


def statuses(editor):
    editor.wait_until_idle()
    return {clash.b: editor.decisions.status(clash) for clash in editor.review.clashes}


def stepped_through(editor):
    press(editor, "escape")
    seen = []
    while editor.look_at_next() or editor.focus.b not in seen:
        seen.append(editor.focus.b)
    return seen


def test_a_clash_is_accepted_only_with_a_reason_and_can_be_revoked(tmp_path):
    editor = reviewing(tmp_path / "b.json")
    press(editor, "n", "a")
    assert "reason" in editor.status()
    assert not (tmp_path / "b.json").exists()
    editor.reason = "a press fit"
    press(editor, "a")
    assert statuses(editor) == {"pin_1": "accepted", "pin_2": "new", "stator": "new"}
    assert editor.focus.b == "pin_2"
    (entry,) = json.loads((tmp_path / "b.json").read_text())["accepted"]
    assert (entry["reason"], entry["depth"]) == ("a press fit", pytest.approx(0.3, rel=0.01))
    editor.look_at(editor.review.clashes[0])
    press(editor, "shift+a")
    assert set(statuses(editor).values()) == {"new"}


def test_groups_and_filters_decide_what_the_keys_step_through(tmp_path):
    editor = reviewing(tmp_path / "b.json")
    for group, titles in ("subassembly", ["frame and pins", "motor"]), ("part", ["bar", "rotor"]):
        editor.listing.settings["group"] = group
        items = [row.node.item for row in editor.listing.rows()]
        assert [item.title for item in items if isinstance(item, Group)] == titles
    press(editor, "n", "n", "shift+n")
    assert editor.focus.b == "pin_1"
    editor.reason = "pinned"
    editor.accept_focus(with_group=True)
    editor.do(Move({"pin_2": at(2, 0, 0.5)}))
    assert statuses(editor) == {"pin_1": "accepted", "pin_2": "worse", "stator": "new"}
    shown = {"open": ["pin_2", "stator"], "new": ["stator"], "accepted": ["pin_1"]}
    for status, names in shown.items():
        editor.listing.settings["show"] = status
        assert stepped_through(editor) == names
    editor.do(Move({"pin_1": at(-2, 0, 5)}))
    editor.wait_until_idle()
    assert [{each.a.label, each.b.label} for each in editor.decisions.resolved] == [
        {"bar", "pin_1"}
    ]


def test_what_another_person_has_accepted_meanwhile_is_kept(tmp_path):
    ours, theirs = reviewing(tmp_path / "b.json"), reviewing(tmp_path / "b.json")
    theirs.accept(theirs.review.clashes[:1], "theirs")
    ours.accept(ours.review.clashes[2:], "ours")
    assert statuses(ours) == {"pin_1": "accepted", "pin_2": "new", "stator": "accepted"}


def test_nothing_is_written_over_a_damaged_baseline_or_for_a_model_read_in_part(tmp_path):
    editor = reviewing(tmp_path / "b.json")
    (tmp_path / "b.json").write_text("{")
    with pytest.raises(mc.LoadError, match=r"b\.json"):
        editor.accept(editor.review.clashes, "meant")
    editor.scene.notes = [Note("a.step", "a solid is lost", lossy=True)]
    with pytest.raises(mc.ArgumentError, match="could be read"):
        editor.accept(editor.review.clashes, "meant")
    assert (tmp_path / "b.json").read_text() == "{"
