"""Arrays that compiled code can have without allocating."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64


def primitive(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`: a function that is written as LLVM IR."""
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(definition))


@primitive
def stack_array(typing: Any, count: Any, dtype: Any) -> Any:
    """`stack_array(count, dtype)`: a constant number of uninitialised items, until the return."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    array = types.Array(dtype.dtype, 1, "C")
    return array(count, dtype), _on_stack(array, count.literal_value)


@primitive
def stack_points(typing: Any, count: Any) -> Any:
    """As `stack_array`, for float64s of shape `(count, 3)`."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    array = types.Array(types.float64, 2, "C")
    return array(count), _on_stack(array, count.literal_value, 3)


def _on_stack(array: Any, *shape: int) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        with builder.goto_entry_block():
            data = builder.alloca(context.get_data_type(array.dtype), size=math.prod(shape))
            data.align = CACHE_LINE
        sizes = [context.get_constant(types.intp, size) for size in shape]
        return _array_over(context, builder, array, data, sizes)

    return generate


@primitive
def array_at(typing: Any, address: Any, shape: Any, dtype: Any) -> Any:
    """`array_at(address, shape, dtype)`: the array that `address_of` was asked about.

    This lets one kernel reach any number of meshes. The caller keeps the array alive.
    """
    axes = types.UniTuple(types.intp, len(shape))
    array = types.Array(dtype.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = builder.inttoptr(arguments[0], context.get_data_type(array.dtype).as_pointer())
        sizes = cgutils.unpack_tuple(builder, arguments[1])
        return _array_over(context, builder, array, data, sizes)

    return array(types.intp, axes, dtype), generate


def address_of(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


def aligned_empty(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """An uninitialised array that starts a cache line."""
    size = count * np.dtype(dtype).itemsize
    room = np.empty(size + CACHE_LINE, np.uint8)
    return room[-address_of(room) % CACHE_LINE :][:size].view(dtype)


def _array_over(context: Any, builder: Any, array: Any, data: Any, shape: list[Any]) -> Any:
    item = context.get_constant(types.intp, context.get_abi_sizeof(data.type.pointee))
    strides = [item]
    for size in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], size))
    value = context.make_array(array)(context, builder)
    populate_array(value, data=data, shape=shape, strides=strides, itemsize=item, meminfo=None)
    return value._getvalue()
