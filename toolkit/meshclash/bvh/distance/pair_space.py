"""A common space for two posed BVHs: world space, centred on the first tree and scaled uniformly.

A distance here, times `unit`, is a world distance. The scale makes every difference between a point
of one tree and a point of the other at most 1 in each coordinate, so float32 errors have a fixed
bound (`margins/distance.py`). A pose may shear, so a tree's box is a parallelepiped here.

The functions on boxes and triangles take float64 scalars as well as float32 lanes.
"""

from typing import NamedTuple

from meshclash.bvh.margins.distance import pair_space_error
from meshclash.bvh.sat_filters import Boxes
from meshclash.bvh.transform import BvhTransform, infinity_norm
from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.lane_vectors import Triangles, Vectors
from meshclash.kernel.lanes import Lanes
from meshclash.kernel.poses import Pose, map_transposed, map_vector
from meshclash.kernel.vectors import (
    ZERO,
    Vec3,
    absolute,
    add,
    dot,
    length,
    magnitude,
    scaled,
    sub,
    unit,
)


class Basis(NamedTuple):
    """One tree's three local axes, as vectors in the pair space."""

    axes: Pose  # each row is an axis, normalised
    lengths: Vec3  # the axes' lengths before that


class PairSpace(NamedTuple):
    a: Basis
    b: Basis
    offset: Vec3  # b's local origin; a's is at zero
    unit: float  # the world length of one unit of this space
    ratio: float  # converts a size in a's local space to b's
    error_bound: float  # how much the trees' stored coordinates can change a distance


class BoxPair(NamedTuple):
    between: Vectors  # from the centre of a's box to that of b's
    half_a: Vectors  # the half extents along each basis's normalised axes
    half_b: Vectors


@compiled
def make_pair_space(a: BvhTransform, b: BvhTransform, advance: Vec3) -> PairSpace:
    """Return the space of two trees, after `a` has moved by the world vector `advance`."""
    offset = sub(sub(b.to_world.shift, a.to_world.shift), advance)
    size_a, size_b = infinity_norm(a.to_world), infinity_norm(b.to_world)
    span = size_a + size_b + magnitude(offset)
    error_bound = pair_space_error(a, b, size_a + size_b) / span
    basis_a, basis_b = _basis(a.to_world, 1.0 / span), _basis(b.to_world, 1.0 / span)
    return PairSpace(basis_a, basis_b, scaled(offset, 1 / span), span, size_a / size_b, error_bound)


@inlined
def pair_boxes(space: PairSpace, a: Boxes, b: Boxes) -> BoxPair:
    """Map a box of each tree from its local space."""
    centre_a, half_a = _centre_and_half_extents(space.a, a)
    centre_b, half_b = _centre_and_half_extents(space.b, b)
    return BoxPair(add(sub(centre_b, centre_a), space.offset), half_a, half_b)


@inlined
def radii_along(space: PairSpace, boxes: BoxPair, axis: Vectors) -> Lanes:
    """Return the sum of the radii of the two boxes' projections on an axis."""
    radius_a = dot(absolute(map_vector(space.a.axes, axis)), boxes.half_a)
    return radius_a + dot(absolute(map_vector(space.b.axes, axis)), boxes.half_b)


@inlined
def to_local_axis(basis: Basis, axis: Vectors) -> Vectors:
    """Return the axis on which local vectors project as their images project on `axis`."""
    return _multiply(map_vector(basis.axes, axis), basis.lengths)


@inlined
def to_pair_space(basis: Basis, triangles: Triangles, origin: Vec3) -> Triangles:
    (x, y, z, _), lengths = basis
    axes = Pose(scaled(x, lengths[0]), scaled(y, lengths[1]), scaled(z, lengths[2]), ZERO)
    return (
        add(map_transposed(axes, triangles[0]), origin),
        add(map_transposed(axes, triangles[1]), origin),
        add(map_transposed(axes, triangles[2]), origin),
    )


@inlined
def _centre_and_half_extents(basis: Basis, boxes: Boxes) -> tuple[Vectors, Vectors]:
    low, high = boxes
    halved = scaled(basis.lengths, 0.5)
    centre = map_transposed(basis.axes, _multiply(add(low, high), halved))
    return centre, _multiply(sub(high, low), halved)


@inlined
def _multiply(a: Vectors, b: Vec3) -> Vectors:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@compiled
def _basis(to_world: Pose, factor: float) -> Basis:
    x = map_vector(to_world, (factor, 0.0, 0.0))
    y = map_vector(to_world, (0.0, factor, 0.0))
    z = map_vector(to_world, (0.0, 0.0, factor))
    return Basis(Pose(unit(x), unit(y), unit(z), ZERO), (length(x), length(y), length(z)))
