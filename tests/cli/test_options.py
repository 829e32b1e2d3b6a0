"""The wildcards that the shells of Windows leave to a program."""

import pytest

from meshclash.cli import app
from meshclash.cli.options import with_files_expanded


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("collide *.obj --parts hub*", "collide a1.obj a[1].obj hub.obj --parts hub*"),
        ("collide --against * -v h*", "collide --against * -v hub.obj"),
        ("check a[1].obj *.stl", "check a[1].obj *.stl"),
        ("--version", "--version"),
        ("", ""),
    ],
)
def test_only_the_names_of_files_are_expanded(workspace, typed, meant):
    for name in ("hub.obj", "a1.obj", "a[1].obj"):
        workspace.write(name, "")
    assert with_files_expanded(app, typed.split()) == meant.split()
