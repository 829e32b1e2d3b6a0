"""What `if result:` means, for every result that can miss."""

import numpy as np

from meshclash.errors import ArgumentError


def truth_of(hit: object) -> bool:
    """One query's verdict. A stack has none: `any` and `all` would both be guesses."""
    if isinstance(hit, np.ndarray) and hit.ndim:
        raise ArgumentError("a stack of results is neither true nor false; look at its .hit")
    return bool(hit)
