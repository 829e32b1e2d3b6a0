import inspect
import sys

import numpy as np
import pytest
import trimesh

from meshclash.compat import CollisionManager, scene_to_collision
from oracles.convex import pose, rotation

CUBE, BALL = trimesh.creation.box(), trimesh.creation.icosphere(1, 0.6)
RING = trimesh.creation.torus(0.6, 0.2, 12, 8)


@pytest.fixture
def peer():
    pytest.importorskip("fcl")
    return trimesh.collision.CollisionManager


def scatter(kind, meshes, seed, spread, prefix="part"):
    rng, manager = np.random.default_rng(seed), kind()
    for index, mesh in enumerate(meshes):
        matrix = pose(rng.normal(size=3) * spread, rotation(rng)).astype(np.float32)
        manager.add_object(f"{prefix}{index}", mesh, matrix)
    return manager


def face_pairs(contacts):
    return {frozenset((name, c.index(name)) for name in c.names) for c in contacts}


def assert_same_distance(found, expected):
    assert found[0] == pytest.approx(expected[0], abs=1e-5) and found[0] == found[2].distance
    if expected[0] > 0:
        assert found[1] == expected[1] and found[2].names == expected[2].names
        offset = np.subtract(*map(found[2].point, found[2].names))
        assert np.linalg.norm(offset) == pytest.approx(found[0])


def test_has_trimeshs_methods_and_arguments():
    for name, method in vars(trimesh.collision.CollisionManager).items():
        if not name.startswith("_"):
            ours, theirs = (
                [(p.name, p.default) for p in inspect.signature(m).parameters.values()]
                for m in (getattr(CollisionManager, name), method)
            )
            assert ours == theirs


@pytest.mark.parametrize("spread", [0.5, 1.5, 5])
def test_matches_trimesh_on_real_models(corpus, peer, spread):
    names = "spot.obj", "plate_holes.stl", "featuretype.ply", "angle_block.stl"
    meshes = [trimesh.load_mesh(corpus / name) for name in names]
    for mesh in meshes:
        mesh.apply_translation(-mesh.bounds.mean(axis=0)).apply_scale(2 / mesh.scale)
    answers = []
    for kind in (CollisionManager, peer):
        own, other = scatter(kind, meshes * 2, 0, spread), scatter(kind, meshes, 1, spread, "other")
        collisions = [
            own.in_collision_internal(True, True),
            own.in_collision_other(other, True, True),
            own.in_collision_single(meshes[0], pose((0.1, 0, 0)), True, True),
        ]
        distances = [
            own.min_distance_internal(None, True, True),
            own.min_distance_other(other, True, True),
            own.min_distance_single(meshes[0], pose((9, 0, 0)), True, True),
        ]
        answers.append((collisions, distances))
    (collisions, distances), expected = answers
    assert any(found[0] for found in collisions) == (spread < 5)
    for found, theirs in zip(collisions, expected[0]):
        assert found[:2] == theirs[:2]
        assert face_pairs(found[2]) == face_pairs(theirs[2])
    for found, theirs in zip(distances, expected[1]):
        assert_same_distance(found, theirs)


def test_matches_trimesh_on_a_real_scene(corpus, peer):
    scene = trimesh.load_scene(corpus / "CesiumMilkTruck.glb")
    (ours, objects), (theirs, _) = (
        scene_to_collision(scene),
        trimesh.collision.scene_to_collision(scene),
    )
    assert set(objects) == set(scene.graph.nodes_geometry)
    assert ours.in_collision_internal(True) == theirs.in_collision_internal(True)
    assert ours.in_collision_internal() is True


def test_matches_trimesh_on_convex_meshes(peer):
    meshes = [CUBE, BALL, RING, CUBE.copy().apply_scale(0.05), CUBE.copy().apply_scale(3)] * 3
    for seed in range(4):
        ours, theirs = (scatter(kind, meshes, seed, 1.5) for kind in (CollisionManager, peer))
        assert ours.in_collision_internal(True) == theirs.in_collision_internal(True)


def test_contact_data_matches_trimesh(peer):
    answers = []
    for kind in (CollisionManager, peer):
        manager = kind()
        manager.add_object("ring", RING)
        turned = pose((0.7, 0.1, 0.2), rotation(np.random.default_rng(2)))
        answers.append(manager.in_collision_single(RING, turned, return_data=True)[1])
    theirs = {(c.index("ring"), c.index("__external")): c for c in answers[1]}
    assert len(answers[0]) == len(theirs) > 10
    for contact in answers[0]:
        expected = theirs[contact.index("ring"), contact.index("__external")]
        assert contact.depth == pytest.approx(expected.depth)
        np.testing.assert_allclose(contact.normal, expected.normal, atol=1e-9)


def test_convex_meshes_have_a_single_penetration_depth():
    manager = CollisionManager()
    manager.add_object("cube", CUBE)
    hit, (contact,) = manager.in_collision_single(CUBE, pose((0.75, 0.1, 0)), return_data=True)
    assert hit and contact.depth == pytest.approx(0.25)
    np.testing.assert_allclose(contact.normal, (1, 0, 0), atol=1e-9)
    assert manager.min_distance_single(CUBE, pose((0.75, 0.1, 0))) == pytest.approx(-0.25)


def test_solid_finds_a_part_inside_another():
    within = pose((0.6, 0, 0), np.eye(3) * 0.05)
    for solid in (False, True):
        manager = CollisionManager(solid=solid)
        manager.add_object("ring", RING)
        hit, contacts = manager.in_collision_single(CUBE, within, return_data=True)
        assert hit == solid == len(contacts) == (manager.min_distance_single(CUBE, within) == 0)


def test_objects_are_added_moved_and_removed():
    manager = CollisionManager()
    assert manager.in_collision_internal(True, True) == (False, set(), [])
    assert manager.min_distance_single(CUBE, return_name=True) == (sys.float_info.max, None)
    for name, x in (("c", 0), ("b", 3), ("a", 10)):
        manager.add_object(name, CUBE, pose((x, 0, 0)))
    assert manager.min_distance_internal(return_names=True) == (2, ("b", "c"))
    assert manager.min_distance_internal("a", return_names=True) == (6, ("a", "b"))
    manager.set_transform("a", pose((4, 0, 0)))
    assert manager.in_collision_internal(return_names=True) == (True, {("a", "b")})
    manager.add_object("a", CUBE, pose((-3, 0, 0), np.eye(3) * 4))
    assert manager.min_distance_internal() == 0.5
    manager.remove_object("c")
    assert manager.min_distance_internal() == 3.5


def test_bad_arguments():
    manager = CollisionManager()
    for call, message in (
        (lambda: manager.remove_object("lid"), "no object named 'lid'"),
        (lambda: manager.min_distance_internal("lid"), "no object named 'lid'"),
        (lambda: manager.add_object("lid", CUBE, np.eye(3)), "transform must have shape"),
        (lambda: manager.add_object("lid", None), "mesh must be a trimesh"),
        (lambda: manager.in_collision_other(CUBE), "other_manager must be"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
