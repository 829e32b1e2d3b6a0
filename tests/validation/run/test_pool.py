import signal
import time

import pytest

from meshclash.cli import console
from workspace import FLIPPED, HOLED, finish, has_ended, until


def test_a_crash_or_a_limit_costs_only_that_file(workspace):
    workspace.install()
    for trap in ("chatter", "hoard", "segfault", "wait"):
        workspace.write(f"{trap}.trap", trap)
    workspace.write(
        "meshclash.toml",
        """overrides = [
            { paths = "wait.*", limits.seconds = 0.3 },
            { paths = "hoard.*", limits.memory = "600MB" },
        ]""",
    )
    traps = ["segfault.trap", "hoard.trap", "wait.trap", "chatter.trap"]
    outcome = workspace.check(*traps, "-j", 2, workers=True)
    assert outcome.status == 2
    assert [file["error"] for file in outcome.json["files"]] == [
        "the process that was checking it crashed (Segmentation fault)",
        "checking it ran past the memory limit of 600 MB",
        "checking it ran past the time limit of 0.3 s",
        None,
    ]
    assert "chatter\n" in outcome.err
    assert all(has_ended(process) for _, process in workspace.reads())


def test_workers_give_the_report_that_one_process_gives(workspace):
    for index in range(6):
        workspace.model(f"{index}.obj", FLIPPED if index % 2 else HOLED)
    alone = workspace.check(".", "--no-cache")
    assert workspace.check(".", "--no-cache", "-j", 2, workers=True)[:2] == alone[:2]


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_leaves_no_worker_and_resumes(workspace, stop, status):
    workspace.install()
    workspace.write("a.trap", "fine")
    workspace.write("b.trap", "wait")
    run = workspace.start("check", ".", "-j", "1")
    try:
        until(lambda: len(workspace.reads()) == 2 and any(workspace.cache.glob("results/*/[!.]*")))
    finally:
        run.send_signal(stop)
    outcome = finish(run)
    assert (outcome.status, outcome.out) == (status, "")
    assert "Traceback" not in outcome.err
    until(lambda: has_ended(workspace.reads()[-1][1]))
    workspace.write("go", "")
    assert workspace.check(".").status == 0
    assert [name for name, _ in workspace.reads()] == ["a.trap", "b.trap", "b.trap"]


def test_the_memory_limit_counts_a_process_that_the_reader_started(workspace):
    workspace.install()
    workspace.write("a.trap", "hoard_in_child")
    outcome = workspace.check("a.trap", "--memory-limit=600MB", "--time-limit=60", workers=True)
    assert "memory" in outcome.files["a.trap"]["error"]


def test_the_time_limit_ends_a_process_that_the_reader_started(workspace):
    workspace.install()
    workspace.write("a.trap", "wait_in_child")
    outcome = workspace.check("a.trap", "--time-limit=2", workers=True)
    assert "time limit" in outcome.files["a.trap"]["error"]
    child, start = dict(workspace.reads())["child"], time.monotonic()
    until(lambda: has_ended(child))
    assert time.monotonic() - start < 30  # Left alone, it would sleep for a minute.


def test_the_steps_of_a_slow_reader_are_shown(workspace, monkeypatch):
    monkeypatch.setattr(console, "_LOG_SECONDS", 0)
    workspace.install()
    workspace.write("a.trap", "dawdle")
    assert "Checking: a.trap: dawdling 25%\n" in workspace.check("a.trap", workers=True).err
