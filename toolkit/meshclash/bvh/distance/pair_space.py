"""Two posed trees in one space that keeps the world's angles, so that lengths mean something.

Its origin is the first tree's, and its unit makes every coordinate at most 1. There a tree's box is
a parallelepiped. The functions on boxes and triangles take float64s as well as float32 lanes.
"""

from typing import NamedTuple

from meshclash.bvh.layout import F32_ROUNDOFF
from meshclash.bvh.sat_filters import Boxes
from meshclash.bvh.transform import MAP_ERROR, BvhTransform, infinity_norm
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

# Bounds the error of a difference of two heights, each some forty float32 roundings from exact.
PROJECTION_ERROR = 96 * F32_ROUNDOFF


class Basis(NamedTuple):
    """How one tree's frame stands."""

    axes: Pose  # its rows are the frame's axes, at length 1
    lengths: Vec3  # theirs


class PairSpace(NamedTuple):
    a: Basis
    b: Basis
    offset: Vec3  # where b's origin is
    unit: float  # in world units
    ratio: float  # takes a size in a's frame to b's
    error_bound: float  # how far the trees' coordinates may be from the world's


class BoxPair(NamedTuple):
    between: Vectors  # from a's centre to b's
    half_a: Vectors  # the half sides, along the stance's axes
    half_b: Vectors


@compiled
def make_pair_space(a: BvhTransform, b: BvhTransform, advance: Vec3) -> PairSpace:
    """With a moved by `advance`."""
    offset = sub(sub(b.to_world.shift, a.to_world.shift), advance)
    size_a, size_b = infinity_norm(a.to_world), infinity_norm(b.to_world)
    span = size_a + size_b + magnitude(offset)
    error_bound = 2 * F32_ROUNDOFF * (size_a + size_b) + MAP_ERROR * (a.world_size + b.world_size)
    stance_a, stance_b = _stance(a.to_world, 1.0 / span), _stance(b.to_world, 1.0 / span)
    return PairSpace(
        stance_a, stance_b, scaled(offset, 1 / span), span, size_a / size_b, error_bound / span
    )


@inlined
def pair_boxes(stage: PairSpace, a: Boxes, b: Boxes) -> BoxPair:
    centre_a, half_a = _centred(stage.a, a)
    centre_b, half_b = _centred(stage.b, b)
    return BoxPair(add(sub(centre_b, centre_a), stage.offset), half_a, half_b)


@inlined
def reach_along(stage: PairSpace, boxes: BoxPair, axis: Vectors) -> Lanes:
    """How far the two boxes together extend from their centres, in lengths of the axis."""
    reach_a = dot(absolute(map_vector(stage.a.axes, axis)), boxes.half_a)
    return reach_a + dot(absolute(map_vector(stage.b.axes, axis)), boxes.half_b)


@inlined
def axis_in_frame(stance: Basis, axis: Vectors) -> Vectors:
    """What gives the same heights to coordinates in the tree's frame."""
    return _times(map_vector(stance.axes, axis), stance.lengths)


@inlined
def to_pair_space(stance: Basis, triangles: Triangles, origin: Vec3) -> Triangles:
    (x, y, z, _), lengths = stance
    axes = Pose(scaled(x, lengths[0]), scaled(y, lengths[1]), scaled(z, lengths[2]), ZERO)
    return (
        add(map_transposed(axes, triangles[0]), origin),
        add(map_transposed(axes, triangles[1]), origin),
        add(map_transposed(axes, triangles[2]), origin),
    )


@inlined
def _centred(stance: Basis, boxes: Boxes) -> tuple[Vectors, Vectors]:
    low, high = boxes
    halved = scaled(stance.lengths, 0.5)
    centre = map_transposed(stance.axes, _times(add(low, high), halved))
    return centre, _times(sub(high, low), halved)


@inlined
def _times(a: Vectors, b: Vec3) -> Vectors:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@compiled
def _stance(to_world: Pose, factor: float) -> Basis:
    x = map_vector(to_world, (factor, 0.0, 0.0))
    y = map_vector(to_world, (0.0, factor, 0.0))
    z = map_vector(to_world, (0.0, 0.0, factor))
    return Basis(Pose(unit(x), unit(y), unit(z), ZERO), (length(x), length(y), length(z)))
