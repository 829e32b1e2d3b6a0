import io

import numpy as np
import pytest

import meshclash as mc
from files import writers
from files.writers import SAMPLES, triangles


@pytest.mark.parametrize("name", ["binary.glb", "zipped.3mf"])
def test_a_stream_reads_like_its_file_and_can_be_saved(tmp_path, name):
    (path := tmp_path / name).write_bytes(SAMPLES[name])
    scene = mc.load(io.BytesIO(SAMPLES[name]), format=path.suffix.upper())
    assert np.array_equal(triangles(scene), triangles(mc.load(path)))
    assert [part.source for part in scene] == [None]
    mc.save(scene, tmp_path / "a.meshclash.json")
    assert np.array_equal(triangles(mc.load(tmp_path / "a.meshclash.json")), triangles(scene))
    with path.open("rb") as stream:
        assert len(mc.load([stream, path])) == 2


def test_a_streams_notes_name_it():
    scene = mc.load(io.StringIO("mtllib gone.mtl\n" + writers.obj().decode()), format="obj")
    assert [note.path for note in scene.notes] == ["stream"]


def test_refusals():
    with pytest.raises(mc.ArgumentError, match="format='glb'"):
        mc.load(io.BytesIO(b"x"))
    with pytest.raises(mc.ArgumentError, match="format is for streams"):
        mc.load("a.bin", format="glb")
    with pytest.raises(mc.LoadError, match=r"^stream: the file is empty"):
        mc.load(io.BytesIO(), format="glb")
    with pytest.raises(mc.LoadError, match="file_bytes"):
        mc.load(io.BytesIO(writers.obj()), format="obj", limits=mc.Limits(file_bytes=9))
