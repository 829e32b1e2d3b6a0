"""The example plugin of the docs, installed by pip and then used."""

import subprocess
import sys

import numpy as np
import pytest

from meshclash.editor import Triangles
from meshclash_viewers import open_editor
from oracles.corpus import ROOT
from oracles.editing import CORNER, at, click, cubes, drawn, press, state, world_positions
from oracles.faults import box, joined

SHELF = joined(box(), box((2, 0, 1), (3, 1, 2)))  # the underside of the second box is in the air


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"
    install = sys.executable, "-m", "pip", "install", "--quiet", "--no-cache-dir", *offline
    subprocess.run([*install, "--target", folder, ROOT / "docs" / "example-plugin"], check=True)
    return folder


@pytest.fixture
def user(workspace, site):
    workspace.install(site)
    return workspace


def test_the_listing_says_who_provides_what(user):
    outcome = user.run("plugins", "--format", "json")
    listed = {each["name"]: each for each in outcome.json["plugins"]}
    assert outcome.status == 0 and "self-intersection" in listed["builtin"]["rules"]
    assert listed["overhang"] == {
        "name": "overhang",
        "package": "meshclash-overhang",
        "version": "0.1.0",
        "rules": ["steep-overhang"],
        "overlays": ["overhangs"],
        "tools": ["lay-flat"],
        "readers": [],
        "reports": [],
    }
    text = " ".join(user.run("plugins").out.split())
    assert "overhang meshclash-overhang 0.1.0 rules steep-overhang Faces that lean" in text


def test_the_rule_runs_and_takes_its_config(user):
    user.model("shelf.obj", SHELF)
    user.model("cube.obj", box())
    outcome = user.check("shelf.obj", "cube.obj", workers=True)
    (finding,) = outcome.files["shelf.obj"]["findings"]
    assert (outcome.status, finding["rule"], finding["count"]) == (0, "steep-overhang", 2)
    assert (SHELF.face_normals[finding["faces"]] == (0, 0, -1)).all()
    assert outcome.found("cube.obj") == {}

    user.write("meshclash.toml", 'rules.steep-overhang = "error"')
    assert user.check("shelf.obj").status == 1
    user.write("meshclash.toml", "rules.steep-overhang.angle = 90")
    assert user.check("shelf.obj").found("shelf.obj") == {}


@pytest.mark.parametrize("mirror", [1, -1])
def test_the_tool_cures_what_the_overlay_and_the_rule_show(user, mirror):
    cos, sin = np.cos(0.3), np.sin(0.3)
    tilt = np.array([(1, 0, 0, 0), (0, cos, -sin, 0), (0, sin, cos, 1), (0, 0, 0, 1)])
    scene = cubes(cube=tilt @ at(0, scale=(mirror, 1, 2)))
    editor, before = open_editor(scene), state(scene)
    editor.camera = CORNER
    lit = world_positions(drawn(editor, "overhangs", Triangles))
    assert len(lit) == 2 and lit[..., 2].max() < 0.5
    assert [finding.rule for finding in editor.review.findings] == ["steep-overhang"]

    press(editor, "l")
    click(editor, (0.5, 0, 1))
    assert scene["cube"].bounds[:, 2] == pytest.approx([0, 1])
    assert len(world_positions(drawn(editor, "overhangs", Triangles))) == 0
    assert not editor.review.findings
    editor.undo()
    assert state(scene) == before
