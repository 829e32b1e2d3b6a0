"""Each case runs a copy of the package in a process of its own, with an empty cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import meshclash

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

    def run(factor):
        (package / "callee.py").write_text(CALLEE.format(factor))
        environment = os.environ | {"MESHCLASH_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", SCRIPT]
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
