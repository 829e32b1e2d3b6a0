"""Pictures with no display. Each test draws in a process of its own, as Open3D may abort."""

import importlib.util
import os
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from PIL import Image

from meshclash.cli import main
from meshclash_viewers import open_editor
from oracles.corpus import ROOT

VASE = str(ROOT / "meshes" / "vase.glb")
needs_open3d = pytest.mark.skipif(not importlib.util.find_spec("open3d"), reason="needs Open3D")


def python(code, *arguments, folder, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    return subprocess.run(
        [sys.executable, "-c", code, *arguments],
        env=environment | {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT / 'tests'}"} | variables,
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=600,
    )


def view(*arguments, folder, first="", **variables):
    code = f"{first}\nfrom meshclash.cli import main; main()"
    return python(code, "view", *arguments, folder=folder, **variables)


def picture(path):
    return np.array(Image.open(path), int)


@needs_open3d
def test_size_and_position_change_nothing_and_textures_are_upright(tmp_path):
    code = """
import meshclash as mc, meshclash_viewers as viewers
from oracles.editing import FRONT, at, cubes
from PIL import Image
for name, scale, x in ("plain", 1, 0), ("tiny", 1e-4, 0), ("far", 1, 1e6), ("huge", 1e7, 0):
    scene = cubes(a=at(x, x, x, scale), b=at(x + scale * 0.6, x - scale / 4, x + scale / 4, scale))
    viewers.screenshot(scene, name + ".png", size=(160, 120))
flag = Image.new("RGB", (8, 8), "blue")
flag.paste("red", (0, 0, 4, 4))
uv = [(0, 0), (1, 0), (1, 1), (0, 1)]
corners = [(u * 4 - 2, 0, v * 4 - 2) for u, v in uv]
sheet = mc.Mesh(corners, [(0, 1, 2), (0, 2, 3)], uv=uv, materials=[mc.Material(texture=flag)])
editor = viewers.open_editor(sheet)
editor.camera = FRONT
viewers.screenshot(editor, "flag.png", size=(100, 100))
"""
    done = python(code, folder=tmp_path)
    assert done.returncode == 0, done.stderr
    plain = picture(tmp_path / "plain.png")
    assert (np.abs(plain - plain[0, 0]).max(axis=2) > 30).mean() > 0.2
    for name in ("tiny", "far", "huge"):
        assert np.abs(picture(tmp_path / f"{name}.png") - plain).mean() < 0.5, name
    strongest = picture(tmp_path / "flag.png").argmax(axis=2)
    assert strongest[35:66:30, 35:66:30].tolist() == [[0, 2], [2, 2]]


@needs_open3d
def test_the_command_draws_the_overlays_that_are_asked_for(tmp_path):
    options = "--size", "200x200", "--overlay", "tree:depth=0", "--overlay", "no-outlines"
    done = view(VASE, "--screenshot", "out.png", *options, folder=tmp_path)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    red, green, blue = np.moveaxis(picture(tmp_path / "out.png"), 2, 0)
    assert red.shape == (200, 200)
    assert ((green > red + 60) & (green > blue + 40)).sum() > 200


@needs_open3d
def test_an_orthographic_section_shows_a_buried_overlap_at_its_true_size(tmp_path):
    boxes = {"block": trimesh.creation.box([4, 4, 4]), "pin": trimesh.creation.box([1, 1, 1])}
    trimesh.Scene(boxes).export(tmp_path / "buried.glb")
    options = "--size", "200x200", "--section", "z=200mm", "--ortho", "--overlay", "no-contacts"
    done = view("buried.glb", "--screenshot", "out.png", *options, folder=tmp_path)
    assert done.returncode == 0, done.stderr
    editor = open_editor(tmp_path / "buried.glb")
    editor.set_ortho(True)
    editor.resize(200, 200)
    corners = editor.camera.project([(x, y, 0.2) for x in (-0.5, 0.5) for y in (-0.5, 0.5)])
    red, green, _ = np.moveaxis(picture(tmp_path / "out.png"), 2, 0)
    pixels = np.argwhere(red > green + 120)[:, ::-1]
    assert pixels.min(axis=0) == pytest.approx(corners.min(axis=0), abs=2.5)
    assert pixels.max(axis=0) == pytest.approx(corners.max(axis=0), abs=2.5)


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        ("no display", "--screenshot"),
        ("no Open3D", '"open3d'),
        ("no library", "apt install libgl1"),
        pytest.param("no driver", "mesa-vulkan-drivers", marks=needs_open3d),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="the remedies are for Linux")
def test_what_is_missing_gives_exit_2_and_the_remedy(fault, remedy, tmp_path):
    if fault == "no library":
        (tmp_path / "open3d.py").write_text("raise ImportError('libGL.so.1: cannot open')")
    done = view(
        VASE,
        *([] if fault == "no display" else ["--screenshot", "out.png"]),
        folder=tmp_path,
        first="import sys; sys.modules['open3d'] = None" if fault == "no Open3D" else "",
        VK_ICD_FILENAMES=str(tmp_path / "none.json"),
    )
    assert done.returncode == 2
    assert remedy in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([VASE, "--screenshot", "out.jpg"], "must end in .png"),
        ([VASE, "--screenshot", "nowhere/out.png"], "there is no folder"),
        ([VASE, "--size", "big"], "--size must be"),
        ([VASE, "--size", "99999x5"], "from 64 to 8192"),
        ([VASE, "--up", "w"], "--up must be"),
        ([VASE, "--section", "w=1"], "--section must be"),
        ([VASE, "--pick", "1", "2"], "goes with --screenshot"),
        (["--screenshot", "out.png"], "needs a file"),
    ],
)
def test_wrong_usage_is_explained_before_any_work(arguments, words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main(["view", *arguments])
    assert words in capsys.readouterr().err
