"""The decorators that compile a function.

A `kernel` is called from Python. It calls helpers, marked `compiled`, `inlined` or `out_of_line`,
which take positional arguments only and have no defaults. From Python a helper is still the plain
function that it was.

Compiled code never allocates: it works in arrays that its caller made, or in `memory.stack_array`.
That frees it of reference counts. Arithmetic is IEEE 754 as written, which exactness depends on.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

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
    dispatcher._cache = KernelCache(function)
    return cast(F, dispatcher)


def compiled(function: F) -> F:
    """A helper that LLVM inlines where it sees fit."""
    register_helper(function, attribute=None)
    return function


def inlined(function: F) -> F:
    """A helper that is always inlined: one in a hot loop that takes a tuple of arrays, say."""
    register_helper(function, attribute="alwaysinline")
    return function


def out_of_line(function: F) -> F:
    """A helper that is never inlined: a long one with many callers, or a rare path."""
    register_helper(function, attribute="noinline")
    return function
