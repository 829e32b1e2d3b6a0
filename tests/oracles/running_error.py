"""Running error analysis (Higham, "Accuracy and Stability of Numerical Algorithms", section 3.3).

From Python, a kernel's helper is a plain function. Given these numbers, it computes its result
together with a first-order bound on that result's error, in units of the unit roundoff. That checks
a margin against the code itself, where no actual input has all its roundings at their worst.
"""

import math
from dataclasses import dataclass

import numpy as np


class Traced:
    """A float64 with its error bound. A plain float that it is combined with is exact."""

    __array_ufunc__ = None  # NumPy's scalars must defer to the operators below

    def __init__(self, value, error=0.0):
        self.value, self.error = float(value), error

    @classmethod
    def of(cls, number):
        return number if isinstance(number, Traced) else cls(number)

    @classmethod
    def nested(cls, array):
        """Return an array of exact inputs as nested tuples."""
        return tuple(map(cls.nested, array)) if np.ndim(array) else cls(array)

    def _rounded(self, value, inherited):
        return type(self)(value, inherited + abs(value))

    def __add__(self, other):
        other = self.of(other)
        return self._rounded(self.value + other.value, self.error + other.error)

    def __mul__(self, other):
        other = self.of(other)
        value = self.value * other.value
        inherited = self.error * abs(other.value) + other.error * abs(self.value)
        if not other.error and abs(math.frexp(other.value)[0]) == 0.5:  # a power of two
            return type(self)(value, inherited)
        return self._rounded(value, inherited)

    def __truediv__(self, other):
        other = self.of(other)
        value = self.value / other.value
        return self._rounded(value, (self.error + abs(value) * other.error) / abs(other.value))

    def sqrt(self):
        return self._rounded(math.sqrt(self.value), self.error / (2 * math.sqrt(self.value)))

    def __neg__(self):
        return type(self)(-self.value, self.error)

    def __abs__(self):
        return type(self)(abs(self.value), self.error)

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self + other

    def __lt__(self, other):
        return self.value < float(other)

    def __gt__(self, other):
        return self.value > float(other)

    def __float__(self):
        return self.value

    __radd__, __rmul__ = __add__, __mul__


class TracedLane(Traced):
    """One float32 lane. A plain float that it is combined with is rounded first."""

    @classmethod
    def of(cls, number):
        if isinstance(number, Traced):
            return number
        return cls(number, 0.0 if float(np.float32(number)) == number else abs(number))


@dataclass(frozen=True)
class Bound:
    """A number of at most `size` in magnitude, off by at most `error` unit roundoffs.

    Unlike `Traced`, it has no value, so it bounds the error for every input of that size.
    """

    size: float
    error: float = 0.0

    def rounded(self):
        return Bound(self.size, self.error + self.size)

    def __add__(self, other):
        return Bound(self.size + other.size, self.error + other.error).rounded()

    __sub__ = __add__

    def __mul__(self, other):
        error = self.size * other.error + other.size * self.error
        return Bound(self.size * other.size, error).rounded()


_LANE_PRIMITIVES = {
    "maximum": max,
    "minimum": min,
    "multiply_add": lambda a, b, c: a * b + c,
    "splat": TracedLane.of,
    "square_root": TracedLane.sqrt,
}


def trace_lanes(monkeypatch, *modules):
    """Make some modules' SIMD primitives, which exist only in compiled code, take `TracedLane`s."""
    for module in modules:
        for name in _LANE_PRIMITIVES.keys() & vars(module).keys():
            monkeypatch.setattr(module, name, _LANE_PRIMITIVES[name])
