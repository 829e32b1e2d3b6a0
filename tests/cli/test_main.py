import shutil
import subprocess
import sys

import pytest

import meshclash as mc
from workspace import CLEAN, COMMAND, FLIPPED, finish


def imports_of(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("arguments", [["--help"], ["check", "--help"], ["rules"]])
def test_help_imports_nothing_heavy(arguments):
    imported = imports_of(*arguments)
    assert "typer" in imported
    assert not imported & {"numba", "trimesh", "open3d", "scipy", "jinja2"}


def test_a_cached_check_imports_nothing_heavy(workspace):
    workspace.model("a.obj", CLEAN)
    workspace.check("a.obj")
    assert not imports_of("check", "a.obj") & {"numba", "trimesh"}


def test_version(workspace):
    assert workspace.run("--version") == (0, f"meshclash {mc.__version__}\n", "")


def test_the_first_run_says_once_that_it_compiles(workspace):
    workspace.install()
    (workspace.cache / "kernels").unlink()
    for name in "abc":
        workspace.write(f"{name}.trap", "compute")
    arguments = ("check", ".", "--no-cache", "--select", "touchy")
    first = workspace.run(*arguments, "-j", 2, workers=True)
    second = workspace.run(*arguments, "-j", 1, workers=True)
    assert (first.status, first.err.count("Compiling")) == (0, 1)
    assert second == (0, first.out, "")


def test_no_code_beside_a_model_is_imported(workspace):
    workspace.model("a.obj", CLEAN)
    for module in ("numpy", "trimesh", "typer", "sitecustomize"):
        workspace.write(f"{module}.py", "raise SystemExit(9)")
    assert finish(workspace.start("check", "a.obj")).status == 0


def test_a_name_that_the_terminal_cannot_show_is_escaped(workspace, monkeypatch):
    workspace.model("модель.obj", CLEAN)
    workspace.check("модель.obj")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    outcome = finish(workspace.start("check", "модель.obj"))
    assert outcome.status == 0
    assert outcome.out.startswith(r"\u043c")


def test_a_plugin_that_does_not_load_is_named_and_the_rest_go_on(workspace):
    workspace.model("a.obj", FLIPPED)
    workspace.write("site/bad-1.dist-info/METADATA", "Name: bad\nVersion: 1\n")
    workspace.write("site/bad-1.dist-info/entry_points.txt", "[meshclash.plugins]\nbad = absent:x")
    workspace.install(shutil.move("site", workspace.cache))
    for outcome in (workspace.run("plugins"), workspace.run("rules"), workspace.check("a.obj")):
        assert outcome.status == 2
        assert "plugin 'bad': ModuleNotFoundError" in outcome.err
        assert "inconsistent-winding" in outcome.out
