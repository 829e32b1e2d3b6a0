"""Queries between two shapes: meshes or convex shapes, under any invertible affine poses."""

import math

import numpy as np
from numpy.typing import ArrayLike

from meshclash.bvh.collide.queries import pairs_between
from meshclash.convex.batches import IMPACT_COLUMNS, NORMAL, POINT, VALUE
from meshclash.convex.bodies import DEFAULT_TOLERANCE
from meshclash.convex.queries import shapecast
from meshclash.convex.results import Cast
from meshclash.convex.shapes import Convex
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_length, as_stack, require_finite
from meshclash.kernel.results import BoolOrArray, in_kind
from meshclash.mesh.contacts import Contacts, posed
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.pair.containment import find_enclosed
from meshclash.mesh.pair.dispatch import TOO_FAR, find_distances, find_hits, find_impacts
from meshclash.mesh.pair.distance import Distance
from meshclash.mesh.pair.operands import Shape, as_moving_operands, as_operands


def intersects(
    a: Shape,
    b: Shape,
    pose_a: ArrayLike | None = None,
    pose_b: ArrayLike | None = None,
    *,
    solid: bool = True,
    tolerance: float | None = None,
) -> BoolOrArray:
    """Test whether two shapes share a point: a bool, or an array for (n, 4, 4) stacks of poses.

    A shape that lies inside the other intersects it, unless `solid` is false. Faces of zero area
    are left out. Shapes that come within `tolerance` touch. The default is 0 for two meshes, which
    makes the test exact, and otherwise 1e-9 of the smaller shape's size.
    """
    pair = as_operands(a, b, pose_a, pose_b)
    hits = find_hits(pair, solid, _as_tolerance(tolerance))
    if solid:
        hits[find_enclosed(pair.a, pair.b, np.flatnonzero(~hits))[0]] = True
    return in_kind(hits, pair.leading)


def distance(
    a: Shape,
    b: Shape,
    pose_a: ArrayLike | None = None,
    pose_b: ArrayLike | None = None,
    *,
    solid: bool = True,
    tolerance: float | None = None,
    max_distance: float = math.inf,
) -> Distance:
    """Find the distance between two shapes and their closest points; 0 where `intersects` is true.

    A distance above `max_distance` is given as infinite, which is much quicker to find out.
    """
    pair = as_operands(a, b, pose_a, pose_b)
    unbounded = isinstance(max_distance, float) and max_distance == math.inf
    bound = math.inf if unbounded else as_length(max_distance, "max_distance")
    answers = find_distances(pair, solid, _as_tolerance(tolerance), bound)
    if solid:
        rows, points = find_enclosed(pair.a, pair.b, np.flatnonzero(answers["distance"]))
        if len(rows):
            answers[rows] = TOO_FAR
            answers["distance"][rows] = 0
            answers["point_a"][rows] = answers["point_b"][rows] = points
    return Distance(answers, pair.leading)


def sweep(
    a: Shape,
    b: Shape,
    displacement: ArrayLike,
    pose_a: ArrayLike | None = None,
    pose_b: ArrayLike | None = None,
    *,
    tolerance: float | None = None,
) -> Cast:
    """Find the first contact (time of impact) as a displacements by `displacement`, (3,) or (n, 3).

    Grazing counts, and so does a contact at the very end. Solids that intersect from the start hit
    at distance 0 with a zero normal. `tolerance` is by default 1e-9 of the smaller shape's size.
    """
    if isinstance(a, Convex) and isinstance(b, Convex):
        return shapecast(a, b, displacement, pose_a, pose_b, tolerance=tolerance)
    displacements = require_finite(as_stack(displacement, "displacement", (3,)), "displacement")
    pair, displacements = as_moving_operands(a, b, displacements, pose_a, pose_b)
    impacts = find_impacts(pair, displacements, _as_tolerance(tolerance))
    rows, points = find_enclosed(pair.a, pair.b, np.flatnonzero(impacts["distance"]))
    impacts["distance"][rows], impacts["point"][rows], impacts["normal"][rows] = 0, points, 0
    answers = np.zeros((pair.size, IMPACT_COLUMNS))
    answers[:, VALUE] = impacts["distance"]
    answers[:, POINT : POINT + 3] = impacts["point"]
    answers[:, NORMAL : NORMAL + 3] = impacts["normal"]
    return Cast(answers, pair.leading)


def contacts(
    mesh_a: Mesh, mesh_b: Mesh, pose_a: ArrayLike | None = None, pose_b: ArrayLike | None = None
) -> Contacts:
    """Find exactly the pairs of faces, one of each mesh, that intersect. Poses may be stacks."""
    for name, mesh in {"mesh_a": mesh_a, "mesh_b": mesh_b}.items():
        if not isinstance(mesh, Mesh):
            raise ArgumentError(f"{name} must be a Mesh, not {type(mesh).__name__}")
    pair = as_operands(mesh_a, mesh_b, pose_a, pose_b)
    poses_a, poses_b = pair.a.poses.copy(), pair.b.poses.copy()
    found = pairs_between(mesh_a.bvh._handle, mesh_b.bvh._handle, poses_a, poses_b)
    return Contacts(found, posed(mesh_a, poses_a), posed(mesh_b, poses_b))


def _as_tolerance(tolerance: float | None) -> float:
    return DEFAULT_TOLERANCE if tolerance is None else as_length(tolerance, "tolerance")
