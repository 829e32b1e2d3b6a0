import numpy as np
import pytest
import trimesh
from PIL import Image

import meshclash as mc
from oracles import rational
from oracles.corpus import REPORTED
from oracles.hard_cases import leak_rays
from oracles.soups import SCALES_AND_OFFSETS, lattice_soup, random_rotation, unwelded

SQUARE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [[0, 1, 2], [0, 2, 3]]
DOWN = [0, 0, -1]


def brute_force(triangles, origins, directions):
    """Test each ray against each face with `ray_triangle`, which is checked against rationals."""
    return mc.geometry.ray_triangle(origins[:, None], directions[:, None], triangles)


@pytest.mark.parametrize("seed", range(2))
def test_no_ray_leaks(seed):
    for case in leak_rays(seed, 1000).values():
        mesh = mc.Mesh(case.vertices, case.faces)
        first = mesh.raycast(case.origins, case.directions)
        every = mesh.raycast_all(case.origins, case.directions)
        assert first.t == pytest.approx(1, rel=1e-12)
        assert not first.front.any()
        assert every.ray.tolist() == list(range(1000))
        assert np.array_equal(every.face, first.face)
        assert mesh.occluded(case.origins, case.directions, t_max=1).all()
        assert not mesh.occluded(case.origins, case.directions, t_max=np.nextafter(1, 0)).any()


@pytest.mark.parametrize("name", [k for k, case in REPORTED.items() if case["kind"] == "ray_mesh"])
def test_reported_rays(name):
    given, expected = REPORTED[name]["input"], REPORTED[name]["expected"]
    hits = mc.Mesh(given["vertices"], given["faces"]).raycast_all(
        given["origins"], given["directions"]
    )
    for ray, (ts, faces) in enumerate(zip(expected["all_hits_t"], expected["faces_at_each_hit"])):
        assert hits.t[hits.ray == ray] == pytest.approx(ts, abs=expected["tolerance"])
        assert hits.face[hits.ray == ray].tolist() == [min(each) for each in faces]


@pytest.mark.parametrize(("scale", "offset"), SCALES_AND_OFFSETS)
@pytest.mark.parametrize("rotated", [False, True])
def test_the_first_hit_is_the_exact_first(scale, offset, rotated):
    """Rotation turns the lattice's ties into differences of a rounding or two."""
    rng = np.random.default_rng(0)
    rotation = random_rotation(rng) if rotated else np.eye(3)
    triangles = lattice_soup(rng, 300, size=4) @ rotation * scale + offset
    origins = rng.integers(-1, 7, (300, 3)) @ rotation * scale + offset
    directions = rng.integers(-2, 3, (300, 3)) @ rotation * scale
    mesh, is_hit = mc.Mesh(*unwelded(triangles)), brute_force(triangles, origins, directions).hit
    first, every = mesh.raycast(origins, directions), mesh.raycast_all(origins, directions)
    assert np.array_equal(first.hit, is_hit.any(axis=1))
    assert np.array_equal(mesh.occluded(origins, directions), first.hit)
    assert first.hit.sum() > 50
    for ray in np.flatnonzero(first.hit):
        faces = np.flatnonzero(is_hit[ray])
        exact = rational.ray_hits(origins[ray], directions[ray], triangles[faces])
        t_of = {faces[index]: t for t, index in exact}
        assert first.face[ray] == faces[exact[0][1]]
        listed = [(t_of[face], face) for face in every.face[every.ray == ray]]
        assert listed == sorted(listed)
        assert {t for t, _ in listed} == set(t_of.values())


