import copy
import pickle

import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull

import meshclash as mc
from meshclash.convex.support_table import GROUP, build_support_table
from oracles.convex import rotation, support_value
from oracles.corpus import MESHES

RNG = np.random.default_rng(0)
AXES = np.indices((3, 3, 3)).reshape(3, -1).T - 1.0  # the borders of the table's cells, and zero
DIRECTIONS = np.vstack([RNG.normal(size=(500, 3)), AXES])
BALL = RNG.normal(size=(5000, 3))
BALL /= np.linalg.norm(BALL, axis=1, keepdims=True)
CYLINDER_EDGES = np.column_stack(
    [np.cos(np.arange(700)), np.sin(np.arange(700)), np.arange(700) % 2]
)
GRID = np.indices((6, 6, 6)).reshape(3, -1).T / 5

VOLUMES = {
    mc.Sphere(2): 32 / 3 * np.pi,
    mc.Box([1, 2, 3]): 48,
    mc.Capsule(1, 2): 16 / 3 * np.pi,
    mc.Cylinder(2, 1): 8 * np.pi,
    mc.Cone(3, 1): 6 * np.pi,
    mc.Hull(GRID): 1,
}
CLOUDS = {
    "ball": BALL,
    "filled": RNG.normal(size=(3000, 3)),
    "cylinder edges": CYLINDER_EDGES,
    "grid": GRID,
    "turned grid": GRID @ rotation(RNG),
    "repeated": np.repeat(BALL[:20], 30, axis=0),
    "blurred": np.repeat(BALL[:20], 30, axis=0) + 1e-15 * RNG.normal(size=(600, 3)),
    "pancake": BALL[:500] * [1, 1, 1e-9] @ rotation(RNG),
    "flat": BALL[:200] * [1, 1, 0] @ rotation(RNG),
    "line": np.outer(RNG.normal(size=50), [1, 2, 3]),
    "point": np.ones((3, 3)),
    "far": BALL[:300] + 1e8,
    "tiny": BALL[:300] * 1e-80,
    "huge": BALL[:300] * 1e80,
}


def as_trimesh(shape):
    return trimesh.Trimesh(shape.vertices, shape.faces, process=False)


def assert_supports(points):
    values = np.einsum("ij,ij->i", mc.Hull(points).support(DIRECTIONS), DIRECTIONS)
    expected = [(points @ direction).max() for direction in DIRECTIONS]
    assert values == pytest.approx(expected, rel=0, abs=1e-14 * np.abs(points).max())


@pytest.mark.parametrize("shape", VOLUMES, ids=repr)
@pytest.mark.parametrize("length", [1e-200, 1, 1e80])
def test_support_and_bounds_match_closed_forms(shape, length):
    values = np.einsum("ij,ij->i", shape.support(DIRECTIONS * length), DIRECTIONS)
    assert values == pytest.approx(
        [support_value(shape, np.eye(4), d) for d in DIRECTIONS], abs=1e-13
    )
    expected = [
        [s * support_value(shape, np.eye(4), s * axis) for axis in np.eye(3)] for s in (-1, 1)
    ]
    assert shape.bounds.tolist() == expected
    assert shape.support([1, 2, 3]).shape == (3,)


@pytest.mark.parametrize("name", CLOUDS)
def test_hull_support_matches_a_scan(name):
    assert_supports(CLOUDS[name])


def test_a_big_hull_looks_at_few_points():
    lookup = build_support_table(BALL)
    assert GROUP * len(lookup.table) / (2 * lookup.resolution**2) < 5
    assert len(build_support_table(CLOUDS["filled"]).points) < 200


@pytest.mark.parametrize("shape", VOLUMES, ids=repr)
def test_triangles_enclose_the_volume(shape):
    mesh = as_trimesh(shape)
    assert mesh.is_volume
    assert 0.98 < mesh.volume / VOLUMES[shape] < 1 + 1e-12
    assert mesh.area_faces.min() > 1e-5


@pytest.mark.parametrize("name", sorted(CLOUDS.keys() - {"line", "point"}))
def test_hull_faces_close_up(name):
    hull = mc.Hull(CLOUDS[name])
    edges = {(face[k], face[k - 1]) for face in hull.faces.tolist() for k in range(3)}
    assert len(edges) == 3 * len(hull.faces)
    assert edges == {(end, start) for start, end in edges}
    assert set(map(tuple, hull.vertices)) <= set(map(tuple, CLOUDS[name]))


def test_hulls_without_volume():
    square = as_trimesh(mc.Hull(GRID[GRID[:, 0] == 0]))
    assert (len(square.vertices), square.area) == (4, 2)
    segment = mc.Hull([[0, 0, 0], [2, 2, 2], [1, 1, 1]])
    assert segment.vertices.tolist() == [[0, 0, 0], [2, 2, 2]]
    assert segment.faces.shape == (1, 3)
    assert mc.Hull([0, 0, 0]).faces.tolist() == [[0, 0, 0]]
    assert len(mc.Hull(GRID).vertices) == len(mc.Box([1, 2, 3]).vertices) == 8


@pytest.mark.parametrize("name", [name for name in MESHES if name.endswith((".stl", ".ply"))])
def test_hulls_of_real_models(corpus, name):
    points = np.asarray(trimesh.load_mesh(corpus / name, process=False).vertices)
    assert_supports(points)
    mesh = as_trimesh(mc.Hull(points))
    assert mesh.is_watertight and mesh.is_winding_consistent
    assert mesh.volume == pytest.approx(ConvexHull(points).volume)


@pytest.mark.parametrize("shape", VOLUMES, ids=repr)
def test_copies_stand_alone(shape):
    expected = shape.support(DIRECTIONS)
    for twin in (pickle.loads(pickle.dumps(shape)), copy.copy(shape), copy.deepcopy(shape)):
        assert twin._address != shape._address
        assert (twin.support(DIRECTIONS) == expected).all()


@pytest.mark.parametrize("shape", VOLUMES, ids=repr)
def test_shapes_are_immutable(shape):
    for name in ("radius", "half_extents", "bounds", "anything"):
        with pytest.raises(AttributeError):
            setattr(shape, name, 1)
    assert not any(array.flags.writeable for array in (shape.bounds, shape.vertices, shape.faces))


def test_a_hull_keeps_its_own_points():
    points = GRID.copy()
    hull = mc.Hull(points)
    points[:] = 0
    assert hull.support([1, 1, 1]).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: mc.Sphere(-1), "radius"),
        (lambda: mc.Sphere("big"), "radius"),
        (lambda: mc.Cone(1, np.nan), "half_height"),
        (lambda: mc.Box([1, 2]), "half_extents"),
        (lambda: mc.Box([1, -2, 3]), "half_extents"),
        (lambda: mc.Hull([]), "points is empty"),
        (lambda: mc.Hull([[0, 0]]), "points must have shape"),
        (lambda: mc.Hull([[0, 0, np.inf]]), r"points\[0, 2\]"),
        (lambda: mc.Sphere(1).support([np.nan, 0, 0]), "directions"),
        (lambda: mc.Convex().bounds, "SupportShape"),
    ],
)
def test_bad_shapes_are_refused(make, message):
    with pytest.raises(mc.ArgumentError, match=message):
        make()
