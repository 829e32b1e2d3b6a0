import numpy as np
import pytest

import meshclash as mc
from meshclash.broadphase import rows
from oracles.boxes import all_pairs, random_boxes

METHODS = ["tree", "sweep", "grid"]


def distributions():
    rng = np.random.default_rng(1)
    even = random_boxes(rng, 2200, 0.08)
    some = even[:400]
    lattice = np.sort(rng.integers(-6, 6, (400, 1, 3)) + rng.integers(0, 3, (400, 2, 3)), axis=1)
    return {
        "none": even[:0],
        "one": even[:1],
        "two": lattice[[0, 0]],
        "even": even,
        "touching and flat": lattice,
        "points": lattice[:, [0, 0]],
        "all at the origin": 0 * some,
        "identical": even[[0] * 300],
        "huge among small": np.concatenate([some, [[[-1e90] * 3, [1e90] * 3]], some[:5] * 50 - 9]),
        "every size": (some - 0.1) * 10.0 ** rng.uniform(-80, 80, (400, 1, 1)),
        "far from the origin": lattice + 2.0**52,
        "an outlier": np.concatenate([some, some[:1] + 1e30]),
        "closer than float32 can tell": np.sort(lattice + rng.normal(0, 1e-12, lattice.shape), 1),
        "clusters far apart": np.concatenate([some + shift for shift in (0, 1e7, -1e14)]),
        "needles": some + np.eye(3)[rng.integers(3, size=400), None] * [[0], [0.9]],
        **{f"{count} boxes": lattice[:count] // 3 for count in (8, 9, 64, 65)},
        "denormal": lattice * 5e-324,
    }


@pytest.mark.parametrize(("name", "boxes"), distributions().items(), ids=distributions())
def test_all_methods_agree_with_brute_force(name, boxes):
    expected = all_pairs(boxes)
    for method in METHODS:
        assert np.array_equal(mc.overlapping_pairs(boxes, method), expected), method


@pytest.mark.parametrize("method", METHODS)
def test_an_answer_too_big_to_hold_is_refused(method, monkeypatch):
    monkeypatch.setattr(rows, "MAX_ROWS", 1000)
    with pytest.raises(mc.ArgumentError, match="more than 1,000 rows"):
        mc.overlapping_pairs(np.zeros((100, 2, 3)), method)


def test_bad_arguments():
    with pytest.raises(mc.ArgumentError, match="'octree'"):
        mc.overlapping_pairs([], "octree")
    with pytest.raises(mc.ArgumentError, match=r"bounds\[1\] is inverted"):
        mc.overlapping_pairs([[[0, 0, 0], [1, 1, 1]], [[0, 2, 0], [1, 1, 1]]], "grid")
