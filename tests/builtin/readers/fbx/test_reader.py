import json
import sys

import numpy as np
import psutil
import pytest

import meshclash as mc
from builtin.readers.fbx.writing import CORNERS, Fbx, record
from meshclash.builtin.readers.fbx import reader
from oracles.corpus import CORPUS

TRUTH_FILE = CORPUS / "formats/truth.json"
TRUTH = json.loads(TRUTH_FILE.read_text())["files"] if TRUTH_FILE.exists() else {}
KINDS = [(6100, False), (7400, False), (7400, True), (7700, True)]


@pytest.mark.parametrize("path", [path for path in TRUTH if TRUTH[path]["format"] == "fbx"])
def test_corpus_files_match_their_obj_twins(corpus, path):
    truth, scene = TRUTH[path], mc.load(corpus / "formats" / path, units="m")
    posed = [(p.mesh.vertices @ p.pose[:3, :3].T + p.pose[:3, 3])[p.mesh.faces] for p in scene]
    a, b, c = np.concatenate(posed).transpose(1, 0, 2)
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2
    extents = sorted(np.ptp(np.concatenate([a, b, c]), axis=0))
    assert (len(scene), scene.up, scene.notes) == (truth["parts"], truth["up"], ())
    assert area == pytest.approx(truth["area"], rel=truth["rtol"])
    assert extents == pytest.approx(truth["extents_sorted"], rel=truth["rtol"])


@pytest.mark.parametrize(("version", "binary"), KINDS)
def test_every_kind_of_file_keeps_hierarchy_unit_and_up_axis(load, version, binary):
    fbx = Fbx(version, binary, UpAxis=2, FrontAxis=1, UnitScaleFactor=2.54)
    shelf = fbx.node("shelf", Lcl_Translation=(10, 0, 0))
    fbx.cube("jar", parent=shelf, Lcl_Scaling=(1, 2, 3))
    fbx.cube("lamp")
    scene = load(fbx)
    assert (scene.units, scene.up, scene.notes) == ("in", "z", ())
    assert [part.path for part in scene] == [("shelf", "jar"), ("lamp",)]
    assert scene["jar"].bounds.tolist() == [[10, 0, 0], [11, 2, 3]]
    assert np.array_equal(scene["jar"].mesh.vertices, CORNERS)


def test_a_pivot_turns_children_but_a_geometric_transform_does_not_move_them(load):
    fbx = Fbx()
    turn = {"Lcl_Rotation": (0, 0, 90), "RotationPivot": (1, 0, 0)}
    door = fbx.cube("door", GeometricTranslation=(0, 0, 5), **turn)
    fbx.cube("knob", parent=door)
    scene = load(fbx)
    assert np.allclose(scene["door"].bounds, [[0, -1, 5], [1, 0, 6]])
    assert np.allclose(scene["knob"].bounds, [[0, -1, 0], [1, 0, 1]])


def test_instances_share_a_mesh_and_a_mirrored_one_is_no_fault(workspace):
    fbx = Fbx()
    mesh = fbx.mesh(fbx.node("left"))
    fbx.connect(mesh, fbx.node("right", Lcl_Scaling=(-1, 1, 1), Lcl_Translation=(0.5, 0.2, 0.2)))
    left, right = mc.load(workspace.write("pair.fbx", fbx.content()))
    assert left.mesh is right.mesh and np.linalg.det(right.pose) == -1
    assert workspace.check("pair.fbx").status == 0
    assert workspace.run("collide", "pair.fbx").status == 1


def test_a_hidden_node_hides_the_children_that_inherit_its_visibility(load):
    fbx = Fbx()
    hidden = fbx.cube("hidden", Visibility=0.0, user_role="proxy")
    fbx.cube("heir", parent=hidden)
    fbx.cube("independent", parent=hidden, Visibility_Inheritance=0)
    scene = load(fbx)
    assert [part.visible for part in scene] == [False, False, True]
    assert (scene["hidden"].path, scene["hidden"].metadata) == (("hidden",), {"role": "proxy"})


def test_user_properties_layers_and_levels_of_detail_are_metadata(load):
    fbx = Fbx()
    group = fbx.node("rock")
    fbx.add("NodeAttribute", "", "LodGroup", to=group)
    fine = fbx.cube("fine", parent=group, user_GUID="a7", user_mass=2.5, user_static=True)
    fbx.cube("coarse", parent=group)
    fbx.connect(fine, fbx.add("CollectionExclusive", "props", "DisplayLayer"))
    scene = load(fbx)
    own = {"GUID": "a7", "id": "a7", "mass": "2.5", "static": "true"}
    assert scene["fine"].metadata == own | {"layer": "props", "lod": "0"}
    assert scene.select("lod=1") == ["coarse"] and "lod=0" in scene.notes[0].message


