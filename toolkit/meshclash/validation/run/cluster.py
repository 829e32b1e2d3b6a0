"""Running jobs on a Dask cluster.

Each task passes its job to a meshclash worker process. The same limits then apply as in a local
run, and a file that causes a crash does not crash the Dask worker.
"""

import functools
import logging
import queue
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from meshclash.errors import MeshclashError
from meshclash.files.extras import install_command
from meshclash.plugins.results import FileResult
from meshclash.validation.run.fingerprint import fingerprint
from meshclash.validation.run.job import Job
from meshclash.validation.run.pool import Pool

CONNECT_SECONDS = 10
IDLE_SECONDS = 300  # A cluster that scales on demand can take minutes to start a worker.
_FETCH_SECONDS = 30


def run_on_cluster(
    jobs: Sequence[Job], address: str
) -> Generator[tuple[Job, FileResult], None, None]:
    """Yield each job with its result as it finishes. Dask reruns the jobs of a lost worker."""
    try:
        import distributed
    except ImportError:
        raise MeshclashError(
            f"--scheduler needs the extra meshclash[cluster]; run {install_command('cluster')}"
        ) from None
    # These loggers print tracebacks for the errors that are reported below.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).handlers.clear()
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MeshclashError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        # Dask traverses dataclass arguments, so each job is hidden inside a partial.
        tasks = [functools.partial(_check, job, fingerprint()) for job in jobs]
        pending = dict(zip(client.map(_call, tasks, pure=False), jobs))
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for future in pending:
            future.add_done_callback(finished.put)
        while pending:
            future = _retry_while_alive(functools.partial(finished.get, timeout=1), client, address)
            job = pending.pop(future)
            # A finished result is lost with its worker, and Dask must then compute it again.
            fetch = functools.partial(future.result, timeout=_FETCH_SECONDS)
            try:
                yield job, _retry_while_alive(fetch, client, address)
            except distributed.KilledWorker:
                yield job, job.failure("every Dask worker that took it died")
            except CancelledError:
                raise _scheduler_lost(address) from None
            except MeshclashError:
                raise
            except Exception as error:
                raise MeshclashError(f"the cluster at {address} failed: {error!r}") from error


def _retry_while_alive(wait: Callable[[], Any], client: Any, address: str) -> Any:
    """Call `wait` until it does not time out, or until the cluster has long had no worker.

    Dask itself would wait for a worker for ever.
    """
    last_saw_worker = time.monotonic()
    while time.monotonic() - last_saw_worker < IDLE_SECONDS:
        try:
            return wait()
        except (queue.Empty, TimeoutError):
            if client.status != "running":
                raise _scheduler_lost(address) from None
            if client.nthreads():
                last_saw_worker = time.monotonic()
    raise MeshclashError(f"the Dask cluster at {address} has had no worker for {IDLE_SECONDS} s")


def _scheduler_lost(address: str) -> MeshclashError:
    return MeshclashError(f"the Dask scheduler at {address} has gone, or has cancelled the work")


# This pool is used on a Dask worker. Its processes exit when that worker does.
_pool = Pool(threads_each=1)


def _call(task: "functools.partial[FileResult]") -> FileResult:
    return task()


def _check(job: Job, expected: str) -> FileResult:
    if fingerprint() != expected:
        raise MeshclashError(
            "a Dask worker has other versions of meshclash, its readers or its plugins; "
            "install the same on every machine, and restart the workers"
        )
    if not job.location.exists():
        return job.failure(f"the Dask worker cannot see it at {job.location}")
    return _pool.check(job)
