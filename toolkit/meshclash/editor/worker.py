"""Runs slow work on a background thread, and delivers its result on the caller's thread."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any, NamedTuple, TypeVar

Result = TypeVar("Result")


class _Job(NamedTuple):
    work: Callable[[], Any]
    done: Callable[[Any], None]
    outcome: Future[Any]

    def run(self) -> None:
        try:
            self.outcome.set_result(self.work())
        # Catch a plugin's sys.exit() too, or the caller would wait for the result for ever.
        except BaseException as error:
            self.outcome.set_exception(error)


class Worker:
    """Runs one job at a time. Of the jobs that are waiting, only the newest is kept.

    The threads are daemons, so closing a window does not wait for a result that nobody needs.
    """

    def __init__(self, failed: Callable[[BaseException], None]) -> None:
        self._failed = failed
        self._running: _Job | None = None
        self._waiting: _Job | None = None

    @property
    def busy(self) -> bool:
        return self._running is not None

    def submit(self, work: Callable[[], Result], done: Callable[[Result], None]) -> None:
        """Run `work` soon. A later `poll` passes its result to `done`, or its error to `failed`."""
        self._waiting = _Job(work, done, Future())
        self._start_next()

    def poll(self) -> bool:
        """Deliver the result of a finished job, and say whether there was one."""
        job = self._running
        if job is None or not job.outcome.done():
            return False
        self._running = None
        self._start_next()
        if (error := job.outcome.exception()) is not None:
            self._failed(error)
        else:
            job.done(job.outcome.result())
        return True

    def finish(self) -> None:
        """Wait for every job, and deliver the results."""
        while self._running:
            wait([self._running.outcome])
            self.poll()

    def _start_next(self) -> None:
        if self._waiting and not self._running:
            self._running, self._waiting = self._waiting, None
            Thread(target=self._running.run, name="meshclash-editor", daemon=True).start()
