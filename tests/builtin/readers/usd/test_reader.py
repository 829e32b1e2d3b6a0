import json
import sys

import numpy as np
import pytest

import meshclash as mc
from meshclash.builtin.readers.usd import reader
from oracles.corpus import CORPUS
from oracles.formats import usd
from oracles.formats.usd import corners_by_id, cube, layer, losses, moved, prim

TRUTH_FILE = CORPUS / "formats/truth.json"
TRUTH = json.loads(TRUTH_FILE.read_text())["files"] if TRUTH_FILE.exists() else {}
COLLIDER = 'prepend apiSchemas = ["PhysicsCollisionAPI"]'


def instancer(name, *body, prototypes, choices, positions):
    return prim(
        "PointInstancer",
        name,
        f"rel prototypes = [{', '.join(f'<{each}>' for each in prototypes)}]",
        f"int[] protoIndices = {choices}",
        f"point3f[] positions = {positions}",
        *body,
    )


@pytest.mark.parametrize("path", [path for path in TRUTH if TRUTH[path]["format"] == "usd"])
def test_corpus_files_match_their_truth(path):
    truth, scene = TRUTH[path], mc.load(CORPUS / "formats" / path, units="m")
    assert (len(scene), scene.up, losses(scene)) == (truth["parts"], truth["up"], [])
    assert usd.area(*scene) == pytest.approx(truth["area"], rel=truth["rtol"])
    extents = sorted(np.ptp(usd.box(*scene), axis=0))
    assert extents == pytest.approx(truth["extents_sorted"], rel=truth["rtol"])


def test_a_part_keeps_its_path_type_and_pose(load):
    scene = load(prim("Xform", "a", moved(1), cube("b", moved(0, 2)), cube("c", moved(5, reset=1))))
    assert (scene.units, scene.up, scene.notes) == ("m", "z", ())
    assert corners_by_id(scene) == {"/a/b": [1, 2, 0], "/a/c": [5, 0, 0]}
    assert scene["b"].path == ("a", "b")
    assert scene.select("class=Mesh") == ["b", "c"]


def test_the_unit_is_stated_assumed_or_centimetres(load):
    scene = load(cube(), header="")
    assert (scene.units, scene.up) == ("cm", "y")
    assert "centimetres" in scene.notes[0].message
    assert load(cube(), header="", assume_units="mm").units == "mm"
    assert load(cube(), header="metersPerUnit = 0.0254", assume_units="mm").units == "in"
    assert usd.volume(load(cube(), header="metersPerUnit = 2")["cube"]) == pytest.approx(8)
    with pytest.raises(mc.LoadError, match="metersPerUnit is 0"):
        load(cube(), header="metersPerUnit = 0")


def test_samples_are_read_at_the_start_time(load):
    moving = """double3 xformOp:translate.timeSamples = {10: (1, 0, 0), 20: (3, 0, 0)}
        uniform token[] xformOpOrder = ["xformOp:translate"]"""
    assert corners_by_id(load(cube("a", moving))) == {"/a": [1, 0, 0]}
    assert corners_by_id(load(cube("a", moving), header="startTimeCode = 15")) == {"/a": [2, 0, 0]}


def test_native_instances_share_a_mesh_but_not_an_id(load):
    def copy(name, x, source):
        meta = f"instanceable = true\nreferences = </{source}>"
        return prim("Xform", name, moved(x), meta=meta)

    scene = load(
        prim("Xform", "one", cube(), specifier="class"),
        prim("Xform", "two", copy("a", 0, "one"), copy("b", 2, "one"), specifier="class"),
        copy("left", 10, "two"),
        copy("right", 20, "two"),
    )
    assert {name: corner[0] for name, corner in corners_by_id(scene).items()} == {
        "/left/a/cube": 10,
        "/left/b/cube": 12,
        "/right/a/cube": 20,
        "/right/b/cube": 22,
    }
    assert len({part.mesh for part in scene}) == 1


def test_point_instancers_nest_and_mask(load):
    inner = instancer(
        "row",
        cube("cube", moved(0, 0, 1)),
        prototypes=["/library/row/cube"],
        choices=[0, 0],
        positions=[(0, 0, 0), (2, 0, 0)],
    )
    outer = instancer(
        "rows",
        "int64[] ids = [7, 8, 9]\nint64[] invisibleIds = [8]",
        "float3[] scales = [(1, 1, 1), (1, 1, 1), (2, 2, 2)]",
        prototypes=["/library/row"],
        choices=[0, 0, 0],
        positions=[(0, 0, 0), (0, 5, 0), (0, 10, 0)],
    )
    scene = load(prim("Xform", "library", moved(100), inner, specifier="over"), outer)
    assert corners_by_id(scene) == {
        "/rows/7/row/0/cube": [0, 0, 1],
        "/rows/7/row/1/cube": [2, 0, 1],
        "/rows/9/row/0/cube": [0, 10, 2],
        "/rows/9/row/1/cube": [4, 10, 2],
    }
    assert len({part.mesh for part in scene}) == 1


