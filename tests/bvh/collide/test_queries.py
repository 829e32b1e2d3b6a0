import numpy as np
import pytest
import trimesh

import meshclash as mc
from oracles import rational
from oracles.corpus import MESHES, REPORTED, TRUTH
from oracles.hard_cases import triangle_pairs
from oracles.soups import (
    SCALES_AND_OFFSETS,
    in_world,
    lattice_soup,
    pose_of,
    random_rotation,
    unwelded,
)


def kinds_of(contacts):
    return dict(zip(map(tuple, contacts.pairs.tolist()), contacts.kinds))


def brute_force(a, b):
    """Test every pair with `triangles_intersect`, which is itself checked against rationals."""
    pairs = np.argwhere(mc.triangles_intersect(a[:, None], b))
    has_area = [~mc.Mesh(*unwelded(triangles)).degenerate for triangles in (a, b)]
    return pairs[has_area[0][pairs[:, 0]] & has_area[1][pairs[:, 1]]]


def fan(count, turns=1):
    angles = np.linspace(0, 2 * np.pi * turns, count, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)])
    spokes = np.arange(count)
    faces = np.column_stack([np.full(count, count), spokes, np.roll(spokes, -1)])
    return np.vstack([ring, [0, 0, 0]]), faces


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("turned", [False, True])
def test_self_intersections_and_their_kinds_against_rationals(flat, turned):
    rng = np.random.default_rng(0)
    triangles = lattice_soup(rng, 70 if flat else 90, size=5) * (1, 1, not flat)
    if turned:
        triangles = in_world(triangles, pose_of(random_rotation(rng), (1, 2, 3)))
    expected = rational.self_intersections(triangles)
    assert len(expected) > 20
    assert kinds_of(mc.Mesh(*unwelded(triangles)).self_contacts()) == expected


@pytest.mark.parametrize(("scale", "offset"), SCALES_AND_OFFSETS)
def test_self_intersections_are_the_same_anywhere(scale, offset):
    triangles = lattice_soup(np.random.default_rng(1), 2000, size=12)
    expected = mc.Mesh(*unwelded(triangles)).self_intersections()
    moved = mc.Mesh(*unwelded(triangles[:, ::-1, [1, 2, 0]] * scale + offset))
    assert np.array_equal(moved.self_intersections(), expected)


def test_a_stray_vertex_far_away_hides_nothing():
    triangles = lattice_soup(np.random.default_rng(2), 2000, size=12)
    stray = [[[1e30, 0, 0], [1e30, 1e29, 0], [1e30, 0, 1e29]]]
    found = mc.Mesh(*unwelded(np.vstack([triangles, stray]))).self_intersections()
    assert np.array_equal(found, mc.Mesh(*unwelded(triangles)).self_intersections())


def test_the_filters_lose_no_hard_pair():
    cases = triangle_pairs(1, 1600)
    for a, b, intersect in zip(cases.a, cases.b, cases.intersect):
        expected = intersect and rational.has_area(a) and rational.has_area(b)
        assert len(mc.contacts(mc.Mesh(a, [[0, 1, 2]]), mc.Mesh(b, [[0, 1, 2]]))) == expected
        both = np.array([a, b])
        found = kinds_of(mc.Mesh(*unwelded(both)).self_contacts())
        assert found == rational.self_intersections(both)


@pytest.mark.parametrize(
    "name", [name for name, case in REPORTED.items() if case["kind"] == "self_intersections"]
)
def test_reported_self_intersections(name):
    expected = REPORTED[name]["expected"]
    contacts = mc.Mesh(**REPORTED[name]["input"]).self_contacts()
    assert contacts.pairs.tolist() == expected["pairs"]
    if "segment" in expected:
        assert sorted(contacts.segments[0].tolist()) == expected["segment"]
    if expected.get("coplanar"):
        assert contacts.kinds.tolist() == ["overlapping"]


@pytest.mark.parametrize("path", MESHES)
def test_self_intersections_of_the_corpus(corpus, path):
    (mesh,) = (part.mesh for part in mc.load(corpus / path))
    expected = np.load(corpus / "self_intersections.npz")[path].reshape(-1, 2)
    assert np.array_equal(mesh.self_intersections(), expected)
    assert mesh.degenerate.sum() == TRUTH[path]["degenerate_faces"]


