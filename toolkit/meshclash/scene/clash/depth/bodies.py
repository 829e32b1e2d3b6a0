"""A posed mesh as the search knows it: one record, so that it is passed by its address."""

import numpy as np

from meshclash.bvh.layout import face_corners, open_tree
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
from meshclash.kernel.jit import compiled, out_of_line
from meshclash.kernel.poses import Pose, inverse, load_pose, map_point
from meshclash.kernel.vectors import Triangle, Vec3, load3, store3

BODY = np.dtype(
    [
        ("solid", SOLID),
        ("pose", np.float64, (1, 4, 4)),
        # The address of an int8 for each face: 1 if the material is in front of it, -1 if behind,
        # and 0 until that is known. Instances share it, and any thread would write the same.
        ("sides", np.int64),
        # `settle` fills the rest.
        ("region", np.int64),
        *((pose, np.float64, (4, 3)) for pose in ("to_own", "to_world", "to_local")),
        *((number, np.float64) for number in ("inverse_norm", "world_size", "error_bound")),
        ("weights", np.float64, (1, 3)),
        ("mirrored", np.bool_),
    ],
    align=True,
)
Body = Record


@out_of_line
def settle(body: Body, region: int) -> None:
    """Make a body ready for a search."""
    pose, transform, weights = pose_metric(body.solid.tree, load_pose(body.pose, 0))
    _store_pose(body.to_own, inverse(pose))
    _store_pose(body.to_world, transform.to_world)
    _store_pose(body.to_local, transform.to_local)
    store3(body.weights, 0, weights)
    body.inverse_norm, body.world_size, body.error_bound = (
        transform.inverse_norm,
        transform.world_size,
        transform.error_bound,
    )
    body.mirrored, body.region = transform.mirrored, region


@compiled
def placement_of(body: Body) -> BvhTransform:
    to_world, to_local = _pose_in(body.to_world), _pose_in(body.to_local)
    return BvhTransform(
        to_world, to_local, body.inverse_norm, body.world_size, body.error_bound, body.mirrored
    )


@out_of_line
def nearest_to(body: Body, point: Vec3, limit: float) -> ClosestFace:
    gauge = PoseMetric(load_pose(body.pose, 0), placement_of(body), load3(body.weights, 0))
    return closest_face(body.solid.tree, gauge, point, limit, NO_FACE)


@out_of_line
def corners_of(body: Body, face: int) -> Triangle:
    tree = open_tree(body.solid.tree)
    return map_triangle(load_pose(body.pose, 0), face_corners(tree.vertices, tree.faces, face))


@compiled
def in_own_frame(body: Body, point: Vec3) -> Vec3:
    return map_point(_pose_in(body.to_own), point)


@compiled
def _pose_in(rows: Floats) -> Pose:
    return Pose(load3(rows, 0), load3(rows, 1), load3(rows, 2), load3(rows, 3))


@compiled
def _store_pose(rows: Floats, pose: Pose) -> None:
    for row in range(4):
        store3(rows, row, pose[row])
