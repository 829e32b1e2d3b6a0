import numpy as np
import pytest

import meshclash as mc
from oracles.damage import faults, torus, volume
from oracles.faults import fan, flipped, joined, of_triangles, square, triangles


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


def test_a_wall_on_the_edge_of_a_floor_may_look_away():
    floor = square((0, 0), (2, 4))
    wall = of_triangles(triangles(square((0, 0), (1, 4)))[:, :, ::-1])
    corner = joined(floor, wall)
    assert "inconsistent-winding" in faults(corner)
    assert mc.repair(corner).mesh is corner


@pytest.mark.parametrize("name", ["track-straight.glb", "vehicle-truck-green.glb"])
def test_no_visible_face_of_a_game_model_is_turned_away(corpus, name):
    random = np.random.default_rng(0)
    for part in mc.load(corpus / "kenney" / name):
        targets, directions = (
            random.uniform(*part.mesh.bounds, (4000, 3)),
            random.normal(size=(4000, 3)),
        )
        before, after = (
            (mesh.raycast(targets - 100 * directions, directions).normal * directions).sum(axis=1)
            for mesh in (part.mesh, mc.repair(part.mesh).mesh)
        )
        assert not ((before < 0) & (after > 0)).any()
