"""What the results of queries share."""

from typing import Any, NoReturn

from numpy.typing import NDArray

from meshclash.kernel.arrays import read_only


class Frozen:
    """A result whose fields cannot be set. `cached_property` computes the costly ones."""

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__}.{name} cannot be set")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__}.{name} cannot be deleted")


def in_kind(rows: NDArray[Any], shape: tuple[int, ...]) -> Any:
    """A row for each query, in the queries' shape. One query's scalar is Python's own."""
    if not shape and rows.ndim == 1:
        return rows.item()
    return read_only(rows.reshape(shape + rows.shape[1:]))
