import numpy as np
import pytest
import trimesh

import meshclash as mc
from oracles.damage import block, faults, torus, volume
from oracles.faults import ball, box, fan, joined, of_triangles, square, triangles


def without(mesh, faces):
    return of_triangles(np.delete(triangles(mesh), faces, axis=0))


def grown(mesh, seed, size):
    """A ragged group of faces, joined by edges."""
    random, pairs = np.random.default_rng(seed), mesh.to_trimesh().face_adjacency
    chosen = [random.integers(len(mesh.faces))]
    while len(chosen) < size:
        border = pairs[np.isin(pairs, chosen).sum(axis=1) == 1]
        chosen.append(random.choice(np.setdiff1d(border, chosen)))
    return chosen


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("make", [torus, block])
def test_a_concave_hole_in_a_curved_or_creased_surface(make, seed):
    sound = make()
    mended = mc.repair(without(sound, grown(sound, seed, 2 + seed)))
    assert set(mended.changes) == {"open-boundary"}
    assert not faults(mended.mesh)
    assert volume(mended.mesh) == pytest.approx(volume(sound), rel=2e-3)


def test_a_hole_across_an_edge_keeps_the_edge():
    solid = block().to_trimesh()
    for pair in solid.face_adjacency[solid.face_adjacency_angles > 1][::8]:
        assert volume(mc.repair(without(block(), pair)).mesh) == pytest.approx(6, rel=1e-12)


def test_holes_that_touch_at_vertices_are_filled_apart():
    random = np.random.default_rng(0)
    mended = mc.repair(without(torus(), random.choice(len(torus().faces), 50, replace=False)))
    assert not faults(mended.mesh)


@pytest.mark.parametrize("face", range(12))
def test_a_box_gets_its_missing_triangle_back(face):
    assert volume(mc.repair(without(box(0, [1, 4, 9]), [face])).mesh) == pytest.approx(36)


def pipe(length):
    solid = mc.Mesh.from_trimesh(trimesh.creation.cylinder(1, length))
    return without(solid, np.abs(solid.face_normals[:, 2]) > 0.5)


def wall_with_a_window():
    cells = [(x, y) for x in range(9) for y in range(9) if (x, y) != (4, 4)]
    return joined(*(square(cell, np.add(cell, 1)) for cell in cells))


OPEN = {
    "triangle": without(square(), [0]),
    "disc": fan(12),
    "dome": without(ball(), ball().face_normals[:, 2] < 0),
    "bowl": without(ball(), ball().face_normals[:, 2] > 0.8),
    "open box": without(box(), box().face_normals[:, 2] > 0),
    "short pipe": pipe(2),
    "long pipe": pipe(200),
    "wall with a window": wall_with_a_window(),
}


@pytest.mark.parametrize("name", OPEN)
def test_an_opening_that_was_meant_stays(name):
    assert mc.repair(OPEN[name]).mesh is OPEN[name]


def test_max_hole_lets_a_large_one_be_filled():
    assert not faults(mc.repair(OPEN["open box"], max_hole=0.25).mesh)


def test_a_hole_that_something_passes_through_stays():
    middle = triangles(ball())[0].mean(axis=0)
    pierced = joined(without(ball(), [0]), box(middle - 0.01, middle + 0.01))
    assert mc.repair(pierced).mesh is pierced
