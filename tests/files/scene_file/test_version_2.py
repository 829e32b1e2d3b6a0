"""What version 2 adds, and how both versions meet models that are split or have changed."""

import json
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest

import meshclash as mc
from files import writers
from files.boxes import CUBE, MOUNT, at, box, clashing, described, names
from workspace import TESTS

FIXTURES = TESTS / "stored" / "scenes"
CAD = {"units": "m", "display_units": "mm", "up": "z"}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "a.meshclash.json"


def saved(scene, file):
    mc.save(scene, file)
    return json.loads(file.read_text())


def test_version_2_stays_readable_and_is_what_we_write(tmp_path):
    path = shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True) / "version-2.meshclash.json"
    scene = mc.load(path)
    assert names(scene) == ["left", "floor"]
    assert (scene.units, scene.display_units, scene.up) == ("m", "mm", "z")
    left, floor = scene
    assert (left.path, left.metadata) == (("pair", "left"), {"body_of": "pair"})
    assert (floor.path, floor.metadata) == (("site", "floor"), {"class": "Slab"})
    assert (floor.mesh.precision, floor.mesh.materials[0].name) == (0.001, "grey")
    assert scene.ignores("left", "floor")
    assert not any(note.lossy for note in scene.notes)
    assert saved(scene, path) == json.loads((FIXTURES / path.name).read_text())


def test_joints_and_a_moment_of_a_clip_stay_readable(tmp_path):
    folder = shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)
    scene = mc.load(path := folder / "version-2-posed.meshclash.json")
    assert saved(scene, path).keys() == json.loads((FIXTURES / path.name).read_text()).keys()
    assert saved(scene, path)["parts"][0]["moment"] == {"clip": "rise", "time": 0.5}
    assert (scene.joints["hinge"].value, scene.all_joints["latch"].mimic) == (1, "hinge")
    assert scene.posed(clip="rise", time=2)["lift"].pose[1, 3] == 8
    assert scene.posed({"hinge": 0})["bolt"].pose == pytest.approx(np.eye(4))


def test_version_1_is_written_if_nothing_new_is_used(boxes, file):
    model = boxes("a", box("g", children=[box("a", metadata={"id": "1"}), box("b")]), **CAD)
    scene = mc.load(model, boxes("b", box("c")), split=True)
    scene.add(replace(scene["a"], name="copy"))
    scene.add(replace(mc.Part("made", CUBE), name="renamed"))
    assert saved(scene, file)["version"] == 1
    assert described(mc.load(file)) == described(scene)


@pytest.mark.parametrize(
    "options",
    [
        {"split": True},
        {"units": "in"},
        {"assume_units": "cm"},
        {"align_up": True},
        {"chord_error": "0.01mm"},
        {"geometry": "visual"},
    ],
)
def test_each_option_is_kept(boxes, file, options):
    scene = mc.load(boxes("a", MOUNT, **CAD), boxes("b", MOUNT, up="y"), **options)
    document = saved(scene, file)
    assert (document["version"], document["options"]) == (2, options)
    assert described(mc.load(file)) == described(scene)
    assert saved(pickle.loads(pickle.dumps(mc.load(file))), file) == document


def test_a_part_keeps_its_own_options(boxes, file):
    model = boxes("a", MOUNT)
    scene = mc.load(model, split=True)
    scene.add(replace(mc.load(model)["mount"], name="whole"))
    saved(scene, file)
    assert described(mc.load(file)) == described(scene)
    assert mc.load(file).notes == ()


def test_parts_of_version_1_split_with_their_poses_visibility_and_ignored_pairs(boxes, file):
    scene = mc.load(boxes("a", MOUNT, box("base", 20.2)))
    scene.add(replace(scene["mount"], name="copy", pose=at(20), visible=False))
    scene.ignored.add(frozenset(["copy", "base"]))
    assert saved(scene, file)["version"] == 1

    split = mc.load(file, split=True)
    assert names(split) == ["base_1", "rib", "base", "base_2", "rib_1"]
    assert [part.bounds[0, 0] for part in split] == [10, 10.5, 20.2, 20, 20.5]
    assert [part.visible for part in split] == [True, True, True, False, False]
    assert split.select("copy") == ["base_2", "rib_1"]
    assert split.select(file.name) == names(split)
    assert clashing(split) == {"base_1 rib", "base_2 rib_1"}
    assert saved(split, file)["version"] == 2
    assert described(mc.load(file)) == described(split)


