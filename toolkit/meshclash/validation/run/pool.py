"""Worker processes, each watched by a thread, so that one bad file costs only its own result.

They are plain subprocesses: `multiprocessing` would import the user's main script again, and may
not be used inside a Dask worker.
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
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import IO, Any

import psutil

from meshclash.kernel.threads import thread_count
from meshclash.plugins.results import FileResult
from meshclash.validation.run.job import Job
from meshclash.validation.run.worker import Signal

DEFAULT_SECONDS = 900.0
_WATCH_SECONDS = 0.02
_START = "from meshclash.validation.run.worker import serve; serve()"

_compiler = threading.Lock()
log = logging.getLogger("meshclash.compile")


class _Lost(Exception):
    """A worker died or had to be stopped. The message says why, of the file."""


class _OutOfTime(_Lost):
    pass


class _Process:
    """One worker process."""

    def __init__(self, threads: int) -> None:
        self.fresh = True
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],  # -P: nothing is imported from the working folder
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
                "MESHCLASH_THREADS": str(threads),
                "OPENBLAS_NUM_THREADS": "1",
            },
            start_new_session=True,  # Ctrl-C is for the parent, which then ends its workers
        )
        self._meter = psutil.Process(self._popen.pid)
        threading.Thread(target=self._listen, args=[self._popen.stdout], daemon=True).start()

    def run(self, job: Job) -> FileResult:
        """Raises `_Lost`. Starting up and compiling count against neither limit."""
        limits = job.policy.limits
        seconds = limits.seconds or DEFAULT_SECONDS
        self._send(job)
        while self._answer() is not Signal.BEGAN:
            pass
        deadline = time.monotonic() + seconds
        while not isinstance(answer := self._answer(_WATCH_SECONDS), FileResult):
            if answer is Signal.WANTS_COMPILER:
                deadline += self._lend_compiler()
            elif time.monotonic() > deadline:
                raise _OutOfTime(f"checking it ran past the time limit of {seconds:g} s")
            elif limits.memory and self._memory() > limits.memory:
                megabytes = f"{limits.memory / 1e6:,.0f}"
                raise _Lost(f"checking it ran past the memory limit of {megabytes} MB")
        self.fresh = False
        return answer

    def kill(self) -> None:
        self._popen.kill()
        self._popen.wait()
        assert self._popen.stdin
        with contextlib.suppress(OSError):
            self._popen.stdin.close()

    def _lend_compiler(self) -> float:
        """Let the worker load or compile kernels once no other does; the seconds that it took."""
        start = time.monotonic()
        with _compiler:
            self._send(True)
            while self._answer() is Signal.COMPILING:
                self.fresh = False  # the compiler's memory stays with the process
                log.info("a worker is compiling")
        return time.monotonic() - start

    def _memory(self) -> int:
        try:
            return int(self._meter.memory_info().rss)
        except psutil.Error:  # it has just died, as the next answer will tell
            return 0

    def _send(self, message: object) -> None:
        assert self._popen.stdin
        with contextlib.suppress(OSError, ValueError):  # likewise
            self._popen.stdin.write(pickle.dumps(message))
            self._popen.stdin.flush()

    def _answer(self, timeout: float | None = None) -> object:
        try:
            answer = self._answers.get(timeout=timeout)
        except queue.Empty:
            return None
        if answer is EOFError:
            self.kill()
            raise _Lost(f"the process that was checking it {_ending(self._popen.returncode)}")
        return answer

    def _listen(self, pipe: IO[bytes]) -> None:
        with pipe, contextlib.suppress(Exception):  # the pipe ends, perhaps inside a pickle
            while True:
                self._answers.put(pickle.load(pipe))
        self._answers.put(EOFError)


def _ending(code: int) -> str:
    if code >= 0:
        return f"ended with status {code}"
    if -code == signal.SIGKILL:
        return "was killed, perhaps for want of memory"
    return f"crashed ({signal.strsignal(-code)})"


class Pool:
    """As many workers as there are threads that call `check`, started when first needed."""

    def __init__(self, threads_each: int) -> None:
        self._threads = threads_each
        self._lock = threading.Lock()
        self._idle: list[_Process] = []
        self._running: set[_Process] = set()
        self._closed = False

    def check(self, job: Job) -> FileResult:
        process = self._take(reuse=True)
        while process is not None:
            try:
                result = process.run(job)
            except _Lost as loss:
                process.kill()
                self._running.discard(process)
                if process.fresh or isinstance(loss, _OutOfTime):
                    return job.failure(str(loss))
                process = self._take(reuse=False)  # earlier work may be to blame
            else:
                self._idle.append(process)
                return result
        return job.failure("the run was stopped")

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in list(self._running):
            process.kill()

    def _take(self, reuse: bool) -> _Process | None:
        with self._lock:
            if self._closed:
                return None
            process = self._idle.pop() if reuse and self._idle else _Process(self._threads)
            self._running.add(process)
            return process


def run_in_processes(
    jobs: Sequence[Job], processes: int | None = None
) -> Generator[tuple[Job, FileResult], None, None]:
    """Each job and its result, as they finish. The cores are shared out among the processes."""
    count = min(processes or thread_count(), len(jobs))
    pool = Pool(max(1, thread_count() // count))
    watchers = ThreadPoolExecutor(count, "meshclash-watcher")
    try:
        futures = {watchers.submit(pool.check, job): job for job in jobs}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
    finally:
        watchers.shutdown(wait=False, cancel_futures=True)
        pool.close()
