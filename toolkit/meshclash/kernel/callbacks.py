"""Calling a user's compiled function by its address, so that the calling kernel can be cached."""

from typing import Any

from llvmlite import ir
from numba.core import types

from meshclash.kernel.memory import primitive


@primitive
def call_at(typing: Any, address: Any, first: Any, second: Any) -> Any:
    """`call_at(address, first, second)`: run the C `void f(double *, double *)` on arrays."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointers = [
            context.make_array(array)(context, builder, value).data
            for array, value in zip(signature.args[1:], arguments[1:])
        ]
        function = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(builder.inttoptr(arguments[0], function.as_pointer()), pointers)
        return context.get_dummy_value()

    return types.none(types.intp, first, second), generate
