"""The margins of point queries: ray crossings, closest points and winding numbers."""

from meshclash.bvh.layout import F32_ROUNDOFF
from meshclash.geometry.predicates import EPSILON

# Ray crossings (`point/ray_crossings.py`)
#
# The filter evaluates edge functions of `corner - point` in x and y. The point has passed the test
# of the leaf's box, so both are within [-1, 1]. Each is stored to within u / 2, and their
# difference, at most 2, is rounded by at most u. So a coordinate is off by d = 2 u, and r <= 2.
# `ray.edge_function_error` needs 4 d + 2 u r = 12 u < 5 e, which is e > 2.4 u.
#
# The comparisons in z, and those with boxes, need no margin: points and corners go through the same
# monotonic steps, so a strict inequality in float32 also holds between the exact values.
CROSSING_ERROR = 3 * F32_ROUNDOFF

# Closest points (`point/closest_point.py` and `point/lower_bounds.py`)
#
# A corner p is mapped to query space as y = p * rate + shift, where shift = -c * rate for the query
# point c. Storing p, rounding the rate and rounding their product each cost u |p| rate, which is at
# most u (|y| + |c| rate). Rounding the shift costs u |c| rate, and the sum u |y|. So a coordinate
# is off by 4 u |y| + 4 u |c| rate. Below, lengths are Euclidean.
#
# The second term moves a corner by at most 4 sqrt(3) u |c| rate, under 7 u |c| rate. It is added to
# the search radius. The first is relative to the corner's distance, as are the later roundings:
#
#                                   box   centroid axis   tight bound
#     mapping the corners            4          4              4
#     projecting on the axis         -          3              3       a dot product
#     the length of the gap or axis  1.5        2              3       a square root halves an error
#     the comparison                 1.5        2.5            2       with the radius or its square
#                                   ---        ----           --
#                                    7         11.5           12
#
# The axis has no error of its own, since any vector gives a valid lower bound. For a box the error
# is relative to the bound itself, so the search radius grows by this share. For a triangle it is
# relative to the farthest corner's distance, which `lower_bounds.bound_errors` overestimates.
#
# The float64 mapping moves each coordinate by at most 20 / 32 of the bound in `transform.py`, and
# so a corner by 1.1 times that bound. The search radius adds twice the bound. The rest covers the
# few float64 roundings in a face's own distance.
BOUND_ERROR = 14 * F32_ROUNDOFF

# A pose's smallest singular value is bounded from below through its normalised columns, and the
# bound must not be overstated by rounding. Each entry of a normalised column is off by 4.5 eps: 2.5
# for the length, 1 for its reciprocal and 1 for the product. A dot product of two columns is then
# off by 2 * 4.5 + 3 = 12 eps. One minus the sum of three is off by 3 * 12 + 3 = 39 eps, wherever it
# is positive. The determinant is off by 3 * 4.5 + 5 = 18.5 eps times the sum of its six terms'
# magnitudes, which is under 1.2.
COLUMN_ERROR = 48 * EPSILON

# Winding numbers of open meshes (`point/winding_number.py`)
#
# This margin is measured, not proven, and no exact answer rests on it. It is the error of a whole
# boundary integral, in multiples of the tolerance for each cluster of edges: four times the worst
# seen on triangle soups of up to 150,000 edges.
BOUNDARY_SUM_ERROR = 25.0
