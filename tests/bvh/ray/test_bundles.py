"""Bundles must give the hits of single rays, which `test_queries.py` checks, to the last bit."""

import numpy as np
import pytest
import trimesh

import meshclash as mc
from meshclash.bvh.ray.coherence import find_coherence
from oracles.soups import lattice_soup, random_rotation, unwelded

ROWS, ROW = 171, 193  # a picture that is large enough for bundles, and has no whole tiles
FEW = 8000  # too few for bundles


def picture(width=1.0):
    """Points of the plane z = 0, row by row."""
    x, y = np.meshgrid(np.linspace(-width, width, ROW), np.linspace(-width, width, ROWS))
    return np.stack([x.ravel(), y.ravel(), np.zeros(x.size)], axis=1)


def coherence_of(mesh, origins, directions):
    return find_coherence(mesh.bvh._as_target, np.atleast_2d(origins), np.atleast_2d(directions))


def cast_both_ways(mesh, origins, directions, t_max=np.inf, cull=False):
    assert coherence_of(mesh, origins, directions) is not None
    hits = mesh.raycast(origins, directions, t_max=t_max, cull_backfaces=cull)
    if not cull:
        assert np.array_equal(mesh.occluded(origins, directions, t_max=t_max), hits.hit)
    origins, directions = np.array(np.broadcast_arrays(origins, directions))
    limits = np.broadcast_to(t_max, len(origins))
    for start in range(0, len(origins), FEW):
        few = slice(start, start + FEW)
        alone = mesh.raycast(origins[few], directions[few], t_max=limits[few], cull_backfaces=cull)
        for field in "face", "t", "barycentric", "front":
            np.testing.assert_array_equal(getattr(hits, field)[few], getattr(alone, field))
    return hits


@pytest.fixture(scope="module")
def soup():
    rng = np.random.default_rng(0)
    return mc.Mesh(*unwelded(rng.uniform(-1, 1, (3000, 1, 3)) + rng.normal(0, 0.04, (3000, 3, 3))))


@pytest.mark.parametrize("distance", [0.2, 3, 1e9, 1e15])
@pytest.mark.parametrize("cull", [False, True])
def test_a_camera_inside_near_and_far(soup, distance, cull):
    turn = random_rotation(np.random.default_rng(1))
    eye, width = np.array([0, 0, distance]) @ turn, min(distance * 2, 1.5)
    targets = picture(width) @ turn
    if distance > 1e12:  # so far that the filters are useless, and every face is tested
        soup = mc.Mesh(soup.vertices * [8, 8, 1], soup.faces[:20])
    hits = cast_both_ways(soup, eye, targets - eye, cull=cull)
    assert 0 < hits.hit.mean() < 1


def test_each_ray_keeps_its_own_limit_and_bad_rays_spoil_no_others(soup):
    rng = np.random.default_rng(2)
    origins, directions = picture() + [0, 0, 2], np.tile([0.1, 0.0, -1.0], (ROWS * ROW, 1))
    origins[:, 2] -= rng.choice([0, 0.002], len(origins))
    origins[7::97, 0], directions[9::89], origins[11::83] = np.nan, 0.0, 1e30
    hits = cast_both_ways(soup, origins, directions, t_max=rng.uniform(0.5, 3, len(origins)))
    assert 0.1 < hits.hit.mean() < 0.9


def test_ties_between_faces_that_share_no_vertex_index():
    mesh = mc.Mesh(*unwelded(lattice_soup(np.random.default_rng(3), 40, size=4)))
    origins = np.round(picture(2.5) * 32) / 32 + [2, 2, 9]
    assert cast_both_ways(mesh, origins, [0, 0, -1]).hit.mean() > 0.3


@pytest.mark.parametrize("slope", [0, 0.25])
def test_a_ray_through_a_vertex_hits_the_lowest_face_around_it(slope):
    """A vertex is also a corner of boxes, and the outermost rays of a bundle only just touch."""
    rng = np.random.default_rng(4)
    vertices = np.round((picture() + rng.random((ROWS * ROW, 3)) * [0, 0, 0.01]) * 2**40) / 2**40
    cells = np.arange(ROWS * ROW).reshape(ROWS, ROW)[:-1, :-1].reshape(-1, 1, 1)
    faces = rng.permutation((cells + [[0, 1, ROW + 1], [0, ROW + 1, ROW]]).reshape(-1, 3))
    directions = np.round(picture(slope) * 2**30) / 2**30 - [0, 0, 1]
    hits = cast_both_ways(mc.Mesh(vertices, faces), vertices - directions, directions)
    assert np.array_equal(hits.face, np.unique(faces, return_index=True)[1] // 3)
    assert hits.t == pytest.approx(1, rel=1e-14)


def test_a_picture_is_traced_in_tiles_and_scattered_rays_alone():
    ball = mc.Mesh.from_trimesh(trimesh.creation.icosphere(4))
    eye = np.array([0.0, 0.0, 3.0])
    sequence = coherence_of(ball, eye, picture() - eye).sequence
    assert sequence[:6].tolist() == [0, ROW, 2 * ROW, 3 * ROW, 1, ROW + 1]
    assert np.array_equal(np.sort(sequence), np.arange(len(sequence)))
    assert coherence_of(ball, eye, np.random.default_rng(5).permutation(picture()) - eye) is None
    assert coherence_of(ball, eye, picture()[:FEW] - eye) is None
