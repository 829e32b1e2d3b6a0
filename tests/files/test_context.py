"""Running a third party's reader, and loading other models through its context."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import meshclash as mc
from files import writers
from meshclash.plugins import Node, build_scene


def reader(read, extension="TRI"):
    return SimpleNamespace(name="tri", extensions=(extension,), read=read)


def read_triangle(context):
    mesh = mc.Mesh(np.reshape(context.read().split(), (3, 3)).astype(float), [[0, 1, 2]])
    return mc.Scene([mc.Part("one", mesh)])


def read_list(context):
    """Read a format whose lines name other models."""
    names = context.read().decode().split()
    parts = [part for name in names for part in context.load(name)]
    return build_scene(context, [Node("link", part.pose, part.mesh) for part in parts])


TRIANGLE = "0 0 0 1 0 0 0 1 0"
LISTS = [reader(read_list, ".list")]


def test_a_readers_parts_get_a_source_and_its_crashes_are_named(read, refusal, tmp_path):
    (part,) = read("a.tri", TRIANGLE, readers=[reader(read_triangle)]).scene
    assert part.source == (tmp_path / "a.tri", "one")
    assert "'tri' crashed: KeyError" in refusal("a.tri", "x", readers=[reader(lambda _: {}[0])])
    assert "not a Scene" in refusal("a.tri", "x", readers=[reader(lambda _: None)])


def test_the_first_reader_for_an_extension_takes_it_over(read):
    assert "one" in read("a.obj", TRIANGLE, readers=[reader(read_triangle, ".obj")]).scene


def test_load_passes_on_notes_missing_textures_and_dependencies(read, tmp_path):
    (tmp_path / "b.obj").write_bytes(b"mtllib gone.mtl\nusemtl m\n" + writers.obj())
    model = read("a.list", "b.obj ./b.obj", readers=LISTS)
    first, second = model.scene
    assert first.mesh is second.mesh
    (note,) = model.notes
    assert note.startswith("b.obj: its materials were left out")
    assert model.missing_textures == {"link": ("gone.mtl",), "link_1": ("gone.mtl",)}
    assert model.dependencies == (tmp_path / "b.obj", tmp_path / "gone.mtl")


def test_a_scene_file_keeps_the_missing_textures_that_a_reader_reports(read, tmp_path):
    def read_textured(context):
        context.missing_textures["one"] = ("gone.png",)
        return read_triangle(context)

    (tmp_path / "b.tri").write_text(TRIANGLE)
    content = json.dumps({"version": 1, "parts": [{"name": "renamed", "model": "b.tri"}]})
    model = read("a.meshclash.json", content, readers=[reader(read_textured)])
    assert model.missing_textures == {"renamed": ("gone.png",)}


def test_a_model_that_failed_to_load_still_gives_its_dependencies(read, tmp_path):
    def read_without(context):
        with pytest.raises(ValueError, match=r"its model 'b\.gltf' is unreadable"):
            context.load("b.gltf")
        return read_triangle(context)

    (tmp_path / "b.gltf").write_bytes(writers.Gltf().text("gone.bin"))
    model = read("a.tri", TRIANGLE, readers=[reader(read_without)])
    assert model.dependencies == (tmp_path / "b.gltf", tmp_path / "gone.bin")


@pytest.mark.parametrize(
    ("names", "limits", "cause"),
    [
        ("gone.obj", {}, "its model 'gone.obj' is unreadable: there is no such file"),
        ("../b.obj", {}, "outside its own folder"),
        ("a.list", {}, "cycle"),
        ("back.list", {}, "its model 'back.list' is unreadable: it refers to 'a.list', but that"),
        ("b.meshclash.json", {}, "a model cannot hold a scene file"),
        ("b.obj", {"file_bytes": 20}, "its model 'b.obj' is unreadable: it has"),
        ("b.obj b.obj", {"faces": 11}, "limit faces = 11"),
        ("inner.list", {"node_depth": 1}, "limit node_depth = 1"),
    ],
)
def test_what_load_refuses(refusal, tmp_path, names, limits, cause):
    (tmp_path / "b.obj").write_bytes(writers.obj())
    (tmp_path / "back.list").write_text("a.list")
    (tmp_path / "inner.list").write_text("b.obj")
    assert cause in refusal("a.list", names, readers=LISTS, limits=mc.Limits(**limits))


def test_every_lossy_note_is_kept_and_passed_on(read, tmp_path):
    def read_noisily(context):
        for number in [*range(50), 0]:
            context.note(f"assumed {number}")
            context.note(f"lost {number}", lossy=True)
        return read_triangle(context)

    (tmp_path / "b.tri").write_text(TRIANGLE)
    readers = [*LISTS, reader(read_noisily)]
    for name, content in [("a.tri", TRIANGLE), ("a.list", "b.tri")]:
        notes = read(name, content, readers=readers).scene.notes
        assert [note.lossy for note in notes] == ["lost" in note.message for note in notes]
        assert (sum(note.lossy for note in notes), len(notes)) == (50, 71)


def test_progress_reaches_the_caller(read, tmp_path):
    def read_slowly(context):
        context.progress("tessellating", 1, 4)
        return read_triangle(context)

    (tmp_path / "b.tri").write_text(TRIANGLE)
    calls = []
    readers = [*LISTS, reader(read_slowly)]
    read("a.list", "b.tri", readers=readers, progress=lambda *call: calls.append(call))
    assert calls == [("b.tri: tessellating", 0.25)]


@pytest.mark.parametrize(("name", "content"), [("a.tri", TRIANGLE), ("a.list", "b.tri")])
def test_a_missing_extra_gives_a_command_that_names_its_libraries(read, tmp_path, name, content):
    (tmp_path / "b.tri").write_text(TRIANGLE)
    needy = reader(lambda context: context.import_extra("an_absent_module", "cluster"))
    with pytest.raises(mc.MissingExtraError, match=r'-m pip install "distributed>=') as caught:
        read(name, content, readers=[*LISTS, needy])
    assert caught.value.path.endswith(name)
