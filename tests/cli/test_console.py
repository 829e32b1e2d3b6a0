"""Output that cannot be written, and runs that are killed or that share a cache."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from workspace import CLEAN, COMMAND, FLIPPED, finish

needs_full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")

# The command is killed when it has written its temporary file, and is about to rename it.
KILLED = """
import os, signal, sys
from meshclash.cli import main

os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
main(sys.argv[1:])
"""


@pytest.fixture
def checked(workspace):
    """Two models whose results are cached, so that a process starts quickly."""
    workspace.model("good.obj", CLEAN)
    workspace.model("bad.obj", FLIPPED)
    workspace.check(".")
    return workspace


def run(arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.run([*COMMAND, *arguments.split()], text=True, **streams)


@needs_full_disk
def test_a_full_disk_is_an_error_and_no_finding(checked):
    with Path("/dev/full").open("w") as full:
        done = run("check good.obj", stdout=full)
        assert done.returncode == 2
        assert done.stderr == "error: cannot write to stdout: No space left on device\n"
        for arguments in ("check good.obj", "--help", "check --nonsense"):
            assert run(arguments, stdout=full, stderr=full).returncode == 2
        assert run("check good.obj -o r.json", stderr=full).returncode == 2
    assert json.loads(Path("r.json").read_text())["passed"]
    outcome = checked.run("check", "good.obj", "-o", "/dev/full")
    assert outcome == (2, "", "error: cannot write /dev/full: No space left on device\n")


@pytest.mark.parametrize(
    ("arguments", "status"), [("check bad.obj", 1), ("check good.obj", 0), ("--help", 0)]
)
def test_a_closed_pipe_keeps_the_verdict_and_prints_nothing(checked, arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = run(arguments, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, "")


def test_a_closed_stdout_matters_only_if_it_is_needed(checked):
    closed = {"stdout": None, "preexec_fn": lambda: os.close(1)}
    done = run("check good.obj", **closed)
    assert done.returncode == 2
    assert done.stderr.startswith("error: cannot write to stdout")
    assert run("check good.obj -o r.json", **closed).returncode == 0


@pytest.mark.parametrize("flags", ["-o kept.json", "--baseline kept.json --update-baseline"])
def test_a_killed_run_leaves_the_old_file_and_the_next_run_works(checked, flags):
    checked.run("check", "good.obj", *flags.split())
    Path("kept.json").chmod(0o600)
    old = Path("kept.json").read_text()
    done = subprocess.run([sys.executable, "-c", KILLED, "check", ".", *flags.split()])
    assert (done.returncode, Path("kept.json").read_text()) == (-signal.SIGKILL, old)
    assert list(checked.check(".").files) == ["./bad.obj", "./good.obj"]
    checked.run("check", ".", *flags.split())
    assert "bad.obj" in Path("kept.json").read_text()
    assert Path("kept.json").stat().st_mode & 0o777 == 0o600


def test_two_runs_fill_one_cache(workspace):
    for index in range(6):
        workspace.model(f"{index}.obj", FLIPPED if index % 2 else CLEAN)
    expected = workspace.check(".", "--no-cache")
    runs = [workspace.start("check", ".", "-j", "1", "-f", "json") for _ in range(2)]
    assert [finish(each).json for each in runs] == [expected.json] * 2
    assert len(list((workspace.cache / "results").glob("*/*"))) == 6
    assert workspace.check(".") == expected
