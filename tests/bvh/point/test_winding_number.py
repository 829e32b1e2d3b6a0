"""Mesh.contains and Mesh.winding_number, and what kind of inside a mesh has."""

import itertools
import pickle

import numpy as np
import pytest
import trimesh

import meshclash as mc
from oracles import hard_cases
from oracles.corpus import CORPUS, REPORTED, SCENES
from oracles.points import cube, lumpy_ball, solid_angle_sum, soup

SHEAR = np.array([[1.0, 1, 0], [0, 1, 1], [1, 1, 1]])
LATTICE = np.array(list(itertools.product(np.arange(-2, 7) / 4, repeat=3)))


def assert_matches_solid_angles(mesh, points, tolerance=1e-11):
    expected = solid_angle_sum(mesh.vertices, mesh.faces, points)
    np.testing.assert_allclose(mesh.winding_number(points), expected, atol=tolerance, rtol=0)
    assert (mesh.contains(points) == (np.abs(expected) > 0.5 + 1e-10)).all()


def patch(height):
    """A square with z = height(x, y)."""
    x, y = np.mgrid[-1:1:21j, -1:1:21j].reshape(2, -1)
    a = np.arange(441).reshape(21, 21)[:-1, :-1].ravel()
    return np.c_[x, y, height(x, y)], np.r_[np.c_[a, a + 21, a + 22], np.c_[a, a + 22, a + 1]]


@pytest.mark.parametrize("stretch", [(1, 2, 64), (2, 1, 64)])
def test_hard_cases_in_a_tall_mesh_whose_rays_go_sideways(stretch):
    for case in hard_cases.containment(0, 20_000).values():
        mesh = mc.Mesh(case.vertices * stretch, case.faces)
        assert (mesh.winding_number(case.points * stretch) == case.inside).all()
        assert mesh.contains(mesh.vertices[mesh.faces[:, :2]].mean(axis=1)).all()
        opened = mc.Mesh(mesh.vertices, case.faces[1:])
        points = np.random.default_rng(0).uniform(*mesh.bounds, (50, 3))
        assert_matches_solid_angles(opened, points, 1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_hard_cases(seed):
    for case in hard_cases.containment(seed, 20_000).values():
        for scale, order in [(1, 1), (2.0**-200, -1), (-(2.0**200), 1)]:
            mesh = mc.Mesh(case.vertices * scale, case.faces[:, ::order])
            assert (mesh.contains(case.points * scale) == case.inside).all()
            facing = order * np.sign(scale)
            assert (mesh.winding_number(case.points * scale) == facing * case.inside).all()
            assert mesh.contains(mesh.vertices[mesh.faces[:, :2]].mean(axis=1)).all()


def test_overlapping_shells_are_a_union():
    case = REPORTED["overlapping_shells"]
    mesh, points = (
        mc.Mesh(case["input"]["vertices"], case["input"]["faces"]),
        case["input"]["points"],
    )
    assert mesh.contains(points).tolist() == case["expected"]["inside"]
    assert mesh.winding_number(points).tolist() == case["expected"]["winding_number"]


@pytest.mark.parametrize("matrix", [np.eye(3), SHEAR, -SHEAR.T])
def test_the_surface_is_inside_and_just_beyond_it_is_not(matrix):
    vertices, faces = cube()
    nudges = np.random.default_rng(0).integers(-1, 2, (20, 1, 3)) * 2.0**-49  # sums stay exact
    points = LATTICE + nudges
    inside = mc.Mesh(vertices @ matrix, faces).contains(points @ matrix)
    assert (inside == ((points >= 0) & (points <= 1)).all(axis=-1)).all()


def test_a_face_without_area_holds_only_its_own_points():
    vertices = [[0, 0, 0], [1, 1, 1], [2, 2, 2], [5, 5, 0], [5, 5, 2], [7, 7, 7]]
    mesh = mc.Mesh(vertices, [[0, 1, 2], [3, 4, 4], [5, 5, 5]])
    assert mesh.contains([[0.3, 0.3, 0.3], [5, 5, 1], [7, 7, 7]]).all()
    assert not mesh.contains([[0.3, 0.3, 0.2], [3, 3, 3], [5, 5, -1], [7, 7, 6]]).any()


def test_many_nested_shells_are_counted():
    vertices, faces = cube()
    sizes = np.arange(1, 2001)
    shells = (vertices - 0.5) * 2 * sizes[:, None, None]
    mesh = mc.Mesh(shells.reshape(-1, 3), (faces + 8 * sizes[:, None, None] - 8).reshape(-1, 3))
    points = np.random.default_rng(1).uniform(-1500, 1500, (300, 3))
    assert (mesh.winding_number(points) == 2000 - np.floor(np.abs(points).max(axis=1))).all()


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-60, 0), (1e60, 0), (1, 1e9)])
def test_holes_flipped_faces_and_copies(scale, offset):
    rng = np.random.default_rng(2)
    vertices, faces = lumpy_ball()
    faces = rng.permutation(faces[60:])
    faces = np.r_[faces[30:], faces[:20, ::-1], faces[-10:], faces[-5:], faces[-30:-25, ::-1]]
    points = np.r_[rng.uniform(-1.4, 1.4, (400, 3)), rng.normal(0, 1e20, (5, 3))]
    assert_matches_solid_angles(mc.Mesh(vertices * scale + offset, faces), points * scale + offset)


