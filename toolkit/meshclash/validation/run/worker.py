"""A worker process: it checks the jobs that come on stdin, and answers on stdout, in pickles."""

import gc
import logging
import os
import pickle
import queue
import sys
import threading
import warnings
from enum import Enum, auto
from importlib import import_module
from typing import Any, NoReturn

from meshclash.validation.run.job import check_file

_ALLOCATIONS_BETWEEN_COLLECTIONS = 1_000_000  # parsers make lists by the million, and few cycles


class Signal(Enum):
    """What a worker says beside its results."""

    BEGAN = auto()  # the imports are done, so the file's time starts
    WANTS_COMPILER = auto()  # it waits for an answer
    COMPILING = auto()
    LEFT_COMPILER = auto()


class _Line:
    """The way to the parent. When the parent goes, so does this process, whatever it is doing."""

    def __init__(self) -> None:
        self._inbox = os.fdopen(os.dup(0), "rb")
        self._outbox = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # what a plugin prints must not end up among the pickles, or in the report
        self.messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        try:
            self._outbox.write(pickle.dumps(message))
            self._outbox.flush()
        except BrokenPipeError:
            os._exit(0)

    def _listen(self) -> None:
        try:
            while True:
                self.messages.put(pickle.load(self._inbox))
        finally:
            os._exit(0)


class _CompileRelay(logging.Handler):
    def __init__(self, line: _Line) -> None:
        super().__init__()
        self._line = line

    def emit(self, record: logging.LogRecord) -> None:
        self._line.send(Signal.COMPILING)


def _take_turns_compiling(line: _Line) -> None:
    """Extend Numba's compiler lock over all the workers.

    Numba holds it from looking for a kernel on disk until it has saved it, so a worker that had
    to wait finds the kernel there.
    """
    from numba.core import event

    class Turns(event.Listener):  # type: ignore[misc]
        lock = threading.RLock()
        depth = 0

        def on_start(self, _: object) -> None:
            self.lock.acquire()
            self.depth += 1
            if self.depth == 1:
                line.send(Signal.WANTS_COMPILER)
                line.messages.get()

        def on_end(self, _: object) -> None:
            self.depth -= 1
            if self.depth == 0:
                line.send(Signal.LEFT_COMPILER)
            self.lock.release()

    event.register("numba:compiler_lock", Turns())
    log = logging.getLogger("meshclash.compile")
    log.setLevel(logging.INFO)
    log.addHandler(_CompileRelay(line))


def serve() -> NoReturn:
    line = _Line()
    if not os.environ.get("MESHCLASH_DEBUG"):
        logging.lastResort = logging.NullHandler()
        warnings.simplefilter("ignore")
    gc.disable()  # imports make no garbage, and many objects to search for it
    for module in ("numba", "trimesh", "meshclash.scene.scene"):
        import_module(module)
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.enable()
    _take_turns_compiling(line)
    while True:
        job = line.messages.get()
        line.send(Signal.BEGAN)
        result = check_file(job)
        sys.stdout.flush()
        line.send(result)
        gc.collect()  # a model caught in a cycle must not outlive its file
        gc.freeze()
