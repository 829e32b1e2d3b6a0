"""Telling whether parts have made the same motion, in spite of rounding."""

import numpy as np

from meshclash.kernel.arrays import Bools, Floats

_ROUNDING = 1e-9  # relative to the largest entry of the matrix that others are compared with


def same_motion(motion: Floats, others: Floats) -> Bools:
    """Test whether a matrix, or each in a stack, differs from `motion` only by rounding."""
    errors = np.abs(others - motion).max(axis=(-2, -1))
    return np.asarray(errors <= _ROUNDING * np.abs(motion).max())
