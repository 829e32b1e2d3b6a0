"""Scalar machine instructions that Python has no operator for."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from meshclash.kernel.memory import primitive

_I32 = ir.IntType(32)


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call to one of LLVM's intrinsics."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


@primitive
def fused_multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """Compute `a * b + c` in float64 with one rounding, on any CPU."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call_llvm(builder, "llvm.fma.f64", ir.DoubleType(), *arguments)

    return types.float64(types.float64, types.float64, types.float64), generate


@primitive
def count_bits(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


@primitive
def lowest_bit(typing: Any, value: Any) -> Any:
    """Return the position of the lowest set bit, or 64 if there is none."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@primitive
def choose(typing: Any, condition: Any, a: Any, b: Any) -> Any:
    """Compute `a if condition else b` without a branch, for an unpredictable condition."""
    kind = typing.unify_types(types.unliteral(a), types.unliteral(b))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _select(builder, *arguments)

    return kind(types.boolean, kind, kind), generate


def _select(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    # A tuple is selected item by item, because LLVM vectorises no loop that selects a whole one.
    if isinstance(a.type, ir.Aggregate):
        for index in range(len(a.type.elements)):
            items = builder.extract_value(a, index), builder.extract_value(b, index)
            a = builder.insert_value(a, _select(builder, condition, *items), index)
        return a
    choice = builder.select(condition, a, b)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice


@primitive
def unsigned(typing: Any, index: Any) -> Any:
    """Mark an index as not negative, so that Numba omits its test for wrap-around."""
    return types.uintp(types.intp), lambda context, builder, signature, arguments: arguments[0]


@primitive
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to load the cache line at a flat index. An index out of range is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        read, keep, data_cache = _I32(0), _I32(3), _I32(1)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, keep, data_cache)

    return types.none(array, types.intp), generate


@primitive
def call_at(typing: Any, address: Any, first: Any, second: Any) -> Any:
    """Call the C function `void f(double *, double *)` at `address` on two arrays.

    A kernel that takes a user's function by its address does not depend on it, and so can be
    cached.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointers = [
            context.make_array(array)(context, builder, value).data
            for array, value in zip(signature.args[1:], arguments[1:])
        ]
        function = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(builder.inttoptr(arguments[0], function.as_pointer()), pointers)
        return context.get_dummy_value()

    return types.none(types.intp, first, second), generate
