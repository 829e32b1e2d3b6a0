import copy
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh

import meshclash as mc
from oracles import rational
from oracles.soups import lattice_soup, unwelded

TRIANGLE = {"vertices": np.eye(3), "faces": [[0, 1, 2]]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vertices": np.eye(4)}, r"vertices must have shape \(n, 3\), not \(4, 4\)"),
        ({"vertices": None}, "vertices must be real numbers"),
        ({"faces": [[0, 1, 2, 0]]}, r"faces must have shape \(n, 3\)"),
        ({"faces": [[0, 1, 3]]}, r"faces\[0, 2\] is 3, out of range: there are 3 vertices"),
        ({"faces": [[0, -1, 2]]}, r"faces\[0, 1\] is -1, out of range"),
        ({"faces": np.array([[0, 1, 2**32 + 2]])}, "out of range"),
        ({"faces": [[0, 1, 1.5]]}, "faces must be whole numbers"),
        ({"faces": [[0, 1, np.nan]]}, "faces must be whole numbers"),
        ({"uv": np.zeros((2, 2))}, r"uv must have shape \(3, 2\)"),
        ({"colors": np.zeros((3, 2))}, r"colors must have shape \(3, 3\) or \(3, 4\)"),
        ({"materials": ["red"]}, "materials must be a list of Material"),
        ({"face_material": [2]}, r"face_material\[0\] is 2, out of range"),
        ({"source_face": [0, 1]}, r"source_face must have shape \(1,\)"),
    ],
)
def test_bad_arrays_are_named(arguments, message):
    with pytest.raises(mc.ArgumentError, match=message):
        mc.Mesh(**TRIANGLE | arguments)


def test_a_mesh_cannot_be_changed():
    vertices = np.eye(3)
    mesh = mc.Mesh(vertices, [[0, 1, 2]])
    vertices[:] = 0
    assert mesh.bounds.tolist() == [[0, 0, 0], [1, 1, 1]]
    with pytest.raises(ValueError, match="read-only"):
        mesh.vertices[0] = 0
    with pytest.raises(AttributeError):
        mesh.faces = []


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_copy_has_everything_and_outlives_its_original(duplicate):
    mesh = mc.Mesh(
        **TRIANGLE, uv=np.eye(3)[:, :2], source_face=[7], materials=[mc.Material(name="m")]
    )
    assert mesh.raycast([0, 0, 0], [1, 1, 1])
    mesh = duplicate(mesh)
    assert (mesh.source_face.tolist(), mesh.materials[0].name) == ([7], "m")
    assert mesh.raycast([0, 0, 0], [1, 1, 1]).uv == pytest.approx([1 / 3, 1 / 3])


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_a_query_names_a_vertex_that_is_not_finite(value):
    vertices = np.vstack([np.eye(3), [value, 0, 0]])
    assert mc.Mesh(vertices, [[0, 1, 2]]).raycast([0, 0, 0], [1, 1, 1])
    mesh = mc.Mesh(vertices, [[0, 1, 2], [1, 2, 3]])
    assert mesh.bounds.tolist() == [[0, 0, 0], [1, 1, 1]]
    for query in (mesh.self_intersections, lambda: mesh.occluded([0, 0, 0], [1, 1, 1])):
        with pytest.raises(mc.ArgumentError, match="vertex 3 of the mesh is"):
            query()


def test_degenerate_faces_against_rationals():
    triangles = lattice_soup(np.random.default_rng(0), 500) * 0.1 + 0.7
    expected = [not rational.has_area(triangle) for triangle in triangles]
    assert mc.Mesh(*unwelded(triangles)).degenerate.tolist() == expected


def test_to_and_from_trimesh():
    box = trimesh.creation.box()
    box.visual.vertex_colors = np.arange(32, dtype=np.uint8).reshape(8, 4)
    mesh = mc.Mesh.from_trimesh(box)
    assert mesh.face_normals == pytest.approx(box.face_normals)
    back = mesh.to_trimesh()
    assert np.array_equal(back.triangles, box.triangles)
    assert np.array_equal(back.visual.vertex_colors, box.visual.vertex_colors)
    box.visual.face_colors = np.arange(48, dtype=np.uint8).reshape(12, 4)
    back = mc.Mesh.from_trimesh(box).to_trimesh()
    assert np.array_equal(back.visual.face_colors, box.visual.face_colors)
    with pytest.raises(mc.ArgumentError, match=r"must be a trimesh\.Trimesh"):
        mc.Mesh.from_trimesh(trimesh.Scene(box))


def test_only_stored_normals_come_from_trimesh():
    box = trimesh.creation.box()
    assert mc.Mesh.from_trimesh(box).normals is None
    assert mc.Mesh.from_trimesh(trimesh.Trimesh()).normals is None
    box.vertex_normals = normals = np.eye(3)[np.arange(8) % 3]
    assert np.array_equal(mc.Mesh.from_trimesh(box).normals, normals)


def test_the_convex_hull_is_of_the_vertices_in_use():
    hull = mc.Mesh(np.vstack([np.eye(3), [9, 0, 0]]), [[0, 1, 2]]).convex_hull
    assert mc.gjk.raycast([5, 0, 0], [-9, 0, 0], hull).distance == pytest.approx(4)


def test_derived_data_is_shared_by_racing_threads_and_freed_with_the_mesh():
    all_computing = threading.Barrier(4, timeout=60)

    def derive(mesh):
        all_computing.wait()
        return mesh.vertices + 1

    mesh = mc.Mesh(**TRIANGLE)
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(mesh._derived, [derive] * 4))
    assert {id(value) for value in values} == {id(mesh._derived(derive))}
    assert pickle.dumps(mesh) == pickle.dumps(mc.Mesh(**TRIANGLE))
    value = weakref.ref(values[0])
    del mesh, values
    assert value() is None


def test_precision_is_that_of_the_narrowest_float_type_unless_given():
    corners, face = np.array([[0, 0, 0], [3, 0, 0], [0, 4, 0]]), [[0, 1, 2]]
    assert mc.Mesh(corners, face).precision == 5 * 2.0**-24
    assert mc.Mesh(corners * 0.1, face).precision == pytest.approx(0.5 * 2.0**-53, abs=0)
    assert mc.Mesh(np.empty((0, 3)), []).precision == 0
    for given in 0, 1e-3:
        mesh = pickle.loads(pickle.dumps(mc.Mesh(corners, face, precision=given)))
        assert mesh.precision == given
    for bad in -1, np.nan, "fine", [1, 2]:
        with pytest.raises(mc.ArgumentError, match="precision"):
            mc.Mesh(corners, face, precision=bad)
