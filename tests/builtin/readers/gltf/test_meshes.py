"""Skins and morph targets, against closed forms."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from files.writers import POINTS, TRIANGLES, Gltf, triangles


def skinned(joints, weights, nodes, **skin):
    """The pyramid under a scaled parent, with `nodes` as joints that move all vertices alike."""
    gltf = Gltf()
    for number, start in enumerate(range(0, len(joints), 4)):
        gltf.primitive["attributes"] |= {
            f"JOINTS_{number}": gltf.accessor([joints[start : start + 4]] * 5, "u1"),
            f"WEIGHTS_{number}": gltf.accessor([weights[start : start + 4]] * 5),
        }
    gltf.node |= {"skin": 0, "translation": [5, 0, 0]}
    gltf.document |= {
        "nodes": [{"name": "hero", "children": [1], "scale": [3, 3, 3]}, gltf.node, *nodes],
        "skins": [{"joints": list(range(2, 2 + len(nodes))), **skin}],
    }
    return gltf


def test_the_joints_alone_place_a_skinned_mesh_but_its_node_places_its_children(read):
    gltf = skinned([0, 200, 0, 0], [1, 0, 0, 0], [{"translation": [0, 2, 0]}])
    gltf.node["children"] = [3]
    gltf.document["nodes"].append({"name": "sword", "mesh": 0})
    body, sword = read("a.glb", gltf.binary()).scene
    assert body.path == ("hero", "pyramid") and np.array_equal(body.pose, np.eye(4))
    assert np.array_equal(body.mesh.vertices, POINTS + [0, 2, 0])
    assert sword.pose[:3, 3].tolist() == [15, 0, 0]


def test_weights_are_normalised_over_all_sets_of_joints(read):
    joints = [{"translation": [8, 0, 0]}, {"translation": [0, 0, 4]}]
    gltf = skinned([0, 0, 0, 0, 1, 0, 0, 0], [0.125, 0, 0, 0, 0.375, 0, 0, 0], joints)
    assert np.allclose(triangles(read("a.glb", gltf.binary()).scene), POINTS[TRIANGLES] + [2, 0, 3])


def test_a_mesh_is_morphed_and_then_skinned_by_a_chain_of_joints_with_its_normals(read):
    turn = Rotation.from_rotvec([0.3, 0.7, 1.1])
    chain = [{"rotation": turn.as_quat().tolist(), "children": [3]}, {"scale": [1, 2, 4]}]
    gltf = skinned([1, 0, 0, 0], [1, 0, 0, 0], chain)
    inverse = np.eye(4)
    inverse[:3, 3] = [1, 2, 3]
    matrices = gltf.accessor([np.eye(4).ravel(), inverse.T.ravel()], type="MAT4")
    gltf.document["skins"][0]["inverseBindMatrices"] = matrices
    gltf.primitive["attributes"]["NORMAL"] = gltf.accessor([[0, 1, 0]] * 5)
    gltf.primitive["targets"] = [{"POSITION": 0, "NORMAL": gltf.accessor([[0, 0, 2]] * 5)}]
    gltf.node["weights"] = [0.5]
    mesh = read("a.glb", gltf.binary()).scene["pyramid"].mesh
    assert np.allclose(mesh.vertices, turn.apply((1.5 * POINTS + [1, 2, 3]) * [1, 2, 4]))
    assert np.allclose(mesh.normals, turn.apply([0, 2, 1]) / 5**0.5)


def test_a_mirroring_skin_keeps_the_faces_outward(read):
    gltf = skinned([0] * 4, [1, 0, 0, 0], [{"scale": [-1, 1, 1]}])
    volume = np.linalg.det(triangles(read("a.glb", gltf.binary()).scene)).sum()
    assert volume == pytest.approx(np.linalg.det(POINTS[TRIANGLES]).sum())


def test_a_skin_in_its_bind_pose_keeps_the_stored_vertices(read):
    gltf = skinned([0] * 4, [1, 0, 0, 0], [{"translation": [1e-7, 0, 0]}])
    assert np.array_equal(triangles(read("a.glb", gltf.binary()).scene), POINTS[TRIANGLES])


def test_what_a_skin_leaves_open_is_noted(read):
    gltf = skinned([0] * 4, [0] * 4, [{"translation": [0, 2, 0]}])
    gltf.document["meshes"][0]["primitives"].append({"attributes": {"POSITION": 0}, "indices": 1})
    model = read("a.glb", gltf.binary())
    expected = np.vstack([POINTS + [0, 2, 0], 3 * (POINTS + [5, 0, 0])])
    assert np.array_equal(model.scene["pyramid"].mesh.vertices, expected)
    assert "without weight" in model.notes[0] and "without joints" in model.notes[1]


@pytest.mark.parametrize(
    ("joint", "node", "skin", "cause"),
    [
        (1, {}, {}, "beyond the 1 of its skin"),
        (0, {"children": [2]}, {}, "cycle"),
        (0, {"translation": [float("nan"), 0, 0]}, {}, "not finite"),
        (0, {}, {"inverseBindMatrices": 0}, "inverse bind matrices"),
    ],
)
def test_damaged_skins(refusal, joint, node, skin, cause):
    assert cause in refusal("a.glb", skinned([joint] * 4, [1] * 4, [node], **skin).binary())


def test_a_nodes_morph_weights_override_its_meshes(read):
    gltf = Gltf()
    gltf.primitive["targets"] = [{"POSITION": 0}, {"POSITION": gltf.accessor([[0, 0, 1]] * 5)}]
    gltf.document["meshes"][0]["weights"] = [0.5, 0]
    gltf.document["nodes"] += [
        gltf.node | {"weights": each} for each in ([0, -2], [0, 0], [0.5, 0])
    ]
    del gltf.document["scenes"]
    default, lowered, rest, same = (part.mesh for part in read("a.glb", gltf.binary()).scene)
    assert np.array_equal(default.vertices, 1.5 * POINTS) and same is default
    assert np.array_equal(lowered.vertices, POINTS - [0, 0, 2])
    assert np.array_equal(rest.vertices, POINTS)
