"""Estimate the chord error of a mesh: how far its flat faces lie from the curved surface.

A shaft and its bore are seldom tessellated into the same polygons. So a fit that is exact in the
CAD model overlaps in the meshes, by up to the sum of their chord errors. The curved surface is not
known here. Its curvature is estimated from the angles between neighbouring faces.
"""

import numpy as np

from meshclash.kernel.arrays import Floats, Ints
from meshclash.kernel.transforms import transformed
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.topology import EdgeKind
from meshclash.scene.clash.pair import Body, Pair

# Faces whose normals differ by less than this are taken for one smooth surface. It is just over
# 30 degrees, the angle in a circle of 12 segments. A sharper edge is taken to be designed.
_MAX_SMOOTH_ANGLE = np.radians(32)


def chord_error_between(pair: Pair) -> float:
    """Add up each part's greatest chord error over the intersecting faces.

    Only pairs of nearly parallel faces count. The side of a pin crosses a plate at a right angle,
    for example, so the pin's tessellation cannot explain that overlap.
    """
    faces_a, faces_b = pair.find_contacts().pairs.T
    normals_a, errors_a = _in_world(pair.a, faces_a)
    normals_b, errors_b = _in_world(pair.b, faces_b)
    parallel = np.abs((normals_a * normals_b).sum(axis=1)) > np.cos(_MAX_SMOOTH_ANGLE)
    return float(errors_a[parallel].max(initial=0.0) + errors_b[parallel].max(initial=0.0))


def flat_faces_overlap(pair: Pair, depth: float) -> bool:
    """Return whether a flat face of one part lies behind a flat face of the other.

    Facets cannot explain that, even if the parts also have a round fit of the given `depth`.
    """
    return any(_has_sunk_flat_face(body, pair, depth) for body in (pair.a, pair.b))


def _has_sunk_flat_face(body: Body, pair: Pair, depth: float) -> bool:
    """Test the centroid of each flat face."""
    mesh, other, tolerance = body.solid.boundary, pair.other_than(body), pair.tolerances.depth
    to_other = np.linalg.inv(other.part.pose)
    flat = mesh.faces[_in_world(body, np.arange(len(mesh.faces)))[1] <= tolerance / 2]
    points = transformed(to_other @ body.part.pose, mesh.vertices[flat].mean(axis=1))
    reach = 2 * depth * float(np.linalg.norm(to_other[:3, :3], 2))
    nearest = other.solid.boundary.closest_point(points, max_distance=reach)
    rows = np.flatnonzero(nearest.hit)
    offsets = (nearest.point[rows] - points[rows]) @ other.part.pose[:3, :3].T
    is_flat = _in_world(other, nearest.face[rows])[1] <= tolerance / 2
    rows = rows[is_flat & (np.linalg.norm(offsets, axis=1) > tolerance)]
    return bool(other.solid.material.contains(points[rows]).any())


def _in_world(body: Body, faces: Ints) -> tuple[Floats, Floats]:
    """Return the unit normals and the chord errors of some faces, in world space."""
    mesh = body.solid.boundary
    normals = mesh.face_normals[faces] @ np.linalg.inv(body.part.pose[:3, :3])
    # The pose divides distances from a face's plane by the length of its transformed normal.
    lengths = np.linalg.norm(normals, axis=1).clip(min=np.finfo(float).tiny)
    return normals / lengths[:, None], mesh._derived(_chord_errors)[faces] / lengths


def _chord_errors(mesh: Mesh) -> Floats:
    """Estimate each face's chord error, as the greatest over its smooth edges.

    Two faces of width w that meet at a small angle a are chords of a circle of radius r = w / a.
    Each lies r * (1 - cos(a / 2)) under its arc, which is about w * a / 8. The narrower face gives
    w, so that a wide flat face beside a fillet does not inflate the estimate.
    """
    topology = mesh._topology
    half_edges = topology.half_edges(EdgeKind.MANIFOLD)
    half_edges = half_edges[topology.edge[half_edges] != half_edges]  # one for each edge
    twins = np.stack([half_edges, topology.edge[half_edges]])
    faces, (start, end) = twins // 3, mesh.vertices[topology.ends(half_edges).T]
    apexes = mesh.vertices[mesh.faces[faces, (twins + 2) % 3]]  # the corners opposite the edge
    direction = (end - start) / np.linalg.norm(end - start, axis=-1, keepdims=True)
    width = np.linalg.norm(np.cross(apexes - start, direction), axis=-1).min(axis=0)
    angle = np.arccos(np.clip(np.prod(mesh.face_normals[faces], axis=0).sum(axis=-1), -1, 1))
    edge_errors = np.where(angle < _MAX_SMOOTH_ANGLE, width * angle / 8, 0)
    errors = np.zeros(len(mesh.faces))
    np.maximum.at(errors, faces.ravel(), np.tile(edge_errors, 2))
    return errors
