"""A refitted tree is valid, answers as a new one does, and gives way to a new one when slow."""

import gc
import pickle
import weakref

import numpy as np
import pytest
import trimesh

import meshclash as mc

BALL = trimesh.creation.icosphere(3)
VERTICES, FACES = np.array(BALL.vertices), np.array(BALL.faces)
NOISE = np.random.default_rng(0).normal(size=VERTICES.shape)
DEFORMATIONS = {
    "rippled": VERTICES + 0.03 * NOISE,
    "far and tiny": VERTICES * 1e-3 + [1e5, -3e4, 7],
    "mirrored and huge": VERTICES * [-1e40, 1e40, 2e40],
    "flat": VERTICES * [1, 1, 0],
    "a point": np.ones_like(VERTICES),
    "one stray": np.vstack([VERTICES[:-1], [1e6, 0, 0]]),
    "scrambled": NOISE,
}


def was_refitted(mesh, rest):
    return mesh.bvh._storage.order is rest.bvh._storage.order


@pytest.mark.parametrize("vertices", DEFORMATIONS.values(), ids=DEFORMATIONS)
@pytest.mark.parametrize("growth", [1.5, 1e9], ids=["as it is", "never rebuilt"])
def test_answers_equal_a_new_meshs(vertices, growth, monkeypatch):
    monkeypatch.setattr("meshclash.bvh.tree._MAX_COST_GROWTH", growth)
    rest = mc.Mesh(VERTICES, FACES)
    moved, new = rest.with_vertices(vertices), mc.Mesh(vertices, FACES)
    moved.bvh.validate()
    rest.bvh.validate()
    rng = np.random.default_rng(1)
    points, targets = rng.uniform(*new.bounds, (2, 200, 3))
    targets[::2] = vertices[:100]
    for query in (
        lambda mesh: mesh.raycast(points, targets - points).face,
        lambda mesh: mesh.closest_point(points).face,
        lambda mesh: mesh.contains(points),
        lambda mesh: mc.contacts(mesh, rest).pairs,
        lambda mesh: (mesh.precision, *mesh.bounds.ravel()),
    ):
        assert np.array_equal(query(moved), query(new))


@pytest.mark.parametrize("count", [0, 1, 8, 9, 65])
def test_small_meshes_with_unused_vertices(count):
    vertices = np.vstack([2 * VERTICES, [np.nan] * 3])
    mesh = mc.Mesh(np.vstack([VERTICES, [0, 0, 0]]), FACES[:count]).with_vertices(vertices)
    assert np.array_equal(mesh.bounds, mc.Mesh(vertices, FACES[:count]).bounds)
    assert mesh.bvh.statistics.faces == count
    if count:
        mesh.bvh.validate()


def test_a_tree_that_was_built_in_pieces():
    ball = trimesh.creation.icosphere(6)
    rest = mc.Mesh(ball.vertices, ball.faces)
    mesh = rest.with_vertices(ball.vertices * [1, 1.1, 1] + 5)
    assert was_refitted(mesh, rest)
    mesh.bvh.validate()


def test_small_steps_are_refitted_until_they_add_up():
    rest = mesh = mc.Mesh(VERTICES, FACES)
    refitted = []
    for step in range(1, 30):
        mesh = mesh.with_vertices(VERTICES + 0.01 * step * NOISE)
        refitted.append(was_refitted(mesh, rest))
    assert refitted[0] and not refitted[-1]


def test_a_series_keeps_no_earlier_frames_alive():
    first = mc.Mesh(VERTICES, FACES).with_vertices(2 * VERTICES)
    last, gone = first.with_vertices(3 * VERTICES), weakref.ref(first)
    del first
    gc.collect()
    assert gone() is None and last.raycast([0, 0, 0], [0, 0, 1]).t == pytest.approx(3, rel=0.01)


def test_what_does_not_depend_on_the_vertices_is_kept():
    paint = [mc.Material(name="paint")]
    rest = mc.Mesh(VERTICES, FACES, uv=NOISE[:, :2], normals=VERTICES, materials=paint)
    mesh = pickle.loads(pickle.dumps(rest.with_vertices(vertices := NOISE.copy())))
    vertices[:] = 0
    assert np.array_equal(mesh.vertices, NOISE) and np.array_equal(mesh.uv, rest.uv)
    assert mesh.materials[0].name == "paint" and mesh.normals is None


def test_bad_vertices_are_named():
    rest, broken = mc.Mesh(VERTICES, FACES), np.vstack([[np.nan] * 3, VERTICES[1:]])
    with pytest.raises(mc.ArgumentError, match=r"vertices must have shape \(642, 3\)"):
        rest.with_vertices(VERTICES[1:])
    with pytest.raises(mc.ArgumentError, match="vertex 0"):
        rest.with_vertices(broken).raycast([0, 0, 0], [0, 0, 1])
    assert mc.Mesh(broken, FACES).with_vertices(VERTICES).contains([0, 0, 0])
