import subprocess
import sys
from pathlib import Path

import pytest
import trimesh

import meshclash as mc
from workspace import CLEAN, FLIPPED, HOLED


def test_it_takes_meshes_parts_scenes_files_and_folders(workspace):
    path = workspace.model("art/a.obj", FLIPPED)
    part = mc.Part("lid", FLIPPED)
    for subject in (FLIPPED, part, mc.Scene([part]), path, str(path), path.parent, [path]):
        result = mc.check(subject)
        assert (result.passed, bool(result)) == (False, False)
        assert [(each.rule, each.count) for each in result.findings] == [
            ("inconsistent-winding", 3)
        ]
    assert mc.check(CLEAN)


def test_the_config_is_a_profile_a_dict_a_file_or_found(workspace):
    strict = workspace.write("strict.toml", "profile = 'print'")
    assert mc.check(HOLED).passed
    for config in ("print", {"rules": {"open-boundary": "error"}}, strict, "strict.toml"):
        assert not mc.check(HOLED, config).passed
    strict.rename("meshclash.toml")
    assert not mc.check(HOLED).passed


def test_it_prints_as_the_commands_report(workspace):
    workspace.model("a.obj", FLIPPED)
    assert f"{mc.check('a.obj')}\n" == workspace.run("check", "a.obj").out


def test_one_unreadable_file_is_an_error_and_among_several_a_result(workspace):
    workspace.model("a.obj", CLEAN)
    with pytest.raises(mc.LoadError, match=r"b\.obj: there is no such file"):
        mc.check("b.obj")
    result = mc.check(["a.obj", "b.obj"])
    assert ([file.status for file in result.files], result.passed) == (
        ["passed", "unreadable"],
        False,
    )


def test_root_and_limits_hold_here_too(workspace):
    workspace.install()
    workspace.write("art/a.trap", "refer")
    assert mc.check("art/a.trap", root=Path()).passed
    with pytest.raises(mc.LoadError, match="outside"):
        mc.check("art/a.trap")
    with pytest.raises(mc.LoadError, match="time limit"):
        mc.check(workspace.write("slow.trap", "wait"), {"limits": {"seconds": 0.1}})


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"scene_or_path": trimesh.creation.box()}, "Mesh.from_trimesh converts it"),
        ({"scene_or_path": []}, "the list of paths is empty"),
        ({"scene_or_path": None}, "not NoneType"),
        ({"config": "gmae"}, "did you mean 'game'"),
        ({"config": 3}, "config must be"),
        ({"config": {"rule": {}}}, "did you mean 'rules'"),
        ({"root": 3}, "root must be a folder"),
    ],
)
def test_bad_arguments_are_named(arguments, error):
    with pytest.raises(mc.ArgumentError, match=error):
        mc.check(**{"scene_or_path": CLEAN, **arguments})


def test_a_failure_in_pytest_reads_like_the_report(workspace, monkeypatch):
    workspace.model("a.obj", FLIPPED)
    workspace.write("test_a.py", "import meshclash\ndef test(): assert meshclash.check('a.obj')")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    shown = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True).stdout
    assert "assert <1 file failed: 1 error. a.obj: inconsistent-winding: 3 edges" in shown
    assert str(mc.check("a.obj")) in shown
