"""Each query on two operands, by their kinds. A mesh is only its surface here."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from meshclash.bvh.collide.queries import pairs_between
from meshclash.bvh.distance.mesh_mesh import DISTANCE_ROW, distances_between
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

NO_GAP = np.array((math.inf, NOWHERE, NOWHERE, -1, -1), DISTANCE_ROW)

_NO_IMPACT = np.array((math.inf, NOWHERE, NOWHERE), IMPACT)
_CUBE = Box((1.0, 1.0, 1.0))
_STILL = np.zeros((1, 3))
_CHUNK = 16


def find_hits(pair: Operands, solid: bool, tolerance: float) -> Bools:
    """`solid` is for convex shapes. A negative tolerance is the default: none for two meshes."""
    (a, poses_a), (b, poses_b), _ = pair
    if isinstance(a, Mesh) and isinstance(b, Mesh) and tolerance <= 0:
        hits = np.zeros(pair.size, np.bool_)
        hits[pairs_between(a.bvh._handle, b.bvh._handle, poses_a, poses_b, hasty=True).pose] = True
        return hits
    if isinstance(a, Convex) and isinstance(b, Convex) and solid:
        return np.array(queries.intersects(a, b, poses_a, poses_b, tolerance=_given(tolerance)).hit)
    closed: Bools = find_gaps(pair, solid, tolerance, 0.0)["distance"] == 0
    return closed


def find_gaps(pair: Operands, solid: bool, tolerance: float, bound: float) -> Records:
    """A `DISTANCE_ROW` for each query; `NO_GAP` beyond the bound."""
    (a, poses_a), (b, poses_b), _ = pair
    if isinstance(a, Mesh) and isinstance(b, Mesh):
        gaps = distances_between(
            a.bvh._handle, b.bvh._handle, poses_a, poses_b, max(bound, tolerance)
        )
        if tolerance > 0:
            gaps["distance"][gaps["distance"] <= tolerance] = 0.0
        return gaps
    if isinstance(a, Convex) and isinstance(b, Convex):
        gaps = _convex_gaps(a, b, poses_a, poses_b, solid, tolerance)
    else:
        gaps = np.full(pair.size, NO_GAP)
        gaps["distance"] = math.nextafter(bound, math.inf)
        walk = mesh_convex.gaps_to_solid if solid else mesh_convex.gaps_to_surface
        _improve(partial(walk, _batch(pair, _STILL, tolerance)), gaps)
    gaps[gaps["distance"] > bound] = NO_GAP
    return gaps


def find_impacts(pair: Operands, moves: Floats, tolerance: float) -> Records:
    """An `IMPACT` for each query. At least one of the operands is a mesh."""
    (a, poses_a), (b, poses_b), _ = pair
    impacts = np.full(pair.size, _NO_IMPACT)
    if isinstance(a, Mesh) and isinstance(b, Mesh):
        handles = a.bvh._handle, b.bvh._handle
        _improve(partial(sweep_meshes, *handles, poses_a, poses_b, moves, tolerance), impacts)
    else:
        _improve(partial(mesh_convex.first_contacts, _batch(pair, moves, tolerance)), impacts)
    return impacts


def _batch(pair: Operands, moves: Floats, tolerance: float) -> mesh_convex.Batch:
    mesh_first = isinstance(pair.a.shape, Mesh)
    (mesh, poses), (shape, shape_poses) = (pair.a, pair.b) if mesh_first else (pair.b, pair.a)
    assert isinstance(mesh, Mesh) and isinstance(shape, Convex)
    sides = mesh.bvh._handle, poses, shape._address, shape_poses
    return mesh_convex.Batch(*sides, moves, mesh_first, tolerance, _CUBE._address)


def _improve(rows: Callable[[Records, int, int], None], answers: Records) -> None:
    run_chunks(partial(rows, answers), len(answers), _CHUNK)
    if np.isnan(answers["distance"]).any():
        raise ArgumentError(SUPPORT_FAILED)


def _convex_gaps(
    a: Convex, b: Convex, poses_a: Floats, poses_b: Floats, solid: bool, tolerance: float
) -> Records:
    found = queries.distance(a, b, poses_a, poses_b, tolerance=_given(tolerance))
    gaps = np.full(len(found.distance), NO_GAP)
    gaps["distance"], gaps["point_a"], gaps["point_b"] = (
        found.distance,
        found.point_a,
        found.point_b,
    )
    rows = np.flatnonzero(found.depth > 0)  # where those points are the deepest, not shared
    if len(rows):
        poses_a, poses_b = (poses[rows] for poses in np.broadcast_arrays(poses_a, poses_b))
        if solid:
            start = queries.shapecast(a, b, _STILL, poses_a, poses_b, tolerance=_given(tolerance))
            gaps["point_a"][rows] = gaps["point_b"][rows] = start.point
        else:
            for row, pose_a, pose_b in zip(rows, poses_a, poses_b):
                gaps[row] = *nested_convex.surface_gap((a, pose_a), (b, pose_b), tolerance), -1, -1
    return gaps


def _given(tolerance: float) -> float | None:
    return None if tolerance < 0 else tolerance
