import dataclasses
import pickle

import numpy as np
import pytest
import trimesh

import meshclash as mc
from oracles.soups import in_world, lattice_soup, pose_of, random_rotation, unwelded

BOX = mc.Mesh.from_trimesh(trimesh.creation.box())
ABOVE, DOWN = [0.1, 0.2, 9], [0, 0, -1]


def tower():
    return mc.Scene(mc.Part(f"box {z}", BOX, pose_of(shift=(0, 0, z))) for z in range(0, 6, 2))


@pytest.mark.parametrize("shift", [0, 1e9])
@pytest.mark.parametrize("rotated", [False, True])
def test_instances_are_hit_as_one_mesh_of_their_world_triangles(shift, rotated):
    rng = np.random.default_rng(0)
    soups = [lattice_soup(rng, count, size=3) for count in (5, 150)]
    meshes = [mc.Mesh(*unwelded(soup)) for soup in soups]
    common = pose_of(random_rotation(rng) if rotated else None, (shift, 0, 0))
    linears = np.eye(3)[[rng.permutation(3) for _ in range(12)]] * rng.choice(
        [1, -1, 2], (12, 1, 3)
    )
    poses = [common @ pose_of(linear, rng.integers(4, size=3)) for linear in linears]
    scene = mc.Scene(mc.Part(str(i), meshes[i % 2], pose) for i, pose in enumerate(poses))
    world = [in_world(soups[i % 2], pose) for i, pose in enumerate(poses)]
    origins = in_world(rng.integers(-4, 9, (5000, 3)), common)
    directions = rng.integers(-2, 3, (5000, 3)) @ common[:3, :3].T

    hits = scene.raycast(origins, directions)
    expected = mc.Mesh(*unwelded(np.concatenate(world))).raycast(origins, directions)
    starts = np.cumsum([0, *map(len, world)])
    assert hits.hit.sum() > 1000
    assert np.array_equal(
        np.where(hits.hit, starts[hits.part_index] + hits.face, -1), expected.face
    )
    assert np.array_equal(hits.t, expected.t)
    assert hits.part.tolist() == [None if i < 0 else str(i) for i in hits.part_index]
    assert hits.point[hits.hit] == pytest.approx(expected.point[hits.hit], abs=1e-5)


def test_a_normal_stays_outward_under_a_mirror_and_a_shear():
    scene = mc.Scene([mc.Part("box", BOX, pose_of([[-1, 0, 0], [0, 1, 0], [1, 0, 1]]))])
    hit = scene.pick(ABOVE, DOWN, cull_backfaces=True)
    assert (hit.part, hit.front) == ("box", True)
    assert hit.point == pytest.approx([0.1, 0.2, 0.4])
    assert hit.normal == pytest.approx(np.array([1, 0, 1]) / 2**0.5)


def test_picking_follows_every_edit():
    scene = tower()
    first = scene.pick(ABOVE, DOWN)
    scene.move("box 4", pose_of(shift=(5, 0, 0)))
    assert scene.pick(ABOVE, DOWN).part == "box 2"
    scene.replace(dataclasses.replace(scene["box 2"], visible=False))
    assert scene.pick(ABOVE, DOWN).part == "box 0"
    scene.add(mc.Part("twin", BOX), index=0)
    assert scene.pick(ABOVE, DOWN).part == "twin"
    scene.replace(mc.Part("twin", mc.Mesh([[-9, -9, 7], [9, -9, 7], [0, 9, 7]], [[0, 1, 2]])))
    assert scene.pick(ABOVE, DOWN).t == 2
    for name in ("twin", "box 0"):
        scene.remove(name)
    assert (bool(miss := scene.pick(ABOVE, DOWN)), miss.part) == (False, None)
    assert (first.part, first.point[2]) == ("box 4", 4.5)
    assert not mc.Scene().pick(ABOVE, DOWN)


@pytest.mark.parametrize("duplicate", [mc.Scene.copy, lambda s: pickle.loads(pickle.dumps(s))])
def test_a_copy_is_a_scene_of_its_own(duplicate):
    scene = tower()
    assert scene.pick(ABOVE, DOWN)
    other = duplicate(scene)
    other.remove("box 4")
    assert (scene.pick(ABOVE, DOWN).part, other.pick(ABOVE, DOWN).part) == ("box 4", "box 2")
    assert other.bounds.tolist() == [[-0.5, -0.5, -0.5], [0.5, 0.5, 2.5]]


def test_errors_name_the_part():
    scene = tower()
    with pytest.raises(mc.NotFoundError, match=r"no part named 'box4'; did you mean 'box 4'"):
        scene.move("box4", None)
    with pytest.raises(mc.ArgumentError, match="already has a part named 'box 0'"):
        scene.add(mc.Part("box 0", BOX))
    with pytest.raises(mc.ArgumentError, match="the pose of 'flat' is singular"):
        mc.Part("flat", BOX, np.diag([1, 0, 1, 1]))
    with pytest.raises(mc.ArgumentError, match="parts must be a list of Parts"):
        mc.Scene(scene["box 0"])
    with pytest.raises(mc.ArgumentError, match="pick takes one ray"):
        scene.pick([ABOVE, ABOVE], DOWN)
    scene.add(mc.Part("torn", mc.Mesh([[-1, -1, 0], [1, 1, 0], [np.nan, 0, 0]], [[0, 1, 2]])))
    with pytest.raises(mc.ArgumentError, match="part 'torn': vertex 2"):
        scene.pick(ABOVE, DOWN)
