"""Running error analysis: worst-case rounding errors, carried through ordinary arithmetic."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bound:
    """A number of at most `size` in magnitude, off by at most `error` unit roundoffs.

    Each operation rounds once. Errors are counted to first order.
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
