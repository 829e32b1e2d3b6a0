"""Mesh.closest_point and Mesh.signed_distance."""

import itertools

import numpy as np
import pytest
import trimesh

import meshclash as mc
from oracles.corpus import CORPUS, MESHES
from oracles.nearest import point_to_triangle
from oracles.points import cube, face_distances, lumpy_ball, soup, surface_distances

QUERIES = "closest_point", "contains", "winding_number", "signed_distance"


def around(rng, mesh, count):
    """Points at all distances from the surface, from nearly none to ten diagonals."""
    weights = rng.dirichlet([0.3] * 3, count)[:, :, None]
    on_surface = (mesh.vertices[rng.choice(mesh.faces, count)] * weights).sum(axis=1)
    size = np.linalg.norm(np.ptp(mesh.bounds, axis=0))
    return on_surface + rng.normal(size=(count, 3)) * size * 10 ** rng.uniform(-8, 1, (count, 1))


def assert_nearest(mesh, points):
    found = mesh.closest_point(points)
    expected = surface_distances(mesh.vertices, mesh.faces, points)
    size = np.ptp(mesh.bounds, axis=0).max()
    np.testing.assert_allclose(found.distance, expected, rtol=1e-13, atol=1e-12 * size)
    rounding = 1e-14 * (np.abs(mesh.bounds).max() + found.distance)
    assert (abs(np.linalg.norm(found.point - points, axis=1) - found.distance) <= rounding).all()
    for point, face, allowed in zip(found.point[:20], found.face, rounding):
        assert point_to_triangle(point, mesh.vertices[mesh.faces[face]]) <= allowed


@pytest.mark.parametrize(
    ("scale", "offset"), [(1, 0), (1e-30, 0), (1e30, 0), (1, 1e9), (1e-3, -5e3), ((1, 1e-5, 9), 0)]
)
def test_brute_force_agrees_at_any_scale_and_offset(scale, offset):
    vertices, faces = lumpy_ball(2)
    mesh = mc.Mesh(vertices * scale + offset, faces)
    assert_nearest(mesh, around(np.random.default_rng(1), mesh, 300))


@pytest.mark.parametrize("path", [path for path in MESHES if path.endswith((".stl", ".ply"))])
def test_brute_force_agrees_on_real_models(path):
    mesh = mc.Mesh.from_trimesh(trimesh.load_mesh(CORPUS / path, process=False))
    assert_nearest(mesh, around(np.random.default_rng(2), mesh, 25))


def test_slivers_segments_and_points_are_faces_too():
    rng = np.random.default_rng(3)
    starts, edges = rng.normal(size=(2, 60, 3))
    apexes = starts + edges * rng.random((60, 1)) + 10 ** rng.uniform(-18, -3, (60, 3))
    triangles = np.stack([starts, starts + edges, apexes], axis=1)
    triangles[:10, 2], triangles[10:20] = triangles[:10, 1], triangles[10:20, :1]
    mesh = mc.Mesh(triangles.reshape(-1, 3), np.arange(180).reshape(-1, 3))
    points = around(rng, mesh, 25)
    expected = [min(point_to_triangle(p, triangle) for triangle in triangles) for p in points]
    np.testing.assert_allclose(mesh.closest_point(points).distance, expected, 1e-14, 1e-14)


@pytest.mark.parametrize("distance", [1e4, 1e12, 1e60])
def test_a_point_from_afar(distance):
    points = np.random.default_rng(4).normal(size=(20, 3)) * distance
    assert_nearest(mc.Mesh(*lumpy_ball(2)), points)


def test_a_small_thing_on_a_vast_floor():
    vertices, faces = lumpy_ball()
    floor = [[-1e8, -1e8, -1], [1e8, -1e8, -1], [0, 1e8, -1]]
    mesh = mc.Mesh([*floor, *vertices], [[0, 1, 2], *faces + 3])
    points = np.random.default_rng(8).uniform(-2, 2, (200, 3))
    expected = np.minimum(surface_distances(vertices, faces, points), np.abs(points[:, 2] + 1))
    np.testing.assert_allclose(mesh.closest_point(points).distance, expected, atol=1e-7)


def test_a_big_batch_of_one_point():
    found = mc.Mesh(*cube()).closest_point(np.tile([3.0, 2, 2], (300_000, 1)))
    assert (found.point == 1).all()


def test_the_lowest_face_on_a_nearest_edge_or_vertex_wins():
    rng = np.random.default_rng(5)
    vertices, faces = lumpy_ball(1)
    faces = rng.permutation(rng.permuted(faces, axis=1))
    points = rng.normal(size=(500, 3)) * 3
    distances = np.array([face_distances(vertices, faces, point) for point in points])
    tied = distances <= distances.min(axis=1, keepdims=True) + 1e-13
    assert {1, 2, 5, 6} <= set(tied.sum(axis=1))
    assert (mc.Mesh(vertices, faces).closest_point(points).face == tied.argmax(axis=1)).all()


