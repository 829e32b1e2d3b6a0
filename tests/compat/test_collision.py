import copy
import gc
import inspect
import itertools
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh

import meshclash as mc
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
            if name == "min_distance_internal" and ("name", None) not in theirs:
                ours.remove(("name", None))  # Older releases of trimesh lack it.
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
    scene = trimesh.load(corpus / "CesiumMilkTruck.glb", force="scene")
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


@pytest.mark.parametrize("spread", [1, 8])
def test_a_changing_manager_agrees_with_queries_on_each_pair(spread):
    rng, manager, objects = np.random.default_rng(3), CollisionManager(solid=True), {}
    shapes = CUBE, BALL, RING, CUBE.copy().apply_scale(0.05), CUBE.copy().apply_scale(3)
    meshes = [mc.Mesh(shape.vertices, shape.faces) for shape in shapes]
    for _ in range(80):
        name, kind, action = rng.integers((12, len(shapes), 3)).tolist()
        matrix = pose(rng.normal(size=3) * spread, rotation(rng) * rng.choice([1, -1, 0.5]))
        if name not in objects or action == 0:
            manager.add_object(name, shapes[kind], matrix)
            objects[name] = meshes[kind], matrix
        elif action == 1:
            manager.set_transform(name, matrix)
            objects[name] = objects[name][0], matrix
        else:
            manager.remove_object(name)
            del objects[name]
        distances = {
            (i, j): mc.distance(a, b, pose_a, pose_b).distance
            for (i, (a, pose_a)), (j, (b, pose_b)) in itertools.combinations(
                sorted(objects.items()), 2
            )
        }
        colliding = {pair for pair, distance in distances.items() if distance == 0}
        assert manager.in_collision_internal(True) == (bool(colliding), colliding)
        assert manager.in_collision_internal() is bool(colliding)
        least = min(distances.values(), default=sys.float_info.max)
        assert max(manager.min_distance_internal(), 0) == pytest.approx(least)


def test_a_crowd_lists_every_pair_and_its_deepest_overlap():
    manager = CollisionManager()
    for index in range(40):
        manager.add_object(index, CUBE, pose((1 - index**2 / 2048, 0, 0)))
    assert manager.in_collision_internal(True)[1] == set(itertools.combinations(range(40), 2))
    assert manager.min_distance_internal(None, True) == (pytest.approx(1 / 2048 - 1), (0, 1))


def test_of_equally_near_pairs_the_earliest_is_named():
    manager = CollisionManager()
    for index in range(20):
        manager.add_object(index, CUBE, pose((3 * index, 0, 0)))
    assert manager.min_distance_internal(return_names=True) == (2, (0, 1))
    assert manager.min_distance_internal(7, return_names=True) == (2, (6, 7))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda item: pickle.loads(pickle.dumps(item))])
def test_a_copy_is_independent_and_outlives_the_original(clone):
    manager = scatter(CollisionManager, [RING, CUBE, RING], 0, 5)
    expected, twin = manager.min_distance_internal(None, True), clone(manager)
    manager.set_transform("part0", pose((1000, 0, 0)))
    del manager
    gc.collect()
    assert twin.min_distance_internal(None, True) == expected


def test_a_queried_mesh_is_followed_through_edits_and_not_kept_alive():
    manager, probe = CollisionManager(), CUBE.copy()
    manager.add_object("cube", CUBE)
    assert manager.in_collision_single(probe)
    assert not manager.in_collision_single(probe.apply_translation([2, 0, 0]))
    alive = weakref.ref(probe)
    del probe
    gc.collect()
    assert alive() is None


def test_threads_may_move_and_search_two_managers_at_once():
    managers = [scatter(CollisionManager, [RING] * 8, seed, 0.01) for seed in (0, 1)]

    def work(own):
        for step in range(200):
            managers[own].set_transform(f"part{step % 4}", pose((step, 0, 0)))
            assert managers[own].in_collision_other(managers[1 - own])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [0, 1, 0, 1]))


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (pose((np.nan, 0, 0)), "must be finite"),
        (np.diag([1, 1, 0, 1]), "is singular"),
        (np.ones((4, 4)), "is not affine"),
        (np.eye(4)[None], "must have shape"),
    ],
)
def test_a_bad_transform_changes_nothing(matrix, message):
    manager = CollisionManager()
    manager.add_object("crate", CUBE)
    manager.add_object("lid", CUBE, pose((3, 0, 0)))
    with pytest.raises(ValueError, match=message):
        manager.set_transform("lid", matrix)
    for name in ("lid", "other"):
        with pytest.raises(ValueError, match=message):
            manager.add_object(name, BALL, matrix)
    assert manager.min_distance_internal(return_names=True) == (2, ("crate", "lid"))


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
