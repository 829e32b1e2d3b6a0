"""Real models, against the corpus's ground truth and against trimesh."""

import hashlib

import numpy as np
import pytest
import trimesh

import meshclash as mc
from files.reading import read_model
from oracles.corpus import MESHES, SCENES, TRUTH


def digest(triangles):
    return hashlib.sha256((triangles + 0.0).astype("<f8").tobytes()).hexdigest()


def load(corpus, path):
    if path.endswith(".step"):
        pytest.importorskip("cascadio")
    return mc.load(corpus / path)


@pytest.mark.parametrize("path", MESHES)
def test_a_mesh_has_the_true_triangles_in_order(corpus, path):
    (part,) = load(corpus, path)
    assert digest(part.mesh.vertices[part.mesh.faces]) == TRUTH[path]["triangles_sha256"]


def test_a_step_assembly_has_the_true_poses_and_face_counts(corpus):
    """OpenCASCADE may split a face along other diagonals, and the true poses are float32."""
    nodes, scene = TRUTH["box_sides.step"]["nodes"], load(corpus, "box_sides.step")
    matches = [
        part.name
        for node in nodes
        for part in scene
        if len(part.mesh.faces) == node["triangles"]
        and np.allclose(part.pose[:3], node["matrix"], rtol=2**-23, atol=1e-12)
    ]
    assert sorted(matches) == sorted(part.name for part in scene)


@pytest.mark.parametrize("path", [path for path in SCENES if not path.endswith(".step")])
def test_a_scene_has_each_true_node_once_in_a_part_with_its_pose(corpus, path):
    truth, scene = TRUTH[path], load(corpus, path)
    # The truth for COLLADA comes from a library that rounds matrices to float32.
    rtol = 2**-24 if path.endswith(".dae") else 1e-12
    taken = dict.fromkeys((part.name for part in scene), 0)
    for node in truth["nodes"]:
        wanted, count = truth["geometries"][node["geometry"]]["triangles_sha256"], node["triangles"]
        pose = np.reshape(node["matrix"], (3, 4))
        name = next(
            part.name
            for part in scene
            if np.allclose(part.pose[:3], pose, rtol=rtol, atol=1e-12 * truth["diagonal"])
            and digest(part.mesh.vertices[part.mesh.faces[taken[part.name] :][:count]]) == wanted
        )
        taken[name] += count
    assert taken == {part.name: len(part.mesh.faces) for part in scene}


@pytest.mark.parametrize("path", ["spot.obj", "ycb-power-drill.obj", "Duck.glb", "duck.dae"])
def test_texture_coordinates_are_trimeshs(corpus, path):
    (ours,) = mc.load(corpus / path)
    (theirs,) = trimesh.load(corpus / path, process=False, force="scene").geometry.values()
    assert np.allclose(ours.mesh.uv[ours.mesh.faces], theirs.visual.uv[theirs.faces], atol=1e-6)


def test_a_node_is_one_part_with_all_its_materials_and_instances_share_a_mesh(corpus):
    body, front, back = mc.load(corpus / "CesiumMilkTruck.glb")
    assert (body.name, front.name, back.name) == ("Cesium_Milk_Truck", "Wheels", "Wheels_1")
    assert np.bincount(body.mesh.face_material).tolist() == [1744, 56, 288]
    assert body.mesh.materials[0].texture.size == (2048, 2048)
    assert front.mesh is back.mesh


def test_cad_parts_have_the_names_that_their_designer_knows(corpus):
    assert "bearing-1@rod_assembly-4@rods-3" in mc.load(corpus / "rod.3dxml")
    assert "box_top" in load(corpus, "box_sides.step")


def test_units(corpus):
    paths = ["featuretype.3mf", "rod.3dxml", "Duck.glb", "duck.dae", "spot.obj"]
    assert [mc.load(corpus / path).units for path in paths] == ["in", "mm", "m", "cm", None]


def test_missing_files(corpus):
    duck = read_model(corpus / "duck.dae")
    assert list(duck.missing_textures.values()) == [("./duckCM.tga",)]
    assert [path.name for path in duck.dependencies] == ["duckCM.tga"]
