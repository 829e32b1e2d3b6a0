"""Against a real scheduler and real workers, which listen on 127.0.0.1 only."""

import contextlib
import json
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from meshclash.validation.run import cluster
from workspace import FLIPPED, HOLED, finish, has_ended, until

pytest.importorskip("distributed")

# Dask serves its health checks at the dashboard's address even when it has no dashboard.
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Dask:
    def __init__(self, folder, processes):
        self._folder, self._processes = folder, processes
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "address.json")
        self.address = until(self._published_address)

    def add_worker(self):
        flags = ("--no-nanny", "--nthreads", "1", "--local-directory", self._folder)
        return self._start("worker", self.address, *flags)

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        process = subprocess.Popen(command, cwd=self._folder, stderr=subprocess.DEVNULL)
        self._processes.enter_context(process)
        self._processes.callback(process.kill)
        return process

    def _published_address(self):
        assert self.scheduler.poll() is None
        with contextlib.suppress(OSError, ValueError):
            return json.loads((self._folder / "address.json").read_text())["address"]


@pytest.fixture
def dask(workspace, tmp_path):
    workspace.install()
    with contextlib.ExitStack() as processes:
        yield Dask(tmp_path, processes)


def test_a_worker_killed_midway_changes_nothing(workspace, dask):
    workers = {worker.pid: worker for worker in (dask.add_worker(), dask.add_worker())}
    for index in range(4):
        workspace.model(f"{index}.obj", FLIPPED if index % 2 else HOLED)
    workspace.write("empty.obj", "")
    workspace.write("slow.trap", "wait")
    flags = (".", "--assume-units", "in", "--no-cache")
    run = workspace.start("check", *flags, "--scheduler", dask.address, "-f", "json")
    try:
        ((_, reader),) = until(workspace.reads)
        workers[psutil.Process(reader).ppid()].kill()
        until(lambda: len(workspace.reads()) == 2 and has_ended(reader))
    finally:
        workspace.write("go", "")
        outcome = finish(run)
    assert outcome[:2] == workspace.check(*flags)[:2]
    said = [line for line in outcome.err.splitlines() if not line.startswith("Checking: ")]
    assert said == ["error: ./empty.obj: the file is empty"]


def test_what_can_go_wrong_with_a_cluster_is_said(workspace, monkeypatch, request):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    dask = request.getfixturevalue("dask")

    def interrupted_by_killing(process):
        before = len(workspace.reads())
        run = workspace.start("check", "slow.trap", "--scheduler", dask.address)
        try:
            until(lambda: len(workspace.reads()) > before)
        finally:
            process.kill()
            outcome = finish(run)
        assert outcome.status == 2
        return outcome.err

    def check(path):
        outcome = workspace.check(path, "--scheduler", dask.address)
        assert outcome.status == 2
        return outcome.err

    workspace.write("crash.trap", "segfault")
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "IDLE_SECONDS", 0.5)
        assert "has had no worker for 0.5 s" in check("crash.trap")
    worker = dask.add_worker()
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "fingerprint", lambda: "another release")
        assert "other versions of meshclash" in check("crash.trap")
    assert "crashed (Segmentation fault)" in check("crash.trap")
    assert worker.poll() is None
    Path("unshared.obj").symlink_to("nowhere")
    assert "the Dask worker cannot see it" in check("unshared.obj")

    workspace.write("slow.trap", "wait")
    assert "every Dask worker that took it died" in interrupted_by_killing(worker)
    dask.add_worker()
    gone = f"error: the Dask scheduler at {dask.address} has gone"
    assert interrupted_by_killing(dask.scheduler).startswith(gone)


def test_no_scheduler_or_no_dask(workspace, monkeypatch):
    workspace.model("a.obj", HOLED)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        flags = ("--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
        assert "cannot reach the Dask scheduler" in workspace.check("a.obj", *flags).err
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert '"distributed>=' in workspace.check("a.obj", *flags).err
