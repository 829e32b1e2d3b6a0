"""Runs warm-ups in other processes, since Numba compiles only one kernel at a time in each.

The processes share their work through the kernel cache, which locks an entry while it is compiled.
"""

import contextlib
import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence

from meshclash.errors import MeshclashError
from meshclash.kernel.threads import run_each, thread_count

log = logging.getLogger("meshclash.compile")


def compile_in_parallel(
    names: Sequence[str], environment: Mapping[str, str], done: Callable[[], None]
) -> None:
    """Share the named warm-ups among the cores, and call `done` after each one."""
    count = min(thread_count(), len(names))
    with contextlib.ExitStack() as stack:
        processes = [
            stack.enter_context(_running(names[first::count], environment))
            for first in range(count)
        ]
        run_each(lambda process: _follow(process, done), processes)


def _follow(process: subprocess.Popen[str], done: Callable[[], None]) -> None:
    from meshclash.warmup.queries import WARM_UPS

    assert process.stdout
    last_line = ""
    for line in process.stdout:
        if (last_line := line.strip()) in WARM_UPS:
            done()
    if process.wait():
        raise MeshclashError(f"compiling failed with status {process.returncode}: {last_line}")


@contextlib.contextmanager
def compiling_ahead(*names: str) -> Iterator[None]:
    """If the block has to compile a kernel, run these warm-ups on spare cores until it ends."""
    with contextlib.ExitStack() as stack:
        waiting = list(names) if thread_count() > 1 else []

        class Starter(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                count = min(thread_count() - 1, len(waiting))
                for first in range(count):
                    stack.enter_context(_running(waiting[first::count], {}))
                waiting.clear()

        log.addHandler(starter := Starter())
        stack.callback(log.removeHandler, starter)
        yield


@contextlib.contextmanager
def _running(
    names: Sequence[str], environment: Mapping[str, str]
) -> Iterator[subprocess.Popen[str]]:
    search_path = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "meshclash.warmup", *names],  # -P omits the working folder.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={**os.environ, **search_path, **environment},
        text=True,
        errors="replace",
    ) as process:
        try:
            yield process
        finally:
            process.kill()
