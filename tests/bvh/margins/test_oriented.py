"""The margins of the oriented boxes, against a running error analysis of the code itself."""

import numpy as np

from meshclash.bvh import relative_transform
from meshclash.bvh.layout import F32_ROUNDOFF
from meshclash.bvh.margins import collide
from meshclash.bvh.margins.oriented import ONE_TREE_ERROR, oriented_margin
from meshclash.bvh.oriented.boxes import OrientedBoxes, gap_along
from meshclash.kernel import lane_vectors
from oracles.running_error import TracedLane, trace_lanes

AXIS = 1.0, 1.0, 1.0


def rounded(value):
    return TracedLane(value, abs(value))


def largest_box(sign):
    """A box whose terms add up to 3 in each coordinate, each rounded once when it was stored."""
    return OrientedBoxes(*([rounded(sign * share)] * 3 for share in (0.3, 2.1, 0.3, 0.3)))


def share_used(a, b, error_bound):
    error = gap_along(TracedLane.nested(np.multiply(AXIS, 0.9)), a, b).error * F32_ROUNDOFF
    return error / oriented_margin(np.multiply(AXIS, 0.9), error_bound)


def test_the_margin_covers_two_boxes_of_one_tree(monkeypatch):
    trace_lanes(monkeypatch, lane_vectors, collide)
    assert 1 / 2 < share_used(largest_box(1), largest_box(-1), ONE_TREE_ERROR) < 1


def test_the_margin_covers_a_mapped_box(monkeypatch):
    trace_lanes(monkeypatch, lane_vectors, collide, relative_transform)
    for size in (0.01, 1, 100):
        relative = np.recarray(1, [("linear", object, (3, 3)), ("shift", object, 3)])[0]
        relative.linear[:], relative.shift[:] = rounded(size / 3), rounded(0.0)
        mapped = relative_transform.map_oriented_boxes(relative, largest_box(1))
        assert 1 / 4 < share_used(mapped, largest_box(-1), (8 * size + 2) * F32_ROUNDOFF) < 1
