"""Running jobs on a Dask cluster.

Each task hands its job to a worker process of our own, so a file meets the same limits there as
here, and cannot take the Dask worker down with it.
"""

import functools
import logging
import queue
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from meshclash.errors import MeshclashError
from meshclash.plugins.results import FileResult
from meshclash.validation.run.fingerprint import fingerprint
from meshclash.validation.run.job import Job
from meshclash.validation.run.pool import Pool

CONNECT_SECONDS = 10
IDLE_SECONDS = 300  # a cluster that scales on demand takes minutes to bring up a worker
_FETCH_SECONDS = 30


def run_on_cluster(
    jobs: Sequence[Job], address: str
) -> Generator[tuple[Job, FileResult], None, None]:
    """Each job and its result, as they finish. Dask runs a lost worker's jobs again elsewhere."""
    try:
        import distributed
    except ImportError:
        raise MeshclashError("--scheduler needs Dask: pip install 'meshclash[cluster]'") from None
    for name in ("distributed", "distributed.client"):  # they print tracebacks of what we explain
        logging.getLogger(name).handlers.clear()
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MeshclashError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        # Dask would take a dataclass apart, so each job travels inside its task's function.
        tasks = [functools.partial(_check, job, fingerprint()) for job in jobs]
        pending = dict(zip(client.map(_call, tasks, pure=False), jobs))
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for future in pending:
            future.add_done_callback(finished.put)
        while pending:
            future = _patiently(functools.partial(finished.get, timeout=1), client, address)
            job = pending.pop(future)
            # A finished result is lost with its worker, and must then be made again.
            fetch = functools.partial(future.result, timeout=_FETCH_SECONDS)
            try:
                yield job, _patiently(fetch, client, address)
            except distributed.KilledWorker:
                yield job, job.failure("every Dask worker that took it died")
            except CancelledError:
                raise _gone(address) from None
            except MeshclashError:
                raise
            except Exception as error:
                raise MeshclashError(f"the cluster at {address} failed: {error!r}") from error


def _patiently(wait: Callable[[], Any], client: Any, address: str) -> Any:
    """Call `wait` until it does not time out. Dask itself would wait for a worker for ever."""
    staffed = time.monotonic()
    while time.monotonic() - staffed < IDLE_SECONDS:
        try:
            return wait()
        except (queue.Empty, TimeoutError):
            if client.status != "running":
                raise _gone(address) from None
            if client.nthreads():
                staffed = time.monotonic()
    raise MeshclashError(f"the Dask cluster at {address} has had no worker for {IDLE_SECONDS} s")


def _gone(address: str) -> MeshclashError:
    return MeshclashError(f"the Dask scheduler at {address} has gone, or has cancelled the work")


_pool = Pool(threads_each=1)  # on a Dask worker; its processes end when that does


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
