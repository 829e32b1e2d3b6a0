"""All overlapping pairs in a set of boxes."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from meshclash.broadphase.boxes import as_boxes
from meshclash.broadphase.grid import grid_pairs
from meshclash.broadphase.packed import packed_pairs
from meshclash.broadphase.sweep import sweep_pairs
from meshclash.errors import ArgumentError
from meshclash.kernel.arrays import Ints


def overlapping_pairs(bounds: ArrayLike, method: Literal["tree", "sweep", "grid"] = "tree") -> Ints:
    """Return the sorted (k, 2) indices of the (n, 2, 3) boxes that overlap, the lower first.

    Touching counts. The methods differ only in speed.
    """
    methods = {"tree": packed_pairs, "sweep": sweep_pairs, "grid": grid_pairs}
    if not isinstance(method, str) or method not in methods:
        raise ArgumentError(f"method must be 'tree', 'sweep' or 'grid', not {method!r}")
    boxes = as_boxes(bounds)
    return methods[method](boxes) if len(boxes) > 1 else np.empty((0, 2), np.int64)
