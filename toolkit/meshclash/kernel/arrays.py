"""Names for the types of arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]
Bools = NDArray[np.bool_]
Records = NDArray[Any]  # of a structured dtype
Record = Any  # one item of Records; compiled code reads its fields as attributes


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view to hand out. Kernels get the array itself: a read-only one compiles a second copy."""
    view = array.view()
    view.flags.writeable = False
    return view
