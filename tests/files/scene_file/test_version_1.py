import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import meshclash as mc
from files.reading import read_model
from files.writers import SAMPLES
from oracles.corpus import ROOT
from workspace import TESTS

FIXTURES = TESTS / "stored" / "scenes"
STORED = "version-1.meshclash.json"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)


def test_version_1_stays_readable_and_is_what_we_write(folder):
    model = read_model(folder / STORED)
    tip, copy, floor = model.scene
    assert (copy.name, copy.visible, copy.pose[0, 3]) == ("copy", False, 2.5)
    assert copy.mesh is tip.mesh
    assert floor.mesh.vertices.tolist() == [[0, 0, 0], [9, 0, 0], [0, 9, 0]]
    assert (model.scene.units, model.scene.ignored) == ("mm", {frozenset(["tip", "floor"])})
    assert model.camera == mc.CameraView((4, 4, 4), (0, 0, 0), (0, 0, 1), 30)
    assert model.dependencies == (folder / "tetrahedron.obj",)
    mc.save(model.scene, folder / STORED, camera=model.camera)
    assert (folder / STORED).read_text() == (FIXTURES / STORED).read_text()


def test_a_scene_comes_back_exactly_after_its_project_has_moved(tmp_path):
    project = tmp_path / "old"
    (project / "模型").mkdir(parents=True)
    (project / "scenes").mkdir()
    for name in ("zipped.3mf", "binary.glb"):
        (project / "模型" / name).write_bytes(SAMPLES[name])
    scene = mc.load(sorted((project / "模型").iterdir()))
    pose = np.vstack([np.random.default_rng(0).normal(size=(3, 4)), [0, 0, 0, 1]])
    scene.add(replace(scene["pyramid"], name='"é"\n', pose=pose))
    mc.save(scene, project / "scenes/a.meshclash.json")
    path = project.rename(tmp_path / "new") / "scenes/a.meshclash.json"

    again = mc.load(path)
    assert [(p.name, p.pose.tolist()) for p in again] == [(p.name, p.pose.tolist()) for p in scene]
    assert len(mc.load(path, root=tmp_path / "new")) == 3
    with pytest.raises(mc.LoadError, match="outside"):
        mc.load(path, root=path.parent)


def test_the_least_that_a_person_need_write(folder, read):
    content = '{"version": 1, "parts": [{"name": "a", "model": "tetrahedron.obj"}]}'
    assert len(read("a.meshclash.json", content).scene["a"].mesh.faces) == 4


def test_a_missing_model_is_named(folder):
    (folder / "tetrahedron.obj").unlink()
    with pytest.raises(mc.LoadError, match=r"model 'tetrahedron\.obj' is missing"):
        mc.load(folder / STORED)


@pytest.mark.parametrize(
    ("part", "change", "cause"),
    [
        (None, {"version": 3}, "version 3"),
        (None, {"version": None}, "not a scene file"),
        (None, {"camra": {}}, "camra: there is no such key"),
        (None, {"units": "furlong"}, "unknown unit 'furlong'"),
        (None, {"ignored": [["tip", "flor"]]}, "did you mean 'floor'"),
        (None, {"camera": {"eye": [0, 0, 0], "target": [0, 0, 0]}}, "camera: the eye"),
        (1, {"name": "tip"}, "already has a part named 'tip'"),
        (1, {"part": "gone"}, "has no part named 'gone'"),
        (1, {"pose": [[1, 0, 0, 0]]}, "parts[1].pose"),
        (1, {"pose": np.diag([1, 1, 0, 1]).tolist()}, "'copy' is singular"),
        (1, {"model": STORED}, "cannot hold another"),
        (1, {"model": str(FIXTURES / "tetrahedron.obj")}, "outside"),
        (2, {"mesh": 1}, "mesh 1"),
    ],
)
def test_faults(folder, refusal, part, change, cause):
    document = json.loads((folder / STORED).read_text())
    (document if part is None else document["parts"][part]).update(change)
    assert cause in refusal("a.meshclash.json", json.dumps(document))


def test_a_failed_save_leaves_the_old_file_and_nothing_else(folder, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError(28, "No space left on device")

    scene, before = mc.load(folder / STORED), sorted(folder.iterdir())
    monkeypatch.setattr("os.fsync", fill_the_disk)
    with pytest.raises(mc.ArgumentError, match="No space left"):
        mc.save(scene, folder / STORED)
    assert sorted(folder.iterdir()) == before
    assert len(mc.load(folder / STORED)) == 3


def test_a_model_is_never_written_over(folder):
    scene = mc.load(folder / STORED)
    (folder / "link.meshclash.json").symlink_to("tetrahedron.obj")
    for name, cause in [
        ("tetrahedron.obj", "must end in"),
        ("link.meshclash.json", "scene's models"),
    ]:
        with pytest.raises(mc.ArgumentError, match=cause):
            mc.save(scene, folder / name)


def test_a_step_product_splits_where_version_1_put_it(tmp_path):
    pytest.importorskip("cascadio")
    shutil.copy(ROOT / "tests/cad/multibody.step", tmp_path)
    pose = [[0, -1, 0, 2], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    entry = {"name": "moved", "model": "multibody.step", "part": "mount", "pose": pose}
    path = tmp_path / "a.meshclash.json"
    path.write_text(json.dumps({"version": 1, "units": "m", "parts": [entry]}))
    whole, split = mc.load(path), mc.load(path, split=True)
    assert split.select("moved") == ["base", "rib", "float"]
    assert np.allclose(split.bounds, whole.bounds)
    worst = split.clashes()[0]
    assert (worst.a, worst.b, worst.depth) == ("base", "rib", pytest.approx(0.0015, rel=1e-3))
