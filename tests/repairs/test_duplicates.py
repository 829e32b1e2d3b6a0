import numpy as np
import pytest

import meshclash as mc
from oracles.damage import faults, volume
from oracles.faults import ball, box, flipped, joined, of_triangles, square, triangles


def two_sided(mesh):
    return joined(mesh, flipped(mesh))


def test_a_two_sided_sheet_keeps_both_sides():
    leaf = two_sided(square())
    assert mc.repair(leaf).mesh is leaf
    mended = mc.repair(joined(leaf, leaf))
    assert sorted(mended.mesh.face_normals[:, 2]) == [-1, -1, 1, 1]


@pytest.mark.parametrize("first", [ball(), flipped(ball())])
def test_a_two_sided_solid_keeps_its_outside(first):
    mended = mc.repair(two_sided(first)).mesh
    assert not faults(mended)
    assert volume(mended) == pytest.approx(volume(ball()))


def test_a_reversed_copy_in_a_sheet_is_a_stray():
    mended = mc.repair(joined(square(), triangles(square())[0, ::-1]))
    assert mended.mesh.face_normals[:, 2].tolist() == [1, 1]


def test_the_wall_between_two_solids_goes():
    mirrored = flipped(of_triangles(triangles(box()) * [-1, 1, 1]))
    mended = mc.repair(joined(box(), mirrored))
    assert mended.changes == {"duplicate-face": 4}
    assert not faults(mended.mesh)
    assert volume(mended.mesh) == pytest.approx(2)


def test_a_pane_in_a_frame_stays():
    outline = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]) - [0.5, 0.5, 0]
    rings = [outline, 2 * outline + [0, 0, -1], 2 * outline + [0, 0, 1]]
    frame = [
        corners
        for p, q in zip(rings, rings[1:] + rings[:1])
        for k in range(4)
        for corners in ([p[k - 1], q[k], q[k - 1]], [p[k - 1], p[k], q[k]])
    ]
    window = joined(*frame, two_sided(square((-0.5, -0.5), (0.5, 0.5))))
    assert volume(window) > 0
    assert mc.repair(window).mesh is window
