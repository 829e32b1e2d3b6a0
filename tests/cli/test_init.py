import io
import re
import shutil
import tomllib
from pathlib import Path

import pytest

from workspace import CLEAN, FLIPPED, SAMPLES

CONFIG = Path("art/meshclash.toml")


@pytest.fixture
def library(workspace):
    workspace.model("art/crate.obj", FLIPPED)
    workspace.model("art/props/barrel.obj", CLEAN)


def test_the_first_run_is_green_and_the_next_fault_is_red(workspace, library):
    outcome = workspace.run("init", "art", "--baseline")
    assert outcome.status == 0
    assert "inconsistent-winding in 1 file" in outcome.out
    assert workspace.check("art").status == 0
    workspace.model("art/props/barrel.obj", FLIPPED)
    assert workspace.check("art").status == 1


def test_without_a_terminal_it_accepts_nothing_and_says_how_to(workspace, library):
    outcome = workspace.run("init", "art")
    assert (outcome.status, workspace.check("art").status) == (0, 1)
    (command,) = re.findall(r"`meshclash (.*--update-baseline)`", outcome.out)
    workspace.run(*command.split())
    assert workspace.check("art").status == 0


@pytest.mark.parametrize(("answer", "status"), [("\n", 0), ("n\n", 1)])
def test_on_a_terminal_it_asks(workspace, library, monkeypatch, answer, status):
    keyboard = io.StringIO(answer)
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)
    assert "Accept 1 finding" in workspace.run("init", "art").err
    assert workspace.check("art").status == status


def test_the_formats_choose_the_profile(workspace):
    workspace.write("parts/a.stl", CLEAN.to_trimesh().export(file_type="stl"))
    workspace.write("props/a.glb", (SAMPLES / "vase.glb").read_bytes())
    workspace.model("scans/a.obj", CLEAN)
    shutil.copytree("scans", "chosen")
    for arguments, profile in (
        (["parts"], "print"),
        (["props"], "game"),
        (["scans"], "default"),
        (["chosen", "--profile", "physics"], "physics"),
    ):
        assert workspace.run("init", *arguments).status == 0
        assert tomllib.loads(Path(arguments[0], CONFIG.name).read_text())["profile"] == profile


def test_the_examples_in_the_comments_are_valid_settings(workspace, library):
    workspace.run("init", "art", "--baseline")
    text, examples = re.subn(r"(?m)^# ([\w.-]+ = |\[\[)", r"\1", CONFIG.read_text())
    CONFIG.write_text(text)
    assert examples > 5
    assert workspace.check("art").status == 0


def test_a_broken_file_is_excluded_only_with_the_baseline(workspace, library):
    workspace.write('art/cut [1] "x".glb', b"glTF")
    assert workspace.run("init", "art", "--no-baseline").status == 2
    CONFIG.unlink()
    outcome = workspace.run("init", "art", "--baseline")
    assert (outcome.status, workspace.check("art").status) == (0, 0)
    assert 'Excluded cut [1] "x".glb' in outcome.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "absent is not a folder"),
        (["empty"], "empty: "),
        (["art"], "meshclash.toml exists already"),
        (["art/props", "--profile", "gaem"], "game"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(workspace, library, arguments, message):
    Path("empty").mkdir()
    CONFIG.write_text("# mine")
    before = set(Path().rglob("*"))
    outcome = workspace.run("init", *arguments)
    assert (outcome.status, set(Path().rglob("*")), CONFIG.read_text()) == (2, before, "# mine")
    assert message in outcome.err
