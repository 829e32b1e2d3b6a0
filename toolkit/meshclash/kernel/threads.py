"""Spreading a batch over the cores. Kernels release the GIL, so plain threads do it."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from meshclash.errors import ArgumentError

Item = TypeVar("Item")
Result = TypeVar("Result")

_NAME = "meshclash-batch"
_chosen: int | None = None


def set_threads(count: int | None) -> None:
    """Use `count` threads for big batches. `None` restores `MESHCLASH_THREADS`, or all cores."""
    global _chosen
    if count is not None and not (isinstance(count, Integral) and count >= 1):
        raise ArgumentError(f"count must be a whole number of threads, 1 or more, not {count!r}")
    _chosen = count


def thread_count() -> int:
    if _chosen is not None:
        return _chosen
    if setting := os.environ.get("MESHCLASH_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise ArgumentError(f"MESHCLASH_THREADS must be 1 or more, not {setting!r}")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[work(item) for item in items]` on all threads. Ctrl-C drops the items not yet begun.

    The caller works too, so a call from inside `work` cannot starve.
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

    assistants = [_pool(threads - 1).submit(drain) for _ in range(min(threads, len(items)) - 1)]
    drain()
    for assistant in assistants:
        if not assistant.cancel():
            assistant.result()
    return [results[index] for index in range(len(items))]


def run_chunks(work: Callable[[int, int], Result], count: int, chunk: int) -> list[Result]:
    """Call `work(start, stop)` on `range(count)` in pieces of `chunk`; the results, in order.

    The pieces don't depend on the number of threads, so neither do the results. A piece should
    take a millisecond or a few: enough to outweigh the call, and soon over on Ctrl-C.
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
    return ThreadPoolExecutor(workers, _NAME)


if hasattr(os, "register_at_fork"):  # a child inherits the pool, but none of its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
