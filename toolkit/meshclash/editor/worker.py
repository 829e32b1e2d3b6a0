"""Runs slow work on a background thread, and delivers its result on the caller's thread."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import Any, TypeVar

Result = TypeVar("Result")

# A window clears this while it prepares a frame. Jobs that began then would share Python's global
# lock with it, and three of them make the frame take four times as long.
jobs_may_start = Event()
jobs_may_start.set()
_MAX_START_DELAY = 0.5  # seconds


class _Stopped(BaseException):
    """Unwinds a job that was stopped. It is no `Exception`, so that no handler swallows it."""


@dataclass
class _Job:
    work: Callable[[], Any]
    done: Callable[[Any], None]
    outcome: Future[Any] = field(default_factory=Future)
    fraction: float | None = None
    stopped: bool = False

    def run(self) -> None:
        _current_job.set(self)
        jobs_may_start.wait(_MAX_START_DELAY)
        try:
            self.outcome.set_result(self.work())
        # Catch a plugin's sys.exit() too, or the caller would wait for the result for ever.
        except BaseException as error:
            self.outcome.set_exception(error)


_current_job: ContextVar[_Job] = ContextVar("job")


def checkpoint(fraction: float | None) -> None:
    """Record how much of the calling job is done. If the job was stopped, it ends here."""
    if (job := _current_job.get(None)) is None:
        return
    job.fraction = fraction
    if job.stopped:
        raise _Stopped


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
        return bool(self._waiting or (self._running and not self._running.stopped))

    def progress(self, activity: str) -> str:
        """Return `activity`, with a percentage if the job reports one, or "" if there is no job."""
        if not (self.busy and self._running):
            return ""
        fraction = self._running.fraction
        return activity if fraction is None else f"{activity}: {fraction:.0%}"

    def stop(self) -> None:
        """Drop every job. One that is running goes on to its next `checkpoint`, unobserved."""
        self._waiting = None
        if self._running:
            self._running.stopped = True

    def submit(self, work: Callable[[], Result], done: Callable[[Result], None]) -> None:
        """Run `work` soon. A later `poll` passes its result to `done`, or its error to `failed`."""
        self._waiting = _Job(work, done)
        self._start_next()

    def poll(self) -> bool:
        """Deliver the result of a finished job, and say whether there was one."""
        job = self._running
        if job is None or not job.outcome.done():
            return False
        self._running = None
        self._start_next()
        if job.stopped:
            return False
        if (error := job.outcome.exception()) is not None:
            self._failed(error)
        else:
            job.done(job.outcome.result())
        return True

    def finish(self) -> None:
        """Wait for every job, and deliver the results."""
        while self._running and self.busy:
            jobs_may_start.set()
            wait([self._running.outcome])
            self.poll()

    def _start_next(self) -> None:
        if self._waiting and not self._running:
            self._running, self._waiting = self._waiting, None
            Thread(target=self._running.run, name="meshclash-editor", daemon=True).start()
