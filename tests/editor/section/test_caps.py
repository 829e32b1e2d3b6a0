import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import meshclash as mc
from meshclash.editor import Plane, clip_mesh, cross_section, transformed
from oracles.editing import CUBE, at

LEVEL = Plane((0, 0, 0.1), (0, 0, 1))
TORUS = trimesh.creation.torus(1, 0.4)


def area(triangles):
    return trimesh.triangles.area(triangles).sum() if len(triangles) else 0


@pytest.mark.parametrize("seed", range(8))
def test_both_halves_with_their_caps_are_closed_and_hold_the_whole_volume(seed):
    rng = np.random.default_rng(seed)
    pose = at(*rng.normal(size=3), scale=rng.uniform(0.5, 2, 3))
    pose[:3, :3] = Rotation.random(random_state=rng).as_matrix() @ pose[:3, :3]
    soup = mc.Mesh(TORUS.triangles.reshape(-1, 3), np.arange(TORUS.faces.size).reshape(-1, 3))
    plane, volume = Plane(pose[:3, 3] + rng.normal(size=3) / 9, rng.normal(size=3)), 0
    for side in (plane, plane.flipped()):
        kept = clip_mesh(soup, side, pose)
        surface = transformed(pose, kept.vertices[kept.faces])
        assert ((surface - side.point) @ side.normal).max() < 1e-12
        solid = np.concatenate([surface, cross_section(side, mc.Part("p", soup, pose)).triangles])
        # The vector areas of a closed surface add up to zero.
        assert trimesh.triangles.cross(solid).sum(axis=0) == pytest.approx(0, abs=1e-9)
        volume += np.linalg.det(solid).sum() / 6
    assert volume == pytest.approx(TORUS.volume * np.linalg.det(pose))


@pytest.mark.parametrize("face", range(12))
@pytest.mark.parametrize("fault", ["missing", "flipped"])
def test_a_damaged_face_does_not_lose_the_cap(face, fault):
    others = np.delete(CUBE.faces, face, axis=0)
    faces = others if fault == "missing" else [*others, CUBE.faces[face, ::-1]]
    cap = cross_section(LEVEL, mc.Part("cube", mc.Mesh(CUBE.vertices, faces)))
    assert area(cap.triangles) == pytest.approx(1)


@pytest.mark.parametrize(("x", "scale"), [(0, 1e-9), (1e6, 1e-2), (0, (-1, 1, 1)), (0, 1e9)])
def test_size_position_and_mirroring_change_nothing(x, scale):
    cap = cross_section(Plane((0, 0, 0), (0, 0, 1)), mc.Part("cube", CUBE, at(x, scale=scale)))
    assert area(cap.triangles) / np.abs(scale).max() ** 2 == pytest.approx(1)


def test_a_bowl_has_no_cap():
    ball = trimesh.creation.icosphere(2)
    bowl = mc.Mesh(ball.vertices, ball.faces[ball.triangles_center[:, 0] < 0])
    assert len(cross_section(LEVEL, mc.Part("bowl", bowl)).triangles) == 0


def test_a_plane_in_a_face_caps_the_solid_that_it_keeps():
    top = Plane((0, 0, 0.5), (0, 0, 1))
    areas = [area(cross_section(top, mc.Part("cube", CUBE, at(0, 0, z))).triangles) for z in (0, 1)]
    assert areas == pytest.approx([1, 0])


def test_the_section_of_two_parts_is_their_overlap():
    overlap = cross_section(LEVEL, mc.Part("a", CUBE), mc.Part("b", CUBE, at(0.75, 0.5)))
    assert area(overlap.triangles) == pytest.approx(0.25 * 0.5)
    assert np.linalg.norm(np.diff(overlap.outline, axis=1), axis=2).sum() == pytest.approx(1.5)


def test_clipping_interpolates_attributes_and_drops_faces_with_a_nan():
    vertices = np.vstack([CUBE.vertices, [np.nan] * 3])
    mesh = mc.Mesh(vertices, [*CUBE.faces, (0, 1, 8)], uv=vertices[:, 1:])
    kept = clip_mesh(mesh, LEVEL)
    assert kept.uv[kept.faces] == pytest.approx(kept.vertices[kept.faces][..., 1:])
    assert area(kept.vertices[kept.faces]) == pytest.approx(1 + 4 * 0.6)
