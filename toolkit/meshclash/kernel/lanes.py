"""A SIMD type of eight float32, int32 or boolean lanes, which LLVM compiles for any CPU.

Lanes take Python's arithmetic, comparison and bitwise operators. A scalar operand is broadcast to
every lane, and every comparison with NaN is false, even `!=`. The type exists only in compiled
code.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.extending import models, register_model

from meshclash.kernel.instructions import call_llvm, count_bits
from meshclash.kernel.jit import inlined
from meshclash.kernel.memory import primitive

WIDTH = 8

Lanes = Any  # lanes of float32 or int32
Mask = Any  # lanes of booleans

_I32 = ir.IntType(32)
_RANGE_MAX_ABSOLUTE = 0b1011  # asks VRANGEPS for the greater magnitude, with its sign cleared
_ELEMENTS = {types.float32: ir.FloatType(), types.int32: _I32, types.boolean: ir.IntType(1)}


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"{dtype}x{WIDTH}")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, _vector(lanes))


_FLOATS, _INTS, _MASK = (LanesType(dtype) for dtype in _ELEMENTS)


def _vector(lanes: LanesType) -> Any:
    return ir.VectorType(_ELEMENTS[lanes.dtype], WIDTH)


def _constant(values: Sequence[int]) -> Any:
    return ir.Constant(ir.VectorType(_I32, len(values)), list(values))


def _common(*operands: Any) -> LanesType:
    """Return the lanes type in which a mix of lanes and scalars is computed."""
    for operand in operands:
        if isinstance(operand, LanesType):
            return operand
    return _FLOATS if any(isinstance(operand, types.Float) for operand in operands) else _INTS


def _widen(context: Any, builder: Any, lanes: LanesType, kinds: Any, values: Any) -> list[Any]:
    """Convert each scalar among the values to the lanes' type, and broadcast it."""
    widened = []
    for kind, value in zip(kinds, values):
        if not isinstance(kind, LanesType):
            value = _broadcast(builder, context.cast(builder, value, kind, lanes.dtype))
        widened.append(value)
    return widened


def _broadcast(builder: Any, scalar: Any) -> Any:
    blank = ir.Constant(ir.VectorType(scalar.type, WIDTH), None)
    first = builder.insert_element(blank, scalar, _I32(0))
    return builder.shuffle_vector(first, blank, _constant([0] * WIDTH))


def _lanewise(emit: Callable[..., Any], *operands: Any) -> Any:
    """Return the signature and code generator of a primitive that works lane by lane."""
    lanes = _common(*operands)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_widen(context, builder, lanes, signature.args, values))

    return lanes(*operands), generate


def _is_float(value: Any) -> bool:
    return bool(value.type.element == ir.FloatType())


def _compare(builder: Any, symbol: str, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if _is_float(a) else builder.icmp_signed)(symbol, a, b)


def _define(function: Any, emit: Callable[..., Any], result: LanesType | None = None) -> None:
    """Give lanes one of Python's operators."""

    class Template(templates.AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, operands: Any, keywords: Any) -> Any:
            if any(isinstance(operand, LanesType) for operand in operands):
                return (result or _common(*operands))(*map(types.unliteral, operands))
            return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _lanewise(emit, *signature.args)[1](context, builder, signature, values)

    templates.infer_global(function, types.Function(Template))
    for operands in (
        [LanesType],
        [LanesType, LanesType],
        [LanesType, types.Number],
        [types.Number, LanesType],
    ):
        lower_builtin(function, *operands)(generate)


def _define_binary(name: str, on_floats: str, on_ints: str) -> None:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return getattr(builder, on_floats if _is_float(a) else on_ints)(a, b)

    _define(getattr(operator, f"__{name}__"), emit)
    _define(getattr(operator, f"__i{name}__"), emit)


def _define_comparison(function: Any, symbol: str) -> None:
    _define(function, lambda builder, a, b: _compare(builder, symbol, a, b), _MASK)


