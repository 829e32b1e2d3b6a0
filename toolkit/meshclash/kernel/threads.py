"""Run a batch on several cores. Kernels release the GIL, so a thread pool is enough."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from meshclash.errors import ArgumentError

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREAD_NAME = "meshclash-batch"
_requested_count: int | None = None


def set_threads(count: int | None) -> None:
    """Use `count` threads for big batches. `None` restores `MESHCLASH_THREADS`, or all cores."""
    global _requested_count
    if count is not None and not (isinstance(count, Integral) and count >= 1):
        raise ArgumentError(f"count must be a whole number of threads, 1 or more, not {count!r}")
    _requested_count = count


def thread_count() -> int:
    if _requested_count is not None:
        return _requested_count
    if setting := os.environ.get("MESHCLASH_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise ArgumentError(f"MESHCLASH_THREADS must be 1 or more, not {setting!r}")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Compute `[work(item) for item in items]` on all threads.

    An error or Ctrl-C cancels the items not yet begun. The calling thread takes items too, so a
    nested call from inside `work` cannot deadlock on a busy pool.
    """
    if len(items) <= 1 or (threads := thread_count()) == 1:
        return [work(item) for item in items]
    results: dict[int, Result] = {}
    queue = list(reversed(range(len(items))))

    def drain() -> None:
        try:
            while (index := _pop(queue)) is not None:
                results[index] = work(items[index])
        finally:
            queue.clear()

    futures = [_pool(threads - 1).submit(drain) for _ in range(min(threads, len(items)) - 1)]
    drain()
    for future in futures:
        if not future.cancel():
            future.result()
    return [results[index] for index in range(len(items))]


def run_chunks(work: Callable[[int, int], Result], count: int, chunk: int) -> list[Result]:
    """Call `work(start, stop)` on `range(count)` in pieces of `chunk`. Return the results in order.

    The pieces don't depend on the number of threads, so neither do the results. A piece should take
    a few milliseconds: long enough to outweigh the call, and short enough for a prompt Ctrl-C.
    """
    if count <= chunk:
        return [work(0, count)]
    return run_each(lambda start: work(start, min(start + chunk, count)), range(0, count, chunk))


def _pop(queue: list[int]) -> int | None:
    try:
        return queue.pop()
    except IndexError:
        return None


@functools.lru_cache(maxsize=1)
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, _THREAD_NAME)


if hasattr(os, "register_at_fork"):  # a child inherits the pool, but none of its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
