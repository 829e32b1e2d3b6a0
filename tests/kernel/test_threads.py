import threading

import pytest

import meshclash as mc
from meshclash.kernel.threads import run_chunks, run_each, thread_count


@pytest.fixture(autouse=True)
def three_threads():
    mc.set_threads(3)
    yield
    mc.set_threads(None)


def test_items_run_at_once_and_come_back_in_order():
    barrier = threading.Barrier(3, timeout=60)
    assert run_each(lambda item: (barrier.wait(), item)[1], range(6)) == list(range(6))


def test_work_may_start_more_work():
    def pieces(count):
        return run_chunks(lambda start, stop: (start, stop), count, 2)

    assert run_each(pieces, [3, 4] * 4) == [[(0, 2), (2, 3)], [(0, 2), (2, 4)]] * 4


def test_an_interrupt_drops_what_is_not_yet_begun():
    begun, interrupted = [], threading.Event()

    def work(item):
        begun.append(item)
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        interrupted.wait(60)

    with pytest.raises(KeyboardInterrupt):
        run_each(work, range(100))
    interrupted.set()
    assert len(begun) <= 3


def test_the_number_of_threads_is_checked(monkeypatch):
    with pytest.raises(mc.ArgumentError, match="1 or more"):
        mc.set_threads(0)
    mc.set_threads(None)
    monkeypatch.setenv("MESHCLASH_THREADS", "5")
    assert thread_count() == 5
    monkeypatch.setenv("MESHCLASH_THREADS", "many")
    with pytest.raises(mc.ArgumentError, match="MESHCLASH_THREADS"):
        thread_count()
