"""Float32 lower bounds on the distance between two BVHs' boxes, for eight pairs at once.

A bound is the separation of the boxes' projections on one axis, in a `PairSpace`. It is valid for
any axis, so the axis only has to be a good guess. `margins/distance.py` derives its error.
"""

from meshclash.bvh.distance.oriented_slabs import Slabs, child_slabs, slab_at, support
from meshclash.bvh.distance.pair_space import BoxPair, PairSpace, to_local_axis
from meshclash.bvh.distance.traversal import ChildPairs
from meshclash.bvh.distance.triangle_triangle import axis_lengths
from meshclash.bvh.sat_filters import Boxes
from meshclash.kernel.arrays import Singles
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Vectors, dots
from meshclash.kernel.lanes import Lanes
from meshclash.kernel.poses import Pose, map_transposed, map_vector
from meshclash.kernel.vectors import ZERO, absolute, add, along, negated, sub


@inlined
def slabs_of(
    slabs_a: Singles, slabs_b: Singles, children: ChildPairs, offset_a: int, offset_b: int
) -> tuple[Slabs, Slabs]:
    """Return the slabs for the children of the pair at these offsets."""
    if children.in_a:
        return child_slabs(slabs_a, children.node), slab_at(slabs_b, offset_b)
    return slab_at(slabs_a, offset_a), child_slabs(slabs_b, children.node)


@inlined
def slab_bounds(
    space: PairSpace,
    boxes: tuple[Boxes, Boxes],
    slabs: tuple[Slabs, Slabs],
    between: Vectors,
    axis: Vectors,
) -> Lanes:
    """Return the separation along an axis of two boxes, each cut down by its slab."""
    supports = support(boxes[0], slabs[0], to_local_axis(space.a, axis))
    supports += support(boxes[1], slabs[1], to_local_axis(space.b, negated(axis)))
    return (dots(axis, between) - supports) / axis_lengths(axis)


@inlined
def guess_axis(space: PairSpace, cosines: Pose, boxes: BoxPair) -> Vectors:
    """Estimate the direction of the shortest vector from a's box to b's.

    Each of the boxes' six axes is weighted by the separation along it. A small multiple of the
    vector between the centres is added, so that overlapping boxes also get an axis and an order.
    """
    axes_a, axes_b = space.a.axes, space.b.axes
    radii_a = add(boxes.half_a, map_vector(cosines, boxes.half_b))
    radii_b = add(boxes.half_b, map_transposed(cosines, boxes.half_a))
    by_a = map_transposed(axes_a, _excess(map_vector(axes_a, boxes.between), radii_a))
    by_b = map_transposed(axes_b, _excess(map_vector(axes_b, boxes.between), radii_b))
    return along(add(by_a, by_b), boxes.between, 2.0**-10)


@inlined
def _excess(vector: Vectors, radii: Vectors) -> Vectors:
    """Return `vector - clamp(vector, -radii, radii)`, for lanes or scalars."""
    return along(vector, sub(absolute(add(vector, radii)), absolute(sub(vector, radii))), -0.5)


@inlined
def axis_cosines(space: PairSpace) -> Pose:
    """Return, in row i and column j, |cos| of the angle between a's axis i and b's axis j."""
    (x, y, z, _), axes = space.a.axes, space.b.axes
    rows = map_vector(axes, x), map_vector(axes, y), map_vector(axes, z)
    return Pose(absolute(rows[0]), absolute(rows[1]), absolute(rows[2]), ZERO)
