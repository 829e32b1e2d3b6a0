import numpy as np
import pytest

import meshclash as mc
from oracles.damage import faults, torus, volume
from oracles.faults import fan, flipped, of_triangles


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_any_share_of_a_solid_may_be_flipped(share):
    chosen = np.random.default_rng(0).random(len(torus().faces)) < share
    mended = mc.repair(flipped(torus(), chosen)).mesh
    assert not faults(mended)
    assert volume(mended) == pytest.approx(volume(torus()))


def test_a_sheet_follows_most_of_its_area():
    assert (mc.repair(flipped(fan(8), [0, 1, 5])).mesh.face_normals[:, 2] == 1).all()


def test_faces_that_lie_on_each_other_are_not_turned():
    overlap = of_triangles([[[0, 0, 0], [1, 0, 0], [x, 1, 0]] for x in (0, 1)])
    assert mc.repair(overlap).mesh is overlap
