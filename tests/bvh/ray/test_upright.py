"""An upright tree must give the hits of the mesh's usual tree, to the last bit."""

import numpy as np
import pytest
import trimesh

import meshclash as mc
from oracles.rational import exact
from oracles.soups import SCALES_AND_OFFSETS, random_rotation

MANY, FEW = 1 << 15, 1 << 7


def tilted_tube(scale=1.0, offset=0.0):
    tube = trimesh.creation.annulus(0.5, 1, 6, sections=200)
    vertices = tube.vertices @ random_rotation(np.random.default_rng(0)) * scale + offset
    return mc.Mesh(np.r_[vertices, [[np.nan, np.inf, 0]]], tube.faces)


@pytest.mark.parametrize(("scale", "offset"), SCALES_AND_OFFSETS)
def test_rays_at_random_and_at_vertices(scale, offset):
    mesh, rng = tilted_tube(scale, offset), np.random.default_rng(1)
    targets = rng.uniform(*mesh.bounds, (MANY, 3))
    targets[::16] = rng.choice(mesh.vertices[:-1], MANY // 16)
    origins = targets + rng.normal(size=(MANY, 3)) * scale
    rays = origins, targets - origins
    assert mesh.bvh._target_for(MANY).handle is not mesh.bvh._target_for(FEW).handle
    pieces = list(zip(*(np.split(array, MANY // FEW) for array in rays)))
    for cast in mesh.raycast, mesh.raycast_all:
        hits, expected = cast(*rays), [cast(*piece) for piece in pieces]
        assert hits.hit.sum() > MANY // 10
        for field in "face", "t", "barycentric", "front":
            joined = np.concatenate([getattr(piece, field) for piece in expected])
            np.testing.assert_array_equal(getattr(hits, field), joined)
    assert np.array_equal(mesh.occluded(*rays), mesh.raycast(*rays).hit)


def test_small_batches_add_up():
    bvh = tilted_tube().bvh
    is_upright = [bvh._target_for(MANY // 4).handle is not bvh._handle for _ in range(5)]
    assert is_upright == [False, False, False, True, True]


def test_the_frame_is_found_and_its_drift_is_measured():
    mesh = tilted_tube(offset=1e6)
    _, (frame,), drift = mesh.bvh._target_for(MANY)
    axes, centre, vertices = frame[:3, :3], frame[:3, 3], mesh.vertices[:-1]
    turned = (vertices - centre) @ axes
    assert sorted(np.ptp(turned, axis=0)) == pytest.approx([2, 2, 6], abs=0.01)
    error = abs(exact(turned) @ exact(axes.T) + exact(centre) - exact(vertices)).max()
    assert error <= drift + 4 * 2**-53 * 1e6


def test_no_second_tree_is_built_where_it_would_not_help():
    shapes = trimesh.creation.icosphere(3), trimesh.creation.annulus(0.5, 1, 6, sections=200)
    point, empty = mc.Mesh(np.ones((3, 3)), [[0, 1, 2]]), mc.Mesh(np.empty((0, 3)), [])
    for mesh in *map(mc.Mesh.from_trimesh, shapes), point, empty:
        assert mesh.bvh._target_for(MANY).handle is mesh.bvh._handle
        assert mesh.occluded(np.full((MANY, 3), 9.0), [0, 0, 1]).sum() == 0
