import random

import numpy as np
import pytest

import meshclash as mc
from builtin.readers.fbx.writing import Fbx, layer
from meshclash.builtin.readers.fbx import reader


def two_cubes(version=7400, binary=False):
    fbx = Fbx(version, binary)
    fbx.add("Material", "wood", to=fbx.cube("café", layer("UV", "ByVertice", UV=np.zeros(16))))
    fbx.cube("lid")
    return fbx.content()


@pytest.mark.parametrize(("version", "binary"), [(6100, False), (7400, False), (7500, True)])
def test_a_file_that_is_cut_anywhere_is_refused(refusal, version, binary):
    content = two_cubes(version, binary).rstrip(b"\n")
    line_ends = [at + 1 for at, byte in enumerate(content) if byte == ord("\n")]
    for end in {*range(1, len(content), 7), *line_ends, len(content) - 1}:
        assert "truncated" in refusal("cut.fbx", content[:end]), end


def test_a_cut_in_the_animation_after_the_connections_is_refused(read, refusal):
    takes = b'Takes: {\nCurrent: "{" ; {\nTake: "walk" {\n}\n'
    assert "truncated" in refusal("cut.fbx", two_cubes(6100) + takes)
    assert len(read("whole.fbx", two_cubes(6100) + takes + b"}\n; the end").scene) == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends_do_not_matter(read, encoding, line_end):
    content = two_cubes().decode().replace("\n", line_end).encode(encoding)
    assert [part.name for part in read("MODEL.FBX", content).scene] == ["café", "lid"]


def test_another_format_is_not_taken_for_fbx(refusal):
    assert "not FBX" in refusal("model.fbx", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")


@pytest.mark.parametrize("version", [7400, 7500])
def test_arrays_past_the_limit_are_refused_before_they_are_unpacked(refusal, monkeypatch, version):
    fbx = Fbx(version, binary=True)
    fbx.mesh(fbx.node("cloud"), vertices=np.zeros((100_000, 3)))
    monkeypatch.delattr(reader, "run_isolated")
    reason = refusal("model.fbx", fbx.content(), limits=mc.Limits(unpacked_bytes=10**6))
    assert "unpacks to 2,400,096 bytes" in reason


@pytest.mark.parametrize("binary", [False, True])
def test_damage_gives_a_scene_or_a_clear_error(read, binary):
    content, generator = two_cubes(binary=binary), random.Random(0)
    for _ in range(150):
        damaged = bytearray(content)
        damaged[generator.randrange(len(content))] = generator.randrange(256)
        try:
            read("model.fbx", bytes(damaged))
        except mc.LoadError as error:
            assert not any(word in error.reason for word in ("crashed", "failed:", "not a valid"))
