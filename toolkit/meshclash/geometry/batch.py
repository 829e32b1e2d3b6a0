"""The driver of every primitive query: it checks the arguments and builds the result.

A query passes `run` its kernel, its result class, and each argument with its `Form`. The kernel
reads item `i` of an argument with one of the loaders here, which give 2D items a z of 0. It then
calls `store` with a tuple of the result's fields, in their order.
"""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeVar, cast, get_args

import numpy as np
from numba.core import cgutils, types
from numpy.typing import ArrayLike, NDArray

from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import (
    as_floats,
    as_stack,
    broadcast,
    refuse,
    require_finite,
    require_poses,
)
from meshclash.kernel.arrays import Floats
from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.memory import primitive
from meshclash.kernel.results import BoolOrArray, FloatOrArray, Frozen, IntOrArray, in_kind
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import Triangle, Vec3, row_of

Result = TypeVar("Result", bound=Frozen)

_CHUNK = 1 << 14


class Form(NamedTuple):
    """A kind of argument: its shape, and the check that its values must pass."""

    item: Callable[[int], tuple[int, ...]]  # the shape of one item, in 2 or 3 dimensions
    check: Callable[[Floats, str], object]


def _require_limits(limits: Floats, name: str) -> None:
    refuse(~(limits >= 0), name, "must be 0 or more")


def _require_lengths(lengths: Floats, name: str) -> None:
    _require_limits(require_finite(lengths, name), name)


def _require_normals(normals: Floats, name: str) -> None:
    refuse(~require_finite(normals, name).any(axis=-1), name, "must not be zero")


def require_boxes(bounds: Floats, name: str) -> None:
    require_finite(bounds, name)
    inverted = bounds[..., 0, :] > bounds[..., 1, :]
    if inverted.any():
        refuse(inverted.any(axis=-1), name, "is inverted: its minimum exceeds its maximum")


NUMBER = Form(lambda d: (), require_finite)
LENGTH = Form(lambda d: (), _require_lengths)
LIMIT = Form(lambda d: (), _require_limits)
VECTOR = Form(lambda d: (d,), require_finite)
NORMAL = Form(lambda d: (d,), _require_normals)
EXTENTS = Form(lambda d: (d,), _require_lengths)
RAY = Form(lambda d: (d,), lambda array, name: None)  # a ray that is not finite is a miss
BOX = Form(lambda d: (2, d), require_boxes)
TRIANGLE = Form(lambda d: (3, d), require_finite)
POSE = Form(lambda d: (d + 1, d + 1), functools.partial(require_poses, accept="invertible"))

# The types of a result's fields. Each gives the dtype that the kernel writes, and how `_decoded`
# converts it: None keeps it, SPATIAL drops z in 2D, and an IntEnum gives its members' names.
SPATIAL = "spatial"
CODE = np.dtype(np.int64)  # the dtype of an IntEnum
Flags = Annotated[BoolOrArray, np.dtype(np.bool_), None]
Numbers = Annotated[FloatOrArray, np.dtype(np.float64), None]
Integers = Annotated[IntOrArray, np.dtype(np.int64), None]
Weights = Annotated[Floats, np.dtype((np.float64, 3)), None]
Vectors = Annotated[Floats, np.dtype((np.float64, 3)), SPATIAL]
Bounds = Annotated[Floats, np.dtype((np.float64, (2, 3))), SPATIAL]


def run(
    kernel: Callable[..., None],
    result: type[Result],
    *options: bool,
    **arguments: tuple[Form, ArrayLike | None],
) -> Result:
    """Check and broadcast the arguments, and call `kernel(*arguments, *options, out)` on them.

    Checking and unpacking cost as much as most kernels do, so they too run in the worker threads.
    """
    dimensions, stacks = _as_stacks(arguments)
    shape, flat = broadcast(**stacks)
    count, (layout, decodings) = math.prod(shape), _layout(cast(Any, result))
    blank = [
        _decoded(np.empty(0, layout)[name], decoding, dimensions)
        for name, decoding in decodings.items()
    ]
    columns = [np.empty((count, *column.shape[1:]), column.dtype) for column in blank]

    def work(start: int, stop: int) -> None:
        pieces = [array if len(array) == 1 else array[start:stop] for array in flat]
        for (name, (form, _)), piece in zip(arguments.items(), pieces):
            if not _passes(form, piece):
                form.check(stacks[name][0], name)  # raises, with the index in the whole stack
        out = np.empty(stop - start, layout)
        kernel(*pieces, *options, out)
        for column, (name, decoding) in zip(columns, decodings.items()):
            column[start:stop] = _decoded(out[name], decoding, dimensions)

    run_chunks(work, count, _CHUNK)
    return result(*(in_kind(column, shape) for column in columns))


