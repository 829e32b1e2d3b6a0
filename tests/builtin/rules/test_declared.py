"""What a part's metadata declares about its topology, as that of a 3MF file's parts does."""

import numpy as np
import pytest

import meshclash as mc
from oracles.assemblies import CUBE, moved
from oracles.faults import count, joined


def declared(mesh, **metadata):
    return mc.Scene([mc.Part("part", mesh, metadata=metadata)])


@pytest.mark.parametrize(
    ("rule", "shift"), [("nonmanifold-edge", (1, 1, 0)), ("nonmanifold-vertex", (1, 1, 1))]
)
def test_cubes_that_touch_are_manifold_by_index_unless_they_share_vertices(rule, shift):
    vertices = np.vstack([CUBE.vertices, moved(CUBE, shift).vertices])
    faces = np.vstack([CUBE.faces, CUBE.faces + len(CUBE.vertices)])
    places, index = np.unique(vertices, axis=0, return_inverse=True)
    assert count(declared(mc.Mesh(vertices, faces)), rule) == 1
    assert count(declared(mc.Mesh(vertices, faces), edges="by-index"), rule) == 0
    assert count(declared(mc.Mesh(places, index[faces]), edges="by-index"), rule) == 1


def test_a_support_may_be_open():
    sheet = mc.Mesh(np.eye(3), [[0, 1, 2]])
    assert count(declared(sheet), "open-boundary") == 3
    assert count(declared(sheet, open="allowed"), "open-boundary") == 0


@pytest.mark.parametrize(("kind", "severity"), [("link", "note"), ("IfcWall", "error")])
def test_the_shapes_of_a_link_may_overlap(kind, severity):
    shapes = joined(CUBE, moved(CUBE, (0.31, 0.43, 0.62)))
    findings = mc.check(declared(shapes, **{"class": kind}), "default").findings
    assert {(each.rule, each.severity) for each in findings} == {("self-intersection", severity)}