@pytest.mark.parametrize("matrix", [np.eye(3), SHEAR])
def test_points_straight_under_boundary_edges(matrix):
    vertices, faces = cube()
    off_surface = LATTICE[np.abs(LATTICE - 0.5).max(axis=1) != 0.5]
    for seed in range(4):
        kept = np.random.default_rng(seed).permutation(faces)[:8]
        assert_matches_solid_angles(mc.Mesh(vertices @ matrix, kept), off_surface @ matrix)


@pytest.mark.parametrize("jitter", [1e-9, 0.01, 0.1])
def test_a_soup_with_a_long_boundary(jitter):
    rng = np.random.default_rng(3)
    mesh = mc.Mesh(*soup(*lumpy_ball(4), rng, jitter))
    assert_matches_solid_angles(mesh, rng.uniform(-1.2, 1.2, (300, 3)), tolerance=1e-3)


def test_contains_changes_where_the_winding_number_is_a_half():
    vertices, faces = lumpy_ball(4)
    mesh = mc.Mesh(vertices, faces[vertices[faces, 0].max(axis=1) < 0.4])
    inner = np.random.default_rng(4).uniform(-0.3, 0.3, (40, 3)) - [0.3, 0, 0]
    outer = inner + [2, 0, 0]
    for _ in range(24):
        middle = (inner + outer) / 2
        inside = mesh.contains(middle)[:, None]
        inner, outer = np.where(inside, middle, inner), np.where(inside, outer, middle)
    assert_matches_solid_angles(mesh, np.r_[inner, outer])


def test_a_flat_sheet_holds_only_its_own_points():
    vertices, faces = patch(lambda x, y: 0 * x)
    heights = np.array([0, 1e-15, -1e-15, 1e-7, -1e-7, 0.1, -0.1])
    inside = mc.Mesh(vertices, faces).contains(np.c_[np.full((7, 2), 0.123), heights])
    assert (inside == (heights == 0)).all()


@pytest.mark.skipif("cycloidal.3dxml" not in SCENES, reason="no corpus")
def test_the_open_parts_of_a_gearbox():
    rng = np.random.default_rng(5)
    meshes = {id(part.mesh): part.mesh for part in mc.load(CORPUS / "cycloidal.3dxml").parts}
    assert not all(mesh._interior.is_closed for mesh in meshes.values())
    for mesh in meshes.values():
        points = rng.uniform(*mesh.bounds, (60, 3))
        assert_matches_solid_angles(mesh, points, tolerance=1e-4)
        assert mesh.contains(points).any() and not mesh._interior.is_sheet


def kinds():
    (box, box_faces), (ball, faces) = cube(), lumpy_ball()
    flat, tiles = patch(lambda x, y: 0.3 * x + y)
    tube = trimesh.creation.cylinder(1, 5)
    yield "closed", box, box_faces[:, ::-1]
    yield "closed", box * [1, 1, 1e-5] + 1e6, box_faces
    yield "closed", *soup(ball, faces, np.random.default_rng(0), 0)
    yield "open", box, box_faces[2:]
    yield "open", box * 1e-80, np.r_[box_faces[1:], box_faces[:1, ::-1]]
    yield "open", ball, faces[ball[faces, 2].max(axis=1) < 0]
    yield "open", tube.vertices, tube.faces[np.abs(tube.face_normals[:, 2]) < 0.5]
    yield "sheet", flat * 1e80, tiles
    yield "sheet", flat, np.r_[tiles, tiles[:, ::-1]]
    yield "sheet", flat, np.r_[tiles, tiles]
    yield "sheet", *patch(lambda x, y: 0.05 * (x * x + y * y))
    yield "sheet", box, [[0, 1, 1]]


@pytest.mark.parametrize(("kind", "vertices", "faces"), list(kinds()))
def test_closed_open_or_sheet(kind, vertices, faces):
    interior = mc.Mesh(vertices, faces)._interior
    assert kind == ("sheet" if interior.is_sheet else "closed" if interior.is_closed else "open")


def test_a_queried_mesh_can_be_pickled():
    vertices, faces = cube()
    mesh = mc.Mesh(vertices, faces[2:])
    before = mesh.winding_number([0.5, 0.5, 0.5])
    assert pickle.loads(pickle.dumps(mesh)).winding_number([0.5, 0.5, 0.5]) == before
    assert before == pytest.approx(5 / 6)
