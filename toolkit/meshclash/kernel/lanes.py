"""Eight float32s, int32s or booleans in one SIMD register. LLVM lowers them for any CPU.

Lanes take Python's arithmetic, comparison and bitwise operators. A scalar operand stands for
itself in every lane, and a comparison with NaN is false. They exist in compiled code only.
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

Lanes = Any  # of float32 or int32
Mask = Any  # lanes of booleans

_I32 = ir.IntType(32)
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
    """The lanes that a mix of lanes and scalars is computed in."""
    for operand in operands:
        if isinstance(operand, LanesType):
            return operand
    return _FLOATS if any(isinstance(operand, types.Float) for operand in operands) else _INTS


def _widen(context: Any, builder: Any, lanes: LanesType, kinds: Any, values: Any) -> list[Any]:
    """The values as lanes: scalars are converted and repeated."""
    widened = []
    for kind, value in zip(kinds, values):
        if not isinstance(kind, LanesType):
            blank = ir.Constant(_vector(lanes), None)
            scalar = context.cast(builder, value, kind, lanes.dtype)
            value = builder.insert_element(blank, scalar, _I32(0))
            value = builder.shuffle_vector(value, blank, _constant([0] * WIDTH))
        widened.append(value)
    return widened


def _lanewise(emit: Callable[..., Any], *operands: Any) -> Any:
    """The signature and generator of a primitive whose result is in its operands' lanes."""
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
    """A float or an int in every lane."""
    return _lanewise(lambda builder, a: a, value)


@primitive
def lanes_of(typing: Any, values: Any) -> Any:
    """A tuple of eight floats or ints as lanes."""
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
    """0 to 7."""
    return _INTS(), lambda context, builder, signature, arguments: _constant(range(WIDTH))


@primitive
def lane(typing: Any, lanes: Any, index: Any) -> Any:
    """One lane's value."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return lanes.dtype(lanes, types.intp), generate


@primitive
def shuffle(typing: Any, a: Any, b: Any, order: Any) -> Any:
    """Lanes picked by a constant string of hex digits: 0 to 7 from `a`, 8 to f from `b`."""
    if not isinstance(order, types.StringLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        picks = _constant([int(digit, 16) for digit in order.literal_value])
        return builder.shuffle_vector(arguments[0], arguments[1], picks)

    return a(a, b, order), generate


@primitive
def minimum(typing: Any, a: Any, b: Any) -> Any:
    """The lesser in each lane; `b` if either is NaN."""
    return _lanewise(functools.partial(_extreme, "min", "<"), a, b)


@primitive
def maximum(typing: Any, a: Any, b: Any) -> Any:
    """The greater in each lane; `b` if either is NaN."""
    return _lanewise(functools.partial(_extreme, "max", ">"), a, b)


def _extreme(name: str, symbol: str, builder: Any, a: Any, b: Any) -> Any:
    """x86's instruction is asked for by name: LLVM would often make a slower masked move."""
    if _is_float(a) and _has("avx"):
        return call_llvm(builder, f"llvm.x86.avx.{name}.ps.256", a.type, a, b)
    return builder.select(_compare(builder, symbol, a, b), a, b)


def _has(feature: str) -> bool:
    return f"+{feature}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


@primitive
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once or twice as the CPU likes."""
    return _lanewise(
        lambda builder, *xs: call_llvm(builder, "llvm.fmuladd.v8f32", xs[0].type, *xs), a, b, c
    )


@primitive
def square_root(typing: Any, a: Any) -> Any:
    return _lanewise(lambda builder, x: call_llvm(builder, "llvm.sqrt.v8f32", x.type, x), a)


@primitive
def select(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    """`a` where the mask is set, `b` elsewhere."""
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
    """Floats rounded toward zero, as ints. They must fit."""
    return _conversion(_FLOATS, _INTS, "fptosi")


@primitive
def reinterpret(typing: Any, lanes: Any) -> Any:
    """The bits of floats as ints, or of ints as floats."""
    return _conversion(lanes, _INTS if lanes == _FLOATS else _FLOATS, "bitcast")


@primitive
def bits(typing: Any, mask: Any) -> Any:
    """A mask as an integer, lane 0 in its lowest bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(_MASK), generate


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the eight items from `array[index]` on. There is no wrap-around."""
    kind, index = signature.args[0], arguments[1]
    array = context.make_array(kind)(context, builder, arguments[0])
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    first = builder.gep(array.data, [index], inbounds=True)
    return builder.bitcast(first, _vector(LanesType(kind.dtype)).as_pointer())


@primitive
def load(typing: Any, array: Any, index: Any) -> Any:
    """Eight items of a contiguous array, from a flat index on."""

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
    """The chosen lanes moved to the front, in order. The others hold anything."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        ints = builder.bitcast(arguments[0], _vector(_INTS))
        if _has("avx512vl"):
            name = "llvm.x86.avx512.mask.compress.v8i32"
            packed = call_llvm(builder, name, ints.type, ints, ints, arguments[1])
        elif _has("avx2"):
            order = _packing_order(builder, arguments[1])
            packed = call_llvm(builder, "llvm.x86.avx2.permd", ints.type, ints, order)
        else:
            packed, order = ints, _packing_order(builder, arguments[1])
            for index in map(_I32, range(WIDTH)):
                value = builder.extract_element(ints, builder.extract_element(order, index))
                packed = builder.insert_element(packed, value, index)
        return builder.bitcast(packed, _vector(lanes))

    return lanes(lanes, _MASK), generate


@inlined
def append(items: Any, count: int, values: Lanes, chosen: Mask) -> int:
    """Add the chosen lanes to a list that has room for eight more. Returns the new count."""
    store(items, count, compress(values, chosen))
    return count + int(count_bits(bits(chosen)))


def _packing_order(builder: Any, mask: Any) -> Any:
    """The numbers of the set lanes, from a table: LLVM's own compress is slow without AVX-512."""
    rows = bytearray()
    for chosen in range(1 << WIDTH):
        rows += bytes(index for index in range(WIDTH) if chosen >> index & 1).ljust(WIDTH, b"\0")
    table = cgutils.global_constant(builder, "packing_orders", cgutils.make_bytearray(rows))
    row = builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64))
    start = builder.bitcast(table, ir.VectorType(ir.IntType(8), WIDTH).as_pointer())
    return builder.zext(builder.load(builder.gep(start, [row]), align=1), _vector(_INTS))
