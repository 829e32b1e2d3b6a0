"""The decorators that compile a function.

A `kernel` is called from Python. It calls helpers, marked `compiled`, `inlined` or `out_of_line`,
which take positional arguments only and have no defaults. A helper that is called from Python runs
as plain Python.

Compiled code never allocates: it works in arrays that its caller made, or in `memory.stack_array`.
It therefore needs no reference counts. Arithmetic follows IEEE 754 in the order written, with no
fast-math and no implicit fused multiply-add. The exact predicates depend on that.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock

from meshclash.kernel.cache import KernelCache
from meshclash.kernel.compiler import KernelCompiler, register_helper

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on the first call, keep the code on disk, and run without the GIL."""
    dispatcher = numba.njit(
        function,
        nogil=True,
        fastmath=False,
        error_model="numpy",
        no_cfunc_wrapper=True,
        no_rewrites=True,
        pipeline_class=KernelCompiler,
        _nrt=False,
    )
    cache = dispatcher._cache = KernelCache(function)
    load_or_compile = dispatcher.compile

    def compile_and_unlock(signature: Any) -> Any:
        with global_compiler_lock, cache.locks:
            return load_or_compile(signature)

    dispatcher.compile = compile_and_unlock
    return cast(F, dispatcher)


def compiled(function: F) -> F:
    """Mark a helper that LLVM may inline."""
    register_helper(function, attribute=None)
    return function


def inlined(function: F) -> F:
    """Mark a helper that is always inlined, such as one that takes arrays in a hot loop."""
    register_helper(function, attribute="alwaysinline")
    return function


def out_of_line(function: F) -> F:
    """Mark a helper that is never inlined, such as a long one with many callers or a rare path."""
    register_helper(function, attribute="noinline")
    return function
