import numpy as np
import pytest

from meshclash import ArgumentError, Mesh, Sphere, check, intersects
from meshclash.mesh.surface import Surface
from meshclash.mesh.topology import Topology
from oracles.faults import ball, box, flipped, joined, nudged, of_triangles, square, triangles


def test_a_clean_mesh_is_its_own_view():
    mesh = ball()
    surface = Surface(mesh)
    assert surface.mesh is mesh
    assert len(surface.open_edges) == len(surface.cracks) == 0
    assert len(np.unique(surface.faces)) == 162


def test_an_open_mesh_builds_its_topology_once(monkeypatch):
    built, build = [], Topology.__init__
    monkeypatch.setattr(Topology, "__init__", lambda *args: built.append(build(*args)))
    mesh = of_triangles(triangles(ball())[1:])
    (file,) = check(mesh, "print").files
    assert "open-boundary" in {finding.rule for finding in file.findings}
    assert mesh.contains([0, 0, 0]) and intersects(Sphere(0.1), mesh)
    assert len(built) == 1


def test_endpoints_and_its_alias():
    surface = Surface(square())
    half_edges, (a, b, c) = np.array([0, 2]), surface.faces[0].tolist()
    assert surface.endpoints(half_edges).tolist() == [[a, b], [c, a]]
    assert surface.ends(sides=half_edges).tolist() == [[a, b], [c, a]]


@pytest.mark.parametrize("scale", [2.0**-40, 1, 2.0**40])
def test_the_default_tolerance_follows_the_size(scale):
    cube = box(0, scale)
    assert len(Surface(nudged(cube, [1e-7 * scale, 0, 0])).cracks) == 4
    assert len(Surface(nudged(cube, [2e-7 * scale, 0, 0])).open_edges) == 4


def test_a_soup_with_every_corner_perturbed_closes():
    corners = triangles(ball())
    mesh = of_triangles(corners + np.random.default_rng(0).uniform(-1e-9, 1e-9, corners.shape))
    surface = Surface(mesh)
    assert len(surface.cracks) == 3 * len(corners)
    assert surface.shell_is_closed.tolist() == [True]
    assert 0 < surface.crack_width < 4e-9
    assert np.abs(triangles(surface.mesh) - corners).max() <= 1e-9
    assert len(Surface(mesh, 0).open_edges) == 3 * len(corners)


@pytest.mark.parametrize(
    "mesh",
    [
        box(0, [1, 1, 1e-9]),
        joined(box(), box([1 + 1e-9, 0, 0], [2, 1, 1])),
        joined(box(0, 1e9), box(-2, -1)),
        square(high=(1, 1e-9)),
        joined(square(), square((1 + 1e-9, 1), (2, 2))),
        joined(square(high=(1e9, 1e9)), square(z=-1)),
    ],
    ids=["foil", "close solids", "tiny solid", "ribbon", "close corners", "tiny sheet"],
)
def test_the_tolerance_welds_nothing_but_cracks(mesh):
    assert Surface(mesh).mesh is mesh


def test_a_crack_is_closed_without_welding_close_corners_elsewhere():
    mesh = joined(nudged(box(), 1e-9), square(high=(1, 1e-9), z=3))
    surface = Surface(mesh)
    assert (len(surface.cracks), len(surface.open_edges), len(surface.faces)) == (4, 4, 14)


def test_a_face_inside_a_crack_is_dropped_when_it_closes():
    a, b, c, d, e = [0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1e-9, 0], [0, -1, 0]
    surface = Surface(joined([a, d, c], [a, b, d], [[1e-9, 0, 0], e, b]))
    assert surface.face_index.tolist() == [0, 2]
    assert len(surface.open_edges) == 4
    assert surface.face_index[surface.faces_on(surface.cracks)].tolist() == [0, 2]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1e300])
def test_faces_with_a_non_finite_corner_are_left_out(bad):
    surface = Surface(nudged(box(), bad, corner=4))
    assert surface.non_finite_vertices.tolist() == [4]
    assert surface.face_index.tolist() == [0, *range(2, 12)]
    assert np.isfinite(surface.mesh.vertices).all()
    assert surface.diagonal == pytest.approx(3**0.5)


def test_shells_are_measured_also_far_from_the_origin():
    shells = Surface(joined(box(1e9, 1e9 + 2), flipped(box(0, [1, 2, 3])))).shells
    assert shells.volume == pytest.approx([8, -6])
    assert shells.area == pytest.approx([24, 22])
    assert shells.high.tolist() == [[1e9 + 2] * 3, [1, 2, 3]]


def test_no_faces_and_a_bad_tolerance():
    empty = Mesh(np.zeros((0, 3)), np.zeros((0, 3), int))
    assert Surface(empty).diagonal == len(Surface(empty).shells) == 0
    with pytest.raises(ArgumentError, match="tolerance"):
        Surface(empty, -1)


def test_the_default_weld_closes_cracks_that_rounding_explains():
    corners = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1e-4, 0], [1, 1, 0], [1e-4, 1, 0]]
    fine, coarse = (Surface(Mesh(corners, [[0, 1, 2], [3, 4, 5]], precision=p)) for p in (0, 6e-5))
    assert (len(fine.open_edges), len(coarse.open_edges)) == (6, 4)
    assert coarse.mesh.precision == 6e-5
