from itertools import pairwise

import numpy as np
import pytest

import meshclash as mc
from oracles.damage import faults, volume
from oracles.faults import box, joined, of_triangles, triangles


@pytest.mark.parametrize("pieces", [2, 4, 8])
def test_slivers_that_close_t_junctions_leave_no_slit(pieces):
    a, b, c = triangles(box())[0]
    points = np.linspace(a, b, pieces + 1)
    split = [[p, q, c] for p, q in pairwise(points)]
    slivers = [[a, q, p] for p, q in pairwise(points[1:])]
    mended = mc.repair(joined(of_triangles(triangles(box())[1:]), *split, *slivers))
    assert mended.changes == {"degenerate-face": pieces - 1}
    assert not faults(mended.mesh)
    assert volume(mended.mesh) == pytest.approx(1)


@pytest.mark.parametrize("name", ["cube_gears.3mf", "heartgears.3mf"])
def test_a_closed_real_mesh_stays_closed(corpus, name):
    for mesh in {part.mesh for part in mc.load(corpus / name)}:
        assert "open-boundary" not in faults(mc.repair(mesh).mesh)
