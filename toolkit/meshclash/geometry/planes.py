"""Planes in compiled code: the points with `normal . p = offset`. In 2D that is a line.

A point's side of a plane is exact. It is computed in float64 first, and by expansion arithmetic
(Shewchuk 1997) only if the terms nearly cancel.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.geometry.batch import number, vector
from meshclash.geometry.expansions import add_product, estimate
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.arrays import Floats
from meshclash.kernel.jit import compiled, out_of_line
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import Vec3, absolute, dot, magnitude, scaled

# Each term of `a . b - offset` is rounded at most four times, so the error is at most 4 * EPSILON
# times the sum of the terms' magnitudes. A value of at least this fraction of that sum therefore
# has a relative error of at most 4 / 2**40 = 2**-38.
_ACCURATE_FRACTION = 2.0**40 * EPSILON


class Plane(NamedTuple):
    normal: Vec3  # scaled to a length near 1, so that its square cannot overflow or underflow
    offset: float


@compiled
def plane_at(normals: Floats, offsets: Floats, index: int) -> Plane:
    normal = vector(normals, index)
    factor = unit_scale(normal)
    return Plane(scaled(normal, factor), number(offsets, index) * factor)


@compiled
def unit_scale(a: Vec3) -> float:
    """Return the power of two that scales a vector to a length near 1, without rounding."""
    return math.ldexp(1.0, min(-math.frexp(magnitude(a))[1], 1023))


@compiled
def dot_minus(a: Vec3, b: Vec3, offset: float) -> float:
    """Return `a . b - offset`, with the exact sign and a relative error of at most 2**-38."""
    value = dot(a, b) - offset
    if abs(value) >= _ACCURATE_FRACTION * (dot(absolute(a), absolute(b)) + abs(offset)):
        return value
    return _exact_dot_minus(a, b, offset)


@out_of_line
def _exact_dot_minus(a: Vec3, b: Vec3, offset: float) -> float:
    terms = stack_array(9, np.float64)
    count = add_product(terms, 0, offset, -1.0)
    for axis in range(3):
        count = add_product(terms, count, a[axis], b[axis])
    return estimate(terms, count)


@compiled
def plane_value(plane: Plane, point: Vec3) -> float:
    """Return the signed distance times the length of the normal. The sign is exact."""
    return dot_minus(plane.normal, point, plane.offset)
