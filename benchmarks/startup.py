"""How long a command takes before it has done anything: compiling, then loading."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Row, race

MESHES = Path(__file__).parents[1] / "meshes"
IMPORT = "import numba, trimesh"


def startup(quick: bool) -> Iterator[Row]:
    for command, model in (("check", "defects.obj"), ("collide", "gearbox.glb")):
        with tempfile.TemporaryDirectory() as cache:
            yield from _first_and_later(command, model, cache)


def _first_and_later(command: str, model: str, cache: str) -> Iterator[Row]:
    def python(*arguments: str) -> int:
        environment = os.environ | {"MESHCLASH_CACHE_DIR": cache}
        del environment["MESHCLASH_THREADS"]
        done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True)
        return done.returncode

    flags = ["--no-cache"] if command == "check" else []  # the results', not the kernels'
    arguments = "-m", "meshclash", command, str(MESHES / model), *flags
    start = time.perf_counter()
    status = python(*arguments)
    first = time.perf_counter() - start
    later, bare = race(lambda: python(*arguments), lambda: python("-c", IMPORT), rounds=3)
    if (status, later.answer) != (1, 1):
        raise AssertionError(f"{command} did not find the faults planted in {model}")
    yield Row("startup", f"first {command}", IMPORT, first, bare.seconds, "faults found")
    yield Row("startup", f"later {command}", IMPORT, later.seconds, bare.seconds, "faults found")


WORKLOADS = {"startup": startup}
