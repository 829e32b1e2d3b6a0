"""A Numba pipeline that optimises each kernel once, together with its helpers.

By default, Numba optimises every function and generates machine code for it and all its callees, so
a helper five calls deep is compiled five times. Here a helper is compiled only to LLVM IR. The
kernel links in each helper once, and only the kernel is optimised and turned into machine code.
"""

import functools
import gc
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from llvmlite.binding import Linkage
from numba.core import cgutils, codegen, compiler, cpu, types
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing import templates

from meshclash.kernel.pipeline import Pipeline


class _HelperLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """The unoptimised LLVM IR of one helper, without its callees."""

    _linking_libraries: list[Any]
    attribute: str | None = None

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if self.attribute and function.blocks and not function.linkage:  # the helper itself
                function.attributes.add(self.attribute)
        super().add_ir_module(module)

    def finalize(self) -> None:
        self._linking_libraries = list(dict.fromkeys(self._linking_libraries))
        self._finalized = True

    def with_callees(self) -> list[Any]:
        """List this library and those of its callees, each after one of its callers.

        The order matters because the linker drops a function that nothing has called yet.
        """
        return [self, *self._linking_libraries]

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A kernel and its helpers, optimised as a whole program."""

    _optimize_functions = _HelperLibrary._optimize_functions

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class KernelCompiler(Pipeline):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        collecting = gc.isenabled()
        gc.disable()  # garbage collection would take a tenth of the compile time
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


def register_helper(function: Callable[..., Any], attribute: str | None) -> None:
    """Make `function` callable from compiled code, with an LLVM function attribute."""
    specialise = functools.cache(functools.partial(_compile_helper, function, attribute))

    class Template(templates.AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(function)

        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            if keywords or len(arguments) != function.__code__.co_argcount:
                return None
            return specialise(tuple(map(_widened, arguments))).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        helper = specialise(signature.args)
        context.add_linking_libs(helper.library.with_callees())
        return _emit_call(context, builder, helper.fndesc, arguments)

    templates.infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(call)


def _emit_call(context: Any, builder: Any, callee: Any, arguments: Any) -> Any:
    """Call a helper, and pass on its error, if any, in a tenth of Numba's instructions.

    A function takes a pointer to its result and one to an exception, and returns 0 for success.
    """
    convention = context.call_conv
    function = builder.module.globals.get(callee.mangled_name) or ir.Function(
        builder.module,
        convention.get_function_type(callee.restype, callee.argtypes),
        callee.mangled_name,
    )
    result = cgutils.alloca_once(builder, convention.get_return_type(callee.restype).pointee)
    exception = convention._get_excinfo_argument(builder.function)
    flattened = context.get_arg_packer(callee.argtypes).as_arguments(builder, arguments)
    status = builder.call(function, [result, exception, *flattened])
    with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, status)):
        builder.ret(status)
    return context.get_returned_value(builder, callee.restype, builder.load(result))


def _widened(kind: Any) -> Any:
    """Widen a signed integer type to int64, so that a helper is compiled once for all widths."""
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.signed else kind


def _compile_helper(
    function: Callable[..., Any], attribute: str | None, arguments: tuple[Any, ...]
) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.no_rewrites = True
    flags.nrt = False
    flags.fastmath = cpu.FastMathOptions(False)
    flags.error_model = "numpy"
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _HelperLibrary(target.codegen(), function.__qualname__)
    library.attribute = attribute
    helper = Pipeline(typing, target, library, arguments, None, flags, {}).compile_extra(function)
    if isinstance(helper.signature.return_type, types.Optional):
        raise TypeError(f"{function.__name__} must return a value on all its paths, or on none")
    return helper
