"""Shapes that a user defines by a support function."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from numpy.typing import ArrayLike

from meshclash.convex.shapes import Convex, outline_directions
from meshclash.convex.support import CUSTOM
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import MAX_MAGNITUDE, as_floats, require_finite
from meshclash.kernel.arrays import Floats, read_only

SupportFunction = Callable[[Floats, Floats], ArrayLike]


@dataclass(frozen=True, eq=False, init=False)
class SupportShape(Convex):
    """Any convex shape, given by `function(direction, parameters)`.

    The function gets a unit direction and the flattened `parameters`, both as float64 arrays, and
    returns the x, y and z of a farthest point of the shape along that direction. Numba compiles
    it, once for all the shapes that share it and have as many parameters.
    """

    function: SupportFunction
    parameters: Floats

    def __init__(self, function: SupportFunction, parameters: ArrayLike = ()) -> None:
        values = require_finite(as_floats(parameters, "parameters"), "parameters").flatten()
        vars(self).update(function=function, parameters=read_only(values))
        self._check_function()

    def _describe(self) -> dict[str, Any]:
        count = len(self.parameters)
        address = _compile(self.function, count).address
        return {"kind": CUSTOM, "function": address, "numbers": self.parameters, "count": count}

    def _bounds(self) -> Floats:
        return np.array([self._call(-np.eye(3)).diagonal(), self._call(np.eye(3)).diagonal()])

    def _check_function(self) -> None:
        """Test the function in some directions: each answer must be the farthest of them all."""
        directions = np.vstack([np.eye(3), -np.eye(3), outline_directions()[::53]])
        points = self._call(directions)
        projections = directions @ points.T
        shortfall = projections.max(axis=1) - projections.diagonal()
        if shortfall.max() > 1e-6 * np.abs(points).max():
            direction = directions[shortfall.argmax()].round(3).tolist()
            raise ArgumentError(f"function does not give the farthest point along {direction}")

    def _call(self, directions: Floats) -> Floats:
        """Call the function from Python. This works before the shape's record exists."""
        callback = _compile(self.function, len(self.parameters)).ctypes
        points, pointer = directions.copy(), callback.argtypes[0]
        for point, direction in zip(points, directions):
            callback(point.ctypes.data_as(pointer), self.parameters.ctypes.data_as(pointer))
            if not np.abs(point).max() <= MAX_MAGNITUDE:
                along = (direction.round(3) + 0.0).tolist()
                raise ArgumentError(f"function fails or gives no finite point along {along}")
        return points


@functools.cache  # the cache also keeps the machine code alive
def _compile(function: SupportFunction, count: int) -> Any:
    """Compile a C function that overwrites a direction with its support point, or with NaN."""

    def callback(vector: Any, numbers: Any) -> None:
        try:
            point = support(numba.carray(vector, 3), numba.carray(numbers, count))
            vector[0], vector[1], vector[2] = point
        except Exception:
            vector[0] = math.nan

    pointer = numba.types.CPointer(numba.float64)
    parameters = numba.types.Array(numba.float64, 1, "C", readonly=True)
    signature = numba.float64[::1], parameters
    try:
        plain = getattr(function, "py_func", function)
        support = numba.njit([signature], error_model="numpy", boundscheck=True)(plain)
        return numba.cfunc(numba.void(pointer, pointer))(callback)
    except (NumbaError, TypeError) as error:
        raise ArgumentError(
            f"function must take (direction, parameters), return three numbers and be one that "
            f"Numba can compile: {error}"
        ) from error
