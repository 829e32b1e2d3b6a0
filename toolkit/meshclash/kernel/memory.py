"""Arrays for compiled code, which cannot allocate: on the stack, or at a known address."""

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
    """Mark a function that is written as LLVM IR. This is Numba's `intrinsic`, with types."""
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(definition))


@primitive
def stack_array(typing: Any, count: Any, dtype: Any) -> Any:
    """Reserve `count` uninitialised items on the stack. `count` must be a constant.

    The array is valid until the calling function returns.
    """
    if not isinstance(count, types.IntegerLiteral):
        return None
    array = types.Array(dtype.dtype, 1, "C")
    return array(count, dtype), _on_stack(array, count.literal_value)


@primitive
def stack_points(typing: Any, count: Any) -> Any:
    """Reserve float64s of shape `(count, 3)` on the stack, as `stack_array` does."""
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
    """View the memory at an address from `address_of` as an array.

    This lets one kernel read any number of meshes. The caller must keep the array alive.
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
    """Allocate an uninitialised array that is aligned to a cache line."""
    size = count * np.dtype(dtype).itemsize
    buffer = np.empty(size + CACHE_LINE, np.uint8)
    return buffer[-address_of(buffer) % CACHE_LINE :][:size].view(dtype)


def _array_over(context: Any, builder: Any, array: Any, data: Any, shape: list[Any]) -> Any:
    item = context.get_constant(types.intp, context.get_abi_sizeof(data.type.pointee))
    strides = [item]
    for size in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], size))
    value = context.make_array(array)(context, builder)
    populate_array(value, data=data, shape=shape, strides=strides, itemsize=item, meminfo=None)
    return value._getvalue()