def test_an_edited_mesh_is_kept_with_all_that_it_has(boxes, file):
    scene = mc.load(boxes("a", box("g", children=[box("a", metadata={'i"d': "1"})]), **CAD))
    rows = np.random.default_rng(0).random((8, 4))
    mesh = mc.Mesh(
        2 * CUBE.vertices,
        CUBE.faces,
        uv=np.where(rows[:, :2] < 0.2, np.nan, rows[:, :2]),
        normals=rows[:, :3],
        colors=rows,
        materials=[mc.Material(name="wood", color=(1, 0, 0), texture=writers.png())],
        face_material=[0, -1] * 6,
        source_face=np.arange(12) // 2,
        precision=1e-4,
    )
    scene.replace(replace(scene["a"], mesh=mesh))
    saved(scene, file)
    again = mc.load(file)
    assert described(again) == described(scene)
    for name in ("uv", "normals", "colors", "face_material", "source_face", "precision"):
        assert np.array_equal(getattr(again["a"].mesh, name), getattr(mesh, name), equal_nan=True)
    (wood,) = again["a"].mesh.materials
    assert (wood.name, wood.color, wood.texture_file()) == ("wood", (1, 0, 0, 1), writers.png())


def test_a_loss_is_kept_when_the_damaged_model_is_embedded(boxes, file):
    scene = mc.load(boxes("a", box("a"), lost="a solid is lost"))
    scene.replace(replace(scene["a"], mesh=mc.Mesh(2 * CUBE.vertices, CUBE.faces)))
    saved(scene, file)
    assert mc.load(file).notes == (mc.Note(str(file), "a solid is lost", lossy=True),)


def test_a_model_that_has_lost_a_part_makes_the_scene_lossy(boxes, file):
    scene = mc.load(boxes("a", box("slab"), box("key")))
    scene.ignored.add(frozenset(["slab", "key"]))
    saved(scene, file)
    boxes("a", box("slab"), lost="a solid is lost")
    again = mc.load(file)
    assert names(again) == ["slab"]
    assert [note.lossy for note in again.notes] == [True, True]
    assert "'key'" in again.notes[1].message


def test_a_new_body_is_a_loss_and_a_deleted_part_is_not(boxes, file):
    scene = mc.load(boxes("a", MOUNT, box("deleted")), split=True)
    scene.remove("deleted")
    saved(scene, file)
    assert mc.load(file).notes == ()
    boxes("a", MOUNT | {"bodies": [box("new", 1), *MOUNT["bodies"]]}, box("deleted"))
    for _ in range(2):  # saving again does not accept it
        (note,) = (again := mc.load(file)).notes
        assert note.lossy
        assert "gained 'mount/new' since" in note.message
        saved(again, file)


def test_version_1_notes_the_parts_that_it_does_not_use(boxes, file):
    saved(mc.load(boxes("a", box("old"))), file)
    boxes("a", box("old"), box("new"))
    assert mc.load(file).notes == (mc.Note(str(file), "a.boxes: the scene leaves out 'new'"),)


def test_a_part_is_found_by_its_alias(boxes, file):
    saved(mc.load(boxes("a", box("node 3"), box("b"))), file)
    boxes("a", box("door", metadata={"alias": "node 3"}), box("b"))
    assert mc.load(file)["node 3"].path == ("door",)


@pytest.mark.parametrize(("version", "size"), [(1, 1), (2, 0.001)])
def test_models_without_poses_are_scaled_in_version_2_and_noted_in_both(boxes, file, version, size):
    paths = boxes("a", box("a"), **CAD), boxes("b", box("b"))
    parts = [{"name": path.stem, "model": path.name} for path in paths]
    file.write_text(json.dumps({"version": version, "units": "m", "parts": parts}))
    scene = mc.load(file)
    assert scene["b"].bounds.max() == size
    (note,) = scene.notes
    assert note.message.startswith("b.boxes: it states no unit")


@pytest.mark.parametrize(
    ("options", "cause"), [({"spilt": True}, "no such key"), ({"units": "x"}, "unknown unit 'x'")]
)
def test_bad_options(refusal, options, cause):
    content = json.dumps({"version": 2, "options": options, "parts": []})
    assert cause in refusal("a.meshclash.json", content)


@pytest.mark.parametrize("align_up", [False, True])
def test_a_model_that_was_not_turned_to_the_up_axis_is_still_noted(boxes, file, align_up):
    paths = boxes("a", box("a"), up="z"), boxes("b", box("b"), up="y")
    saved(mc.load(paths, align_up=align_up), file)
    expected = [] if align_up else ["b.boxes: its up axis is Y, but the scene's is Z"]
    assert [note.message for note in mc.load(file).notes] == expected


def test_an_embedded_mesh_keeps_what_is_wrong_with_its_textures(tmp_path, file):
    (tmp_path / "cut.png").write_bytes(writers.png()[:40])
    (tmp_path / "a.mtl").write_text("newmtl m\nmap_Kd cut.png\nmap_Ks gone.png\n")
    (tmp_path / "a.obj").write_bytes(b"mtllib a.mtl\nusemtl m\n" + writers.obj())
    scene = mc.load(tmp_path / "a.obj")
    scene.replace(replace(scene["a"], source=None))
    saved(scene, file)
    again = mc.load(file)
    assert again.missing_textures == {"a": ("gone.png",)}
    assert again["a"].mesh.materials[0].damaged_images == (("cut.png", "is cut short"),)
