"""The truth of a result is defined in `results.py`."""

from meshclash.kernel.results import truth_of

__all__ = ["truth_of"]
