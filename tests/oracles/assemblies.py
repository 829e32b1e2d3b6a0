"""Pairs of parts whose clash is known in closed form, and an independent measure of depth."""

from typing import NamedTuple

import numpy as np
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import meshclash as mc

SIDES = 48


class Case(NamedTuple):
    a: mc.Mesh
    b: mc.Mesh
    kind: str | None
    depth: float = 0.0


def clash_of(a, b, pose_a=None, pose_b=None, **options):
    clashes = mc.Scene([mc.Part("a", a, pose_a), mc.Part("b", b, pose_b)]).clashes(**options)
    return clashes[0] if clashes else None


def mesh_of(shape):
    return mc.Mesh(shape.vertices, shape.faces)


def box(low, high):
    return mesh_of(trimesh.creation.box(bounds=[low, high]))


def joined(*meshes):
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts)]
    return mc.Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))


def flipped(mesh):
    return mc.Mesh(mesh.vertices, mesh.faces[:, ::-1])


def finer(mesh, times=1):
    vertices, faces = mesh.vertices, mesh.faces
    for _ in range(times):
        vertices, faces = trimesh.remesh.subdivide(vertices, faces)
    return mc.Mesh(vertices, faces)


def moved(mesh, shift=(0, 0, 0), turn=(0, 0, 0)):
    return mc.Mesh(mesh.vertices @ Rotation.from_rotvec(turn).as_matrix().T + shift, mesh.faces)


def without_top(mesh, count):
    return mc.Mesh(mesh.vertices, np.delete(mesh.faces, top_faces(mesh)[:count], axis=0))


def with_top_flipped(mesh):
    faces = mesh.faces.copy()
    faces[top_faces(mesh)[0]] = faces[top_faces(mesh)[0], ::-1]
    return mc.Mesh(mesh.vertices, faces)


def top_faces(mesh):
    return np.flatnonzero(mesh.face_normals[:, 2] > 0.99)


def shaft(radius, height):
    return mesh_of(trimesh.creation.cylinder(radius, height, sections=SIDES))


def ring(inner, outer, height):
    return mesh_of(trimesh.creation.annulus(inner, outer, height, sections=SIDES))


def quad(corner, u, v):
    return mc.Mesh(np.add(corner, np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) @ [u, v]), QUAD)


def union(*meshes):
    return mesh_of(trimesh.boolean.union([mesh.to_trimesh() for mesh in meshes]))


def translation(*shift):
    return trimesh.transformations.translation_matrix(shift)


def rigid_motion(rng, max_shift):
    pose = translation(*rng.uniform(-max_shift, max_shift, 3))
    pose[:3, :3] = Rotation.random(random_state=rng).as_matrix()
    return pose


def depth_inside(solid, points):
    """How far each point is inside a closed `Trimesh`, by brute force; 0 if it is outside."""
    distances = []
    for point in points:
        a, b, c = (solid.triangles - point).transpose(1, 0, 2)
        la, lb, lc = np.linalg.norm([a, b, c], axis=-1)
        below = la * lb * lc + (a * b).sum(1) * lc + (b * c).sum(1) * la + (c * a).sum(1) * lb
        inside = np.arctan2((a * np.cross(b, c)).sum(1), below).sum() > np.pi
        # Magnified, as trimesh's tolerances are absolute.
        nearest = trimesh.triangles.closest_point(1e4 * np.stack([a, b, c], axis=1), 0 * a) / 1e4
        distances.append(inside * np.nanmin(np.linalg.norm(nearest, axis=1)))
    return np.array(distances)


def sampled_depth(solid):
    """The diameter of the largest ball in a closed `Trimesh` that a random search finds."""
    rng = np.random.default_rng(0)
    on_surface = trimesh.sample.sample_surface(solid, 400, seed=0)[0]
    # Midway between near points of the surface, which finds thin pieces too.
    neighbours = KDTree(on_surface).query(on_surface[:60], k=[8, 80])[1]
    points = ((on_surface[:60, None] + on_surface[neighbours]) / 2).reshape(-1, 3)
    distances = depth_inside(solid, points)
    centre, radius = points[distances.argmax()], distances.max()
    for step in np.geomspace(0.5, 0.02, 80):
        trial = centre + rng.normal(0, step * radius, 3)
        centre, radius = max(
            (centre, radius), (trial, *depth_inside(solid, [trial])), key=lambda b: b[1]
        )
    return 2 * radius


