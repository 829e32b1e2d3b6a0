import numpy as np
import pytest

import meshclash as mc
from oracles.convex import pose
from oracles.pairs import affine_poses, box, joined
from oracles.points import lumpy_ball

SQUARE = mc.Mesh([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [[0, 1, 2], [0, 2, 3]])


def length(curves):
    return sum(np.linalg.norm(np.diff(curve, axis=0), axis=1).sum() for curve in curves)


def is_closed(curve):
    return len(curve) > 3 and (curve[0] == curve[-1]).all()


@pytest.mark.parametrize("origin", [0, 1e6])
def test_closed_surfaces_cross_in_closed_curves(origin):
    mesh, offset = mc.Mesh(*lumpy_ball(3)), pose(np.full(3, origin))
    poses = offset @ affine_poses(np.random.default_rng(0), 20, 0.5)
    found = mc.contacts(mesh, mesh, offset, poses)
    assert len(found.curves) >= 15 and all(map(is_closed, found.curves))
    for index in range(len(poses)):
        own = [curve for curve, at in zip(found.curves, found.curve_pose) if at == index]
        assert length(own) == pytest.approx(length(found.segments[found.pose == index]))


def test_a_pin_through_a_plate_gives_two_loops():
    curves = mc.contacts(box((-1, -1, -4), (1, 1, 4), 2), box((-4, -4, 0), (4, 4, 1), 3)).curves
    assert sorted(curve[0, 2] for curve in curves) == [0, 1]
    assert all(is_closed(curve) and length([curve]) == pytest.approx(8) for curve in curves)


def test_sheets_cross_in_an_open_curve():
    upright = pose((-0.25, 0.5, -0.5), [[1, 0, 0], [0, 0, 1], [0, 1, 0]])
    (curve,) = mc.contacts(SQUARE, SQUARE, None, upright).curves
    assert sorted(curve[[0, -1], 0]) == [0, 0.75] and length([curve]) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("a", "b", "shift", "perimeter"),
    [
        (SQUARE, SQUARE, (0.25, 0.5, 0), 2.5),
        (SQUARE, SQUARE, (0, 0, 0), 4),
        (box(0, 1, 1), box(0, 1, 2), (0.3, 0.3, 1), 2.8),
        (box(0, 1, 1), box(0, 1, 2), (0, 0, 1), 4),
    ],
)
def test_a_shared_area_gives_its_outline(a, b, shift, perimeter):
    (curve,) = mc.contacts(a, b, None, pose(shift)).curves
    assert is_closed(curve) and length([curve]) == pytest.approx(perimeter)


def test_no_contact_and_a_lone_point_make_no_curve():
    cube = box(0, 1)
    found = mc.contacts(cube, cube, None, [pose((5, 0, 0)), pose((1, 1, 1)), pose((-1, -1, -1))])
    assert len(found) and found.curves == []
    assert mc.contacts(cube, cube, None, pose((5, 0, 0))).curves == []


@pytest.mark.parametrize("name", ["spot.obj", "tray_bottom.stl", "featuretype.ply"])
def test_curves_on_real_models_close(corpus, name):
    mesh = mc.load(corpus / name).parts[0].mesh
    centred = pose(-mesh.bounds.mean(axis=0))
    poses = affine_poses(np.random.default_rng(1), 12, np.ptp(mesh.bounds) / 20) @ centred
    curves = mc.contacts(mesh, mesh, centred, poses).curves
    assert len(curves) >= 10 and all(map(is_closed, curves))


def test_curves_end_where_they_branch():
    crossed = joined(box((-2, -1, -1), (2, 1, 1), 2), box((-1, -2, -1), (1, 2, 1), 2))
    curves = mc.contacts(crossed, SQUARE, None, pose((-5, -5, 0), np.eye(3) * 10)).curves
    ends = np.concatenate([curve[[0, -1]] for curve in curves])
    assert len(curves) == 8 and length(curves) == pytest.approx(24)
    np.testing.assert_allclose(np.abs(ends), [[1, 1, 0]] * 16)
