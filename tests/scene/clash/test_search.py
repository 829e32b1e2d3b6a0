"""The clashes of a whole scene, and of one that changes."""

import itertools
import pickle
from collections import Counter
from dataclasses import replace
from hashlib import sha256

import numpy as np
import pytest

import meshclash as mc
from meshclash.scene.clash import classify
from oracles.assemblies import CUBE, box, clash_of, rigid_motion, shaft, translation
from oracles.corpus import SCENES, TRUTH


def row_of_cubes(*names, pitch=0.9):
    return mc.Scene(mc.Part(n, CUBE, translation(i * pitch, 0, 0)) for i, n in enumerate(names))


def heap(count=40):
    rng, meshes = np.random.default_rng(0), (CUBE, shaft(0.3, 2))
    return mc.Scene(mc.Part(f"p{i}", meshes[i % 2], rigid_motion(rng, 2.5)) for i in range(count))


def pairs(clashes):
    return {(clash.a, clash.b) for clash in clashes}


def fields(clashes):
    return [(c.a, c.b, c.kind, c.depth, c.gap, c.point.tolist()) for c in clashes]


@pytest.fixture
def classified(monkeypatch):
    """The pairs that are classified, and not found in the cache."""
    log, call = [], classify.SurfaceClassifier.__call__

    def spy(self, index):
        log.append(tuple(body.part.name for body in self._pairs[index]))
        return call(self, index)

    monkeypatch.setattr(classify.SurfaceClassifier, "__call__", spy)
    return log


def test_convex_parts_clash_as_gjk_says():
    scene, expected = heap(), {}
    for a, b in itertools.combinations(scene, 2):
        gap = mc.gjk.distance(a.mesh.convex_hull, b.mesh.convex_hull, a.pose, b.pose).distance
        if gap < 0.4:
            expected[a.name, b.name] = gap
    clashes = scene.clashes(clearance=0.4)
    assert {(c.a, c.b): c.gap for c in clashes} == pytest.approx(expected, abs=1e-8)
    assert all(c.kind == ("near" if c.gap else "overlapping") for c in clashes)


def test_the_worst_come_first():
    offsets = {"touch": 1, "near": -1.1, "slight": 0.99, "deep": 0.5, "copy": 0}
    parts = [mc.Part(name, CUBE, translation(x, 0, 0)) for name, x in offsets.items()]
    parts += [mc.Part("core", box((0.1, 0.1, 0.1), (0.2, 0.2, 0.2))), mc.Part("base", CUBE)]
    clashes = mc.Scene(parts).clashes(clearance=0.2, parts="base")
    assert [c.a for c in clashes] == ["copy", "core", "deep", "slight", "near", "touch"]
    assert repr(clashes[2]) == "<Clash: 'deep' and 'base', overlapping, depth 0.5>"


def test_threads_change_nothing():
    answers = []
    for threads in 1, 4:
        mc.set_threads(threads)
        try:
            answers.append(fields(heap().clashes(clearance=0.1)))
        finally:
            mc.set_threads(None)
    assert answers[0] == answers[1]


