import numpy as np
import pytest
import trimesh

import meshclash as mc
from meshclash.bvh.layout import MAX_DEPTH
from oracles.soups import unwelded

SHAPES = {
    "random": lambda rng, n: rng.normal(size=(n, 1, 3)) + rng.normal(size=(n, 3, 3)) * 0.05,
    "identical": lambda rng, n: np.tile(rng.normal(size=(1, 3, 3)), (n, 1, 1)),
    "one point": lambda rng, n: np.ones((n, 3, 3)),
    "along a line": lambda rng, n: rng.normal(size=(n, 1, 1)) * np.ones((3, 1)) * (1, 0, 0),
    "ever smaller": lambda rng, n: (
        rng.normal(size=(n, 3, 3)) * np.logspace(0, -60, n)[:, None, None]
    ),
}


@pytest.mark.parametrize("count", [1, 8, 9, 65, 3000, 70_000])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_tree_is_valid(shape, count):
    bvh = mc.Mesh(*unwelded(SHAPES[shape](np.random.default_rng(0), count))).bvh
    bvh.validate()
    assert np.array_equal(np.sort(bvh._storage.order[:count]), np.arange(count))
    assert 1 <= bvh.depth < MAX_DEPTH
    assert len(bvh.boxes(bvh.depth)) == bvh.statistics.leaves >= count / 8


def test_the_boxes_of_each_depth_cover_the_mesh():
    triangles = SHAPES["random"](np.random.default_rng(1), 1000) + 100
    mesh = mc.Mesh(*unwelded(triangles))
    low, high = triangles.min(axis=1)[:, None], triangles.max(axis=1)[:, None]
    assert mesh.bvh.boxes(0)[0] == pytest.approx(mesh.bounds, abs=1e-6)
    for depth in range(mesh.bvh.depth + 2):
        boxes = mesh.bvh.boxes(depth)
        assert ((boxes[:, 0] <= low) & (high <= boxes[:, 1])).all(axis=2).any(axis=1).all()
    with pytest.raises(mc.ArgumentError, match="depth must be"):
        mesh.bvh.boxes(-1)


def test_a_tree_takes_at_most_64_bytes_a_face():
    statistics = mc.Mesh.from_trimesh(trimesh.creation.icosphere(6)).bvh.statistics
    assert statistics.bytes <= 64 * statistics.faces == 64 * 81_920


def test_a_ray_visits_the_boxes_up_to_its_hit():
    mesh = mc.Mesh.from_trimesh(trimesh.creation.icosphere(4))
    origin, direction = [0.1, 0.2, 5], [0, 0, -1]
    boxes, point = mesh.bvh.visited(origin, direction), mesh.raycast(origin, direction).point
    assert ((boxes[:, 0, :2] <= point[:2]) & (point[:2] <= boxes[:, 1, :2])).all()
    assert boxes[:, 1, 2].min() >= point[2]
    assert len(boxes) >= mesh.bvh.depth
    assert mesh.bvh.visited([3, 0, 5], direction).shape == (0, 2, 3)
