"""The passes that take one Python function to LLVM IR: Numba's own, less what kernels never use.

Kernels have no closures, generators, `with` blocks or reference counts. So the passes for those are
left out, and so is the liveness analysis that places the decrements of reference counts.
"""

import copy
import functools
from typing import Any

from numba.core import compiler, lowering, typed_passes, types, untyped_passes
from numba.core.compiler_machinery import PassManager, register_pass


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[PassManager]:
        self.state.typingctx = _with_memoised_calls(self.state.typingctx)
        passes = PassManager("meshclash")
        for each in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            _Lowering,
            typed_passes.NoPythonBackend,
        ):
            passes.add_pass(each)
        passes.finalize()
        return [passes]


@functools.cache
def _with_memoised_calls(typing: Any) -> Any:
    """Copy a typing context, so that it resolves each call once for each list of argument types.

    Numba tries hundreds of templates for every `a + b`, in every round of type inference.
    """

    @functools.cache
    def resolve(function: Any, arguments: tuple[Any, ...], keywords: tuple[Any, ...]) -> Any:
        return typing.resolve_function_type(function, arguments, dict(keywords))

    memoised = copy.copy(typing)
    memoised.resolve_function_type = lambda function, arguments, keywords: resolve(
        function, tuple(arguments), tuple(dict(keywords).items())
    )
    return memoised


class _Lower(lowering.Lower):  # type: ignore[misc]
    def lower_expr(self, kind: Any, expression: Any) -> Any:
        """Read `vector[0]` in one instruction. Numba would emit a switch over all the items."""
        if expression.op == "getitem":
            items, index = self.typeof(expression.value.name), self.typeof(expression.index.name)
            if isinstance(items, types.BaseTuple) and isinstance(index, types.IntegerLiteral):
                position = range(len(items))[index.literal_value]
                item = self.builder.extract_value(self.loadvar(expression.value.name), position)
                return self.context.cast(self.builder, item, items[position], kind)
        return super().lower_expr(kind, expression)


@register_pass(mutates_CFG=False, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "meshclash_lowering"
    lowering_class = _Lower