def test_sets_and_ignored_pairs():
    scene = row_of_cubes("bolt1", "plate[2]", "bolt2", "nut", "lid")
    plate = {("bolt1", "plate[2]"), ("plate[2]", "bolt2")}
    assert pairs(scene.clashes(parts="bolt*")) == plate | {("bolt2", "nut")}
    assert pairs(scene.clashes(parts="plate[2]")) == plate
    assert pairs(scene.clashes(parts="nut", against=["bolt?", "plate*"])) == {("bolt2", "nut")}
    assert pairs(scene.clashes(ignore=[("plate*", "bolt*"), {"lid", "nut"}])) == {("bolt2", "nut")}
    scene.ignored.add(frozenset(("nut", "bolt2")))
    assert pairs(scene.clashes()) == plate | {("nut", "lid")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tolerance": -1}, "tolerance must be"),
        ({"clearance": np.nan}, "clearance must be"),
        ({"parts": "blot"}, "no part named 'blot'; did you mean 'bolt'"),
        ({"against": ["nut", "z*"]}, r"no part matches 'z\*'"),
        ({"parts": [3]}, "must be a str"),
        ({"ignore": ("bolt", "nut")}, "two names or patterns"),
        ({"ignore": [("bolt", "washer")]}, "no part named 'washer'"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(mc.MeshclashError, match=message):
        row_of_cubes("bolt", "nut").clashes(**arguments)


@pytest.mark.parametrize("hull", [False, True])
def test_empty_parts_clash_with_nothing_and_broken_ones_are_named(hull):
    empty = mc.Mesh(np.empty((0, 3)), np.empty((0, 3), int))
    scene = mc.Scene([mc.Part("cube", CUBE), mc.Part("empty", empty)])
    assert scene.clashes(hull=hull) == mc.Scene().clashes(hull=hull) == []
    scene.add(mc.Part("bad", mc.Mesh([[0, 0, 0], [1, 0, 0], [0, np.nan, 0]], [[0, 1, 2]])))
    with pytest.raises(mc.ArgumentError, match="part 'bad': vertex 2"):
        scene.clashes(hull=hull)


def test_only_a_moved_parts_pairs_are_classified_again_even_in_a_copy(classified):
    scene = row_of_cubes(*"abcde")
    scene.copy().clashes()
    assert len(classified) == 4
    classified.clear()
    tree = CUBE.bvh
    scene.replace(replace(scene["a"], visible=False))
    scene.move("c", translation(1.7, 0, 0))
    clashes = scene.copy().clashes()
    assert sorted(classified) == [("b", "c"), ("c", "d")]
    assert fields(clashes) == fields(mc.Scene(scene.parts).clashes())
    assert scene["c"].mesh.bvh is tree


def test_a_changing_scene_agrees_with_a_new_one():
    scene, rng = heap(16), np.random.default_rng(1)
    for step in range(12):
        scene.move(rng.choice([part.name for part in scene]).item(), rigid_motion(rng, 2))
        scene.remove(scene.parts[step].name)
        scene.add(mc.Part(f"new{step}", CUBE, rigid_motion(rng, 2)), index=3)
        options = {"clearance": 0.3 * (step // 4), "tolerance": None if step % 6 < 3 else 0.1}
        anew = pickle.loads(pickle.dumps(scene))
        assert fields(scene.clashes(**options)) == fields(anew.clashes(**options))


def test_contacts_stay_where_the_clash_was_found():
    scene = row_of_cubes("a", "b")
    (clash,), pose = scene.clashes(), scene["b"].pose
    scene.move("b", translation(5, 0, 0))
    assert np.array_equal(clash.contacts.pairs, mc.contacts(CUBE, CUBE, None, pose).pairs)


def test_the_contacts_of_one_part():
    scene = heap()
    part = max(scene, key=lambda each: len(scene.contacts(each.name)))
    every = {p.name: mc.contacts(part.mesh, p.mesh, part.pose, p.pose) for p in scene if p != part}
    found = scene.contacts(part.name)
    assert list(found) == [name for name in every if every[name]] != []
    assert all(np.array_equal(found[name].pairs, every[name].pairs) for name in found)


def owners(truth, scene, *, by_pose_alone):
    """The part that holds each of the truth's nodes. A part's nodes are its faces, in order."""
    taken, names = Counter(), {}
    error = 1e-6 if by_pose_alone else 1e-12
    for node in truth["nodes"]:
        wanted = truth["geometries"][node["geometry"]]["triangles_sha256"]
        for part in scene:
            if np.allclose(part.pose[:3], node["matrix"], error, error * truth["diagonal"]):
                faces = part.mesh.faces[taken[part.name] :][: node["triangles"]]
                digest = sha256((part.mesh.vertices[faces] + 0.0).tobytes()).hexdigest()
                if not taken[part.name] if by_pose_alone else digest == wanted:
                    names[node["name"]] = part.name
                    taken[part.name] += len(faces)
                    break
    return names


@pytest.mark.parametrize("path", SCENES)
def test_every_robustly_intersecting_pair_of_the_corpus_is_a_clash(corpus, path):
    if path.endswith(".step"):
        pytest.importorskip("cascadio")
    scene, truth = mc.load(corpus / path), TRUTH[path]
    # The truth for STEP was made from another tessellation, with float32 poses.
    owner = owners(truth, scene, by_pose_alone=path.endswith(".step"))
    intersecting = {
        frozenset((owner[p["a"]], owner[p["b"]])) for p in truth["meeting_pairs"] if p["robust"]
    }
    found = {frozenset((clash.a, clash.b)) for clash in scene.clashes()}
    assert {pair for pair in intersecting if len(pair) == 2} <= found


@pytest.mark.parametrize("path", ["rod.3dxml", "pins.glb", "kenney/vehicle-motorcycle.glb"])
def test_a_real_assembly_has_the_same_clashes_anywhere(corpus, path):
    scene = mc.load(corpus / path)
    motion = rigid_motion(np.random.default_rng(2), 1e4 * np.ptp(scene.bounds))
    moved = mc.Scene(replace(part, pose=motion @ part.pose) for part in scene)
    before, after = ({(c.a, c.b): c for c in each.clashes()} for each in (scene, moved))
    assert before.keys() == after.keys()
    for pair, clash in before.items():
        assert after[pair].kind == clash.kind
        assert after[pair].depth == pytest.approx(clash.depth, rel=0.05, abs=clash.tolerance)


def test_a_clash_lists_only_the_first_copy_of_a_face():
    copies, pose = mc.Mesh(CUBE.vertices, np.repeat(CUBE.faces, 50, axis=0)), translation(0.5, 0, 0)
    once = clash_of(CUBE, CUBE, None, pose).contacts
    repeated = clash_of(copies, copies, None, pose).contacts
    assert np.array_equal(repeated.pairs, 50 * once.pairs)
    assert np.array_equal(repeated.segments, once.segments)


def test_contacts_keep_the_order_of_a_scene_that_changes():
    scene, rng = mc.Scene([mc.Part("probe", CUBE)]), np.random.default_rng(0)
    for step in range(30):
        part = mc.Part(f"p{step}", CUBE, translation(*rng.uniform(-0.5, 0.5, 3)))
        scene.add(part, index=None if step % 4 else int(rng.integers(len(scene))))
        if step % 3 == 2:
            scene.remove(f"p{step - step % 2}")
        assert list(scene.contacts("probe")) == [p.name for p in scene if p.name != "probe"]
