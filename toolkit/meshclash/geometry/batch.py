"""What every primitive query shares: one item or a stack, 2D or 3D, checks, and the result.

A query names the `Form` of each argument and hands them to `run` with its kernel. The kernel
reads item `i` of each through the loaders here, which give 2D items a z of 0, and `store`s a tuple
with the fields of the query's result class, in their order.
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
from meshclash.kernel.arguments import as_floats, as_stack, broadcast, require_finite
from meshclash.kernel.arrays import Floats, read_only
from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.memory import primitive
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.truth import truth_of
from meshclash.kernel.vectors import Triangle, Vec3, row_of

Result = TypeVar("Result")

_CHUNK = 1 << 14


class Form(NamedTuple):
    """A kind of argument."""

    item: Callable[[int], tuple[int, ...]]  # its shape in that many dimensions
    check: Callable[[Floats, str], object]


def refuse(faulty: Any, name: str, fault: str) -> None:
    if faulty.any():
        raise ArgumentError(f"{name}{np.argwhere(faulty)[0].tolist() or ''} {fault}")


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


def _require_poses(poses: Floats, name: str) -> None:
    last_row = np.eye(poses.shape[-1])[-1]
    projective = np.abs(require_finite(poses, name)[..., -1, :] - last_row) > 1e-9
    refuse(projective.any(axis=-1), name, f"is not affine: its last row must be {last_row}")
    refuse(np.linalg.slogdet(poses).sign == 0, name, "is singular: it flattens the shape")


NUMBER = Form(lambda d: (), require_finite)
LENGTH = Form(lambda d: (), _require_lengths)
LIMIT = Form(lambda d: (), _require_limits)
VECTOR = Form(lambda d: (d,), require_finite)
NORMAL = Form(lambda d: (d,), _require_normals)
EXTENTS = Form(lambda d: (d,), _require_lengths)
RAY = Form(lambda d: (d,), lambda array, name: None)  # one that is not finite meets nothing
BOX = Form(lambda d: (2, d), require_boxes)
TRIANGLE = Form(lambda d: (3, d), require_finite)
POSE = Form(lambda d: (d + 1, d + 1), _require_poses)

# The types of a result's fields. For one item, a scalar is Python's own bool, float, int or str.
Flags = Annotated[Any, np.dtype(np.bool_), None]
Numbers = Annotated[Any, np.dtype(np.float64), None]
Signs = Annotated[Any, np.dtype(np.int64), None]
Weights = Annotated[Floats, np.dtype((np.float64, 3)), None]
Vectors = Annotated[Floats, np.dtype((np.float64, 3)), "spatial"]
Bounds = Annotated[Floats, np.dtype((np.float64, (2, 3))), "spatial"]
CODE = np.dtype(np.int64)  # `Annotated[Any, CODE, an IntEnum]` is shown as the members' names


@dataclasses.dataclass(frozen=True, eq=False)
class HitResult:
    """A result that can miss. A single one is true if it hit."""

    hit: Flags

    def __bool__(self) -> bool:
        return truth_of(self.hit)


def run(
    kernel: Callable[..., None],
    result: type[Result],
    *options: bool,
    **arguments: tuple[Form, ArrayLike | None],
) -> Result:
    """Check and broadcast the arguments, and call `kernel(*arguments, *options, out)` on them.

    Checking and unpacking cost as much as most kernels do, so the threads share those too.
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
                form.check(stacks[name][0], name)  # raises, with the index that the caller knows
        out = np.empty(stop - start, layout)
        kernel(*pieces, *options, out)
        for column, (name, decoding) in zip(columns, decodings.items()):
            column[start:stop] = _decoded(out[name], decoding, dimensions)

    run_chunks(work, count, _CHUNK)
    return result(*(in_kind(column, shape) for column in columns))


def _as_stacks(
    arguments: dict[str, tuple[Form, ArrayLike | None]],
) -> tuple[int, dict[str, tuple[Floats, int]]]:
    """2 or 3, and the arguments for `broadcast`. A pose of `None` is the identity."""
    given = {name: v for name, (form, v) in arguments.items() if v is not None or form is not POSE}
    arrays = {name: as_floats(cast(ArrayLike, value), name) for name, value in given.items()}
    dimensions, stacks = _dimensions(arrays), {}
    for name, (form, _) in arguments.items():
        item = form.item(dimensions)
        array = arrays[name] if name in arrays else np.eye(dimensions + 1)
        stacks[name] = as_stack(array, name, item), len(item)
    return dimensions, stacks


def _dimensions(arrays: dict[str, Floats]) -> int:
    """The first argument decides, unless it is an empty list."""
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
    """The record that the kernel writes, and each field's note, from the result's annotations."""
    fields = [(field.name, *get_args(field.type)[1:]) for field in dataclasses.fields(result)]
    layout = np.dtype([(name, dtype) for name, dtype, _ in fields], align=True)
    return layout, {name: decoding for name, _, decoding in fields}


def _decoded(values: NDArray[Any], decoding: Any, dimensions: int) -> NDArray[Any]:
    if decoding == "spatial":
        return values[..., :dimensions]
    return values if decoding is None else _names(decoding).take(values)


@functools.cache
def _names(codes: Any) -> NDArray[np.str_]:
    return np.array([member.name.lower() for member in codes])


def in_kind(column: NDArray[Any], shape: tuple[int, ...]) -> Any:
    values = column.reshape(shape + column.shape[1:])
    return read_only(values) if values.ndim else values.item()


@inlined
def number(stack: Floats, index: int) -> float:
    return float(stack[row_of(stack, index)])


@compiled
def vector(stack: Floats, index: int) -> Vec3:
    row = row_of(stack, index)
    return stack[row, 0], stack[row, 1], stack[row, 2] if stack.shape[1] == 3 else 0.0


@compiled
def corners(stack: Floats, index: int) -> tuple[Vec3, Vec3]:
    """A box's minimum and maximum."""
    item = stack[row_of(stack, index)]
    return vector(item, 0), vector(item, 1)


@compiled
def triangle_at(stack: Floats, index: int) -> Triangle:
    item = stack[row_of(stack, index)]
    return vector(item, 0), vector(item, 1), vector(item, 2)


@primitive
def store(typing: Any, record: Any, values: Any) -> Any:
    """`store(record, values)`: write a tuple's items to the record's fields, in order."""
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
