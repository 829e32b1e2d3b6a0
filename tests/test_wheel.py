"""The built wheel works away from the checkout, without any of the extras."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from oracles.corpus import ROOT

SCRIPT = """
import sys
sys.modules.update(dict.fromkeys(["open3d", "cascadio", "dask", "distributed", "embreex", "fcl"]))
import meshclash.cli
assert meshclash.__file__.startswith(sys.argv[1]), meshclash.__file__
meshclash.cli.main(sys.argv[2:])
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(folder / "site")
    return folder / "site"


def run(installed, *arguments):
    command = [sys.executable, "-c", SCRIPT, installed, *arguments]
    environment = os.environ | {"PYTHONPATH": str(installed)}
    return subprocess.run(command, cwd=installed, env=environment, capture_output=True, text=True)


def test_it_holds_the_two_packages_and_nothing_else(installed):
    names = {path.name for path in installed.iterdir() if path.suffix != ".dist-info"}
    assert names == {"meshclash", "meshclash_viewers"}


def test_it_holds_the_stubs_that_list_the_public_names(installed):
    stubs = [
        stub.relative_to(ROOT / source)
        for source in ("toolkit", "viewers")
        for stub in (ROOT / source).rglob("*.pyi")
    ]
    assert stubs and all((installed / stub).is_file() for stub in stubs)


def test_it_checks_and_collides(installed):
    checked = run(installed, "check", ROOT / "meshes/defects.obj", "--format=html")
    assert (checked.returncode, "self-intersection" in checked.stdout) == (1, True), checked.stderr
    collided = run(installed, "collide", ROOT / "meshes/gearbox.glb", "--format=json")
    assert json.loads(collided.stdout)["clashes"][0]["kind"] != "touching"


def test_the_viewer_names_the_missing_extra(installed):
    viewed = run(installed, "view", ROOT / "meshes/gearbox.glb", "--screenshot=view.png")
    assert (viewed.returncode, "viewers" in viewed.stderr) == (2, True)
