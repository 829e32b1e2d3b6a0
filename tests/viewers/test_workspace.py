import shutil

import numpy as np
import pytest
import trimesh

import meshclash as mc
from meshclash.editor import Move, SetIgnored, SetVisible
from meshclash_viewers import open_editor
from oracles.corpus import ROOT
from oracles.editing import CUBE, at


@pytest.fixture
def cube(tmp_path):
    trimesh.creation.box().export(tmp_path / "cube.stl")
    return tmp_path / "cube.stl"


@pytest.fixture
def pair(cube):
    editor = open_editor(cube)
    editor.add(cube)
    editor.wait_until_idle()
    return editor


def names(editor):
    return [part.name for part in editor.scene]


def test_adding_a_file_is_one_step_of_undo(pair):
    assert len(set(names(pair))) == 2
    assert pair.modified
    pair.undo()
    assert (len(pair.scene), pair.modified) == (1, False)


def test_a_saved_scene_opens_the_same(pair, tmp_path):
    a, b = names(pair)
    pair.do(Move({b: at(0.1, 1 / 3, 1e-7)}), SetVisible({a: False}), SetIgnored(a, b))
    pair.camera = pair.camera.orbit(50, 20)
    pair.save(tmp_path / "pair.meshclash.json")
    assert not pair.modified
    again = open_editor(tmp_path / "pair.meshclash.json")
    assert names(again) == [a, b]
    for name in (a, b):
        assert np.array_equal(again.scene[name].pose, pair.scene[name].pose)
        assert again.scene[name].visible == pair.scene[name].visible
    assert again.scene.ignored == {frozenset((a, b))}
    again.resize(300, 200)
    assert np.array_equal(again.camera.eye, pair.camera.eye)
    assert again.scene_file == tmp_path / "pair.meshclash.json"


def test_a_file_that_fails_to_open_is_reported_and_the_work_is_kept(pair, tmp_path):
    pair.save(tmp_path / "pair.meshclash.json")
    pair.do(Move({names(pair)[0]: at(2)}))
    before = pair.scene.parts
    (tmp_path / "cube.stl").unlink()
    pair.open(tmp_path / "pair.meshclash.json")
    pair.wait_until_idle()
    (problem,) = pair.problems
    assert "'cube.stl' is missing" in problem
    assert (pair.scene.parts, pair.modified) == (before, True)


def test_opening_starts_afresh(pair):
    pair.open(ROOT / "meshes" / "vase.glb")
    pair.wait_until_idle()
    assert (len(pair.scene), pair.title, pair.history.done) == (1, "vase.glb", [])
    assert (pair.modified, pair.review.issues, pair.problems) == (False, [], [])


def test_an_edit_made_while_a_file_is_being_opened_is_not_lost(pair):
    pair.open(ROOT / "meshes" / "vase.glb")
    pair.do(Move({names(pair)[0]: at(2)}))
    pair.wait_until_idle()
    assert len(pair.scene) == 2
    assert "not opened" in pair.problems[0]


def test_a_failed_save_leaves_the_scene_unsaved(pair, tmp_path):
    with pytest.raises(mc.ArgumentError, match="needs a path"):
        pair.save()
    with pytest.raises(mc.ArgumentError, match="cannot be written"):
        pair.save(tmp_path / "cube.stl" / "x.meshclash.json")
    assert (pair.modified, pair.scene_file) == (True, None)


def test_export_holds_the_moves(pair, tmp_path):
    pair.do(Move({names(pair)[1]: at(3)}))
    pair.export(tmp_path / "out.glb")
    assert trimesh.load_scene(tmp_path / "out.glb").extents == pytest.approx([4, 1, 1])


def test_the_findings_are_those_of_check_under_the_nearest_config(tmp_path):
    model = shutil.copy(ROOT / "meshes" / "defects.obj", tmp_path)
    (tmp_path / "meshclash.toml").write_text('[rules]\nopen-boundary = "off"\n')
    editor = open_editor(model)
    editor.wait_until_idle()
    found = [(finding.rule, finding.count) for finding in editor.review.findings]
    assert found == [(finding.rule, finding.count) for finding in mc.check(model).findings]
    assert "open-boundary" not in dict(found)
    assert (len(found) > 3, editor.problems) == (True, [])


def test_what_cannot_be_shown_is_named():
    assert names(open_editor(CUBE)) == ["mesh"]
    with pytest.raises(mc.ArgumentError, match="from_trimesh"):
        open_editor(trimesh.creation.box())
