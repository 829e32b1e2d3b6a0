"""The command that an error gives for a missing extra must work as written."""

import os
import shlex
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from meshclash.files import extras
from workspace import TESTS

PROJECT = tomllib.loads((TESTS.parent / "pyproject.toml").read_text("utf-8"))["project"]
PYTHON = "/my tools/bin/python"


def words(extra):
    return [
        word.strip('"')
        for word in shlex.split(extras.install_command(extra), posix=os.name != "nt")
    ]


@pytest.mark.parametrize("extra", sorted(PROJECT["optional-dependencies"].keys() - {"all"}))
def test_it_names_the_libraries_and_never_the_project(extra, monkeypatch):
    monkeypatch.setattr(sys, "executable", PYTHON)
    command = words(extra)
    assert command[:4] == [PYTHON, "-m", "pip", "install"]
    declared = PROJECT["optional-dependencies"][extra]
    assert [Requirement(e).name for e in command[4:]] == [Requirement(e).name for e in declared]


def test_an_environment_without_pip_gets_a_command_for_uv(monkeypatch):
    monkeypatch.setattr(sys, "executable", PYTHON)
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert words("fbx") == ["uv", "pip", "install", "--python", PYTHON, "ufbx==0.0.5"]
