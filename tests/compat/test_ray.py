import pickle

import numpy as np
import pytest
import trimesh

from meshclash.compat import RayMeshIntersector


def rays_at(mesh, count):
    rng = np.random.default_rng(0)
    origins = mesh.bounds.mean(axis=0) + rng.normal(size=(count, 3)) * mesh.scale
    return origins, (rng.uniform(*mesh.bounds, (count, 3)) - origins) / mesh.scale


@pytest.mark.parametrize("name", ["spot.obj", "plate_holes.stl", "featuretype.ply"])
def test_matches_trimesh(corpus, name):
    pytest.importorskip("rtree")
    mesh = trimesh.load_mesh(corpus / name)
    ours, theirs = RayMeshIntersector(mesh), trimesh.ray.ray_triangle.RayMeshIntersector(mesh)
    rays = rays_at(mesh, 200)
    for method in ("intersects_first", "intersects_any"):
        found, expected = getattr(ours, method)(*rays), getattr(theirs, method)(*rays)
        np.testing.assert_array_equal(found, expected, strict=True)
    for many in (True, False):
        found, expected = (
            [column[np.lexsort(columns[1:])] for column in columns]
            for columns in (
                x.intersects_location(*rays, multiple_hits=many) for x in (ours, theirs)
            )
        )
        assert len(found[0]) > 50
        np.testing.assert_allclose(found[0], expected[0], atol=1e-9 * mesh.scale)
        np.testing.assert_array_equal(found[1:], expected[1:], strict=True)
    points = np.random.default_rng(1).uniform(*mesh.bounds, (200, 3))
    np.testing.assert_array_equal(ours.contains_points(points), theirs.contains_points(points))


def test_serves_as_mesh_ray_and_follows_edits():
    mesh = trimesh.creation.box()
    mesh.ray = RayMeshIntersector(mesh)
    assert mesh.contains([[0, 0, 0], [3, 0, 0]]).tolist() == [True, False]
    mesh.apply_translation([3, 0, 0])
    assert mesh.contains([[0, 0, 0], [3, 0, 0]]).tolist() == [False, True]
    mesh.vertices[:, 0] -= 3
    assert trimesh.proximity.longest_ray(mesh, [[0, 0.1, 0]], [[1, 0, 0]]) == pytest.approx([0.5])
    restored = pickle.loads(pickle.dumps(mesh))
    assert restored.ray.mesh is restored and restored.contains([[0, 0, 0]]).all()


def test_the_forms_of_the_answers():
    ray = RayMeshIntersector(trimesh.creation.box())
    origins, directions = [[0, 0, -2], [5, 0, 0], [0, 0, 0]], [[0, 0, 1]] * 3
    locations, index_ray, _ = ray.intersects_location(origins, directions)
    assert locations[:, 2].tolist() == [-0.5, 0.5, 0.5] and index_ray.tolist() == [0, 0, 2]
    assert locations.flags.writeable and ray.intersects_any(origins, directions).flags.writeable
    assert ray.intersects_id(origins, directions, max_hits=1)[1].tolist() == [0, 2]
    missed = ray.intersects_location(origins[1:2], directions[1:2])
    assert [column.shape for column in missed] == [(0, 3), (0,), (0,)]


def test_bad_arguments():
    with pytest.raises(ValueError, match="geometry must be a trimesh"):
        RayMeshIntersector(trimesh.Scene())
    ray = RayMeshIntersector(trimesh.creation.box())
    with pytest.raises(ValueError, match="ray_origins must have shape"):
        ray.intersects_any([[0, 0]], [[0, 0, 1]])
    with pytest.raises(ValueError, match="max_hits must be"):
        ray.intersects_id([[0, 0, 0]], [[0, 0, 1]], max_hits=-1)