def test_a_limit_cuts_the_list_the_same_way_on_any_threads():
    mesh = mc.Mesh(*unwelded(lattice_soup(np.random.default_rng(3), 20_000, size=30)))
    whole, cuts = mesh.self_contacts(), []
    for threads in (1, 3):
        mc.set_threads(threads)
        try:
            cuts.append(mesh.self_contacts(limit=len(whole) // 2))
        finally:
            mc.set_threads(None)
    assert np.array_equal(cuts[0].pairs, cuts[1].pairs)
    assert (len(cuts[0]), cuts[0].complete) == (len(whole) // 2, False)
    assert kinds_of(cuts[0]).items() <= kinds_of(whole).items()
    assert mesh.self_contacts(limit=len(whole)).complete


def test_duplicate_faces_do_not_intersect():
    assert len(mc.Mesh(np.eye(3), [[0, 1, 2]] * 10_000).self_intersections()) == 0


def test_a_large_fan_is_clean_until_it_is_pierced():
    vertices, faces = fan(100_000)
    assert len(mc.Mesh(vertices, faces).self_intersections()) == 0
    middle = vertices[faces[777]].mean(axis=0)
    vertices = np.vstack([vertices, middle + (0, 0, 1), middle - (0, 0, 1)])
    pierced = mc.Mesh(vertices, np.vstack([faces, [100_000, 100_001, 100_002]]))
    assert pierced.self_intersections().tolist() == [[777, 100_000]]


@pytest.mark.parametrize("height", [0, 0.5])
def test_a_fan_that_winds_twice_intersects_itself(height):
    vertices, faces = fan(2001, turns=2)
    vertices[-1, 2] = height
    found = mc.Mesh(vertices, faces).self_intersections()
    i, j = found.T
    assert len(found) == 2001
    assert set((j - i).tolist()) == {1000, 1001}


@pytest.mark.parametrize("hubs", [1, 2])
def test_tangled_fans_against_the_search_without_fan_culling(hubs, monkeypatch):
    rng = np.random.default_rng(hubs)
    ring, faces = fan(3000)
    wobble = np.round(np.cumsum(rng.normal(size=ring.shape), axis=0)) / 512
    vertices = np.vstack([np.round(ring * 512) / 512 + wobble, [0.25, 0, 0.125]])
    faces = np.vstack([faces, np.where(faces == len(ring) - 1, len(ring), faces)[::2, ::-1]][:hubs])
    found = mc.Mesh(vertices, faces).self_intersections()
    monkeypatch.setattr("meshclash.bvh.collide.vertex_fans._MIN_VALENCE", len(faces) * 99)
    assert len(found) > 100
    assert np.array_equal(found, mc.Mesh(vertices, faces).self_intersections())


def test_a_cone_of_two_large_fans_is_clean():
    cone = mc.Mesh.from_trimesh(trimesh.creation.cone(1, 1, sections=100_000))
    assert len(cone.self_intersections()) == 0


def exact_poses():
    """Yield poses that map the lattice without rounding, so that touching faces still touch."""
    yield pose_of()
    yield pose_of(np.eye(3)[[1, 0, 2]], (1, 0, 0))
    yield pose_of([[2, 1, 0], [0, 0.5, 0], [0, 0, -1]], (-3, 2, 8))


@pytest.mark.parametrize(
    "common",
    [
        pose_of(),
        pose_of(random_rotation(np.random.default_rng(4)), (1, 2, 3)),
        pose_of(random_rotation(np.random.default_rng(5)) * 1e-3, (1e9, 0, 0)),
        pose_of(random_rotation(np.random.default_rng(6)) * (1e-6, 1, -1e3)),
        pose_of(np.eye(3) * 2.0**-80),
    ],
)
def test_contacts_against_brute_force_in_world_coordinates(common):
    rng = np.random.default_rng(7)
    a, b = lattice_soup(rng, 300), lattice_soup(rng, 200)
    poses = np.array([common @ pose for pose in exact_poses()])
    found = mc.contacts(mc.Mesh(*unwelded(a)), mc.Mesh(*unwelded(b)), common, poses)
    for index, pose in enumerate(poses):
        expected = brute_force(in_world(a, common), in_world(b, pose))
        assert len(expected) > 100
        assert np.array_equal(found.pairs[found.pose == index], expected)


@pytest.mark.parametrize("ratio", [1e3, 1e7, 1e12])
def test_a_tiny_mesh_against_a_huge_one(ratio):
    rng = np.random.default_rng(8)
    huge, tiny = (lattice_soup(rng, 200, size=3) - 2) * ratio, lattice_soup(rng, 100) - 4
    meshes = [mc.Mesh(*unwelded(each)) for each in (huge, tiny)]
    expected = brute_force(huge, tiny)
    assert len(expected) > 100
    assert np.array_equal(mc.contacts(*meshes).pairs, expected)
    assert sorted(mc.contacts(*meshes[::-1]).pairs[:, ::-1].tolist()) == expected.tolist()


def test_a_pose_too_small_to_invert():
    """The determinant underflows, so the filters reject nothing and the narrow phase does all."""
    plane = mc.Mesh([[-9, -9, 1], [9, -9, 1], [0, 9, 1]], [[0, 1, 2]])
    soup = mc.Mesh(*unwelded(lattice_soup(np.random.default_rng(9), 100)))
    assert mc.contacts(plane, soup)
    assert not mc.contacts(plane, soup, None, pose_of(np.eye(3) * 2.0**-400))


def test_two_spheres_intersect_in_a_circle():
    sphere = mc.Mesh.from_trimesh(trimesh.creation.icosphere(4))
    poses = [pose_of(shift=(shift, 0, 0)) for shift in [3] * 9 + [1.2]]
    found = mc.contacts(sphere, sphere, None, poses)
    assert set(found.pose.tolist()) == {9}
    assert found.segments[..., 0] == pytest.approx(0.6, abs=3e-3)
    assert np.linalg.norm(found.points[:, 1:], axis=1) == pytest.approx(0.8, abs=3e-3)


def test_nothing_intersects_an_empty_mesh():
    empty, triangle = mc.Mesh([], []), mc.Mesh(np.eye(3), [[0, 1, 2]])
    assert not mc.contacts(empty, triangle)
    assert mc.contacts(triangle, triangle, np.empty((0, 4, 4))).segments.shape == (0, 2, 3)
    assert empty.self_intersections().shape == (0, 2)
    assert not empty.raycast([0, 0, 0], [1, 0, 0])


def test_bad_arguments_are_named():
    triangle = mc.Mesh(np.eye(3), [[0, 1, 2]])
    with pytest.raises(mc.ArgumentError, match=r"pose_b\[1\] is singular"):
        mc.contacts(triangle, triangle, None, [np.eye(4), np.diag([1, 1, 0, 1])])
    with pytest.raises(mc.ArgumentError, match="mesh_a must be a Mesh"):
        mc.contacts(np.eye(3), triangle)
    with pytest.raises(mc.ArgumentError, match="limit must be"):
        triangle.self_contacts(limit=-1)