def test_the_lowest_face_wins_all_over_a_lattice():
    vertices, faces = cube()
    points = np.array(list(itertools.product(np.arange(-2, 7) / 4, repeat=3)))
    distances = np.array([face_distances(vertices, faces, point) for point in points])
    tied = distances <= distances.min(axis=1, keepdims=True) + 1e-13
    assert (mc.Mesh(vertices, faces).closest_point(points).face == tied.argmax(axis=1)).all()


def test_an_answer_does_not_depend_on_the_batch_or_the_threads():
    rng = np.random.default_rng(6)
    mesh = mc.Mesh(*soup(*lumpy_ball(), rng, 0))
    points = around(rng, mesh, 6000)
    try:
        mc.set_threads(3)
        together = mesh.closest_point(points)
    finally:
        mc.set_threads(None)
    for index in range(0, len(points), 7):
        alone = mesh.closest_point(points[index])
        assert (alone.face, alone.distance) == (together.face[index], together.distance[index])
        assert (alone.point == together.point[index]).all()


def test_max_distance_is_included():
    mesh = mc.Mesh(*cube())
    found = mesh.closest_point([[0.5, 0.25, 3], [0.5, 0.25, np.nextafter(3, 4)]], max_distance=2)
    assert found.hit.tolist() == [True, False]
    assert found.distance.tolist() == [2, np.inf] and found.face[1] == -1
    assert np.isnan(found.point[1]).all()
    assert mesh.closest_point([1, 1, 1], max_distance=0)
    assert not mesh.closest_point([2, 1, 1], max_distance=0)


@pytest.mark.parametrize("limit", [-1, np.nan, [1, 2], "far"])
def test_a_bad_max_distance_is_refused(limit):
    with pytest.raises(mc.ArgumentError, match="max_distance"):
        mc.Mesh(*cube()).closest_point([0, 0, 0], max_distance=limit)


@pytest.mark.parametrize("order", [1, -1])
def test_signed_distance_to_a_box_has_a_closed_form(order):
    vertices, faces = cube()
    points = np.random.default_rng(7).uniform(-0.5, 1.5, (500, 3))
    beyond = np.abs(points - 0.5) - 0.5
    expected = np.linalg.norm(beyond.clip(0), axis=1) + beyond.max(axis=1).clip(max=0)
    found = mc.Mesh(vertices, faces[:, ::order]).signed_distance(points)
    np.testing.assert_allclose(found, expected, atol=1e-15)


def test_signed_distance_counts_interior_faces():
    vertices, faces = cube()
    mesh = mc.Mesh([*vertices * 8, *vertices + 3], [*faces, *faces + 8])
    assert mesh.signed_distance([[3.5, 3.5, 4.25], [3.5, 3.5, 3.75]]).tolist() == [-0.25, -0.25]


def test_answers_have_the_shape_of_the_points():
    mesh = mc.Mesh(*cube())
    one = mesh.closest_point((2, 0, 0))
    assert (type(one.distance), type(one.face), one.point.tolist()) == (float, int, [1, 0, 0])
    assert mesh.contains([1, 1, 1]) is True and mesh.winding_number([2, 2, 2]) == 0.0
    for shape in [(0,), (1,), (4, 5)]:
        points = np.full((*shape, 6), 0.25, np.float32)[..., ::2]
        assert mesh.closest_point(points).point.shape == (*shape, 3)
        assert {getattr(mesh, query)(points).shape for query in QUERIES[1:]} == {shape}
    with pytest.raises(mc.ArgumentError, match="hit"):
        bool(mesh.closest_point(vertices := cube()[0]))
    assert (mesh.signed_distance(vertices) == 0).all()


def test_an_empty_mesh_is_infinitely_far():
    mesh = mc.Mesh(np.empty((0, 3)), np.empty((0, 3), int))
    assert not mesh.closest_point([0, 0, 0])
    assert [getattr(mesh, query)([0, 0, 0]) for query in QUERIES[1:]] == [False, 0, np.inf]


@pytest.mark.parametrize("query", QUERIES)
def test_bad_input_is_named(query):
    vertices, faces = cube()
    ask = getattr(mc.Mesh(vertices, faces), query)
    with pytest.raises(mc.ArgumentError, match=r"points\[1, 2\] is nan"):
        ask([[0, 0, 0], [0, 0, np.nan]])
    with pytest.raises(mc.ArgumentError, match="points must have shape"):
        ask([[0, 0]])
    vertices[3, 0] = np.inf
    with pytest.raises(mc.ArgumentError, match="vertex 3"):
        getattr(mc.Mesh(vertices, faces), query)([0, 0, 0])
