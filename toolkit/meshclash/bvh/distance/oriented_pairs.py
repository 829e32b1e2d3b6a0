"""Pairs of oriented boxes in a `PairSpace`, and lower bounds on their distance.

Only trees of long slivers have such boxes (`bvh/oriented/`).
"""

from meshclash.bvh.distance.pair_space import Basis, PairSpace, to_pair_space
from meshclash.bvh.distance.traversal import ChildPairs
from meshclash.bvh.distance.triangle_triangle import axis_lengths, between_segments
from meshclash.bvh.layout import Tree
from meshclash.bvh.margins.oriented import EXTRA_DISTANCE_ERROR
from meshclash.bvh.oriented.boxes import (
    OrientedBoxes,
    child_oriented_boxes,
    gap_along,
    oriented_box_at,
    separating_axes,
)
from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.lane_vectors import splat3
from meshclash.kernel.lanes import Lanes, lane, maximum
from meshclash.kernel.vectors import ZERO, Vec3, scaled, sub


@inlined
def oriented_pairs(
    tree_a: Tree, tree_b: Tree, space: PairSpace, children: ChildPairs
) -> tuple[OrientedBoxes, OrientedBoxes]:
    if children.in_a:
        a = child_oriented_boxes(tree_a, children.node)
        b = oriented_box_at(tree_b, lane(children.offsets_b, 0))
    else:
        a = oriented_box_at(tree_a, lane(children.offsets_a, 0))
        b = child_oriented_boxes(tree_b, children.node)
    return _mapped(space.a, a, ZERO), _mapped(space.b, b, space.offset)


@inlined
def oriented_lower_bounds(a: OrientedBoxes, b: OrientedBoxes, hint: Vec3) -> Lanes:
    """Bound the distance along the shortest vector between the boxes' centre lines, and others.

    One of those is `hint`, which is a unit vector or zero.
    """
    offset = sub(sub(b.centre, b.length), sub(a.centre, a.length))
    shortest = between_segments(offset, scaled(a.length, 2.0), scaled(b.length, 2.0))
    bounds = gap_along(shortest, a, b) / axis_lengths(shortest)
    for axis in separating_axes(a, b) + (splat3(hint),):
        bounds = maximum(gap_along(axis, a, b) / axis_lengths(axis), bounds)
    return bounds - EXTRA_DISTANCE_ERROR


@compiled
def _mapped(basis: Basis, boxes: OrientedBoxes, origin: Vec3) -> OrientedBoxes:
    centre = to_pair_space(basis, (boxes.centre, boxes.centre, boxes.centre), origin)[0]
    length, width, height = to_pair_space(basis, (boxes.length, boxes.width, boxes.height), ZERO)
    return OrientedBoxes(centre, length, width, height)
