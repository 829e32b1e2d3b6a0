"""The commands of these guides print what the guides show."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from meshclash_viewers import open_editor
from oracles.corpus import ROOT

SESSION = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
SAVED_FILE = re.compile(r"Save [^`]* as `([^`]*)`[^`]*```csv\n([^`]*)```")
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:[^$\n].*\n|\n)*)", re.MULTILINE)
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
PROGRAMMERS = (ROOT / "docs" / "guides" / "programmers.md").read_text()


def without_points(text):
    """An overlap may have many deepest points, and another machine may find another one."""
    return re.sub(r" at \(.*?\)", "", text)


@pytest.mark.parametrize(
    ("guide", "library"),
    [
        ("assemblies", "cascadio"),
        ("buildings", "ifcopenshell"),
        ("game-assets", "meshclash"),
        ("robots", "meshclash"),
    ],
)
def test_commands_print_what_is_shown(workspace, guide, library):
    pytest.importorskip(library)
    shutil.copytree(ROOT / "meshes", "meshes")
    text = (ROOT / "docs" / "guides" / f"{guide}.md").read_text()
    for name, content in SAVED_FILE.findall(text):
        workspace.write(name, content)
    sessions = SESSION.findall(text)
    commands = COMMAND.findall("".join(sessions))
    assert len(commands) > 3
    for command, shown in commands:
        program, *arguments = shlex.split(command.replace("\\\n", ""))
        if arguments[0] == "-r":
            shutil.copytree(*arguments[1:])
        elif program == "cp":
            for source in arguments[:-1]:
                shutil.copy(source, arguments[-1])
        else:
            _, out, err = workspace.run(*arguments)
            err = re.sub(r"(Compiling for|Looking for|Sampling:) .*\n", "", err)
            pieces = without_points(shown).split("...\n")  # Such a line stands for any others.
            pattern = "(.*\n)+".join(map(re.escape, pieces))
            assert re.fullmatch(pattern, without_points(err + out)), err + out


def test_the_programmers_examples_print_what_is_shown(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    examples, names = EXAMPLE.findall(PROGRAMMERS), {}
    assert len(examples) > 3
    for code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out == shown


def test_the_programmers_plugin_installs(workspace, tmp_path):
    (module,) = (code for code, _ in EXAMPLE.findall(PROGRAMMERS) if "class Thickness" in code)
    workspace.write("wall-gauge/wall_gauge.py", module)
    workspace.write("wall-gauge/pyproject.toml", PROGRAMMERS.split("```toml")[1].split("```")[0])
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"
    install = sys.executable, "-m", "pip", "install", "--quiet", "--no-cache-dir", *offline
    subprocess.run([*install, "--target", tmp_path / "site", "./wall-gauge"], check=True)
    workspace.install(tmp_path / "site")

    (session,) = SESSION.findall(PROGRAMMERS)
    assert session.split("...\n")[1] in workspace.run("plugins").out
    assert open_editor().tools["thickness"].key == "w"
