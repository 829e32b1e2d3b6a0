"""Exact sums and products of float64s, by expansion arithmetic (Shewchuk 1997).

An expansion is the first `count` items of an array. They are non-zero floats of increasing
magnitude whose bits do not overlap. Its value is their exact sum, which has the sign of the last
item. All functions assume round-to-nearest arithmetic with no overflow or underflow.
"""

import math

from meshclash.kernel.arrays import Floats
from meshclash.kernel.instructions import fused_multiply_add
from meshclash.kernel.jit import compiled, inlined, out_of_line

# The most items that an expansion needs. Components do not overlap, and float64 has 2098 bit
# positions. `_grow` writes one item past the count.
LONGEST = 2098 + 1


@inlined
def two_sum(a: float, b: float) -> tuple[float, float]:
    """Return the rounded sum and its exact rounding error."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


@inlined
def two_product(a: float, b: float) -> tuple[float, float]:
    """Return the rounded product and its exact rounding error."""
    product = a * b
    return product, fused_multiply_add(a, b, -product)


@out_of_line
def _grow(terms: Floats, count: int, value: float) -> int:
    """Add a float to an expansion and return the new count (Shewchuk's Grow-Expansion)."""
    kept = 0
    for index in range(count):
        value, error = two_sum(value, terms[index])
        terms[kept] = error
        kept += error != 0.0
    terms[kept] = value
    return kept + (value != 0.0)


@compiled
def add_product(terms: Floats, count: int, a: float, b: float) -> int:
    """Add `a * b` to an expansion. Return the new count, which is at most 2 more."""
    product, error = two_product(a, b)
    if error != 0.0:
        count = _grow(terms, count, error)
    if product != 0.0:
        count = _grow(terms, count, product)
    return count


@compiled
def add_triple_product(terms: Floats, count: int, a: float, b: float, c: float) -> int:
    """Add `a * b * c` to an expansion. Return the new count, which is at most 4 more."""
    product, error = two_product(a, b)
    return add_product(terms, add_product(terms, count, error, c), product, c)


@out_of_line
def estimate(terms: Floats, count: int) -> float:
    """Round an expansion to one float, with the exact sign and an error of about one ulp."""
    total = correction = 0.0
    for index in range(count - 1, -1, -1):
        total, error = two_sum(total, terms[index])
        correction += error
    return total + correction


@out_of_line
def rescale(terms: Floats, count: int, exponent: int) -> int:
    """Multiply by 2**shift so that the largest component has the given exponent. Return shift."""
    shift = exponent - math.frexp(terms[count - 1])[1] if count else 0
    for index in range(count):
        terms[index] = math.ldexp(terms[index], shift)
    return shift
