"""Each case runs a copy of the package in a process of its own, with an empty cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite import binding

import meshclash
from meshclash.kernel.targets import Target, portable_targets

CALLER = """
from meshclash.callee import factor
from meshclash.kernel.jit import kernel

@kernel
def times(x):
    return x * factor()
"""
CALLEE = """
from meshclash.kernel.jit import inlined

@inlined
def factor():
    return {}
"""
SCRIPT = """
import logging, sys
logging.basicConfig(stream=sys.stdout, format="%(message)s")
logging.getLogger("meshclash.compile").setLevel(logging.INFO)
from meshclash.caller import times
print(times(10))
"""


@pytest.fixture
def run(tmp_path):
    package = shutil.copytree(Path(meshclash.__file__).parent, tmp_path / "meshclash")
    (package / "caller.py").write_text(CALLER)

    def run(factor, script=SCRIPT, **variables):
        (package / "callee.py").write_text(CALLEE.format(factor))
        environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_CPU_")}
        environment |= {"MESHCLASH_CACHE_DIR": str(tmp_path / "cache"), **variables}
        command = [sys.executable, "-B", "-c", script]
        return subprocess.check_output(
            command, cwd=tmp_path, env=environment, text=True
        ).splitlines()

    return run


def test_a_kernel_is_compiled_once_and_again_when_a_callee_changes(run, tmp_path):
    assert run(2) == ["compiling times", "20"]
    assert run(2) == ["20"]
    assert run(3) == ["compiling times", "30"]
    for entry in (tmp_path / "cache").rglob("times-*"):
        content = entry.read_bytes()  # Zeros within the machine code leave the pickle valid.
        entry.write_bytes(content[:1024] + bytes(512) + content[1536:])
    assert run(3) == ["compiling times", "30"]
    assert run(3) == ["30"]


def test_kernels_run_where_no_cache_can_be_written(run, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert run(2) == ["compiling times", "20"]


HOST = Target(binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten())


@pytest.mark.skipif(not portable_targets(HOST), reason="this CPU is in no known family")
def test_a_wheels_kernel_is_loaded_only_where_it_fits(run, tmp_path):
    prebuilt, cache = tmp_path / "meshclash/prebuilt", tmp_path / "cache"
    run(2, MESHCLASH_CACHE_DIR=str(prebuilt), **portable_targets(HOST)[-1].environment)
    cache.write_text("a file in the folder's place")
    assert run(2) == ["20"]
    assert run(3) == ["compiling times", "30"]
    other_numba = "import numba; numba.__version__ = '0.0.1'" + SCRIPT
    assert run(2, other_numba) == ["compiling times", "20"]
    if "+avx" in HOST.features:
        assert run(2, NUMBA_ENABLE_AVX="0") == ["compiling times", "20"]


@pytest.mark.skipif("x86_64" not in binding.get_process_triple(), reason="the levels are x86's")
def test_a_level_needs_every_one_of_its_features():
    def levels(cpu):
        return [level.name for level in portable_targets(Target("", cpu))]

    haswell = (
        "+sse,+sse2,+sse3,+ssse3,+sse4.1,+sse4.2,+avx,+avx2,+fma,+f16c,+bmi,+bmi2,+lzcnt,+movbe,"
        "+popcnt,+crc32,+cmov,+cx8,+cx16,+sahf,+mmx,+fxsr,+xsave,+aes"
    )
    knights_landing = haswell + ",+avx512f,+avx512cd,-avx512vl,-avx512bw,-avx512dq"
    assert levels(knights_landing.replace("-", "+")) == ["x86-64-v4", "x86-64-v3"]
    assert levels(knights_landing) == levels(haswell) == ["x86-64-v3"]
    assert levels(haswell.replace("+fma", "-fma")) == []


def test_a_process_waits_for_the_kernel_that_another_is_compiling(run):
    script = """
import subprocess, sys
from numba.core import event
from meshclash.caller import times

class Rival(event.Listener):
    process = None

    def on_start(self, _):
        if not self.process:
            command = [sys.executable, "-B", "-u", "-c", RIVAL]
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            print(self.process.stdout.readline(), end="")  # It has missed the cache too.

    def on_end(self, _):
        pass

event.register("numba:compile", rival := Rival())
times(10)
print(rival.process.stdout.read(), end="")
"""
    rival = SCRIPT + "print('loaded', sum(times.stats.cache_hits.values()))"
    assert run(2, f"RIVAL = {rival!r}" + script) == ["compiling times", "20", "loaded 1"]
