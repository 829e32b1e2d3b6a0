"""Choosing the algorithm for a query on two shapes: mesh and mesh, mesh and convex, or two convex.

A mesh is only its surface here; `containment.py` deals with what lies inside one. `solid` says
whether a convex shape is filled. A negative `tolerance` selects the default.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from meshclash.bvh.distance.mesh_mesh import DISTANCE_ROW
from meshclash.bvh.distance.queries import distances_between
from meshclash.convex import queries
from meshclash.convex.shapes import SUPPORT_FAILED, Box, Convex
from meshclash.errors import ArgumentError
from meshclash.kernel.arrays import Bools, Floats, Records
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import NOWHERE
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.pair import mesh_convex, nested_convex
from meshclash.mesh.pair.operands import Operands
from meshclash.mesh.pair.shape_cast import IMPACT, sweep_meshes
from meshclash.mesh.pair.surfaces import find_meetings

TOO_FAR = np.array((math.inf, NOWHERE, NOWHERE, -1, -1), DISTANCE_ROW)

_NO_IMPACT = np.array((math.inf, NOWHERE, NOWHERE), IMPACT)
_CUBE = Box((1.0, 1.0, 1.0))
_NO_DISPLACEMENT = np.zeros((1, 3))
_CHUNK = 16
_MEETING_CHUNK = 256


def find_hits(pair: Operands, solid: bool, tolerance: float) -> Bools:
    """Test whether each pair intersects. With no tolerance, the test of two meshes is exact."""
    (a, poses_a), (b, poses_b), _ = pair
    if isinstance(a, Mesh) and isinstance(b, Mesh) and tolerance <= 0:
        hits = np.empty(pair.size, np.bool_)
        search = partial(find_meetings, a.bvh._handle, b.bvh._handle, poses_a, poses_b, hits)
        run_chunks(search, len(hits), _MEETING_CHUNK)
        return hits
    if isinstance(a, Convex) and isinstance(b, Convex) and solid:
        return np.array(
            queries.intersects(a, b, poses_a, poses_b, tolerance=_or_default(tolerance)).hit
        )
    touching: Bools = find_distances(pair, solid, tolerance, 0.0)["distance"] == 0
    return touching


def find_distances(pair: Operands, solid: bool, tolerance: float, max_distance: float) -> Records:
    """Return a `DISTANCE_ROW` for each query, which is `TOO_FAR` beyond `max_distance`."""
    (a, poses_a), (b, poses_b), _ = pair
    if isinstance(a, Mesh) and isinstance(b, Mesh):
        answers = distances_between(a.bvh, b.bvh, poses_a, poses_b, max(max_distance, tolerance))
        if tolerance > 0:
            answers["distance"][answers["distance"] <= tolerance] = 0.0
        return answers
    if isinstance(a, Convex) and isinstance(b, Convex):
        answers = _convex_distances(a, b, poses_a, poses_b, solid, tolerance)
    else:
        answers = np.full(pair.size, TOO_FAR)
        answers["distance"] = math.nextafter(max_distance, math.inf)
        search = mesh_convex.distances_to_solid if solid else mesh_convex.distances_to_surface
        _run(partial(search, _batch(pair, _NO_DISPLACEMENT, tolerance)), answers)
    answers[answers["distance"] > max_distance] = TOO_FAR
    return answers


def find_impacts(pair: Operands, displacements: Floats, tolerance: float) -> Records:
    """Return an `IMPACT` for each shape cast. At least one of the operands must be a mesh."""
    (a, poses_a), (b, poses_b), _ = pair
    impacts = np.full(pair.size, _NO_IMPACT)
    if isinstance(a, Mesh) and isinstance(b, Mesh):
        handles = a.bvh._handle, b.bvh._handle
        _run(partial(sweep_meshes, *handles, poses_a, poses_b, displacements, tolerance), impacts)
    else:
        _run(partial(mesh_convex.times_of_impact, _batch(pair, displacements, tolerance)), impacts)
    return impacts


def _batch(pair: Operands, displacements: Floats, tolerance: float) -> mesh_convex.Batch:
    mesh_first = isinstance(pair.a.shape, Mesh)
    (mesh, poses), (shape, shape_poses) = (pair.a, pair.b) if mesh_first else (pair.b, pair.a)
    assert isinstance(mesh, Mesh) and isinstance(shape, Convex)
    shapes = mesh.bvh._handle, poses, shape._address, shape_poses
    return mesh_convex.Batch(*shapes, displacements, mesh_first, tolerance, _CUBE._address)


def _run(search: Callable[[Records, int, int], None], answers: Records) -> None:
    """Run a kernel that overwrites each of `answers` if it finds a smaller distance."""
    run_chunks(partial(search, answers), len(answers), _CHUNK)
    if np.isnan(answers["distance"]).any():
        raise ArgumentError(SUPPORT_FAILED)


def _convex_distances(
    a: Convex, b: Convex, poses_a: Floats, poses_b: Floats, solid: bool, tolerance: float
) -> Records:
    found = queries.distance(a, b, poses_a, poses_b, tolerance=_or_default(tolerance))
    answers = np.full(len(found.distance), TOO_FAR)
    answers["distance"] = found.distance
    answers["point_a"], answers["point_b"] = found.point_a, found.point_b
    # Where the shapes overlap, those are the deepest points, and need not lie in both shapes.
    rows = np.flatnonzero(found.depth > 0)
    if len(rows):
        poses_a, poses_b = (poses[rows] for poses in np.broadcast_arrays(poses_a, poses_b))
        if solid:
            start = queries.shapecast(
                a, b, _NO_DISPLACEMENT, poses_a, poses_b, tolerance=_or_default(tolerance)
            )
            answers["point_a"][rows] = answers["point_b"][rows] = start.point
        else:
            for row, pose_a, pose_b in zip(rows, poses_a, poses_b):
                closest = nested_convex.surface_distance((a, pose_a), (b, pose_b), tolerance)
                answers[row] = *closest, -1, -1
    return answers


def _or_default(tolerance: float) -> float | None:
    return None if tolerance < 0 else tolerance
