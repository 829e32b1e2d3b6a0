import numpy as np
import pytest
import trimesh

import meshclash as mc
from meshclash.editor import crease_edges, mesh_edges
from meshclash.editor.view.creases import corner_normals
from oracles.editing import CUBE


def test_a_cube_has_twelve_creases_among_eighteen_edges_even_as_a_soup():
    soup = mc.Mesh(CUBE.vertices[CUBE.faces].reshape(-1, 3), np.arange(36).reshape(-1, 3))
    assert len(mesh_edges(soup)) == 18
    assert np.linalg.norm(np.diff(crease_edges(soup), axis=1), axis=2).tolist() == [[1]] * 12


def test_a_cylinder_is_smooth_around_and_sharp_at_its_caps():
    cylinder = trimesh.creation.cylinder(radius=1, height=2, sections=24)
    normals = corner_normals(mc.Mesh(cylinder.vertices, cylinder.faces))
    wall = np.abs(cylinder.face_normals[:, 2]) < 0.5
    assert normals[wall] == pytest.approx(cylinder.triangles[wall] * (1, 1, 0))
    assert np.abs(normals[~wall][..., 2]) == pytest.approx(1)
