"""Parsing numbers with `numpy.fromstring`, so that a bad one is an error in every NumPy."""

import contextlib
import threading
import warnings
from collections.abc import Iterator

import numpy as np

from meshclash.builtin.readers._arrays import Array

_ONLY_WARNS = np.lib.NumpyVersion(np.__version__) < "2.3.0"
_STOPPED_EARLY = "string or file could not be read to its end"
_filters = threading.RLock()  # All threads share one list of warning filters.


def parse_words(text: bytes, dtype: type[np.generic] = np.float64) -> Array:
    """Parse numbers that whitespace separates. Raises `ValueError` if a word is not a number."""
    with refusing_bad_numbers():
        return np.fromstring(text, dtype, sep=" ")


@contextlib.contextmanager
def refusing_bad_numbers() -> Iterator[None]:
    """Make `numpy.fromstring` raise `ValueError` at a bad number, in trimesh's code too.

    Before NumPy 2.3, it returns the numbers so far, with a warning that is hidden by default.
    """
    if not _ONLY_WARNS:
        yield
        return
    with _filters, warnings.catch_warnings():
        warnings.filterwarnings("error", _STOPPED_EARLY, DeprecationWarning)
        try:
            yield
        except DeprecationWarning as warning:
            raise ValueError(f"{_STOPPED_EARLY} due to unmatched data") from warning
