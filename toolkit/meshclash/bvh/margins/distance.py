"""The error margins of the distance search and the shape cast.

Both work in a `PairSpace`, where the two trees' local coordinates p and q map to A p and B q + o.
That space is scaled so that |A| + |B| + |o| = 1. Every term of a projection on an axis n belongs to
one of those three, so the magnitudes of all its terms add up to at most |n|_1, the 1-norm of n. If
no term passes through more than k roundings, the error is at most k u |n|_1. A float64 is rounded
once more when it is combined with float32 lanes. The rest of the notation is in `__init__.py`.

An axis has no error, since any vector is a valid axis. A box has the centre c and the half extents
h, with |c_j| + h_j <= 1. These counts of roundings are used below:

    9  the vector between two boxes' centres (`pair_boxes`): min + max; the basis length and its
       product; the basis axis and its product; two sums; b - a; the sum with o
    5  a vertex (`to_pair_space`): the matrix entry and its product; two sums; the sum with o
    6  an axis taken to a tree's local space (`to_local_axis`): the basis axis and its product; two
       sums; the basis length and its product
"""

from meshclash.bvh.layout import F32_ROUNDOFF
from meshclash.bvh.margins.transform import MAP_ERROR
from meshclash.bvh.transform import BvhTransform
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.jit import inlined

# Storing a vertex moves each local coordinate by at most u / 2, and so the vertex by at most
# sqrt(3) u / 2 = 0.87 u. A map with the infinity norm N makes that 0.87 u N.
STORED_VERTEX_ERROR = F32_ROUNDOFF

# What a slab's half thickness is padded by, so that it holds every stored vertex x. The slab's
# normal k is the rounded unit vector that is stored, so |k|_1 <= sqrt(3). In units of u |k|_1:
#
#     3  k . x is a dot product of three terms
#     1  k . c is taken with the unrounded normal, and the offset and the half thickness are rounded
#        when they are stored; the first error scales with c and the other two with h
#    --
#     4  and 4 sqrt(3) = 6.93
SLAB_PADDING = 7 * F32_ROUNDOFF

# The error of a lower bound on a distance: a separation along n, divided by the length of n.
#
# Between two boxes with slabs, in units of u |n|_1:
#
#    13    a term of c: the vector between the centres (9), its dot product with n (3), and the
#          subtraction of the supports (1). A term of h has only 9: the local axis m (6), the last
#          sum in a support (1), the sum of the two supports (1), and the same subtraction (1).
#    10.1  the rest of `support`, which splits m into s k + r. That holds for any s, so s has no
#          error. The terms in s have 3 roundings: s k, the product with the slab's offset or half
#          thickness, and a sum. Those in r have 5: r itself, h, and their dot product (3). Since
#          s^2 + r . r = m . m and h . h <= 3, that is at most sqrt(3) sqrt(3^2 + 5^2).
#    ----
#    23.1
#
# Between two triangles it is less: a vertex (5), its dot product (3) and the subtraction (1).
#
# |n|_1 is at most sqrt(3) times the length of n, which makes 40.0 u. The length has an error of 3 u
# (half of its square's 4, and 1 for the root), and the division adds 1. The quotient is at most
# sqrt(3), so these add 6.9 u. The total is 46.9 u.
PROJECTION_ERROR = 48 * F32_ROUNDOFF

# This is added to an axis's squared length. A length of at least 2^-50 keeps the 2^-150 that a
# product loses by underflow negligible, and too great a length only brings a bound nearer to zero.
MIN_SQUARED_LENGTH = 2.0**-100

# The swept SAT test solves low <= t (n . d) <= high for the travel t along the unit direction d.
# Between two boxes, in units of u |n|_1:
#
#    14  low and high: the vector between the centres (9), the rounding of n (1), their dot product
#        (3), and the sum with the boxes' radii (1). The radii have only 8 roundings before that.
#     2  the margin is added, and the result is divided by n . d
#     5  t (n . d): n and d are rounded, and the dot product has three terms. At a contact t d is
#        the difference of two points, so |t d| <= 1.
#    --
#    21
#
# Between two triangles, low and high have only 9.
SWEEP_ERROR = 22 * F32_ROUNDOFF

# The shape cast skips a face that stays clear of the other face's plane. That test is in float64,
# with a unit normal. A vertex's distance from the plane has 4 roundings: a difference and a dot
# product. The motion along the normal has 3, and their sum has 1. Until a contact, the moving face
# is within D + sqrt(3) S of the other, where D is the head start and S is the pair space's unit.
# The fixed face is at most 2 sqrt(3) S across, and its vertices' distances have 4 + 1 roundings.
# The total is 8 (D + sqrt(3) S) + 10 sqrt(3) S <= 15.6 (D + 2 S), in units of eps.
PLANE_ERROR = 16 * EPSILON


@inlined
def pair_space_error(a: BvhTransform, b: BvhTransform, size: float) -> float:
    """Bound how much the stored vertices change a distance between two trees, in world units.

    `size` is the sum of the norms of the two `to_world` maps. In float64, each coordinate is off by
    at most 11 eps `world_size`: 4 for the world vertex, 4 for the translation of `to_world`, 1 for
    the subtraction of the tree's centre, and 2 for the offset between the trees. A distance is off
    by sqrt(3) times that, or 19.1, which `MAP_ERROR` covers.
    """
    return STORED_VERTEX_ERROR * size + MAP_ERROR * (a.world_size + b.world_size)


@inlined
def sweep_margin(space_error: float, tolerance: float) -> float:
    """Return by how much the swept SAT test pads each coordinate, in a pair space's units.

    The test must keep every pair of faces that GJK's cast could report. The cast stops when its
    lower bound is within one tolerance, when the true distance may be two. Contacts up to two
    tolerances later count as ties. That makes four, and a fifth covers their rounding.
    """
    return SWEEP_ERROR + space_error + 5 * tolerance


@inlined
def box_padding(transform: BvhTransform, tolerance: float) -> float:
    """Return by how much to pad a stored box, in local units, before GJK measures it.

    A stored coordinate is off by u / 2. In float64 the world vertex, the translation of `to_world`
    and the box's own pose have 4 roundings each, which `transform.error_bound` covers. GJK may be
    off by one tolerance on the box and by another on a face in it.
    """
    return STORED_VERTEX_ERROR + transform.error_bound + 2 * tolerance * transform.inverse_norm
