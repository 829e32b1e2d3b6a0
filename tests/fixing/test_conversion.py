"""What each format keeps, read back by our readers and by trimesh."""

from pathlib import Path

import numpy as np
import pytest
import trimesh

import meshclash as mc
from files.writers import png
from oracles.damage import volume
from oracles.faults import TURN, box, flipped, pose, triangles
from workspace import FLIPPED

ENDINGS = [".glb", ".gltf", ".obj", ".stl", ".ply", ".3mf"]
RED = mc.Material(name="red paint", color=(1, 0, 0))


def painted(mesh, **appearance):
    return mc.Mesh(mesh.vertices, mesh.faces, **appearance)


def save(*parts, units="mm"):
    """As a scene file, which keeps everything."""
    scene = mc.Scene(parts, units=units)
    mc.save(scene, "in.meshclash.json")
    return scene


@pytest.fixture
def assembly(workspace):
    shared = painted(FLIPPED, materials=[RED], face_material=[0] * 6 + [-1] * 6)
    return save(
        mc.Part("a <&> é", shared, TURN, path=("top", "inner", "a <&> é")),
        mc.Part("mirrored", shared, pose(10, (-1, 2, 1)), path=("top", "mirrored")),
        mc.Part("plain", box(20, 21)),
    )


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_format_holds_the_mended_shape(workspace, assembly, ending):
    outcome = workspace.run("fix", "in.meshclash.json", "-o", f"out{ending}")
    assert (outcome.status, outcome.err) == (0, "")
    scale = 1e-3 if ending in (".glb", ".gltf") else 1
    ours, theirs = mc.load(f"out{ending}"), trimesh.load(f"out{ending}", force="scene").to_mesh()
    assert ours.bounds == pytest.approx(assembly.bounds * scale)
    assert theirs.bounds == pytest.approx(assembly.bounds * scale)
    volumes = [volume(p.mesh) * abs(np.linalg.det(p.pose)) for p in ours]
    assert sum(volumes) == pytest.approx(4 * scale**3)

    keeps_structure = ending in (".glb", ".gltf", ".3mf")
    assert ([p.path for p in ours] == [p.path for p in assembly]) == keeps_structure
    assert ("the hierarchy" in outcome.out) != keeps_structure
    assert ("instancing" in outcome.out) != keeps_structure
    assert ("the unit (coordinates are in mm)" in outcome.out) != keeps_structure
    assert ([p.name for p in ours] == [p.name for p in assembly]) == (ending != ".ply")
    assert ("part names" in outcome.out) == (ending == ".ply")
    if keeps_structure:
        assert ours.parts[0].mesh is ours.parts[1].mesh
    meshes = [part.mesh for part in ours]
    red = [m.materials[k].color == RED.color for m in meshes for k in m.face_material if k >= 0]
    assert sum(red) == (0 if ending == ".stl" else 12)


@pytest.mark.parametrize("ending", ENDINGS)
def test_uvs_and_textures_are_kept_or_said_to_be_lost(workspace, ending):
    uv, wood = np.arange(72).reshape(-1, 2) / 128, mc.Material(name="wood", texture=png())
    save(mc.Part("crate", painted(flipped(box(), [0]), uv=uv, materials=[wood])))
    outcome = workspace.run("fix", "in.meshclash.json", "-o", f"my crate{ending}")
    mesh = mc.load(f"my crate{ending}").parts[0].mesh
    if ending in (".stl", ".3mf"):
        assert "UVs" in outcome.out and "textures" in outcome.out
    else:
        assert np.array_equal(mesh.uv[mesh.faces[1:]], uv.reshape(-1, 3, 2)[1:])
        assert mesh.materials[0].texture_file() == png()
        assert "UVs" not in outcome.out


@pytest.mark.parametrize("ending", [".glb", ".obj", ".ply"])
def test_vertex_colours_and_normals_are_kept(workspace, ending):
    corners = triangles(box()).reshape(-1, 3)
    normals = np.repeat(box().face_normals, 3, axis=0)
    save(mc.Part("a", painted(FLIPPED, colors=FLIPPED.vertices, normals=normals)), units="m")
    workspace.run("fix", "in.meshclash.json", "-o", f"out{ending}")
    mesh = mc.load(f"out{ending}").parts[0].mesh
    assert np.array_equal(mesh.colors[mesh.faces.ravel(), :3], corners)
    assert np.array_equal(mesh.normals[mesh.faces.ravel()], normals)


def test_a_soup_becomes_a_3mf_that_is_closed_by_index(workspace):
    workspace.model("a.obj", FLIPPED)
    outcome = workspace.run("fix", "a.obj", "-o", "a.3mf")
    assert "written as mm; give --assume-units" in outcome.out
    assert len(mc.load("a.3mf").parts[0].mesh.vertices) == 8
    workspace.run("fix", "a.obj", "-o", "a.3mf", "--assume-units", "in")
    assert mc.load("a.3mf").units == "in"


def test_the_up_axis_becomes_the_formats(workspace):
    mc.export_glb(mc.Scene([mc.Part("tower", box(0, (1, 9, 1)))]), "a.glb")
    outcome = workspace.run("fix", "a.glb", "-o", "a.3mf", "--units", "mm")
    assert "turned from Y up to Z up" in outcome.out
    assert np.ptp(mc.load("a.3mf").bounds, axis=0) == pytest.approx([1000, 1000, 9000])


def test_a_distant_part_keeps_its_digits_in_stl(workspace):
    workspace.model("a.obj", box(1e7 + 0.1, 1e7 + 0.2))
    workspace.run("fix", "a.obj", "-o", "a.stl")
    assert np.array_equal(mc.load("a.stl").bounds, mc.load("a.obj").bounds)


def test_an_obj_keeps_its_own_material_library(workspace):
    text = workspace.model("in/a.obj", FLIPPED).read_text()
    workspace.write("in/a.obj", f"mtllib lib.mtl\nusemtl oak\n{text}")
    library = workspace.write("in/lib.mtl", "newmtl oak\nKd 1 0 0\nbump maps/n.png\n")
    workspace.write("in/maps/n.png", png())
    assert workspace.run("fix", "in", "-o", "out").status == 0
    assert Path("out/lib.mtl").read_bytes() == library.read_bytes()
    assert Path("out/maps/n.png").read_bytes() == png()
    assert mc.load("out/a.obj")["body"].mesh.materials[0].color == (1, 0, 0, 1)
