import sys

import pytest

import meshclash as mc
from meshclash.builtin.readers.step import tessellation
from oracles.formats.cad import CAD, losses


@pytest.fixture
def fake_cascadio(tmp_path, monkeypatch):
    """Give the child process a cascadio with this source."""

    def install(source):
        (tmp_path / "cascadio.py").write_text(source)
        monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])

    return install


def test_a_crash_loses_one_body_only(fake_cascadio, tmp_path):
    fake_cascadio(
        f"import os, sys\nsys.path.remove({str(tmp_path)!r})\ndel sys.modules['cascadio']\n"
        "import cascadio\nreal = cascadio.load\n"
        "cascadio.load = lambda data, **k: os._exit(139) if b\"'rib'\" in data else real(data, **k)"
    )
    scene = mc.load(CAD / "multibody.step", split=True)
    assert [part.name for part in scene] == ["base", "float"]
    assert losses(scene) == ["the body 'rib' of 'mount' is missing: OpenCASCADE crashed"]


def test_a_hang_is_ended(fake_cascadio, monkeypatch):
    fake_cascadio("def load(*_, **__):\n    while True: pass")
    monkeypatch.setattr(tessellation, "_BASE_SECONDS", 0.0)
    with pytest.raises(mc.LoadError, match="did not finish"):
        mc.load(CAD / "shapes/sphere.step")


def test_a_broken_installation_is_not_blamed_on_the_file(fake_cascadio):
    fake_cascadio("raise ImportError('libTKernel is absent')")
    with pytest.raises(mc.LoadError, match="could not be started: libTKernel is absent"):
        mc.load(CAD / "shapes/sphere.step")


def test_without_the_extra_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "cascadio", None)
    with pytest.raises(mc.MissingExtraError, match="pip install"):
        mc.load(CAD / "shapes/sphere.step")
