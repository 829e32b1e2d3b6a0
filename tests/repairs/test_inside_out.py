import itertools

import pytest

import meshclash as mc
from oracles.damage import volume
from oracles.faults import box, flipped, joined, of_triangles, triangles


def nested(*signs):
    """Cubes of sides 6, 4 and 2 round one centre."""
    cubes = [box(-half, half) for half in (3, 2, 1)]
    return joined(*(cube if sign > 0 else flipped(cube) for cube, sign in zip(cubes, signs)))


@pytest.mark.parametrize(
    ("signs", "expected"),
    [
        ((1, -1), 216 - 64),
        ((-1, 1), 216 - 64),
        ((-1, -1), 216 - 64),
        ((1, 1), 216 + 64),
        ((1, -1, 1), 216 - 64 + 8),
        ((1, -1, -1), 216 - 64 + 8),
        ((-1, 1, -1), 216 - 64 + 8),
    ],
)
def test_cavities_and_islands(signs, expected):
    assert volume(mc.repair(nested(*signs)).mesh) == pytest.approx(expected)


@pytest.mark.parametrize("shift", [0.5, 1, 3])
def test_shells_that_overlap_or_share_a_corner_are_turned_alone(shift):
    for turns in itertools.product([slice(0), slice(None)], repeat=2):
        pair = joined(flipped(box(), turns[0]), flipped(box(shift, shift + 1), turns[1]))
        assert volume(mc.repair(pair).mesh) == pytest.approx(2)


def test_an_open_room_keeps_looking_inward():
    room = of_triangles(triangles(flipped(box()))[box().face_normals[:, 2] < 1])
    assert mc.repair(room).mesh is room
