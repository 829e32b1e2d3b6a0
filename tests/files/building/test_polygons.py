from collections import Counter

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import meshclash as mc
from files import writers
from meshclash.plugins import triangulate


def assert_covered(outline, rotation=None):
    """Assert a tiling: the triangles all face one way, and their boundary is the polygon's."""
    outline = np.asarray(outline, float)
    size = len(outline)
    points = np.column_stack([outline, np.zeros(size)])
    turned = points if rotation is None else rotation.apply(points)
    faces = triangulate(turned, np.arange(size), np.array([size])).faces
    a, b, c = points[faces.T]
    assert np.cross(b - a, c - a)[:, 2].min() > 0
    edges = Counter(map(tuple, faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).tolist()))
    boundary = edges - Counter((b, a) for a, b in edges.elements())
    assert boundary == Counter((n, (n + 1) % size) for n in range(size))


def test_corners_lead_back_to_the_data_of_each_polygon():
    indices = np.concatenate(writers.POLYGONS)
    faces, corners, source_face = triangulate(writers.POINTS, indices, [3, 4, 3, 3, 3])
    assert faces[:3].tolist() == [[0, 1, 4], [3, 2, 1], [3, 1, 0]]
    assert np.array_equal(indices[corners], faces)
    assert source_face.tolist() == [0, 1, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"vertices": np.zeros((4, 2))}, "vertices must have shape"),
        ({"sizes": [3]}, "an index for each corner"),
        ({"sizes": [2, 2]}, "face 0 has 2 corners"),
        ({"indices": [0, 1, 2, -1]}, "index -1 is out of range"),
        ({"indices": [0, 1, 2, 2.5]}, "whole number"),
        ({"order": "strip"}, "order must be one of"),
    ],
)
def test_bad_arguments(change, cause):
    with pytest.raises(ValueError, match=cause):
        triangulate(**{"vertices": writers.POINTS, "indices": range(4), "sizes": [4]} | change)


def star(rng, size):
    angles = (np.arange(size) + rng.uniform(0, 0.9, size)) * 2 * np.pi / size
    return np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.1, 1, (size, 1))


def test_stars_in_any_plane():
    rng = np.random.default_rng(1)
    for _ in range(200):
        assert_covered(star(rng, rng.integers(4, 40)), Rotation.from_quat(rng.normal(size=4)))


@pytest.mark.parametrize(
    "outline",
    [
        [(0, 0), (2, 1), (0, 2), (1, 1)],
        [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (0, 1)],
        [(0, 0), (5, 0), (5, 3), (4, 3), (4, 1), (3, 1), (3, 3), (2, 3), (2, 1), (1, 1), (0, 3)],
        [(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)],
    ],
    ids=["dart", "corners along the sides", "comb", "hole joined to the outline"],
)
def test_hard_outlines_from_each_first_corner(outline):
    for start in range(len(outline)):
        assert_covered(np.roll(outline, start, axis=0))


def test_a_jagged_disc_of_many_corners():
    angles = np.linspace(0, 2 * np.pi, 100_000, endpoint=False)
    radii = 1 + 1e-4 * (np.arange(len(angles)) % 2)
    assert_covered(np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None])


@pytest.mark.parametrize("sizes", [[4, 4, 4], [3, 5, 4, 3, 4, 6], [5, 5]])
@pytest.mark.parametrize("form", ["obj", "off", "ply", "dae"])
def test_convex_polygons_give_trimeshs_triangles_in_its_order(tmp_path, form, sizes):
    points = [(np.cos(n), np.sin(n), z) for z, size in enumerate(sizes) for n in range(size)]
    polygons = np.split(np.arange(len(points)), np.cumsum(sizes)[:-1])
    path = tmp_path / f"a.{form}"
    path.write_bytes(getattr(writers, form)(points, polygons))
    if form == "off":  # trimesh fails on mixed polygons there, and would order them as in PLY
        (tmp_path / "a.ply").write_bytes(writers.ply(points, polygons))
    peer = tmp_path / "a.ply" if form == "off" else path
    (theirs,) = trimesh.load(peer, process=False, force="scene").geometry.values()
    ours = writers.triangles(mc.load(path))
    if form == "dae":  # trimesh rounds it to float32
        ours = ours.astype(np.float32)
    assert np.array_equal(ours, theirs.triangles)
