"""Running a function in a child process, since a damaged file can crash or hang a native library.

Children are started afresh, never forked, and are kept for later calls. `multiprocessing` is not
used: it imports the user's main script again, and a daemonic worker may not start a child with it.
"""

import atexit
import os
import pickle
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, overload

Answer = TypeVar("Answer")

# Native libraries leak. A child that has grown past this size is ended, which frees it all.
_MAX_IDLE_BYTES = 512 * 2**20


class CrashError(ValueError):
    """A library crashed in its child process, failed unexpectedly, or ran out of time."""


@overload
def run_isolated(
    function: Callable[..., Generator[Any, None, Answer]],
    *args: object,
    library: str,
    seconds: float,
    on_yield: Callable[[Any], object] | None = None,
) -> Answer: ...
@overload
def run_isolated(
    function: Callable[..., Answer], *args: object, library: str, seconds: float
) -> Answer: ...
def run_isolated(
    function: Callable[..., Any],
    *args: object,
    library: str,
    seconds: float,
    on_yield: Callable[[Any], object] | None = None,
) -> Any:
    """Return `function(*args)`, run in a child process. Arguments and answers are pickled.

    `function` is defined at the top level of a module. If it is a generator, each value that it
    yields is passed to `on_yield` and gives it another `seconds`. Its `ValueError` or `MemoryError`
    is raised here. Any other failure is a `CrashError`, whose message names the `library`.

    Threads that call this at the same time each get a child.
    """
    import_path = _import_path()
    idle = _IDLE[os.getpid(), function.__module__, import_path]
    child = _take(idle) or _Child(function.__module__, import_path, library)
    try:
        kind, value = child.call(function, args, seconds, on_yield)
    except BaseException:  # after Ctrl-C, the next call would get this one's answer
        child.stop()
        raise
    if kind in ("return", "refuse") and child.size() <= _MAX_IDLE_BYTES:
        idle.append(child)
    else:
        child.stop()
    match kind:
        case "return":
            return value
        case "refuse":
            raise ValueError(value)
        case "no memory":
            raise MemoryError
        case "no library":
            raise ValueError(f"{library} could not be started: {value}")
    raise CrashError(f"{library} {value}")


class _Child:
    """A process that runs `child_process.py`, which describes the messages."""

    def __init__(self, module: str, import_path: str, library: str) -> None:
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("child_process.py"), module],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": import_path, "OPENBLAS_NUM_THREADS": "1"},
            )
        except OSError as error:
            raise ValueError(f"{library} could not be started: {error}") from None

    def call(
        self,
        function: Callable[..., Any],
        args: tuple[object, ...],
        seconds: float,
        on_yield: Callable[[Any], object] | None,
    ) -> tuple[str, Any]:
        """Send a request, and return the last message of the answer."""
        assert self._process.stdin
        with suppress(OSError):  # if the child has died, `_receive` says so
            pickle.dump((function, args, seconds), self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()
        start = time.monotonic()
        while (message := self._receive()) and message[0] == "yield":
            if on_yield is not None:
                on_yield(message[1])
            start = time.monotonic()
        is_late = time.monotonic() - start >= seconds
        return message or ("fail", f"did not finish in {seconds:.0f} s" if is_late else "crashed")

    def _receive(self) -> tuple[str, Any] | None:
        assert self._process.stdout
        try:
            message: tuple[str, Any] = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            return None
        return message

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def size(self) -> int:
        """Return the memory in use, in bytes."""
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(self._process.pid)
            # On Windows, a virtual environment's python.exe only launches the interpreter.
            family = [process, *process.children()] if os.name == "nt" else [process]
            return sum(each.memory_info().rss for each in family)
        return 0

    def stop(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


# The children that wait for a call, by the parent's process id, the module and the import path.
# The id keeps a forked process from using its parent's pipes.
_IDLE: defaultdict[tuple[int, str, str], list[_Child]] = defaultdict(list)


def _take(idle: list[_Child]) -> _Child | None:
    with suppress(IndexError):  # `pop` is atomic, so threads need no lock
        while not (child := idle.pop()).is_alive():
            child.stop()
        return child
    return None


def _import_path() -> str:
    """Return where the child finds modules, leaving out the current folder, which has models."""
    return os.pathsep.join(each for each in sys.path if each and Path(each) != Path.cwd())


@atexit.register
def _stop_idle_children() -> None:
    for (parent, _, _), idle in list(_IDLE.items()):
        while idle and parent == os.getpid():
            idle.pop().stop()