_define_binary("add", "fadd", "add")
_define_binary("sub", "fsub", "sub")
_define_binary("mul", "fmul", "mul")
_define_binary("truediv", "fdiv", "sdiv")
_define_binary("and", "and_", "and_")
_define_binary("or", "or_", "or_")
_define_binary("xor", "xor", "xor")
_define_comparison(operator.lt, "<")
_define_comparison(operator.le, "<=")
_define_comparison(operator.gt, ">")
_define_comparison(operator.ge, ">=")
_define_comparison(operator.eq, "==")
_define_comparison(operator.ne, "!=")
_define(operator.neg, lambda builder, a: builder.fneg(a) if _is_float(a) else builder.neg(a))
_define(operator.invert, lambda builder, a: builder.not_(a))
_define(abs, lambda builder, a: call_llvm(builder, "llvm.fabs.v8f32", a.type, a))


@primitive
def splat(typing: Any, value: Any) -> Any:
    """Broadcast a float or an int to every lane."""
    return _lanewise(lambda builder, a: a, value)


@primitive
def lanes_of(typing: Any, values: Any) -> Any:
    """Convert a tuple of eight floats or ints to lanes."""
    lanes = _common(*values)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = ir.Constant(_vector(lanes), None)
        for index, value in enumerate(cgutils.unpack_tuple(builder, arguments[0])):
            scalar = context.cast(builder, value, values[index], lanes.dtype)
            result = builder.insert_element(result, scalar, _I32(index))
        return result

    return lanes(values), generate


@primitive
def lane_numbers(typing: Any) -> Any:
    """Return the ints 0 to 7."""
    return _INTS(), lambda context, builder, signature, arguments: _constant(range(WIDTH))


@primitive
def lane(typing: Any, lanes: Any, index: Any) -> Any:
    """Extract the value of one lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return lanes.dtype(lanes, types.intp), generate


@primitive
def shuffle(typing: Any, a: Any, b: Any, order: Any) -> Any:
    """Pick lanes by a constant string of hex digits: 0 to 7 are `a`'s, and 8 to f are `b`'s."""
    if not isinstance(order, types.StringLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        picks = _constant([int(digit, 16) for digit in order.literal_value])
        return builder.shuffle_vector(arguments[0], arguments[1], picks)

    return a(a, b, order), generate


@primitive
def minimum(typing: Any, a: Any, b: Any) -> Any:
    """Return the lesser value in each lane, or `b` if either is NaN."""
    return _lanewise(functools.partial(_extreme, "min", "<"), a, b)


@primitive
def maximum(typing: Any, a: Any, b: Any) -> Any:
    """Return the greater value in each lane, or `b` if either is NaN."""
    return _lanewise(functools.partial(_extreme, "max", ">"), a, b)


def _extreme(name: str, symbol: str, builder: Any, a: Any, b: Any) -> Any:
    """Emit a minimum or maximum. With AVX, name the instruction: LLVM often picks a slower one."""
    if _is_float(a) and _cpu_has("avx"):
        return call_llvm(builder, f"llvm.x86.avx.{name}.ps.256", a.type, a, b)
    return builder.select(_compare(builder, symbol, a, b), a, b)


@primitive
def greater_magnitude(typing: Any, a: Any, b: Any) -> Any:
    """Return the greater absolute value in each lane. Neither may be NaN."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        if _cpu_has("avx512dq") and _cpu_has("avx512vl"):
            operation, all_lanes = _I32(_RANGE_MAX_ABSOLUTE), ir.IntType(WIDTH)(-1)
            name = "llvm.x86.avx512.mask.range.ps.256"
            return call_llvm(builder, name, a.type, a, b, operation, a, all_lanes)
        magnitudes = (call_llvm(builder, "llvm.fabs.v8f32", a.type, x) for x in (a, b))
        return _extreme("max", ">", builder, *magnitudes)

    return _lanewise(emit, a, b)


def _cpu_has(feature: str) -> bool:
    return f"+{feature}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


@primitive
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """Compute `a * b + c`, with one rounding if the CPU has FMA and otherwise with two."""
    return _lanewise(
        lambda builder, *xs: call_llvm(builder, "llvm.fmuladd.v8f32", xs[0].type, *xs), a, b, c
    )


@primitive
def square_root(typing: Any, a: Any) -> Any:
    return _lanewise(lambda builder, x: call_llvm(builder, "llvm.sqrt.v8f32", x.type, x), a)


