"""A body: a solid, its pose and its region, with the queries that the depth search makes on it.

A body is one record, so kernels pass it by address instead of copying a large tuple. Three spaces
occur: world space, the mesh's own space (before the pose), and the local space of the mesh's BVH.
"""

import numpy as np

from meshclash.bvh.layout import HANDLE, face_corners, open_tree
from meshclash.bvh.point.closest_point import (
    NO_FACE,
    ClosestFace,
    PoseMetric,
    closest_face,
    pose_metric,
)
from meshclash.bvh.point.winding_number import SOLID
from meshclash.bvh.transform import BvhTransform, map_triangle
from meshclash.kernel.arrays import Floats, Record
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.poses import Pose, inverse, load_pose, map_point
from meshclash.kernel.vectors import Triangle, Vec3, load3, store3

BODY = np.dtype(
    [
        ("solid", SOLID),  # the data for inside tests
        ("boundary", HANDLE),  # the BVH of the faces that stop a ball; face numbers refer to it
        ("has_slits", np.bool_),  # whether a very small ball could pass between those faces
        ("pose", np.float64, (1, 4, 4)),
        # The address of a cache with an int8 for each face: 1 if the material is in front of the
        # face, -1 if it is behind, and 0 until that is known. Instances of a mesh share the cache.
        # It needs no lock, because threads that race write the same value.
        ("material_sides", np.int64),
        # `init_body` fills the rest: the region, the inverse pose and the fields of a `PoseMetric`.
        ("region", np.int64),
        *((pose, np.float64, (4, 3)) for pose in ("to_mesh", "to_world", "to_local")),
        *((number, np.float64) for number in ("inverse_norm", "world_size", "error_bound")),
        ("weights", np.float64, (1, 3)),
        ("mirrored", np.bool_),
    ],
    align=True,
)
Body = Record


@out_of_line
def init_body(body: Body, region: int) -> None:
    """Set the region, and precompute the transforms that the queries need."""
    pose, transform, weights = pose_metric(body.boundary, load_pose(body.pose, 0))
    _store_rows(body.to_mesh, inverse(pose))
    _store_rows(body.to_world, transform.to_world)
    _store_rows(body.to_local, transform.to_local)
    store3(body.weights, 0, weights)
    body.inverse_norm, body.world_size = transform.inverse_norm, transform.world_size
    body.error_bound, body.mirrored = transform.error_bound, transform.mirrored
    body.region = region


@compiled
def transform_of(body: Body) -> BvhTransform:
    to_world, to_local = _load_rows(body.to_world), _load_rows(body.to_local)
    return BvhTransform(
        to_world, to_local, body.inverse_norm, body.world_size, body.error_bound, body.mirrored
    )


@inlined
def closest_face_to(body: Body, point: Vec3, limit: float) -> ClosestFace:
    """Find the face nearest to a world point. The face is `NO_FACE` if none is within `limit`."""
    return _find_face(body, point, limit, False)


@inlined
def has_face_within(body: Body, point: Vec3, limit: float) -> bool:
    """This is much quicker where many faces are about as near, as inside a cone."""
    return _find_face(body, point, limit, True).face != NO_FACE


@out_of_line
def _find_face(body: Body, point: Vec3, limit: float, any_face: bool) -> ClosestFace:
    metric = PoseMetric(load_pose(body.pose, 0), transform_of(body), load3(body.weights, 0))
    return closest_face(body.boundary, metric, point, limit, NO_FACE, any_face)


@out_of_line
def corners_of(body: Body, face: int) -> Triangle:
    """Return a face's corners in world space."""
    tree = open_tree(body.boundary)
    return map_triangle(load_pose(body.pose, 0), face_corners(tree.vertices, tree.faces, face))


@compiled
def to_mesh_space(body: Body, point: Vec3) -> Vec3:
    return map_point(_load_rows(body.to_mesh), point)


@compiled
def _load_rows(rows: Floats) -> Pose:
    return Pose(load3(rows, 0), load3(rows, 1), load3(rows, 2), load3(rows, 3))


@compiled
def _store_rows(rows: Floats, pose: Pose) -> None:
    for row in range(4):
        store3(rows, row, pose[row])