def test_an_absent_unit_is_noted_and_an_impossible_one_refused(load):
    def cube(**settings):
        (fbx := Fbx(**settings)).cube("cube")
        return load(fbx)

    assert "centimetre" in cube(UnitScaleFactor=None).notes[0].message
    assert cube(UnitScaleFactor=50.0).bounds.max() == 0.5
    assert "negative" in cube(UpAxisSign=-1).notes[0].message
    with pytest.raises(mc.LoadError, match="UnitScaleFactor"):
        cube(UnitScaleFactor=0.0)


def nurbs(fbx, node):
    knots = np.array([0.0, 0, 1, 1])
    fields = (
        record("NurbsSurfaceOrder", 2, 2),
        record("Dimensions", 2, 2),
        record("Step", 4, 4),
        record("Form", "Open", "Open"),
        record("Points", np.column_stack([CORNERS[:4], np.ones(4)])),
        record("KnotVectorU", knots),
        record("KnotVectorV", knots),
    )
    fbx.add("Geometry", "", "NurbsSurface", *fields, to=node)


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (nurbs, "NURBS surface 'sail'"),
        (lambda fbx, node: fbx.add("Geometry", "sail", "Patch", to=node), "kind 'Patch'"),
        (lambda fbx, node: fbx.mesh(None), "belongs to no node"),
    ],
)
def test_a_surface_that_is_left_out_fails_the_check(workspace, add, message):
    fbx = Fbx()
    fbx.add("Material", "canvas")
    add(fbx, fbx.node("sail"))
    with pytest.raises(mc.LoadError, match=message):
        mc.load(workspace.write("boat.fbx", fbx.content()))
    fbx.cube("hull")
    (note,) = mc.load(workspace.write("boat.fbx", fbx.content())).notes
    assert note.lossy and message in note.message
    assert workspace.check("boat.fbx").status != 0


def test_a_file_of_animation_passes_the_check_but_one_of_nothing_does_not(workspace):
    fbx = Fbx()
    hip = fbx.node("hip")
    with pytest.raises(mc.LoadError, match="holds no faces"):
        mc.load(workspace.write("walk.fbx", fbx.content()))
    fbx.add("NodeAttribute", "", "LimbNode", to=hip)
    scene = mc.load(workspace.write("walk.fbx", fbx.content()))
    assert len(scene) == 0 and scene.notes[0].message == "it has no meshes, only bones"
    assert workspace.check("walk.fbx").status == 0


@pytest.mark.parametrize("limit", [{"faces": 35}, {"nodes": 2}, {"node_depth": 2}])
def test_limits_count_each_instance(load, limit):
    fbx = Fbx()
    mesh = fbx.mesh(node := fbx.node("0"))
    for name in "12":
        fbx.connect(mesh, node := fbx.node(name, parent=node))
    assert len(load(fbx, limits=mc.Limits(faces=36, nodes=3, node_depth=3))) == 3
    with pytest.raises(mc.LoadError, match=f"past the limit {next(iter(limit))}"):
        load(fbx, limits=mc.Limits(**limit))


def test_without_the_extra_a_file_is_reported_as_not_checked(workspace, monkeypatch):
    (fbx := Fbx()).cube("cube")
    workspace.write("assets/cube.fbx", fbx.content())
    monkeypatch.setitem(sys.modules, "ufbx", None)
    with pytest.raises(mc.MissingExtraError, match=r"meshclash\[fbx\].* -m pip install"):
        mc.load("assets/cube.fbx")
    outcome = workspace.run("check", "assets")
    assert outcome.status != 0 and "not checked" in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("source", "message"),
    [("import ctypes; ctypes.string_at(0)", "ufbx crashed"), ("while True: pass", "not finish")],
)
def test_a_crash_or_a_hang_is_a_load_error(load, tmp_path, monkeypatch, source, message):
    (tmp_path / "ufbx.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(reader, "_BASE_SECONDS", 0.5 if "while" in source else 60)
    with pytest.raises(mc.LoadError, match=message):
        load(Fbx())


def test_one_light_child_reads_many_files_without_corrupting_its_memory(
    load, tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTHONMALLOC", "debug")  # using a freed object then crashes
    monkeypatch.syspath_prepend(tmp_path)  # another import path gets a new child
    fbx = Fbx()
    material = fbx.add("Material", "wood")
    fbx.texture(material, "wood.png")
    for number in range(20):
        fbx.connect(material, fbx.cube(str(number)))
    before = set(psutil.Process().children())
    assert all(len(load(fbx)) == 20 for _ in range(20))
    (child,) = set(psutil.Process().children()) - before
    if sys.platform == "linux":
        assert not any("numba" in each.path for each in child.memory_maps())


def test_workers_read_fbx(workspace):
    for name in "ab":
        (fbx := Fbx()).cube(name)
        workspace.write(f"{name}.fbx", fbx.content())
    outcome = workspace.check(".", "--jobs", 2, workers=True)
    assert outcome.status == 0 and len(outcome.files) == 2
