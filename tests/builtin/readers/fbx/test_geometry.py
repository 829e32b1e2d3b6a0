import numpy as np
import pytest

import meshclash as mc
from builtin.readers.fbx.writing import CORNERS, QUADS, Fbx, layer, record

FACE_NORMALS = np.array([[-1.0, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]])
TOP = np.flatnonzero(CORNERS[:, 2])


def flat_normals():
    return layer("Normal", "ByPolygonVertex", Normals=np.repeat(FACE_NORMALS, 4, axis=0))


def test_a_concave_polygon_is_covered_exactly_and_lines_keep_their_numbers(load):
    outline = [[4, 0, 0], [3, 1, 0], [4, 2, 0], [0, 2, 0], [0, 0, 0]]
    fbx = Fbx()
    fbx.mesh(fbx.node("flag"), vertices=outline, faces=[[0, 1], [0, 1, 2, 3, 4]])
    scene = load(fbx)
    a, b, c = scene["flag"].mesh.vertices[scene["flag"].mesh.faces.T]
    assert np.abs(np.cross(b - a, c - a)).sum() / 2 == 7
    assert scene["flag"].mesh.source_face.tolist() == [1, 1, 1]
    assert [(note.message, note.lossy) for note in scene.notes] == [
        ("its points and lines were left out", False)
    ]


def test_an_index_out_of_range_is_refused_and_not_clamped(load):
    fbx = Fbx()
    fbx.mesh(fbx.node("cube"), faces=[*QUADS, [0, 1, 8]])
    with pytest.raises(mc.LoadError, match="damaged"):
        load(fbx)


def test_a_vertex_is_split_only_where_its_corners_differ(load):
    fbx, corners = Fbx(), np.ravel(QUADS)
    fbx.cube("smooth", layer("UV", "ByPolygonVertex", UV=CORNERS[corners, :2]))
    fbx.cube("flat", flat_normals(), layer("Color", "ByVertice", Colors=np.c_[CORNERS, [1] * 8]))
    smooth, flat = (part.mesh for part in load(fbx))
    assert np.array_equal(smooth.vertices, CORNERS) and np.array_equal(smooth.uv, CORNERS[:, :2])
    assert len(flat.vertices) == 24
    assert np.all(flat.normals[flat.faces] == FACE_NORMALS[flat.source_face, None])
    assert np.array_equal(flat.colors[:, :3] > 0, flat.vertices > 0)


def test_each_corner_keeps_its_value_at_a_vertex_of_many_faces(load):
    generator = np.random.default_rng(0)
    vertices, fan = generator.random((42, 3)), [[0, n, n + 1] for n in range(1, 41)]
    values, choice = generator.random((30, 2)), generator.integers(-1, 30, 120)
    fbx = Fbx(binary=True)
    uv = layer("UV", "ByPolygonVertex", UV=values, UVIndex=choice)
    fbx.mesh(fbx.node("fan"), uv, vertices=vertices, faces=fan)
    mesh = load(fbx)["fan"].mesh
    assert np.array_equal(mesh.vertices[mesh.faces], vertices[fan])
    wanted = np.where(choice[:, None] < 0, np.nan, values[choice])
    assert np.allclose(mesh.uv[mesh.faces.ravel()], wanted, equal_nan=True)


def skinned_cube(side, lift):
    """A cube that was bound with its x scaled by `side`. One bone has since lifted its top."""
    fbx, scale = Fbx(), (side, 1, 1)
    mesh = fbx.mesh(fbx.node("cube", Lcl_Scaling=scale), flat_normals())
    cluster = (
        record("Indexes", TOP),
        record("Weights", np.ones(4)),
        record("Transform", np.diag([*scale, 1.0])),
        record("TransformLink", np.eye(4)),
    )
    skin = fbx.add("Deformer", "", "Skin", to=mesh)
    bone = fbx.node("bone", Lcl_Translation=(0, 0, lift))
    fbx.connect(bone, fbx.add("Deformer", "", "Cluster", *cluster, to=skin))
    return fbx


@pytest.mark.parametrize("side", [1, -2])
@pytest.mark.parametrize("lift", [0, 3])
def test_a_skin_is_in_its_saved_pose_and_faces_outward(load, side, lift):
    part = load(skinned_cube(side, lift))["cube"]
    assert np.allclose(part.bounds, [[min(side, 0), 0, 0], [max(side, 0), 1, 1 + lift]])
    mesh = part.mesh
    assert np.linalg.det(mesh.vertices[mesh.faces]).sum() / 6 == pytest.approx(1 + lift)
    assert np.allclose(mesh.normals[mesh.faces], FACE_NORMALS[mesh.source_face, None])


def test_a_blend_shape_has_its_saved_weight(load):
    fbx = Fbx()
    deformer = fbx.add("Deformer", "", "BlendShape", to=fbx.mesh(fbx.node("cube")))
    channel = fbx.add("Deformer", "tall", "BlendShapeChannel", to=deformer, DeformPercent=25.0)
    offsets = record("Indexes", TOP), record("Vertices", np.tile([0, 0, 2.0], 4))
    fbx.add("Geometry", "tall", "Shape", *offsets, to=channel)
    assert load(fbx).bounds.tolist() == [[0, 0, 0], [1, 1, 1.5]]


@pytest.mark.parametrize("binary", [False, True])
def test_precision_shows_whether_the_numbers_were_float32(load, binary):
    vertices = CORNERS + np.random.default_rng(0).random((8, 3)) / 10
    fbx = Fbx(binary=binary)
    fbx.mesh(fbx.node("double"), vertices=vertices)
    fbx.mesh(fbx.node("single"), vertices=vertices.astype(np.float32))
    fbx.cube("far", Lcl_Translation=np.float32([1000.12345, 0, 0]))
    double, single, far = (part.mesh.precision for part in load(fbx))
    assert double < 1e-14 and 3e-8 < single < 3e-7
    assert far == pytest.approx(2**-15)
