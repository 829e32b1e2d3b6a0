import importlib.util
import os
import subprocess

import numpy as np
import pytest
from PIL import Image

from meshclash.cli.demo import Name, set_controls
from meshclash.editor import Colors, Label, PointerEvent, Solid, Switch
from meshclash.errors import ArgumentError, NotFoundError
from meshclash_viewers.demos import DEMOS
from workspace import COMMAND

every_demo = pytest.mark.parametrize("name", DEMOS)


def looks(demo):
    return [(type(each), each.color, getattr(each, "text", "")) for each in demo.draw()]


def test_the_command_offers_them_all():
    assert list(Name) == list(DEMOS)


@every_demo
@pytest.mark.parametrize("size", [(1280, 800), (300, 900)])
def test_all_is_in_view_at_any_size(name, size):
    demo = DEMOS[name]()
    demo.resize(*size)
    pixels = demo.camera.project(demo.extent())
    assert ((pixels > 0) & (pixels < size)).all()


@every_demo
def test_nothing_is_made_again_until_something_changes(name):
    demo = DEMOS[name]()
    drawings, camera = demo.draw(), demo.camera
    for action, x in ("hover", 1), ("press", 1), ("drag", 40), ("release", 40):
        demo.send(PointerEvent(action, x, 1))
    assert demo.camera is not camera and demo.draw() is drawings


@every_demo
def test_the_switches_change_the_picture(name):
    for control in DEMOS[name].controls:
        if isinstance(control, Switch) and control.name not in ("drift", "keep-in-plane"):
            demo = DEMOS[name]()
            before = looks(demo), [len(getattr(each, "positions", ())) for each in demo.draw()]
            demo.settings[control.name] = not control.default
            after = looks(demo), [len(getattr(each, "positions", ())) for each in demo.draw()]
            assert after != before, control.name


@every_demo
def test_any_drags_leave_a_finite_picture(name):
    demo, random = DEMOS[name](), np.random.default_rng(0)
    for _ in range(40):
        points = np.reshape(demo.extent(), (-1, 3))
        start = np.nan_to_num(demo.camera.project(random.choice(points, 2).mean(axis=0)))
        end = start + random.normal(0, 80, 2)
        for action, pixel in ("press", start), ("drag", end), ("release", end):
            demo.send(PointerEvent(action, *pixel))
        for each in demo.draw():
            field = {Solid: "pose", Label: "position"}.get(type(each), "positions")
            assert np.isfinite(getattr(each, field)).all()


def test_controls_are_set_by_flag():
    settings = DEMOS["aabb"]().settings
    set_controls(settings, ["drift", "no-overlaps", "boxes=2000"])
    assert (settings["drift"], settings["overlaps"], settings["boxes"]) == (True, False, 2000)
    with pytest.raises(ArgumentError, match="boxes must be a whole number from 1 to 2000"):
        set_controls(settings, ["boxes=0"])
    with pytest.raises(NotFoundError, match="the settings are: drift"):
        set_controls(settings, ["drfit"])


def test_an_unknown_demo_is_refused_with_the_names(workspace):
    outcome = workspace.run("demo", "teapot")
    assert outcome.status == 2 and all(name in outcome.err for name in DEMOS)


@pytest.mark.skipif(not importlib.util.find_spec("open3d"), reason="needs Open3D")
@pytest.mark.parametrize(
    ("name", "flags", "shown", "absent"),
    [
        ("aabb", ["--pick", "0", "0"], Colors.RED, Colors.YELLOW),
        ("triangles", ["--set", "textbook"], Colors.GREEN, Colors.VIOLET),
        ("gjk", ["--overlay", "no-distances"], Colors.VIOLET, Colors.GREEN),
        ("primitives", ["--set", "no-overlaps"], Colors.YELLOW, Colors.GREEN),
    ],
)
def test_a_screenshot_needs_no_display(name, flags, shown, absent, tmp_path):
    done = subprocess.run(
        [*COMMAND, "demo", name, "--screenshot", tmp_path / "out.png", "--size", "400x260", *flags],
        env={key: value for key, value in os.environ.items() if key != "DISPLAY"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    picture = np.array(Image.open(tmp_path / "out.png").convert("RGB")) / 255
    assert picture.shape == (260, 400, 3)
    present = [(np.abs(picture - color).max(axis=2) < 0.04).any() for color in (shown, absent)]
    assert present == [True, False]
