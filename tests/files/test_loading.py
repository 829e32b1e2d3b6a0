"""`mc.load`: combining files, the limits, and which other files a model may refer to."""

import os
import subprocess
import sys

import pytest

import meshclash as mc
from files import writers
from files.reading import read_model
from files.writers import SAMPLES, Gltf
from meshclash.scene.names import unique_names


def test_several_files_make_one_scene_in_the_first_known_unit(tmp_path):
    names = ["text.stl", "zipped.3mf", "binary.glb"]
    for name in names:
        (tmp_path / name).write_bytes(SAMPLES[name])
    scene = mc.load(tmp_path / names[0], [str(tmp_path / name) for name in names[1:]])
    assert scene.units == "mm"
    scales = {part.name: part.pose[0, 0] for part in scene}
    assert scales == {"pyramid": 1, "pyramid_1": 1, "pyramid_2": 1000}


def test_unique_names_keep_those_that_the_file_gives():
    assert unique_names(["a", "a", "a_1", "a"]) == ["a", "a_2", "a_1", "a_3"]


def test_bad_paths(tmp_path):
    for path, cause in [(tmp_path / "a.obj", "no such file"), (tmp_path, "a folder")]:
        with pytest.raises(mc.LoadError, match=cause):
            mc.load(path)
    for arguments in [(), ([],), (3,)]:
        with pytest.raises(mc.ArgumentError):
            mc.load(*arguments)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.stl")
    with pytest.raises(mc.LoadError, match="not a regular file"):
        mc.load(tmp_path / "a.stl")


@pytest.mark.parametrize("name", SAMPLES)
def test_limits_hold_for_every_format(read, refusal, name):
    content = SAMPLES[name]
    assert "limit faces = 5" in refusal(name, content, limits=mc.Limits(faces=5))
    assert "file_bytes" in refusal(name, content, limits=mc.Limits(file_bytes=len(content) - 1))
    assert len(read(name, content, limits=mc.Limits(faces=6, file_bytes=len(content))).scene) == 1


def test_a_model_reads_only_under_its_folder_or_the_root(read, refusal, tmp_path):
    gltf = Gltf()
    (tmp_path / "data.bin").write_bytes(gltf.buffer)
    (tmp_path / "models").mkdir()
    (tmp_path / "models/link.bin").symlink_to(tmp_path / "data.bin")
    for uri in ["../data.bin", "..%2Fdata.bin", "..\\data.bin", f"{tmp_path}/data.bin", "link.bin"]:
        assert "outside" in refusal("models/a.gltf", gltf.text(uri))
        assert len(read("models/a.gltf", gltf.text(uri), root=tmp_path).scene) == 1
    assert "URL" in refusal("a.gltf", gltf.text((tmp_path / "data.bin").as_uri()))


def test_an_image_or_an_entity_outside_is_not_read(read, refusal, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "red.png").write_bytes(writers.png())
    (tmp_path / "models/a.mtl").write_text("newmtl a\nmap_Kd ../red.png\n")
    model = read("models/a.obj", b"mtllib a.mtl\nusemtl a\n" + writers.obj())
    assert model.scene["a"].mesh.materials[0].texture is None
    assert model.missing_textures == {"a": ("../red.png",)}

    (tmp_path / "height").write_text("1.5")
    entity = f'<!DOCTYPE COLLADA [<!ENTITY height SYSTEM "{tmp_path / "height"}">]><COLLADA'
    content = writers.dae().decode().replace("<COLLADA", entity).replace("1.5", "&height;")
    assert refusal("models/a.dae", content)  # with the entity read, it would be whole


def test_a_model_reached_through_a_linked_folder(tmp_path):
    gltf = Gltf()
    (tmp_path / "real").mkdir()
    (tmp_path / "real/data.bin").write_bytes(gltf.buffer)
    (tmp_path / "real/a.gltf").write_bytes(gltf.text("data.bin"))
    (tmp_path / "link").symlink_to("real")
    assert read_model(tmp_path / "link/a.gltf").dependencies == (tmp_path / "real/data.bin",)


def test_an_stl_or_ply_file_loads_without_importing_trimesh(tmp_path):
    names = ["text.stl", "binary.stl", "text.ply", "little.ply", "text.off"]
    for name in names:
        (tmp_path / name).write_bytes(SAMPLES[name])
    code = (
        "import sys, meshclash as mc; print(len(mc.load(sys.argv[1:])), 'trimesh' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code, *names], cwd=tmp_path, text=True)
    assert output.split() == ["5", "False"]


CAPPED = """
import resource, sys
import meshclash as mc, meshclash.builtin.readers.gltf.reader, meshclash.scene.scene
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
for path in sys.argv[1:]:
    try:
        mc.load(path)
    except mc.LoadError as error:
        print(error.reason)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
def test_small_files_that_claim_to_be_huge_are_refused_under_a_memory_and_time_cap(tmp_path):
    tree, zeros, crowd = Gltf(), Gltf(), Gltf()
    tree.document["nodes"] = [*({"children": [n + 1] * 10} for n in range(30)), tree.node]
    zeros.document["accessors"][1] = {"componentType": 5125, "type": "SCALAR", "count": 3 * 10**9}
    crowd.document["accessors"].append({"componentType": 5126, "type": "VEC3", "count": 10**8})
    crowd.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 2}}}
    files = {
        "tree.glb": tree.binary(),
        "zeros.glb": zeros.binary(),
        "crowd.glb": crowd.binary(),
        "a.stl": bytes(80) + b"\xff\xff\xff\x7f" + bytes(50),
        "a.ply": writers.binary_ply().replace(b"vertex 5", b"vertex 2000000000"),
        "a.off": writers.off().replace(b"5 5 0", b"2000000000 2000000000 0"),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    command = [sys.executable, "-c", CAPPED, *files]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    reasons = run.stdout.splitlines()
    assert len(reasons) == len(files), run.stderr
    assert all("past the limit" in each or "truncated" in each for each in reasons), reasons