QUAD = [[0, 1, 2], [0, 2, 3]]
CUBE = box((0, 0, 0), (1, 1, 1))
HOLLOW = joined(box((-1, -1, -1), (2, 2, 2)), flipped(CUBE))
FLATS = np.cos(np.pi / SIDES)  # the apothem of the shafts' polygon, for a radius of 1
FLOOR = quad((-1, -1, 0), (2, 0, 0), (0, 2, 0))


def _comb(sunk):
    """Sixty teeth that are 0.01 deep in the floor, except tooth `sunk`, which is deeper."""
    teeth = [box((i, 0, -0.0125 if i == sunk else -0.01), (i + 0.5, 1, 1)) for i in range(60)]
    return joined(*teeth)


def _corner_down(depth):
    """A cube that stands on a corner, which is `depth` under z = 0."""
    axis = np.array([1, -1, 0]) / np.sqrt(2)
    return moved(CUBE, (0.3, 0.1, -depth), axis * np.arccos(1 / np.sqrt(3)))


def _edge_on(turn, height):
    beam = moved(box((-5, -0.5, -0.5), (5, 0.5, 0.5)), turn=(np.pi / 4, 0, 0))
    return moved(beam, (0, 0, height), (0, 0, turn))


GROUND = box((-100, -100, -5), (100, 100, 0))
CASES = {
    "resting boxes": Case(CUBE, box((0.3, 0.2, 1), (1.6, 0.7, 2)), "touching"),
    "boxes face to face": Case(CUBE, box((1, 0, 0), (2, 1, 1)), "touching"),
    "boxes corner to corner": Case(CUBE, box((1, 1, 1), (2, 2, 2)), "touching"),
    "boxes apart": Case(CUBE, box((1.001, 0, 0), (2, 1, 1)), None),
    "flush walls": Case(
        box((0, 0, 0), (4, 0.2, 3)), box((3.95, 0, 0), (8, 0.2, 3)), "overlapping", 0.05
    ),
    "flush all but a hair": Case(CUBE, box((1e-4, 0, 0), (1 + 1e-4, 1, 1)), "overlapping", 0.9999),
    "barely over the tolerance": Case(CUBE, box((1 - 2e-5, 0, 0), (2, 1, 1)), "overlapping", 2e-5),
    "crossing beams": Case(
        box((-5, 0, 0), (5, 1, 1)), box((0, -7, 0.7), (1, 3, 1.7)), "overlapping", 0.3
    ),
    "flush crossing beams": Case(
        box((-5, 0, 0), (5, 1, 1)), box((0, -7, 0), (1, 3, 1)), "overlapping", 1.0
    ),
    "beams edge on edge": Case(
        _edge_on(0, 0), _edge_on(np.pi / 2, np.sqrt(2) - 1e-3), "overlapping", 1e-3 / np.sqrt(2)
    ),
    "a corner in the ground": Case(
        _corner_down(1e-3), GROUND, "overlapping", 2e-3 / (1 + np.sqrt(3))
    ),
    "a pin through a thin plate": Case(
        shaft(0.1, 5), box((-30, -20, 0.7), (20, 40, 0.71)), "overlapping", 0.01
    ),
    "a needle through a block": Case(
        shaft(0.001, 5), box((-3, -2, 0), (2, 4, 1)), "overlapping", 0.002 * FLATS
    ),
    "a press fit": Case(shaft(1.01, 6), ring(1, 2, 1), "overlapping", 0.02 * FLATS / (1 + FLATS)),
    "an exact fit": Case(shaft(1, 6), ring(1, 2, 1), "touching"),
    "a loose fit": Case(shaft(0.99, 6), ring(1, 2, 1), None),
    "one tooth of many is deeper": Case(_comb(41), GROUND, "overlapping", 0.0125),
    "a stud under a resting face": Case(
        union(box((0, 0, -(2**-20)), (8, 8, 1)), box((5, 6, -(2**-6)), (5.125, 6.125, 0.5))),
        GROUND,
        "overlapping",
        2**-6,
    ),
    "a hole far from the overlap": Case(
        without_top(CUBE, 1), box((0.2, 0.2, -1), (0.8, 0.8, 0.1)), "overlapping", 0.1
    ),
    "a hole in the overlap": Case(
        without_top(CUBE, 1), box((-1, -1, 0.9), (2, 2, 2)), "overlapping", 0.1
    ),
    "in through a hole": Case(
        without_top(CUBE, 2), box((0.3, 0.3, 0.9), (0.7, 0.7, 2)), "overlapping", 0.1
    ),
    "resting on a hole": Case(without_top(CUBE, 1), box((-1, -1, 1), (2, 2, 2)), "touching"),
    "resting on a flipped face": Case(
        with_top_flipped(CUBE), box((-1, -1, 1), (2, 2, 2)), "touching"
    ),
    "sunk in a flipped face": Case(
        with_top_flipped(CUBE), box((-1, -1, 0.9), (2, 2, 2)), "overlapping", 0.1
    ),
    "inside out": Case(flipped(CUBE), box((0.8, 0.1, 0.1), (2, 2, 2)), "overlapping", 0.2),
    "a copy": Case(CUBE, CUBE, "duplicate", 1.0),
    "a copy with other triangles": Case(CUBE, finer(CUBE, 2), "duplicate", 1.0),
    "a copy of a sheet": Case(FLOOR, finer(FLOOR), "duplicate"),
    "a buried part": Case(CUBE, box((0.2, 0.3, 0.4), (0.5, 0.5, 0.9)), "enclosed", 0.2),
    "buried and flush": Case(CUBE, box((0, 0, 0), (0.5, 0.4, 1)), "enclosed", 0.4),
    "buried in a part with a hole": Case(
        without_top(CUBE, 1), box((0.2, 0.3, 0.4), (0.5, 0.5, 0.9)), "enclosed", 0.2
    ),
    "a buried shell of a part": Case(
        CUBE, joined(box((0.4, 0.4, 0.4), (0.5, 0.5, 0.5)), moved(CUBE, 3)), "overlapping", 0.1
    ),
    "buried but for a hair": Case(
        CUBE, box((0.2, 0.2, 0.2), (0.4, 0.4, 1.001)), "overlapping", 0.2
    ),
    "loose in a cavity": Case(HOLLOW, box((0.2, 0.2, 0.2), (0.8, 0.8, 0.8)), None),
    "filling a cavity": Case(HOLLOW, CUBE, "touching"),
    "too large for a cavity": Case(HOLLOW, box((0, 0, -0.1), (1, 1, 1)), "overlapping", 0.1),
    "across a cavity": Case(HOLLOW, box((-0.5, 0.4, 0.4), (1.5, 0.6, 0.6)), "overlapping", 0.2),
    "round a cavity": Case(
        joined(box((-1, -1, -1), (2, 2, 2)), flipped(box((0, 0, 0), (0.01, 0.01, 0.01)))),
        box((-0.1, -0.1, -0.1), (0.9, 0.9, 0.9)),
        "overlapping",
        1.0,
    ),
    "a sheet through a solid": Case(
        CUBE, quad((-9, -7, 0.3), (20, 0, 0), (0, 20, 0)), "overlapping", 0.3
    ),
    "a sheet into a solid": Case(
        CUBE, quad((0.9, -1, 0.5), (5, 0, 0), (0, 3, 0)), "overlapping", 0.1
    ),
    "a sheet through a needle": Case(shaft(0.001, 5), FLOOR, "overlapping", 0.001 * FLATS),
    "the fin of a solid through a solid": Case(
        CUBE,
        joined(moved(CUBE, (0, 0, 3)), quad((0.2, 0.5, 0.9), (0.6, 0, 0), (0, 0, 2.1))),
        "overlapping",
        0.1,
    ),
    "a sheet on a solid": Case(CUBE, quad((0.2, 0.2, 1), (0.5, 0, 0), (0, 0.5, 0)), "touching"),
    "a buried sheet": Case(CUBE, quad((0.1, 0.1, 0.4), (0.8, 0, 0), (0, 0.8, 0)), "enclosed", 0.4),
    "crossing sheets": Case(FLOOR, quad((-0.5, 0, -0.1), (1, 0, 0), (0, 0, 2)), "overlapping", 0.1),
    "sheets that cross along their edges": Case(
        finer(FLOOR, 2), finer(quad((-1, 0, -0.5), (2, 0, 0), (0, 0, 2)), 2), "overlapping", 0.5
    ),
    "a sheet standing on a sheet": Case(
        FLOOR, quad((-0.5, 0, 0), (1, 0, 0), (0, 0, 2)), "touching"
    ),
    "sheets in one plane": Case(FLOOR, moved(FLOOR, (0.5, 0.5, 0)), "touching"),
}
