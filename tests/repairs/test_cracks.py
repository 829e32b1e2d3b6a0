import numpy as np
import pytest

import meshclash as mc
from oracles.damage import faults, torus, volume
from oracles.faults import joined, of_triangles, square, triangles


@pytest.mark.parametrize("gap", [1e-9, 1e-6, 1e-5])
def test_a_soup_with_every_corner_out_of_place_is_welded(gap):
    noise = np.random.default_rng(0).uniform(-gap, gap, triangles(torus()).shape)
    mended = mc.repair(of_triangles(triangles(torus()) + noise))
    assert set(mended.changes) == {"hairline-crack"}
    assert (len(mended.mesh.vertices), faults(mended.mesh)) == (24 * 12, set())
    assert volume(mended.mesh) == pytest.approx(volume(torus()), rel=1e-5)


def test_a_decal_is_not_welded_to_its_wall():
    layers = joined(square(), square(z=5e-6))
    assert mc.repair(layers).mesh is layers


def test_staggered_t_junctions_are_closed():
    bricks = joined(square((0, 0), (2, 1)), square((1, 1), (3, 2)))
    mended = mc.repair(bricks)
    assert (mended.changes, faults(mended.mesh)) == ({"t-junction": 2}, {"open-boundary"})


def test_a_search_for_t_junctions_that_is_too_large_is_skipped_aloud():
    straws = of_triangles(np.random.default_rng(0).normal(size=(12000, 3, 3)))
    mended = mc.repair(straws, max_hole=0)
    assert mended.mesh is straws and str(mended).startswith("T-junctions were left")