@pytest.mark.parametrize("distance", [3, 1e6, 1e12, 1e20])
def test_rays_from_any_distance_against_brute_force(distance):
    rng = np.random.default_rng(1)
    triangles = rng.normal(size=(400, 1, 3)) + rng.normal(size=(400, 3, 3)) * 0.3
    directions = rng.normal(size=(600, 3))
    directions[::2] = np.eye(3)[rng.integers(3, size=300)]
    origins = triangles[rng.integers(400, size=600), 0] - directions * distance
    mesh, expected = mc.Mesh(*unwelded(triangles)), brute_force(triangles, origins, directions)
    assert expected.hit.sum() > 300
    assert mesh.raycast(origins, directions).t == pytest.approx(expected.t.min(axis=1), rel=1e-7)
    culled = mesh.raycast(origins, directions, cull_backfaces=True)
    assert culled.t == pytest.approx(
        np.where(expected.front, expected.t, np.inf).min(axis=1), rel=1e-7
    )
    every = mesh.raycast_all(origins, directions)
    assert expected.hit[every.ray, every.face].all()
    assert len(every) == expected.hit.sum()


def test_rays_through_long_slivers_against_brute_force():
    """Most boxes overlap, so a ray's stack grows high and is seldom popped from its top."""
    rng = np.random.default_rng(0)
    ends = rng.normal(size=(3000, 2, 3))
    needles = ends[:, [0, 1, 1]] + rng.normal(scale=0.002, size=(3000, 3, 3))
    mesh = mc.Mesh(*unwelded(needles))
    origins = rng.normal(scale=3, size=(600, 3))
    directions = rng.normal(scale=0.5, size=(600, 3)) - origins
    truth, every = brute_force(needles, origins, directions), mesh.raycast_all(origins, directions)
    assert sorted(zip(every.ray, every.face)) == list(zip(*np.nonzero(truth.hit)))
    first = np.where(truth.hit.any(axis=1), truth.t.argmin(axis=1), -1)
    assert np.array_equal(mesh.raycast(origins, directions).face, first)
    assert 100 < np.count_nonzero(first >= 0) < 600


def test_a_hit_on_an_edge_is_one_but_coincident_faces_are_two():
    vertices, faces = SQUARE
    assert len(mc.Mesh(vertices, faces).raycast_all([0.5, 0.5, 1], DOWN)) == 1
    assert mc.Mesh(vertices, faces * 2).raycast_all([0.5, 0.5, 1], DOWN).face.tolist() == [0, 2]
    assert mc.Mesh(vertices, faces * 2).raycast_all([0.7, 0.2, 1], DOWN).face.tolist() == [0, 2]


def test_a_ray_can_hit_very_many_faces():
    sheets = np.array(SQUARE[0])[:3] + np.arange(500)[:, None, None] * [0, 0, -1]
    hits = mc.Mesh(*unwelded(sheets)).raycast_all([0.7, 0.2, 0], DOWN)
    assert hits.t.tolist() == hits.face.tolist() == list(range(500))


@pytest.mark.parametrize(
    "ray",
    [
        ([0.5, 0.5, np.nan], DOWN),
        ([0.5, 0.5, np.inf], DOWN),
        ([0.5, 0.5, 1], [0, 0, -np.inf]),
        ([0.5, 0.5, 0], [0, 0, 0]),
        ([-1, 0.5, 0], [1, 0, 0]),
        ([0.5, 0.5, -1], DOWN),
    ],
)
def test_rays_that_hit_nothing(ray):
    mesh = mc.Mesh(*SQUARE)
    miss = mesh.raycast(*ray)
    assert (bool(miss), miss.t, miss.face, mesh.occluded(*ray)) == (False, np.inf, -1, False)
    assert np.isnan([miss.point, miss.normal, miss.barycentric, miss.shading_normal]).all()
    assert not mesh.raycast_all(*ray)


