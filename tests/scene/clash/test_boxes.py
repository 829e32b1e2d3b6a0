"""What boxes prove about a pair, against the parts' vertices and against the full search."""

import itertools

import numpy as np
import pytest

import meshclash as mc
from meshclash.scene.clash import classify, pair
from meshclash.scene.clash.boxes import BoxBounds, box_bounds
from oracles.assemblies import (
    box,
    clash_of,
    finer,
    joined,
    moved,
    rigid_motion,
    shaft,
    translation,
)


def blocks(seed, count=24):
    """Boxes, sheets and parts of two boxes on a coarse grid, so that many are flush."""
    rng = np.random.default_rng(seed)

    def block():
        low = rng.integers(0, 4, 3)
        return box(low, low + rng.integers(1, 4, 3))

    def sheet():
        whole = block()
        return mc.Mesh(whole.vertices, whole.faces[whole.face_normals[:, rng.integers(3)] > 0.5])

    makers = itertools.cycle([block, sheet, block, lambda: joined(block(), block())])
    nudges = rng.choice([0, 0, 1e-9, 0.004, -0.03], (count, 3))
    return [mc.Part(f"p{i}", next(makers)(), translation(*nudges[i])) for i in range(count)]


@pytest.mark.parametrize("seed, tolerance", [(0, None), (1, 0.01), (2, 0.01), (3, 0.5)])
def test_the_boxes_change_no_verdict(seed, tolerance, monkeypatch):
    pose = rigid_motion(np.random.default_rng(seed), 100) if seed % 2 else None
    scene = mc.Scene(blocks(seed)).transformed(pose)
    quick = {(c.a, c.b): c for c in scene.clashes(tolerance, 0.02)}
    monkeypatch.setattr(classify, "box_bounds", lambda _, __, pairs: [BoxBounds()] * len(pairs))
    full = {(c.a, c.b): c for c in mc.Scene(scene.parts).clashes(tolerance, 0.02)}
    assert {key: c.kind for key, c in quick.items()} == {key: c.kind for key, c in full.items()}
    assert {"touching", "overlapping"} <= {clash.kind for clash in full.values()}
    for key, clash in full.items():
        assert quick[key].gap == pytest.approx(clash.gap, abs=1e-12)
        # The search alone may miss the largest ball, or take sheets that meet at an edge to cross.
        if any(len(scene[name].mesh.faces) > 2 for name in key):
            assert quick[key].depth >= clash.depth - 1e-9


def test_the_bounds_hold_under_scale_and_shear():
    rng, count = np.random.default_rng(0), 200
    clouds = rng.normal(size=(count, 6, 3))
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3] = rng.normal(size=(count, 3, 4)) * [1, 1, 0.1, 3]
    boxes = np.stack([clouds.min(axis=1), clouds.max(axis=1)], axis=1)
    pairs = np.arange(count).reshape(-1, 2)
    found = box_bounds(boxes, poses, pairs)
    hulls = [mc.Hull(each @ pose[:3, :3].T + pose[:3, 3]) for each, pose in zip(clouds, poses)]
    for (a, b), bounds in zip(pairs, found):
        closest = mc.gjk.distance(hulls[a], hulls[b])
        assert closest.depth - closest.distance <= bounds.penetration + 1e-9
        points = clouds[a] @ poses[a, :3, :3].T + poses[a, :3, 3]
        furthest = max(mc.gjk.distance(mc.Hull([point]), hulls[b]).distance for point in points)
        assert bounds.a_sticks_out <= furthest + 1e-9
    assert min(each.penetration for each in found) < 0 < max(each.a_sticks_out for each in found)


@pytest.mark.parametrize("height, kind", [(2, "touching"), (1.9, "overlapping")])
def test_parts_that_meet_in_a_side_of_their_boxes_need_no_contacts(height, kind, monkeypatch):
    monkeypatch.delattr(pair, "pairs_between")
    pose = rigid_motion(np.random.default_rng(0), 10)
    clash = clash_of(shaft(1, 2), shaft(1, 2), pose, pose @ translation(0, 0, height))
    assert (clash.kind, clash.depth) == (kind, pytest.approx(2 - height))


def test_a_contact_has_its_point_in_the_middle():
    clash = clash_of(box([0, 0, 0], [4, 4, 1]), box([1, 1, 1], [2, 3, 2]))
    assert clash.point.tolist() == pytest.approx([1.5, 2, 1])


def test_a_large_part_is_trimmed_where_the_other_reaches_it():
    layers = joined(*(finer(box([0, 0, z], [9, 9, z + 0.5]), 2) for z in (0, 0.5)))
    rod = moved(shaft(0.4, 20), (4, 4, 0.5), (0.3, 0, 0))
    clash = clash_of(layers, rod)
    assert clash.depth == pytest.approx(0.8, rel=0.01)
