import shutil
import subprocess

import numpy as np
import pytest
import trimesh

import meshclash as mc
from meshclash.editor import Move, Select, SetIgnored, SetVisible
from meshclash_viewers import open_editor
from oracles.corpus import ROOT
from oracles.editing import CUBE, at
from workspace import COMMAND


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
    assert trimesh.load(tmp_path / "out.glb", force="scene").extents == pytest.approx([4, 1, 1])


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


def write_revision(path, **offsets):
    scene = trimesh.Scene()
    for name, x in offsets.items():
        scene.add_geometry(trimesh.creation.box(), name, name, transform=at(x))
    scene.export(path)


def test_a_reload_keeps_the_view_and_the_review_and_collide_agrees_with_it(tmp_path):
    model = tmp_path / "clamp.glb"
    write_revision(model, body=0, dowel=0.8, cap=-0.9, foot=5)
    editor = open_editor(model)
    editor.wait_until_idle()
    editor.accept(editor.review.clashes, "meant")
    editor.look_at(editor.review.clashes[0])
    editor.do(Select(["dowel", "cap"]), SetVisible({"foot": False}))
    editor.set_section("z")
    editor.wait_until_idle()
    camera, section = editor.camera, editor.section
    assert (editor.changed_files, editor.geometry_modified) == ([], False)
    collide = ["collide", str(model), "--baseline", str(tmp_path / "clamp.clashes.json")]
    assert subprocess.run([*COMMAND, *collide], capture_output=True).returncode == 0

    write_revision(model, body=0, dowel=0.5, foot=5)
    editor.wait_until_idle()
    assert editor.changed_files == [model]
    editor.reload()
    editor.wait_until_idle()
    assert np.array_equal([editor.camera.eye, editor.camera.target], [camera.eye, camera.target])
    assert (editor.section, editor.selection.parts) == (section, ("dowel",))
    assert (editor.scene["foot"].visible, editor.changed_files) == (False, [])
    assert editor.decisions.status(editor.focus) == "worse"
    assert (len(editor.decisions.resolved), editor.problems) == (1, [])


def test_a_reload_of_a_damaged_file_keeps_the_scene_and_the_warning(cube):
    editor = open_editor(cube)
    before = editor.scene.parts
    cube.write_bytes(cube.read_bytes()[:100])
    editor.reload()
    editor.wait_until_idle()
    assert (editor.scene.parts, editor.changed_files) == (before, [cube])
    assert "cube.stl" in editor.problems[0]


def test_an_added_robot_brings_its_joints_and_its_losses_and_its_meshes_are_watched(tmp_path):
    editor = open_editor(ROOT / "meshes" / "cell.3mf")
    editor.add(shutil.copy(ROOT / "meshes" / "arm.urdf", tmp_path))
    editor.wait_until_idle()
    assert "waist" in editor.scene.joints
    assert any(note.lossy for note in editor.scene.notes)
    shutil.copy(ROOT / "meshes" / "upper_arm.stl", tmp_path)
    editor.wait_until_idle()
    assert [path.name for path in editor.changed_files] == ["upper_arm.stl"]


def test_a_fixed_copy_mends_only_what_was_fixed_and_never_replaces_the_model(tmp_path):
    model, copy = tmp_path / "two.glb", tmp_path / "two-fixed.glb"
    doubled = (np.vstack([CUBE.faces, CUBE.faces[:count]]) for count in (1, 2))
    meshes = (mc.Mesh(CUBE.vertices, faces) for faces in doubled)
    mc.export_glb(mc.Scene(map(mc.Part, "ab", meshes, (at(0), at(2)))), model)
    editor, original = open_editor(model), model.read_bytes()
    editor.do(Select(["b"]))
    editor.preview_fix()
    editor.wait_until_idle()
    editor.mending.apply()
    editor.save_fixed(model, model)
    editor.wait_until_idle()
    assert "it is an input" in editor.problems[0]
    assert (model.read_bytes(), editor.unsaved_fixes) == (original, [model])
    editor.save_fixed(model, copy)
    editor.wait_until_idle()
    assert [len(part.mesh.faces) for part in mc.load(copy)] == [13, 12]
    assert editor.unsaved_fixes == []
