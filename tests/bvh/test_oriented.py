"""Oriented boxes only discard faces, so each query must answer as it does without them."""

import math

import numpy as np
import pytest
import trimesh

import meshclash as mc
from meshclash.bvh.layout import CHILD_REFS
from meshclash.bvh.oriented import fitting
from meshclash.kernel.lanes import WIDTH
from oracles.rational import exact
from oracles.soups import lattice_soup, pose_of, random_rotation, unwelded

RNG = np.random.default_rng(0)
OBLIQUE = pose_of(random_rotation(RNG))
SHEARED = pose_of([[2, 1, 0], [0, 0.5, 0], [0, 0, -1]], (-3, 2, 8))


def cylinder(sides):
    mesh = trimesh.creation.cylinder(1, 3, sections=sides).apply_transform(OBLIQUE)
    return mesh.vertices, mesh.faces


def plates(count):
    """A stack of thin square plates, oblique to the axes."""
    plate = trimesh.creation.box((1, 1, 0.5 / count))
    stack = plate.triangles + np.arange(count)[:, None, None, None] * [0, 0, 1 / count]
    return unwelded(stack.reshape(-1, 3, 3) @ OBLIQUE[:3, :3].T)


def needles(count):
    """Long faces that lie side by side on a lattice, so that many touch and some have no area."""
    triangles = lattice_soup(np.random.default_rng(count), count, size=12, extent=1)
    triangles[:, 0] += (31, 47, 23)
    return unwelded(triangles)


@pytest.fixture
def both(monkeypatch):
    """Make a mesh without oriented boxes, and the same mesh with them."""

    def make(arrays):
        meshes = mc.Mesh(*arrays), mc.Mesh(*arrays)
        for mesh, least in zip(meshes, (math.inf, 0)):
            monkeypatch.setattr(fitting, "_MIN_CROWDED", least)
            assert (mesh.bvh._oriented_boxes is None) == bool(least)
        return meshes

    return make


def test_only_a_tree_of_many_slivers_gets_oriented_boxes():
    ball = mc.Mesh.from_trimesh(trimesh.creation.icosphere(5))
    assert ball.bvh._oriented_boxes is None
    assert mc.Mesh(*cylinder(100)).bvh._oriented_boxes is None
    assert mc.Mesh(*cylinder(5_000)).bvh._oriented_boxes is not None


@pytest.mark.parametrize("arrays", [cylinder(20), needles(80)], ids=["cylinder", "needles"])
def test_each_box_holds_its_faces_exactly(both, arrays):
    bvh = both(arrays)[1].bvh
    storage, (centre, scale) = bvh._storage, bvh._space
    refs = storage.nodes.view(np.int32)[:, CHILD_REFS : CHILD_REFS + WIDTH]
    boxes = bvh._oriented_boxes.reshape(-1, 4, 3, WIDTH).transpose(0, 3, 1, 2)
    corners = (exact(storage.vertices[storage.faces[storage.order]]) - exact(centre)) * exact(scale)

    def under(ref):
        if ref < 0:
            return corners[~ref // WIDTH :][: ~ref % WIDTH + 1].reshape(-1, 3)
        return np.concatenate([under(child) for child in refs[ref] if child])

    for ref, (middle, *edges) in zip(refs[refs != 0], exact(boxes[refs != 0])):
        for index in range(3):
            normal = np.cross(edges[index - 1], edges[index - 2])
            assert (abs((under(ref) - middle) @ normal) <= abs(edges[index] @ normal)).all()


def test_self_intersections_are_the_same(both):
    plain, oriented = (mesh.self_contacts() for mesh in both(needles(600)))
    assert "touching" in plain.kinds
    assert np.array_equal(plain.pairs, oriented.pairs)


@pytest.mark.parametrize(
    "common",
    [pose_of(), OBLIQUE, pose_of(OBLIQUE[:3, :3] * (1e-6, 1, -1e3), (1e6, 0, 0))],
)
def test_contacts_are_the_same(both, common):
    a, b = both(needles(500)), both(needles(400))
    poses = common @ [pose_of(), pose_of(np.eye(3)[[1, 0, 2]], (1, 0, 0)), SHEARED]
    expected = mc.contacts(a[0], b[0], common, poses)
    assert len(expected) > 1000
    for first, second in ((a[1], b[1]), (a[0], b[1]), (a[1], b[0])):
        assert np.array_equal(mc.contacts(first, second, common, poses).pairs, expected.pairs)


@pytest.mark.parametrize(("shape", "sizes"), [(cylinder, (150, 110)), (plates, (40, 30))])
def test_distances_and_sweeps_are_the_same(both, shape, sizes):
    rng, (a, b) = np.random.default_rng(1), (both(shape(size)) for size in sizes)
    shifts = 5 * np.array([random_rotation(rng)[0] for _ in range(20)])
    poses = [pose_of(random_rotation(rng) * rng.uniform(0.5, 1.2, 3), shift) for shift in shifts]

    def answers(first, second):
        cast = mc.sweep(first, second, shifts, None, poses)
        return mc.distance(first, second, None, poses).distance, cast.distance

    distances, travels = answers(a[0], b[0])
    assert (distances > 0).all() and np.isfinite(travels).mean() > 0.5
    for first, second in ((a[1], b[1]), (a[0], b[1]), (a[1], b[0])):
        found = answers(first, second)
        assert np.array_equal(found[0], distances)
        assert found[1] == pytest.approx(travels, abs=1e-8)


def test_a_refitted_tree_has_its_own_boxes():
    mesh = mc.Mesh(*cylinder(2_000))
    assert mesh.bvh._oriented_boxes is not None
    moved, pose = mesh.with_vertices(mesh.vertices * (1, 1.1, 0.9)), pose_of(None, (0.3, 0.2, 0.1))
    fresh = mc.Mesh(moved.vertices, moved.faces)
    expected = mc.contacts(fresh, mesh, None, pose).pairs
    assert len(expected) and np.array_equal(mc.contacts(moved, mesh, None, pose).pairs, expected)


def test_two_cones_of_very_many_sides_meet_in_closed_curves():
    """Testing all the pairs whose axis-aligned boxes overlap would take minutes."""
    cone = mc.Mesh.from_trimesh(trimesh.creation.cone(1, 1, sections=60_000))
    pairs = mc.contacts(cone, cone, None, pose_of(OBLIQUE[:3, :3], (0.3, 0.1, 0.2))).pairs
    # A curve leaves each pair of faces for a pair that has one of the two, at either end.
    continued = [np.bincount(column)[column] > 1 for column in pairs.T]
    assert len(pairs) > 60_000 and (continued[0] | continued[1]).all()