@pytest.mark.parametrize(
    ("prototype", "choices", "cause"),
    [("/a/cube", [1], "out of range"), ("/a/cube", [0, 0], "2 instances"), ("/a", [0], "cycle")],
)
def test_a_broken_point_instancer_is_refused(load, prototype, choices, cause):
    with pytest.raises(mc.LoadError, match=cause):
        load(instancer("a", cube(), prototypes=[prototype], choices=choices, positions=[(0, 0, 0)]))


def test_instancers_that_multiply_are_refused_before_they_expand(load):
    arrays = {"choices": [0] * 100, "positions": [(0, 0, 0)] * 100}
    levels = [instancer(f"n{n}", prototypes=[f"/all/n{n + 1}"], **arrays) for n in range(8)]
    with pytest.raises(mc.LoadError, match="past the limit"):
        load(prim("Xform", "all", *levels, cube("n8")))
    single = instancer("a", cube(), prototypes=["/a/cube"], **arrays)
    assert len(load(single, limits=mc.Limits(faces=1200))) == 100
    with pytest.raises(mc.LoadError, match="limit faces"):
        load(single, limits=mc.Limits(faces=1199))


@pytest.mark.parametrize("arc", ["instanceable = true\nreferences", "references", "inherits"])
def test_arcs_that_multiply_are_refused_before_they_expand(load, arc):
    def level(n):
        meta = f"{arc} = </n{n + 1}>"
        return prim("Xform", f"n{n}", *(prim("Xform", name, meta=meta) for name in "abcd"))

    with pytest.raises(mc.LoadError, match="limit nodes"):
        load(*map(level, range(20)), prim("Xform", "n20", cube()))


def test_only_what_is_drawn_is_read(load):
    guide, render = (f'uniform token purpose = "{each}"' for each in ("guide", "render"))
    scene = load(
        prim("Xform", "off", 'token visibility = "invisible"', cube()),
        prim("Xform", "guides", guide, cube("guide"), cube("kept", render)),
        cube("inactive", meta="active = false"),
    )
    assert list(corners_by_id(scene)) == ["/guides/kept"]
    assert (len(scene.notes), losses(scene)) == (2, [])


def test_hidden_colliders_are_hidden_parts_that_do_not_clash_with_their_own_body(load):
    hull = cube("hull", 'uniform token purpose = "guide"', moved(0.5), meta=COLLIDER)
    body = prim("Xform", "body", cube("look"), hull, meta='apiSchemas = ["PhysicsRigidBodyAPI"]')
    prims = body, cube("wall", moved(1.2), meta=COLLIDER)
    scene = load(*prims)
    assert scene.select("collider=true") == ["hull", "wall"]
    assert [part.name for part in scene if not part.visible] == ["hull"]
    assert [{clash.a, clash.b} for clash in scene.clashes()] == [{"hull", "wall"}]
    assert [part.name for part in load(*prims, geometry="visual")] == ["look", "wall"]


@pytest.mark.parametrize("kind", ["NurbsPatch", "BasisCurves", "Points", "TetMesh", "Volume"])
def test_geometry_that_is_not_read_is_lost(load, kind):
    (loss,) = losses(load(cube(), prim(kind, "other")))
    assert kind in loss and "/other" in loss


def test_a_layer_of_materials_is_empty_but_a_bare_header_is_an_error(load):
    assert len(load(prim("Material", "paint"))) == 0
    with pytest.raises(mc.LoadError, match="no faces"):
        load()


def test_without_the_extra_a_file_is_not_checked(workspace, monkeypatch):
    monkeypatch.setattr(reader, "find_spec", lambda name: None)
    monkeypatch.setitem(sys.modules, "pxr", None)
    path = workspace.write("models/a.usda", layer(cube()))
    with pytest.raises(mc.MissingExtraError, match=r"meshclash\[usd\].*pip install"):
        mc.load(path)
    outcome = workspace.run("check", "models")
    assert outcome.status != 0 and "not checked" in outcome.out
