from math import pi

import numpy as np
import pytest

import meshclash as mc
from oracles.formats import usd
from oracles.formats.usd import prim

TAPERED = "double height = 3\ndouble radiusBottom = 2\ndouble radiusTop = 1"
SHAPES = {
    "Cube": ("double size = 3", 27),
    "Sphere": ("double radius = 2", 32 * pi / 3),
    "Cone": ("double height = 3\ndouble radius = 2", 4 * pi),
    "Cylinder": ("double height = 3\ndouble radius = 2", 12 * pi),
    "Cylinder_1": (TAPERED, 7 * pi),
    "Capsule": ("double height = 3\ndouble radius = 2", 12 * pi + 32 * pi / 3),
    "Capsule_1": ("double height = 3\ndouble radiusBottom = 1\ndouble radiusTop = 1", 13 * pi / 3),
    "Plane": ("double width = 3\ndouble length = 5", 0),
}


@pytest.mark.parametrize("axis", "XYZ")
@pytest.mark.parametrize("kind", SHAPES)
def test_a_shape_has_its_volume_and_the_extent_that_openusd_computes(load, tmp_path, kind, axis):
    from pxr import Sdf, Usd, UsdGeom

    attributes, volume = SHAPES[kind]
    part = load(prim(kind, "a", attributes, f'uniform token axis = "{axis}"'))["a"]
    assert usd.volume(part) == pytest.approx(volume, rel=0.005)
    stage = Usd.Stage.Open(Sdf.Layer.OpenAsAnonymous(str(tmp_path / "models/model.usda")))
    extent = UsdGeom.Boundable.ComputeExtentFromPlugins(
        UsdGeom.Boundable(stage.GetPrimAtPath("/a")), Usd.TimeCode.Default()
    )
    assert usd.box(part) == pytest.approx(np.array(extent))
    edges = np.stack([part.mesh.faces, np.roll(part.mesh.faces, 1, axis=1)], -1).reshape(-1, 2)
    is_closed = sorted(edges.tolist()) == sorted(edges[:, ::-1].tolist())
    assert is_closed == (kind != "Plane")


def test_a_tapered_capsule_is_the_hull_of_its_two_spheres(load):
    vertices = load(prim("Capsule_1", "a", TAPERED))["a"].mesh.vertices
    directions = np.random.default_rng(0).normal(size=(200, 3))
    directions /= np.linalg.norm(directions, axis=1)[:, None]
    support = np.maximum(2 - 1.5 * directions[:, 2], 1 + 1.5 * directions[:, 2])
    assert (vertices @ directions.T).max(axis=0) == pytest.approx(support, abs=0.005)


@pytest.mark.parametrize("wanted", [1, 20])
def test_the_chord_error_holds_where_the_shape_is_placed(load, wanted):
    scale = 'float3 xformOp:scale = (3, 3, 3)\nuniform token[] xformOpOrder = ["xformOp:scale"]'
    part = load(prim("Xform", "a", scale, prim("Sphere", "b")), chord_error=f"{wanted}mm")["b"]
    a, b, c = usd.triangles(part).transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    sag = 1000 * (3 - ((normals * a).sum(axis=1) / np.linalg.norm(normals, axis=1)).min())
    assert wanted / 2 < sag <= float(part.metadata["chord_error"].removesuffix("mm")) * 1.005
    assert sag <= wanted


def test_impossible_shapes_are_refused(load):
    with pytest.raises(mc.LoadError, match="choose a larger one"):
        load(prim("Sphere", "a"), chord_error="1nm")
    with pytest.raises(mc.LoadError, match="negative"):
        load(prim("Sphere", "a", "double radius = -1"))
