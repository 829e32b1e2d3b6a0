"""A worker process. It reads pickled jobs from stdin and writes pickled results to stdout."""

import gc
import logging
import os
import pickle
import queue
import sys
import threading
import time
import warnings
from enum import Enum, auto
from importlib import import_module
from typing import Any, NamedTuple, NoReturn

from meshclash.validation.run.job import check_file

# Parsers allocate millions of lists but few cycles, so frequent garbage collection is wasted.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 1_000_000
_STEP_SECONDS = 0.2


class Signal(Enum):
    """The messages that a worker sends besides its results."""

    BEGAN = auto()  # The imports are done, so the file's time limit starts.
    ENTERED_COMPILER = auto()  # The time limit pauses until `LEFT_COMPILER`.
    COMPILING = auto()
    LEFT_COMPILER = auto()


class Step(NamedTuple):
    """The message that says how far a reader has come. `work` is empty when it is done."""

    work: str
    share: float | None


class _Channel:
    """The connection to the parent process. If the parent exits, this process exits at once."""

    def __init__(self) -> None:
        self._inbox = os.fdopen(os.dup(0), "rb")
        self._outbox = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # A plugin's prints must not reach the message stream or the report.
        self.messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        try:
            self._outbox.write(pickle.dumps(message))
            self._outbox.flush()
        except OSError:  # On Windows, a closed pipe is no `BrokenPipeError`.
            os._exit(0)

    def _listen(self) -> None:
        try:
            while True:
                self.messages.put(pickle.load(self._inbox))
        finally:
            os._exit(0)


class _CompileRelay(logging.Handler):
    def __init__(self, channel: _Channel) -> None:
        super().__init__()
        self._channel = channel

    def emit(self, record: logging.LogRecord) -> None:
        self._channel.send(Signal.COMPILING)


class _StepRelay:
    """Sends a reader's steps at intervals. A file that is read quickly sends none."""

    def __init__(self, channel: _Channel) -> None:
        self._channel, self._last, self._has_sent = channel, time.monotonic(), False

    def __call__(self, work: str, share: float | None) -> None:
        if time.monotonic() - self._last > _STEP_SECONDS if work else self._has_sent:
            self._last, self._has_sent = time.monotonic(), True
            self._channel.send(Step(work, share))


def _report_compilation(channel: _Channel) -> None:
    """Tell the parent while Numba holds the lock under which it loads or compiles a kernel."""
    from numba.core import event

    class LockListener(event.Listener):  # type: ignore[misc]
        lock = threading.RLock()
        depth = 0

        def on_start(self, _: object) -> None:
            self.lock.acquire()
            self.depth += 1
            if self.depth == 1:
                channel.send(Signal.ENTERED_COMPILER)

        def on_end(self, _: object) -> None:
            self.depth -= 1
            if self.depth == 0:
                channel.send(Signal.LEFT_COMPILER)
            self.lock.release()

    event.register("numba:compiler_lock", LockListener())
    log = logging.getLogger("meshclash.compile")
    log.setLevel(logging.INFO)
    log.addHandler(_CompileRelay(channel))


def serve() -> NoReturn:
    channel = _Channel()
    if not os.environ.get("MESHCLASH_DEBUG"):
        logging.lastResort = logging.NullHandler()
        warnings.simplefilter("ignore")
    gc.disable()  # Imports create many objects but no garbage.
    for module in ("numba", "trimesh", "meshclash.scene.scene"):
        import_module(module)
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.enable()
    _report_compilation(channel)
    while True:
        job = channel.messages.get()
        channel.send(Signal.BEGAN)
        result = check_file(job, _StepRelay(channel))
        sys.stdout.flush()
        channel.send(result)
        gc.collect()  # Free a model that is in a reference cycle before the next job.
        gc.freeze()
