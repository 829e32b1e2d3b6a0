"""The error margins of the search along a path. The notation is that of `bvh/margins/`."""

from meshclash.bvh.layout import F32_ROUNDOFF
from meshclash.bvh.transform import infinity_norm
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.arrays import Floats, Records
from meshclash.kernel.jit import inlined, out_of_line
from meshclash.kernel.poses import Pose
from meshclash.kernel.vectors import length, magnitude
from meshclash.motion.kinematics import GROUND, vector_of

# The float32 filters compare a separation, less a point's travel along the axis n, with a cutoff.
#
# The separation's own error is at most 46.9 u (`PROJECTION_ERROR`). Subtracting the travel adds one
# rounding of at most sqrt(3) u between boxes. Between triangles it adds one to a count of 9, which
# stays below that of the boxes. That makes 48.7 u.
#
# The travel comes from two affine maps, whose norms and translations add up to N. In units of
# u |n|_1 N, a term passes through at most 14 roundings: its matrix entry (1), the product with the
# transposed map or with the vertex (4), a box's centre or extent (1), a dot product (3), and the
# arithmetic up to the comparison (5). The stored vertex adds 0.87. With |n|_1 <= sqrt(3) |n|, and
# 4 u of a quotient of at most sqrt(3) N for the division by the length, that makes 32.7 u N.
_SEPARATION_ERROR = 50 * F32_ROUNDOFF
_TRAVEL_ERROR = 34 * F32_ROUNDOFF

# The hinge filter compares heights and radii. A comparison's two vertices have lengths that add
# up to at most sqrt(3), and errors in proportion. In units of u times such a length:
#
#     5  the vertex (`to_pair_space`)
#     4  its height: the direction is rounded, and the dot product has three terms
#     3  its radial part: the rounded direction again, a product and a difference
#     1  the difference from the axis's point
#     7  its radius: a dot product (3), and at most the length of a vector (3) and a division (1)
#     1  the comparison's difference
#    --
#    21  and 21 sqrt(3) = 36.4
#
# The axis's point is rounded once and takes the last three steps, for both vertices: 20 in all.
_HINGE_ERROR = 38 * F32_ROUNDOFF
_HINGE_POINT_ERROR = 21 * F32_ROUNDOFF

# One joint's motion has entries that are off by at most 12 eps: 4 because the axis is of unit
# length only to rounding, 2 for the sine or cosine, and 6 for Rodrigues' formula. As a norm that is
# 36 eps, and it acts on a vector from the joint's point, of length at most 2 S, where S bounds the
# distance of any point in the calculation from the origin. Its translation and its composition with
# the other joints add 4 sqrt(3) eps S each. That makes 86 eps S for each joint.
_JOINT_ERROR = 86 * EPSILON
# A joint's amount has 3 roundings at each end of the path and 3 more in between, each of at most
# the sum of its terms' magnitudes. An error in an angle acts on at most 2 S.
_AMOUNT_ERROR = 18 * EPSILON
# A parabola weighs three poses by at most 1.25 in all. The poses of `Scene.posed`, which a caller
# may compare with, have the same errors again.
_POSES = 2.25
# The vertices, their parabolas and their projections take fewer than 32 further roundings, of
# coordinates that are at most 2 S.
_FACE_ERROR = 112 * EPSILON


@inlined
def filter_error(chord: Pose, bend: Pose) -> float:
    """Bound the float32 filters' error, given the two maps of the travel, in a pair space."""
    norms = infinity_norm(chord) + infinity_norm(bend)
    return _SEPARATION_ERROR + _TRAVEL_ERROR * (
        norms + magnitude(chord.shift) + magnitude(bend.shift)
    )


@inlined
def hinge_error(axis_distance: float) -> float:
    """Bound the hinge filter's error, given how far the axis is from the pair space's origin."""
    return _HINGE_ERROR + _HINGE_POINT_ERROR * axis_distance


@out_of_line
def float64_error(
    links: Records, ends: tuple[int, int], start: Floats, end: Floats, extent: float
) -> float:
    """Bound what rounding does to a distance between bodies on two links, along a path.

    `extent` bounds the distance of their vertices from the origin, as the scene stands. A turn adds
    at most twice the distance of its joint's point to that, and a slide adds its length.
    """
    relative = 0.0
    for index in ends:
        while index != GROUND:
            link = links[index]
            leader = max(abs(start[link.column]), abs(end[link.column]))
            terms = abs(link.multiplier) * leader + abs(link.offset) + abs(link.value)
            if link.turns:
                extent += 2 * length(vector_of(link.point))
                relative += _JOINT_ERROR + _AMOUNT_ERROR * terms
            else:
                extent += terms
                relative += _JOINT_ERROR + _AMOUNT_ERROR
            index = link.parent
    return (_POSES * relative + _FACE_ERROR) * extent
