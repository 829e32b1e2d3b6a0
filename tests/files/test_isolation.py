import importlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from meshclash.files import isolation
from meshclash.plugins import CrashError, run_isolated

LIBRARY = """
import ctypes, os, sys, time

def process_id(): print("noise", flush=True); return os.getpid()
def modules(): return set(sys.modules)
def crash(): ctypes.string_at(0)
def hang(): sum(range(10**15))  # holds the GIL
def throw(error): raise error
def count(steps, pause):
    for step in range(steps):
        time.sleep(pause)
        yield step
    return "done"
def meet(folder):
    (folder / str(os.getpid())).touch()
    while len(list(folder.iterdir())) < 2:
        time.sleep(0.01)
    return os.getpid()
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    (folder / "fragile/readers").mkdir(parents=True)
    (folder / "fragile/readers/__init__.py").write_text("import numpy")
    (folder / "fragile/readers/native.py").write_text(LIBRARY)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module("fragile.readers.native")


def run(function, *args, seconds=60, **keywords):
    return run_isolated(function, *args, library="Fragile", seconds=seconds, **keywords)


def test_one_child_serves_many_calls_and_imports_nothing_heavy(library):
    first = run(library.process_id)
    with pytest.raises(ValueError, match=r"^it is cut short$"):
        run(library.throw, ValueError("it is cut short"))
    assert run(library.process_id) == first != os.getpid()
    assert not {"numpy", "meshclash"} & run(library.modules)


def test_a_crash_or_a_hang_is_an_error_and_the_next_call_works(library):
    with pytest.raises(CrashError, match="Fragile crashed"):
        run(library.crash)
    with pytest.raises(CrashError, match="Fragile did not finish in 1 s"):
        run(library.hang, seconds=1)
    assert run(library.process_id)


@pytest.mark.parametrize(
    ("error", "kind", "message"),
    [
        (KeyError("mesh"), CrashError, "Fragile failed: KeyError: 'mesh'"),
        (ImportError("no libfoo"), ValueError, "Fragile could not be started: no libfoo"),
        (MemoryError(), MemoryError, None),
    ],
)
def test_errors_reach_the_caller(library, error, kind, message):
    with pytest.raises(kind, match=message):
        run(library.throw, error)


def test_each_yield_is_passed_on_and_restarts_the_clock(library):
    steps = []
    assert run(library.count, 6, 0.2, seconds=1, on_yield=steps.append) == "done"
    assert steps == list(range(6))


def test_an_interrupted_call_ends_its_child(library):
    def interrupt(_):
        raise KeyboardInterrupt

    child = run(library.process_id)
    with pytest.raises(KeyboardInterrupt):
        run(library.count, 3, 0, on_yield=interrupt)
    assert not psutil.pid_exists(child)
    assert run(library.count, 0, 0) == "done"


def test_a_child_that_has_grown_is_replaced(library, monkeypatch):
    monkeypatch.setattr(isolation, "_MAX_IDLE_BYTES", 1)
    assert run(library.process_id) != run(library.process_id)


def test_threads_get_a_child_each(library, tmp_path):
    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(lambda _: run(library.meet, tmp_path), range(2)))) == 2


def test_a_module_that_the_child_cannot_import_does_not_block_a_large_request(library, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[1:])
    with pytest.raises(ValueError, match="could not be started: No module named 'fragile'"):
        run(library.throw, bytes(2**22))
