import json
import struct

import numpy as np
import pytest
import trimesh

import meshclash as mc
from files import writers
from files.writers import POINTS, TRIANGLES, surface, triangles

MESH = mc.Mesh(POINTS, TRIANGLES)


def test_trimesh_finds_the_parts_and_the_curves_in_metres(tmp_path):
    mirrored = np.diag([-2.0, 1, 1, 1])
    scene = mc.Scene([mc.Part("a", MESH), mc.Part("b", MESH, mirrored)], units="mm")
    curve = [[0, 0, 0], [1, 0, 0], [1, 2, 0]]
    mc.export_glb(scene, tmp_path / "a.glb", curves=[curve, np.empty((0, 3))])
    theirs = trimesh.load(tmp_path / "a.glb", process=False, force="scene")
    (a, shared), (b, also), (pose, lines) = (theirs.graph[name] for name in ("a", "b", "curves"))
    assert shared == also
    assert np.allclose(a @ mirrored, b)
    assert np.array_equal(theirs.geometry[shared].triangles, POINTS[TRIANGLES])
    ends = trimesh.transform_points(theirs.geometry[lines].vertices, pose)
    assert np.allclose(ends * 1000, np.array(curve)[[0, 1, 1, 2]])


def test_materials_come_back_and_the_document_fits_the_schema(tmp_path):
    materials = [mc.Material(name="wood", texture=writers.png()), mc.Material(color=(0, 1, 0, 0.5))]
    uv = POINTS[:, :2] / 4
    mesh = mc.Mesh(POINTS, TRIANGLES, uv=uv, materials=materials, face_material=[0, 0, 1, 1, 1, -1])
    mc.export_glb(mc.Scene([mc.Part("a", mesh)]), tmp_path / "a.glb", curves=[[[0, 0, 0]]])
    back = mc.load(tmp_path / "a.glb")["a"].mesh
    assert np.array_equal(back.uv, back.vertices[:, :2] / 4)
    assert np.bincount(back.face_material + 1).tolist() == [1, 2, 3]
    assert back.materials[0].texture_file() == writers.png()
    assert back.materials[1].color == (0, 1, 0, 0.5)
    content = (tmp_path / "a.glb").read_bytes()
    (size,) = struct.unpack_from("<I", content, 12)
    trimesh.exchange.gltf.validate(json.loads(content[20 : 20 + size]))


def test_a_sheared_part_and_a_distant_one_keep_their_shapes(tmp_path):
    shear = np.eye(4)
    shear[0, 1] = 0.5
    distant = mc.Mesh(POINTS / 8 + 1e9, TRIANGLES)
    scene = mc.Scene([mc.Part("a", MESH, shear), mc.Part("b", distant)])
    mc.export_glb(scene, tmp_path / "a.glb")
    assert surface(triangles(mc.load(tmp_path / "a.glb"))) == surface(triangles(scene))


def test_refusals(tmp_path):
    (tmp_path / "a.glb").write_bytes(writers.Gltf().binary())
    scene = mc.load(tmp_path / "a.glb")
    cases = [
        ("a.glb", (), "one of the scene's models"),
        ("b.obj", (), r"\.glb"),
        ("gone/b.glb", (), "cannot be written"),
        ("b.glb", [[0, 0, 0]], "shape"),
    ]
    for name, curves, cause in cases:
        with pytest.raises(mc.ArgumentError, match=cause):
            mc.export_glb(scene, tmp_path / name, curves=curves)


def test_what_is_not_a_scene_is_refused(tmp_path):
    with pytest.raises(mc.ArgumentError, match="scene must be a Scene, not Mesh"):
        mc.export_glb(MESH, tmp_path / "mesh.glb")


def test_the_hierarchy_and_the_order_are_kept(tmp_path):
    paths = [("m", "g", "a"), ("m", "g", "b"), ("m", "c"), ("d",), ("m", "g", "e")]
    scene = mc.Scene(mc.Part(path[-1], MESH, path=path) for path in paths)
    mc.export_glb(scene, tmp_path / "a.glb")
    assert [part.path for part in mc.load(tmp_path / "a.glb")] == paths
    parents = trimesh.load(tmp_path / "a.glb", force="scene").graph.transforms.parents
    assert parents["a"] == parents["b"] != parents["c"] == parents[parents["a"]]
