"""FBX takes, against closed forms."""

import pickle

import numpy as np
import pytest

from builtin.readers.fbx.writing import CORNERS, Fbx, layer, record

TICKS = 46_186_158_000  # to a second
LINEAR = 4
TOP = np.flatnonzero(CORNERS[:, 2])


def take(fbx, name, start=None, stop=None):
    """Add an animation stack, and return its layer."""
    span = {"LocalStart": start, "LocalStop": stop}
    rows = (
        record("P", key, "KTime", "Time", "", np.int64(seconds * TICKS))
        for key, seconds in span.items()
        if seconds is not None
    )
    stack = np.int64(1000 + len(fbx.objects))
    properties = record("Properties70", *rows)
    fbx.objects.append(record("AnimationStack", stack, f"AnimStack::{name}", "", properties))
    return fbx.add("AnimationLayer", "base", to=stack)


def animate(fbx, base, target, property_name, channel, keys, others=0.0):
    defaults = {f"d|{axis}": others for axis in "XYZ" if channel in "XYZ"}
    curves = fbx.add("AnimationCurveNode", "curves", to=base, **defaults)
    fbx.connect(curves, target, property_name)
    curve = fbx.add(
        "AnimationCurve",
        "",
        "",
        record("KeyTime", np.array([round(time * TICKS) for time in keys])),
        record("KeyValueFloat", np.array(list(keys.values()), float)),
        record("KeyAttrFlags", np.array([LINEAR])),
        record("KeyAttrDataFloat", np.zeros(4)),
        record("KeyAttrRefCount", np.array([len(keys)])),
    )
    fbx.connect(curve, curves, f"d|{channel}")


def test_takes_move_nodes_from_their_own_start(load):
    fbx = Fbx(UnitScaleFactor=50.0)  # no named unit, so the scene is scaled to metres
    fbx.cube("cube", parent=(arm := fbx.node("arm")), Lcl_Translation=(2, 0, 0))
    fbx.cube("still")
    take(fbx, "empty", 0, 5)
    animate(fbx, take(fbx, "turn", 1, 4), arm, "Lcl Rotation", "Z", {1: 0, 3: 180})
    animate(fbx, take(fbx, "rise"), arm, "Lcl Translation", "Y", {0: 0, 0.5: 8})
    scene = load(fbx)
    assert {name: clip.duration for name, clip in scene.clips.items()} == {"turn": 3, "rise": 0.5}
    assert scene.clips["turn"].key_times == (0, 2)
    turned = scene.posed(clip="turn", time=1)
    assert np.allclose(2 * turned["cube"].bounds, [[-1, 2, 0], [0, 3, 1]])
    assert turned["still"] is scene["still"] and turned["cube"].mesh is scene["cube"].mesh
    risen = pickle.loads(pickle.dumps(turned)).posed(clip="rise", time=0.25)
    assert np.allclose(2 * risen["cube"].bounds, [[2, 4, 0], [3, 5, 1]])


def test_a_take_drives_a_blend_shape_and_then_a_skin(load):
    fbx = Fbx()
    seams = layer("UV", "ByPolygonVertex", UV=np.arange(48.0))  # they split each vertex in three
    mesh = fbx.mesh(fbx.node("cube"), seams)
    bind = record("Transform", np.eye(4)), record("TransformLink", np.eye(4))
    cluster = record("Indexes", TOP), record("Weights", np.ones(4)), *bind
    skin, bone = fbx.add("Deformer", "", "Skin", to=mesh), fbx.node("bone")
    fbx.connect(bone, fbx.add("Deformer", "", "Cluster", *cluster, to=skin))
    blend = fbx.add("Deformer", "", "BlendShape", to=mesh)
    channel = fbx.add("Deformer", "tall", "BlendShapeChannel", to=blend, DeformPercent=0.0)
    offsets = record("Indexes", TOP), record("Vertices", np.tile([0, 0, 2.0], 4))
    fbx.add("Geometry", "tall", "Shape", *offsets, to=channel)
    base = take(fbx, "grow")
    animate(fbx, base, channel, "DeformPercent", "DeformPercent", {0: 0, 1: 100})
    animate(fbx, base, bone, "Lcl Scaling", "Z", {0: 1, 1: 5}, others=1.0)
    scene = load(fbx)
    rest = scene["cube"].mesh
    for time in np.linspace(0, 1, 21):
        mesh = scene.posed(clip="grow", time=time)["cube"].mesh
        assert mesh.vertices == pytest.approx(
            rest.vertices * [1, 1, (1 + 2 * time) * (1 + 4 * time)]
        )


def test_two_files_are_played_in_turn(load):
    scenes = []
    for height in (1, 2):
        fbx = Fbx()
        animate(fbx, take(fbx, "up"), fbx.cube("cube"), "Lcl Translation", "Z", {0: 0, 1: height})
        scenes.append(load(fbx))
    assert [each.posed(clip="up", time=1).bounds[0, 2] for each in scenes * 3] == [1, 2] * 3
