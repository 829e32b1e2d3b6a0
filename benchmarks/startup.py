"""How long a command takes before it has done anything: compiling, then loading.

With `MESHCLASH_BENCH_PYTHON` set, the commands run in that Python, such as one that has the wheel.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Row, race

MESHES = Path(__file__).parents[1] / "meshes"
PYTHON = os.environ.get("MESHCLASH_BENCH_PYTHON", sys.executable)
IMPORT = "import numba, trimesh"
COMMANDS = (
    ("check", str(MESHES / "defects.obj"), "--no-cache"),  # the results' cache, not the kernels'
    ("collide", str(MESHES / "gearbox.glb")),
)


def startup(quick: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"MESHCLASH_CACHE_DIR": cache}
        del environment["MESHCLASH_THREADS"]

        def python(*arguments: str) -> int:
            done = subprocess.run([PYTHON, *arguments], env=environment, capture_output=True)
            return done.returncode

        def both() -> list[int]:
            return [python("-m", "meshclash", *command) for command in COMMANDS]

        python("-c", IMPORT)
        start = time.perf_counter()
        statuses = both()
        first = time.perf_counter() - start
        later, bare = race(both, lambda: [python("-c", IMPORT) for _ in COMMANDS], rounds=3)
    if statuses != [1, 1] or later.answer != [1, 1]:
        raise AssertionError("check or collide did not find the faults planted in the samples")
    found = "faults found"
    yield Row("startup", "first check and collide", "the second", first, later.seconds, found)
    yield Row("startup", "later check and collide", IMPORT, later.seconds, bare.seconds, found)


WORKLOADS = {"startup": startup}
