"""The base classes of query results, and the shape of their fields.

A query takes one item or a stack of them. For one item, a scalar field of the result is a Python
`bool`, `int`, `float` or `str`. For a stack, it is an array with the stack's leading axes.
"""

from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from meshclash.errors import ArgumentError
from meshclash.kernel.arrays import Bools, Floats, read_only

if TYPE_CHECKING:
    # An array's type does not hold its shape, so a type checker cannot tell one query from a stack.
    # A union would make every use an error until it is narrowed. These types allow both uses.
    class BoolOrArray(Bools, bool): ...  # type: ignore[misc]

    class IntOrArray(NDArray[np.signedinteger], int): ...  # type: ignore[misc]

    class FloatOrArray(Floats, float):  # type: ignore[misc]
        """Arithmetic keeps the type, so that `2 * result.distance` also allows both uses."""

        def _binary(self, other: object, /) -> Self: ...
        def _unary(self) -> Self: ...

        __add__ = __sub__ = __mul__ = __truediv__ = __pow__ = _binary  # type: ignore[assignment]
        __radd__ = __rsub__ = __rmul__ = __rtruediv__ = _binary  # type: ignore[assignment]
        __neg__ = __abs__ = _unary

    class StrOrArray(NDArray[np.str_], str): ...  # type: ignore[misc]

else:
    BoolOrArray = bool | Bools
    IntOrArray = int | NDArray[np.signedinteger]
    FloatOrArray = float | Floats
    StrOrArray = str | NDArray[np.str_]

Scalar = TypeVar("Scalar", bound=np.generic)


class Frozen:
    """An object whose attributes cannot be set or deleted.

    A subclass fills `vars(self)` in its constructor, and computes costly attributes with `lazy`.
    """

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__}.{name} cannot be set")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__}.{name} cannot be deleted")


class HitResult(Frozen):
    """The result of a query that can miss. The result of a single query is true if it hit."""

    if TYPE_CHECKING:  # each subclass defines `hit`, as a field or as a property

        @property
        def hit(self) -> BoolOrArray: ...

    def __bool__(self) -> bool:
        return truth_of(self.hit)


def truth_of(hit: object) -> bool:
    """Return whether a single query hit. Refuse a stack, which could mean `any` or `all`."""
    if isinstance(hit, np.ndarray) and hit.ndim:
        raise ArgumentError("a stack of results is neither true nor false; look at its .hit")
    return bool(hit)


@overload
def in_kind(rows: Bools, shape: tuple[int, ...]) -> BoolOrArray: ...
@overload
def in_kind(rows: Floats, shape: tuple[int, ...]) -> FloatOrArray: ...
@overload
def in_kind(rows: NDArray[np.signedinteger], shape: tuple[int, ...]) -> IntOrArray: ...
@overload
def in_kind(rows: NDArray[Any], shape: tuple[int, ...]) -> Any: ...
def in_kind(rows: NDArray[Any], shape: tuple[int, ...]) -> Any:
    """Arrange one scalar for each query in the queries' `shape`, which is `()` for a single one.

    A single query gets a Python scalar, and a stack gets a read-only array.
    """
    if not shape and rows.ndim == 1:
        return rows.item()
    return vectors_in_kind(rows, shape)


def vectors_in_kind(rows: NDArray[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
    """Arrange one vector or matrix for each query in the queries' `shape`, as a read-only array."""
    return read_only(rows.reshape(shape + rows.shape[1:]))
