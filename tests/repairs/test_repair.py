import numpy as np
import pytest
import trimesh

import meshclash as mc
from oracles.damage import block, damaged, damaged_anywhere, faults, torus, volume
from oracles.faults import ball, box, flipped, joined, nudged, of_triangles, square, triangles

ALL_RULES = {
    *("hairline-crack", "t-junction", "degenerate-face", "duplicate-face"),
    *("inconsistent-winding", "open-boundary", "inside-out"),
}
SOUND = ["spot.obj", "bunny.off", "plate_holes.stl", "tray_bottom.stl", "featuretype.ply"]


def hollow():
    return joined(block(), flipped(ball(0.3)))


def assert_restored(sound, broken):
    assert faults(broken)
    mended = mc.repair(broken)
    assert faults(mended.mesh) == set()
    assert volume(mended.mesh) == pytest.approx(volume(sound), rel=1e-6)
    assert mc.repair(mended.mesh).mesh is mended.mesh
    return mended


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("soup", [True, False])
@pytest.mark.parametrize("make", [torus, block, hollow])
def test_every_fault_at_once_is_mended(make, soup, seed):
    mended = assert_restored(make(), damaged(make(), seed, soup=soup, rounded=seed > 1))
    assert set(mended.changes) >= ALL_RULES - {"inside-out"}
    assert ("inside-out" in mended.changes) == bool(seed % 2)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", SOUND)
def test_a_damaged_real_mesh_comes_back_sound(corpus, name, seed):
    sound = mc.load(corpus / name).parts[0].mesh
    assert mc.repair(sound).mesh is sound
    assert_restored(sound, damaged(sound, seed, soup=seed in (0, 3), each=10, rounded=seed > 1))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("make", [torus, block])
def test_faults_on_top_of_each_other_are_mended(make, seed):
    mended = mc.repair(damaged_anywhere(make(), seed, 0.03)).mesh
    assert faults(mended) == set()
    assert volume(mended) == pytest.approx(volume(make()), rel=1e-4)


@pytest.mark.parametrize("mesh", [box(), ball(), square(), hollow(), mc.Mesh([], [])])
def test_a_sound_mesh_is_returned_as_it_is(mesh):
    mended = mc.repair(mesh)
    assert (mended.mesh, mended.changes, str(mended)) == (mesh, {}, "nothing to mend")


def test_changes_are_counted_by_rule():
    corners = triangles(flipped(ball(), [5, 100]))
    mended = mc.repair(of_triangles(np.concatenate([corners[1:], corners[[50]]])))
    assert mended.changes == {"duplicate-face": 1, "inconsistent-winding": 2, "open-boundary": 1}
    assert str(mended) == "deleted 1 duplicate face, turned 2 flipped faces, filled 1 hole"


@pytest.mark.parametrize("rule", sorted(ALL_RULES - {"t-junction"}))
def test_an_ignored_rule_is_not_mended(rule):
    assert rule not in mc.repair(damaged(torus(), 1), ignore=[rule]).changes


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_size_does_not_matter(scale):
    sound = mc.Mesh(torus().vertices * scale, torus().faces)
    assert_restored(sound, damaged(sound, 1))


def test_a_wide_crack_needs_max_crack():
    cracked = nudged(box(), 1e-3)
    assert "hairline-crack" not in mc.repair(cracked).changes
    assert faults(mc.repair(cracked, max_crack=2e-3).mesh) == set()


def test_a_mesh_that_would_vanish_or_has_a_nan_corner_is_left_alone():
    for mesh in (of_triangles([[0, 0, 0], [1, 0, 0], [2, 0, 0]]), nudged(flipped(box()), np.nan)):
        assert mc.repair(mesh).mesh is mesh


def test_an_unused_nan_vertex_is_no_obstacle():
    mesh = mc.Mesh([*box().vertices, [np.nan] * 3], box().faces[1:, ::-1])
    assert volume(mc.repair(mesh).mesh) == pytest.approx(1)


@pytest.mark.parametrize(
    ("mesh", "options", "message"),
    [
        (trimesh.creation.box(), {}, "from_trimesh"),
        (box(), {"ignore": ["holes"]}, "not 'holes'"),
        (box(), {"max_crack": -1}, "max_crack"),
        (box(), {"max_hole": np.nan}, "max_hole"),
    ],
)
def test_bad_arguments_are_named(mesh, options, message):
    with pytest.raises(mc.ArgumentError, match=message):
        mc.repair(mesh, **options)


@pytest.mark.parametrize("name", ["wuson.off", "spider_ascii.stl", "3dsmax_export.stl"])
def test_mending_a_real_mesh_makes_no_new_kind_of_fault(corpus, name):
    (part,) = mc.load(corpus / name)
    assert faults(mc.repair(part.mesh).mesh) <= faults(part.mesh)