def _as_stacks(
    arguments: dict[str, tuple[Form, ArrayLike | None]],
) -> tuple[int, dict[str, tuple[Floats, int]]]:
    """Return the dimension, 2 or 3, and the stacks to broadcast. A `None` pose is the identity."""
    given = {name: v for name, (form, v) in arguments.items() if v is not None or form is not POSE}
    arrays = {name: as_floats(cast(ArrayLike, value), name) for name, value in given.items()}
    dimensions, stacks = _dimensions(arrays), {}
    for name, (form, _) in arguments.items():
        item = form.item(dimensions)
        array = arrays[name] if name in arrays else np.eye(dimensions + 1)
        stacks[name] = as_stack(array, name, item), len(item)
    return dimensions, stacks


def _dimensions(arrays: dict[str, Floats]) -> int:
    """Return 2 or 3, from the last axis of the first argument that is not an empty list."""
    for name, array in arrays.items():
        if array.shape[-1:] in ((2,), (3,)):
            return int(array.shape[-1])
        if array.shape != (0,):
            raise ArgumentError(f"{name} must be 2D or 3D in its last axis, not {array.shape}")
    return 3


def _passes(form: Form, piece: Floats) -> bool:
    try:
        form.check(piece, "")
    except ArgumentError:
        return False
    return True


@functools.cache
def _layout(result: Any) -> tuple[np.dtype[Any], dict[str, Any]]:
    """Read the kernel's output dtype and each field's decoding from the result's annotations."""
    fields = [(field.name, *get_args(field.type)[1:]) for field in dataclasses.fields(result)]
    layout = np.dtype([(name, dtype) for name, dtype, _ in fields], align=True)
    return layout, {name: decoding for name, _, decoding in fields}


def _decoded(values: NDArray[Any], decoding: Any, dimensions: int) -> NDArray[Any]:
    if decoding == SPATIAL:
        return values[..., :dimensions]
    return values if decoding is None else _names(decoding).take(values)


@functools.cache
def _names(codes: Any) -> NDArray[np.str_]:
    return np.array([member.name.lower() for member in codes])


@inlined
def number(stack: Floats, index: int) -> float:
    return float(stack[row_of(stack, index)])


@compiled
def vector(stack: Floats, index: int) -> Vec3:
    row = row_of(stack, index)
    return stack[row, 0], stack[row, 1], stack[row, 2] if stack.shape[1] == 3 else 0.0


@compiled
def corners(stack: Floats, index: int) -> tuple[Vec3, Vec3]:
    """Load a box's minimum and maximum corners."""
    item = stack[row_of(stack, index)]
    return vector(item, 0), vector(item, 1)


@compiled
def triangle_at(stack: Floats, index: int) -> Triangle:
    item = stack[row_of(stack, index)]
    return vector(item, 0), vector(item, 1), vector(item, 2)


@primitive
def store(typing: Any, record: Any, values: Any) -> Any:
    """Write a tuple's items to a record's fields, in order."""
    if not isinstance(values, types.BaseTuple) or len(values) != len(record):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = cgutils.unpack_tuple(builder, arguments[1])
        for (name, _), kind, item in zip(record.members, values, items):
            data = context.get_data_type(kind)
            if context.get_abi_sizeof(data) != record.dtype[name].itemsize:
                raise TypeError(f"{kind} does not fit the field {name}")
            address = cgutils.get_record_member(builder, arguments[0], record.offset(name), data)
            context.pack_value(builder, kind, item, address)
        return context.get_dummy_value()

    return types.none(record, values), generate
