"""The real window, driven by real clicks, drags and keys under Xvfb."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent

pytestmark = pytest.mark.skipif(
    not (
        shutil.which("xvfb-run") and shutil.which("xdotool") and importlib.util.find_spec("open3d")
    ),
    reason="needs Open3D, Xvfb and xdotool",
)


@pytest.mark.parametrize(
    "script", ["pick", "drag", "panels", "viewport", "inside", "lists", "review", "quit"]
)
def test_window(script, tmp_path):
    # With -r a held key does not repeat, however slow the frames are.
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1100x700x24 -noreset -r"]
    python = ["timeout", "600", sys.executable, "-X", "faulthandler"]
    done = subprocess.run(
        [*screen, *python, HERE / "window_scripts.py", script, tmp_path],
        env=os.environ | {"PYTHONPATH": str(HERE.parent)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
