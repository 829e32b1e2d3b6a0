"""A user's folder, and the command line run in it."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

from meshclash import cli
from meshclash.kernel.storage import cache_folder
from meshclash.plugins import discovery
from meshclash.validation.run import pool
from meshclash.validation.run.fingerprint import fingerprint
from meshclash.validation.run.runner import run_here
from oracles.faults import box, flipped, of_triangles, triangles

TESTS = Path(__file__).parent
SAMPLES = TESTS.parent / "meshes"
COMMAND = (sys.executable, "-m", "meshclash")

CLEAN = box()
HOLED = of_triangles(triangles(CLEAN)[1:])  # a warning: 3 open edges
FLIPPED = flipped(CLEAN, [0])  # an error: 3 edges of inconsistent winding


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def files(self):
        return {file["path"]: file for file in self.json["files"]}

    def found(self, path, field="findings"):
        """The severity of each rule that has a finding in a file."""
        return {each["rule"]: each["severity"] for each in self.files[path][field]}


class Workspace:
    """An empty working folder, and a cache that holds only the compiled kernels."""

    def __init__(self, folder, monkeypatch, capfd):
        self._monkeypatch, self._capfd = monkeypatch, capfd
        kernels = cache_folder() / "kernels"
        kernels.mkdir(parents=True, exist_ok=True)
        self.cache = folder / "cache"
        for each in (self.cache, folder / "work"):
            each.mkdir()
        (self.cache / "kernels").symlink_to(kernels)
        monkeypatch.setenv("MESHCLASH_CACHE_DIR", str(self.cache))
        for name in ("FORCE_COLOR", "NO_COLOR", "MESHCLASH_DEBUG"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.chdir(folder / "work")

    def write(self, name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def model(self, name, mesh=None, **parts):
        """An OBJ file of one mesh, or of named ones."""
        lines, offset = [], 1
        for part, each in (parts or {"body": mesh}).items():
            lines += [f"o {part}", *("v {} {} {}".format(*row) for row in each.vertices.tolist())]
            lines += ["f {} {} {}".format(*row) for row in (each.faces + offset).tolist()]
            offset += len(each.vertices)
        return self.write(name, "\n".join(lines) + "\n")

    def install(self, folder=TESTS / "traps"):
        """Make the plugins in a folder visible, here and to child processes."""
        self._monkeypatch.syspath_prepend(folder)
        self._monkeypatch.setenv("PYTHONPATH", str(folder))
        forget_plugins()

    def reads(self, folder="."):
        """The name and the process id of each reading of a `.trap` file so far."""
        log = Path(folder, "reads.log")
        rows = map(str.split, log.read_text().splitlines()) if log.exists() else ()
        return [(name, int(process)) for name, process in rows]

    def run(self, *arguments, workers=False):
        """Run a command in this process. Workers are slow to start, so they are opt-in."""
        with self._monkeypatch.context() as patch, pytest.raises(SystemExit) as ending:
            if not workers:
                patch.setattr(pool, "run_in_processes", lambda jobs, processes: run_here(jobs))
            cli.main([str(each) for each in arguments])
        return Outcome(ending.value.code, *self._capfd.readouterr())

    def check(self, *arguments, workers=False):
        return self.run("check", *arguments, "--format", "json", workers=workers)

    def start(self, *arguments):
        pipe = subprocess.PIPE
        return subprocess.Popen(
            [*COMMAND, *arguments],
            stdout=pipe,
            stderr=pipe,
            text=True,
            # A shell's background job ignores Ctrl-C, and so would its children.
            preexec_fn=_heed_interrupts if os.name == "posix" else None,
        )


def _heed_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def forget_plugins():
    discovery.installed.cache_clear()
    fingerprint.cache_clear()


def finish(process):
    try:
        out, err = process.communicate(timeout=300)
    finally:
        process.kill()
    return Outcome(process.returncode, out, err)


def until(condition):
    """Wait for the condition, and return its first true value."""
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def has_ended(process_id):
    try:
        return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