def test_what_is_interpolated_at_a_hit():
    vertices, faces = SQUARE
    colors = np.array([[255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0]], np.uint8)
    normals = [[0, 0, 1], [1, 0, 1], [0, 1, 1], [0, 0, 1]]
    mesh = mc.Mesh(vertices, faces, uv=np.array(vertices)[:, :2], normals=normals, colors=colors)
    hit = mesh.raycast([0.75, 0.25, 3], [0, 0, -2])
    assert (hit.hit, hit.t, hit.face, hit.front) == (True, 1.5, 0, True)
    assert hit.barycentric.tolist() == [0.25, 0.5, 0.25]
    assert (hit.point.tolist(), hit.normal.tolist()) == ([0.75, 0.25, 0], [0, 0, 1])
    assert (hit.uv.tolist(), hit.color.tolist()) == ([0.75, 0.25], [0.25, 0.5, 0.25, 1])
    assert hit.shading_normal == pytest.approx(np.array([2, 1, 4]) / 21**0.5)


def test_colour_falls_back_to_the_texture_with_v_up():
    texture = Image.fromarray(np.array([[[255, 0, 0]], [[0, 255, 0]]], np.uint8))
    material = mc.Material(color=(0.5, 1, 1), texture=texture)
    mesh = mc.Mesh(*SQUARE, uv=np.array(SQUARE[0])[:, :2], materials=[material])
    colors = mesh.raycast([[0.5, 0.9, 1], [0.5, 0.1, 1]], DOWN).color
    assert colors.tolist() == [[0.5, 0, 0, 1], [0, 1, 0, 1]]
    assert np.isnan(mc.Mesh(*SQUARE).raycast([0.5, 0.9, 1], DOWN).color).all()


def test_stacks_broadcast_and_shape_the_answer():
    mesh = mc.Mesh(*SQUARE)
    origins = np.full((4, 5, 6), 0.25, np.float32)[..., ::2]
    hits = mesh.raycast(origins, DOWN, t_max=np.linspace(0, 1, 5))
    assert hits.hit.tolist() == [[False, True, True, True, True]] * 4
    assert hits.point.shape == (4, 5, 3)
    assert mesh.raycast(np.empty((0, 3)), DOWN).uv.shape == (0, 2)
    assert mesh.occluded([], DOWN).shape == (0,)
    assert len(mesh.raycast_all([], [])) == 0
    with pytest.raises(mc.ArgumentError, match=r"look at its \.hit"):
        bool(hits)
    with pytest.raises(AttributeError):
        hits.t = 0


def test_a_result_does_not_follow_later_changes_to_the_rays():
    origin = np.array([0.75, 0.25, 1])
    hit = mc.Mesh(*SQUARE).raycast(origin, DOWN)
    origin[:] = 9
    assert hit.point.tolist() == [0.75, 0.25, 0]


def test_big_batches_are_the_same_on_any_threads():
    sphere, rng = trimesh.creation.icosphere(6), np.random.default_rng(2)
    origins, directions = rng.uniform(-1.5, 1.5, (2, 30_000, 3))
    answers = []
    for threads in (1, 3):
        mc.set_threads(threads)
        try:
            mesh = mc.Mesh.from_trimesh(sphere)
            every = mesh.raycast_all(origins, directions)
            answers.append((mesh.raycast(origins, directions).t, every.ray, every.face))
        finally:
            mc.set_threads(None)
    assert all(map(np.array_equal, *answers))
    radii = np.linalg.norm(origins[every.ray] + every.t[:, None] * directions[every.ray], axis=1)
    assert radii == pytest.approx(1, abs=1e-4)
    assert np.isfinite(answers[0][0][np.linalg.norm(origins, axis=1) < 0.999]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"origins": [0, 0]}, r"origins must have shape \(3,\)"),
        ({"directions": "down"}, "directions must be real numbers"),
        ({"origins": np.zeros((2, 3)), "directions": np.ones((3, 3))}, "do not broadcast"),
        ({"t_max": -1}, "t_max must be 0 or more"),
        ({"t_max": np.nan}, "t_max must be 0 or more"),
    ],
)
def test_bad_rays_are_named(arguments, message):
    with pytest.raises(mc.ArgumentError, match=message):
        mc.Mesh(*SQUARE).raycast(**{"origins": [0, 0, 1], "directions": DOWN, **arguments})