@primitive
def select(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    """Return `a` in the lanes where the mask is set, and `b` in the others."""
    lanes = _common(a, b)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], *_widen(context, builder, lanes, (a, b), values[1:]))

    return lanes(mask, a, b), generate


def _conversion(source: LanesType, result: LanesType, instruction: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(arguments[0], _vector(result))

    return result(source), generate


@primitive
def truncate(typing: Any, floats: Any) -> Any:
    """Round floats toward zero and convert them to int32. They must be in its range."""
    return _conversion(_FLOATS, _INTS, "fptosi")


@primitive
def reinterpret(typing: Any, lanes: Any) -> Any:
    """Reinterpret the bits of floats as ints, or of ints as floats."""
    return _conversion(lanes, _INTS if lanes == _FLOATS else _FLOATS, "bitcast")


@primitive
def bits(typing: Any, mask: Any) -> Any:
    """Pack a mask into an integer, with lane 0 in the lowest bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(_MASK), generate


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit a pointer to the eight items that start at `array[index]`. `index` is not negative."""
    kind, index = signature.args[0], arguments[1]
    array = context.make_array(kind)(context, builder, arguments[0])
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    first = builder.gep(array.data, [index], inbounds=True)
    return builder.bitcast(first, _vector(LanesType(kind.dtype)).as_pointer())


@primitive
def load(typing: Any, array: Any, index: Any) -> Any:
    """Load eight consecutive items of a contiguous array, starting at a flat index."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return LanesType(array.dtype)(array, types.intp), generate


@primitive
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.none(array, types.intp, LanesType(array.dtype)), generate


@primitive
def compress(typing: Any, lanes: Any, mask: Any) -> Any:
    """Move the masked lanes to the front, in order. The remaining lanes are unspecified."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        ints = builder.bitcast(arguments[0], _vector(_INTS))
        if _cpu_has("avx512vl"):
            name = "llvm.x86.avx512.mask.compress.v8i32"
            packed = call_llvm(builder, name, ints.type, ints, ints, arguments[1])
        else:
            packed = _permute(builder, ints, _packing_order(builder, arguments[1]))
        return builder.bitcast(packed, _vector(lanes))

    return lanes(lanes, _MASK), generate


@primitive
def permute(typing: Any, ints: Any, order: Any) -> Any:
    """Fill each lane from the lane of `ints` that the lowest three bits of `order` name there."""
    return _lanewise(_permute, ints, order)


def _permute(builder: Any, ints: Any, order: Any) -> Any:
    if _cpu_has("avx2"):
        return call_llvm(builder, "llvm.x86.avx2.permd", ints.type, ints, order)
    result, order = ints, builder.and_(order, _constant([WIDTH - 1] * WIDTH))
    for index in map(_I32, range(WIDTH)):
        value = builder.extract_element(ints, builder.extract_element(order, index))
        result = builder.insert_element(result, value, index)
    return result


@inlined
def append(items: Any, count: int, values: Lanes, chosen: Mask) -> int:
    """Append the chosen lanes to a list that has room for eight more. Return the new count."""
    store(items, count, compress(values, chosen))
    return count + int(count_bits(bits(chosen)))


def _packing_order(builder: Any, mask: Any) -> Any:
    """Look up the indices of the set lanes in a table. LLVM's compress is slow without AVX-512.

    A row is one word with an index in each hex digit. Shifts unpack it, which is quicker on some
    CPUs than widening eight bytes. The higher bits that they leave are ignored by `_permute`.
    """
    rows = []
    for chosen in range(1 << WIDTH):
        indices = (index for index in range(WIDTH) if chosen >> index & 1)
        rows.append(sum(index << 4 * digit for digit, index in enumerate(indices)))
    words = ir.Constant(ir.ArrayType(_I32, len(rows)), rows)
    table = cgutils.global_constant(builder, "packing_orders", words)
    row = builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64))
    word = builder.load(builder.gep(table, [_I32(0), row]))
    return builder.lshr(_broadcast(builder, word), _constant(range(0, 4 * WIDTH, 4)))
