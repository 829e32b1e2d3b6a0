"""A USD stage's timeline, against closed forms."""

import gc
import io
import tempfile

import numpy as np
import pytest

import meshclash as mc
from oracles.formats.usd import METRES, box, cube, layer, prim

RISING = """double3 xformOp:translate.timeSamples = {10: (0, 0, 0), 30: (0, 0, 8)}
uniform token[] xformOpOrder = ["xformOp:translate"]"""
TIMED = f"{METRES}\ntimeCodesPerSecond = 10"
TRIANGLE = "int[] faceVertexCounts = [3]\nint[] faceVertexIndices = [0, 1, 2]"


def at(scene, time):
    return scene.posed(clip="0", time=time)


@pytest.mark.parametrize(
    ("stated", "duration", "height"), [("", 2, 6), ("startTimeCode = 0\nendTimeCode = 50", 5, 2)]
)
def test_the_clip_has_the_stated_range_or_that_of_the_keys(load, stated, duration, height):
    scene = load(prim("Xform", "lift", RISING, cube()), cube("still"), header=f"{TIMED}\n{stated}")
    assert scene.clips["0"].duration == duration
    posed = at(scene, 1.5)
    assert posed["cube"].pose[2, 3] == height and posed["cube"].mesh is scene["cube"].mesh
    assert posed["still"] is scene["still"]


def test_a_range_alone_is_no_clip(load):
    assert not load(cube(), header=f"{TIMED}\nstartTimeCode = 0\nendTimeCode = 50").clips


def test_a_reference_brings_its_offset(load, tmp_path):
    (tmp_path / "models/lift.usda").write_text(layer(cube("cube", RISING), header=TIMED))
    meta = "references = @./lift.usda@</cube> (offset = 5; scale = 2)"
    scene = load(prim("Mesh", "slow", meta=meta), header=TIMED)
    assert scene.clips["0"].duration == 4 and at(scene, 1)["slow"].pose[2, 3] == 2
    (tmp_path / "models/lift.usda").write_text(layer(cube("cube")))
    with pytest.raises(mc.LoadError, match=r"lift\.usda has changed"):
        at(scene, 1)


def test_points_move_the_vertices_that_a_seam_has_split(load):
    body = """int[] faceVertexCounts = [3, 3]
    int[] faceVertexIndices = [0, 1, 2, 2, 1, 3]
    point3f[] points.timeSamples = {0: [(0,0,0), (1,0,0), (0,1,0), (1,1,0)],
        10: [(0,0,0), (3,0,0), (0,3,0), (3,3,0)]}
    texCoord2f[] primvars:st = [(0,0), (1,0), (0,1), (5,5), (6,5), (5,6)] (
        interpolation = "faceVarying")"""
    scene = load(prim("Mesh", "sheet", body), header=TIMED)
    rest, mesh = scene["sheet"].mesh, at(scene, 0.5)["sheet"].mesh
    assert len(rest.vertices) == 6 and np.array_equal(mesh.vertices, 2 * rest.vertices)
    assert np.array_equal(mesh.uv, rest.uv)


def test_faces_may_change(load):
    body = """int[] faceVertexCounts.timeSamples = {0: [3], 10: [4]}
    int[] faceVertexIndices.timeSamples = {0: [0, 1, 2], 10: [0, 1, 3, 2]}
    point3f[] points = [(0,0,0), (1,0,0), (0,1,0), (1,1,0)]"""
    scene = load(prim("Mesh", "sheet", body), header=TIMED)
    assert [len(at(scene, time)["sheet"].mesh.faces) for time in (0.9, 1)] == [1, 2]


def test_a_skeleton_and_a_blend_shape(load):
    animation = """uniform token[] joints = ["bone"]
    float3[] translations.timeSamples = {0: [(0,0,0)], 10: [(4,0,0)]}
    quatf[] rotations = [(1,0,0,0)]
    half3[] scales = [(1,1,1)]
    uniform token[] blendShapes = ["up"]
    float[] blendShapeWeights.timeSamples = {0: [0], 10: [1]}"""
    identity = "[((1,0,0,0), (0,1,0,0), (0,0,1,0), (0,0,0,1))]"
    skeleton = f"""uniform token[] joints = ["bone"]
    uniform matrix4d[] bindTransforms = {identity}
    uniform matrix4d[] restTransforms = {identity}
    rel skel:animationSource = </root/motion>"""
    skin = """point3f[] points = [(0,0,0), (1,0,0), (0,1,0)]
    int[] primvars:skel:jointIndices = [0, 0, 0] (interpolation = "vertex")
    float[] primvars:skel:jointWeights = [1, 1, 1] (interpolation = "vertex")
    rel skel:skeleton = </root/skeleton>
    uniform token[] skel:blendShapes = ["up"]
    rel skel:blendShapeTargets = </root/up>"""
    bound = 'prepend apiSchemas = ["SkelBindingAPI"]'
    children = (
        prim("SkelAnimation", "motion", animation),
        prim("Skeleton", "skeleton", skeleton, meta=bound),
        prim("BlendShape", "up", "uniform vector3f[] offsets = [(0,0,0), (0,0,0), (0,0,2)]"),
        prim("Mesh", "skin", TRIANGLE, skin, meta=bound),
    )
    scene = load(prim("SkelRoot", "root", *children), header=TIMED)
    assert box(at(scene, 0.5)["skin"]).tolist() == [[2, 0, 0], [3, 1, 1]]


def test_visibility_shapes_and_point_instances(load):
    def shown(first, then):
        return f'token visibility.timeSamples = {{0: "{first}", 7: "{then}"}}'

    crowd = """rel prototypes = </crowd/one>
    int[] protoIndices = [0, 0]
    point3f[] positions.timeSamples = {0: [(0,0,0), (5,0,0)], 10: [(0,0,0), (15,0,0)]}"""
    scene = load(
        cube("early", shown("inherited", "invisible")),
        cube("late", shown("invisible", "inherited")),
        prim("Cube", "block", "double size.timeSamples = {0: 2, 10: 22}"),
        prim("PointInstancer", "crowd", crowd, cube("one")),
        header=TIMED,
    )
    posed = at(scene, 0.7)
    assert "late" not in scene and len(posed["late"].mesh.faces) == 12
    assert not len(posed["early"].mesh.faces)
    assert posed["block"].bounds[1, 0] == pytest.approx(8)
    assert posed["one_1"].pose[0, 3] == pytest.approx(12)


def test_a_stream_is_kept_for_as_long_as_its_clip(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    scene = mc.load(io.StringIO(layer(cube("cube", RISING), header=TIMED)), format="usda")
    assert at(scene, 1)["cube"].pose[2, 3] == 4
    del scene
    gc.collect()
    assert not list(tmp_path.iterdir())
