"""The CPUs that a kernel is compiled for: this one, or a level that many have in common."""

from typing import Any, NamedTuple

import numba
from llvmlite import binding


class Target(NamedTuple):
    """LLVM's name of a CPU, and its features as in "+avx2,+fma"."""

    name: str
    features: str

    @property
    def environment(self) -> dict[str, str]:
        """The variables that make Numba compile for this target, in a new process."""
        return {"NUMBA_CPU_NAME": self.name, "NUMBA_CPU_FEATURES": self.features}


# The levels of the x86-64 psABI. Each list has every feature that the level's name implies.
_V3 = (
    "+avx,+avx2,+bmi,+bmi2,+cmov,+crc32,+cx16,+cx8,+f16c,+fma,+fxsr,+lzcnt,+mmx,+movbe,+popcnt,"
    "+sahf,+sse,+sse2,+sse3,+sse4.1,+sse4.2,+ssse3,+xsave"
)
_V4 = _V3 + ",+avx512bw,+avx512cd,+avx512dq,+avx512f,+avx512vl"
_PORTABLE = {
    "x86_64": (Target("x86-64-v4", _V4), Target("x86-64-v3", _V3)),
    "aarch64": (Target("generic", ""),),
    "arm64": (Target("generic", ""),),
}


def target_of(codegen: Any) -> Target:
    """Return what Numba compiles for in this process."""
    return Target(*codegen.magic_tuple()[1:])


def portable_targets(cpu: Target) -> list[Target]:
    """List the levels whose code `cpu` can run, the fastest first."""
    levels = _PORTABLE.get(binding.get_process_triple().split("-")[0], ())
    features = set(cpu.features.split(","))
    return [level for level in levels if features >= set(level.features.split(",")) - {""}]


def usable_targets(codegen: Any) -> list[Target]:
    """List the targets whose code this process may load. One that names a CPU gets only that."""
    own = target_of(codegen)
    named = numba.config.CPU_NAME is not None or numba.config.CPU_FEATURES is not None
    return [own] if named else [own, *portable_targets(own)]
