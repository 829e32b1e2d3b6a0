"""A pool of worker processes, so that a file that crashes or hangs affects no other file.

One thread monitors each process. They are plain subprocesses, because `multiprocessing` would
import the user's main script again and cannot be used inside a Dask worker.
"""

import contextlib
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, Any

import psutil

from meshclash.kernel.threads import thread_count
from meshclash.plugins.results import FileResult
from meshclash.validation.run.job import Job
from meshclash.validation.run.worker import Signal, Step

DEFAULT_SECONDS = 900.0
_POLL_SECONDS = 0.02
_WINDOWS_EXCEPTIONS = 0xC0000000  # A crash ends a process with such a status, not with a signal.
_WORKER_COMMAND = "from meshclash.validation.run.worker import serve; serve()"

log = logging.getLogger("meshclash.compile")
_steps = logging.getLogger("meshclash.reading")


class _WorkerLost(Exception):
    """A worker died or had to be killed. The message becomes the file's error."""


class _TimedOut(_WorkerLost):
    pass


class _Process:
    """One worker process."""

    def __init__(self, threads: int) -> None:
        self.fresh = True  # No earlier job and no compilation has added to its memory.
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._popen = subprocess.Popen(
            # -P prevents imports from the working folder.
            [sys.executable, "-P", "-c", _WORKER_COMMAND],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
                "MESHCLASH_THREADS": str(threads),
                "OPENBLAS_NUM_THREADS": "1",
            },
            # Only the parent gets Ctrl-C. It then kills its workers.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # on Windows
        )
        self._process_info = psutil.Process(self._popen.pid)
        threading.Thread(target=self._listen, args=[self._popen.stdout], daemon=True).start()

    def run(self, job: Job) -> FileResult:
        """Run a job, or raise `_WorkerLost`. Start-up and compilation count against no limit."""
        limits = job.policy.limits
        seconds = limits.seconds or DEFAULT_SECONDS
        self._send(job)
        while self._receive() is not Signal.BEGAN:
            pass
        deadline = time.monotonic() + seconds
        while not isinstance(message := self._receive(_POLL_SECONDS), FileResult):
            if isinstance(message, Step):
                _steps.debug("reading: %s, %s", *message)
            if message is Signal.ENTERED_COMPILER:
                deadline += self._wait_for_compiler()
            elif time.monotonic() > deadline:
                raise _TimedOut(f"checking it ran past the time limit of {seconds:g} s")
            elif limits.memory and self._memory() > limits.memory:
                megabytes = f"{limits.memory / 1e6:,.0f}"
                raise _WorkerLost(f"checking it ran past the memory limit of {megabytes} MB")
        self.fresh = False
        return message

    def kill(self) -> None:
        """End the worker, and the processes that its reader started."""
        if sys.platform == "win32":
            with contextlib.suppress(psutil.Error):
                for child in self._process_info.children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        child.kill()
        elif self._popen.returncode is None:
            # Until the worker has been waited for, no other process group can have its id.
            with contextlib.suppress(OSError):
                os.killpg(self._popen.pid, signal.SIGKILL)
        self._popen.kill()
        self._popen.wait()
        assert self._popen.stdin
        with contextlib.suppress(OSError):
            self._popen.stdin.close()

    def _wait_for_compiler(self) -> float:
        """Wait while the worker loads or compiles kernels. Return the seconds spent."""
        start = time.monotonic()
        while (message := self._receive()) is not Signal.LEFT_COMPILER:
            if message is Signal.COMPILING:
                self.fresh = False  # The process keeps the memory that the compiler used.
                log.info("a worker is compiling")
        return time.monotonic() - start

    def _memory(self) -> int:
        """Return the resident memory of the worker and of the processes that its reader started."""
        try:
            family = [self._process_info, *self._process_info.children(recursive=True)]
            return sum(int(process.memory_info().rss) for process in family)
        except psutil.Error:  # One has just ended. If it is the worker, `_receive` will report it.
            return 0

    def _send(self, message: object) -> None:
        assert self._popen.stdin
        with contextlib.suppress(OSError, ValueError):  # `_receive` reports a dead worker.
            self._popen.stdin.write(pickle.dumps(message))
            self._popen.stdin.flush()

    def _receive(self, timeout: float | None = None) -> object:
        try:
            message = self._messages.get(timeout=timeout)
        except queue.Empty:
            return None
        if message is EOFError:
            self.kill()
            raise _WorkerLost(
                f"the process that was checking it {_describe_exit(self._popen.returncode)}"
            )
        return message

    def _listen(self, pipe: IO[bytes]) -> None:
        with pipe, contextlib.suppress(Exception):  # The pipe may end in the middle of a pickle.
            while True:
                self._messages.put(pickle.load(pipe))
        self._messages.put(EOFError)


def _describe_exit(code: int) -> str:
    if code >= _WINDOWS_EXCEPTIONS:
        return f"crashed (exception 0x{code:X})"
    if code >= 0:
        return f"ended with status {code}"
    if -code == signal.SIGKILL:
        return "was killed, perhaps for want of memory"
    return f"crashed ({signal.strsignal(-code)})"


class Pool:
    """Worker processes, one for each thread that calls `check`. They start on demand."""

    def __init__(self, threads_each: int) -> None:
        self._threads = threads_each
        self._lock = threading.Lock()
        self._idle: list[_Process] = []
        self._running: set[_Process] = set()
        self._closed = False

    def check(self, job: Job) -> FileResult:
        process = self._acquire(reuse=True)
        while process is not None:
            try:
                result = process.run(job)
            except _WorkerLost as error:
                process.kill()
                self._running.discard(process)
                if process.fresh or isinstance(error, _TimedOut):
                    return job.failure(str(error))
                # An earlier job may have caused the failure, so retry in a new process.
                process = self._acquire(reuse=False)
            else:
                self._idle.append(process)
                return result
        return job.failure("the run was stopped")

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in list(self._running):
            process.kill()

    def _acquire(self, reuse: bool) -> _Process | None:
        with self._lock:
            if self._closed:
                return None
            process = self._idle.pop() if reuse and self._idle else _Process(self._threads)
            self._running.add(process)
            return process


def run_in_processes(
    jobs: Sequence[Job], processes: int | None = None
) -> Generator[tuple[Job, FileResult], None, None]:
    """Yield each job with its result as it finishes. The processes share the cores equally."""
    count = min(processes or thread_count(), len(jobs))
    pool = Pool(max(1, thread_count() // count))
    watchers = ThreadPoolExecutor(count, "meshclash-watcher")
    try:
        futures = {watchers.submit(pool.check, job): job for job in jobs}
        finished: queue.SimpleQueue[Future[FileResult]] = queue.SimpleQueue()
        for future in futures:
            future.add_done_callback(finished.put)
        while futures:
            try:  # On Windows, Ctrl-C does not end a wait that has no timeout.
                future = finished.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            yield futures.pop(future), future.result()
    finally:
        watchers.shutdown(wait=False, cancel_futures=True)
        pool.close()
