"""Distances between points, segments and triangles, in rational arithmetic."""

import math
from fractions import Fraction

import numpy as np


def rational(*points):
    return [np.array([Fraction(float(x)) for x in point]) for point in points]


def _to_segment(p, a, b):
    edge = b - a
    t = min(max((p - a) @ edge / (edge @ edge), 0), 1) if edge.any() else 0
    return (a + t * edge - p) @ (a + t * edge - p)


def _least_squares(target, u, v):
    """Return the s and t that put s * u + t * v nearest the target, and the squared distance."""
    determinant = (u @ u) * (v @ v) - (u @ v) ** 2
    if not determinant:
        return -1, -1, None
    s = ((target @ u) * (v @ v) - (target @ v) * (u @ v)) / determinant
    t = ((target @ v) * (u @ u) - (target @ u) * (u @ v)) / determinant
    residual = s * u + t * v - target
    return s, t, residual @ residual


def point_to_triangle(point, triangle):
    p, a, b, c = rational(point, *triangle)
    s, t, residual = _least_squares(p - a, b - a, c - a)
    if s >= 0 and t >= 0 and s + t <= 1:
        return math.sqrt(residual)
    return math.sqrt(min(_to_segment(p, *edge) for edge in [(a, b), (b, c), (c, a)]))


def segment_to_segment(first, second):
    a, b, c, d = rational(*first, *second)
    s, t, residual = _least_squares(c - a, b - a, c - d)
    if 0 <= s <= 1 and 0 <= t <= 1:
        return math.sqrt(residual)
    ends = [(a, c, d), (b, c, d), (c, a, b), (d, a, b)]
    return math.sqrt(min(_to_segment(*end) for end in ends))
