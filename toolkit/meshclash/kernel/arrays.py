"""Type aliases for arrays, and read-only views of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]
Bools = NDArray[np.bool_]
Records = NDArray[Any]  # an array with a structured dtype
Record = Any  # one item of Records; compiled code reads its fields as attributes


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Return a read-only view to give to users.

    Pass kernels the array itself, since Numba compiles a second copy for a read-only one.
    """
    view = array.view()
    view.flags.writeable = False
    return view
