"""Where a ball may lie: a region of each of two posed meshes, which are called bodies here."""

from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import face_corners, open_tree
from meshclash.bvh.nearest import NO_FACE, Gauge, Nearest, gauge_of, nearest_face
from meshclash.bvh.placement import map_triangle
from meshclash.bvh.winding import SOLID, is_inside, winding_number
from meshclash.kernel.arrays import Record
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.memory import array_at
from meshclash.kernel.poses import Pose, inverse, load_pose, map_point
from meshclash.kernel.vectors import (
    Triangle,
    Vec3,
    add,
    along,
    cross,
    dot,
    greater,
    magnitude,
    scaled,
    sub,
    unit,
)

INSIDE, OUTSIDE = 0, 1
ON = 2  # the centre is on a face, and the body is no obstacle. Only the first body takes this
ANYWHERE = 3
IN_FRONT, BEHIND = 4, 5  # squarely over or under the nearest face: for sheets

# `sides` is the address of an int8 for each face: 1 if the material is in front of it, -1 if it
# is behind, and 0 until that is known. Instances share it, and any thread would write the same.
BODY = np.dtype(
    [("solid", SOLID), ("pose", np.float64, (1, 4, 4)), ("sides", np.int64)], align=True
)

_SQUARELY = 0.999  # the cosine of the angle to a face's normal
_JUST_OFF = 2.0**-26  # of a mesh's size
_CLEAR_OF_ROUNDING = 2.0**-46


class Body(NamedTuple):
    record: Record
    region: int
    gauge: Gauge
    to_own: Pose


@compiled
def measures_of(record: Record) -> tuple[Gauge, Pose]:
    """The rest of a `Body`, which compiled code cannot return whole."""
    pose = load_pose(record.pose, 0)
    return gauge_of(record.solid.tree, pose), inverse(pose)


@inlined
def has_holes(body: Body) -> bool:
    """Whether its region is bounded by more than its faces."""
    return bool(body.region <= OUTSIDE and body.record.solid.rim.face_count > 0)


@compiled
def corners_of(body: Body, face: int) -> Triangle:
    tree = open_tree(body.record.solid.tree)
    return map_triangle(body.gauge.pose, face_corners(tree.vertices, tree.faces, face))


@compiled
def normal_of(triangle: Triangle) -> Vec3:
    a, b, c = triangle
    return unit(cross(unit(sub(b, a)), sub(c, a)))


@inlined
def nearest_to(body: Body, point: Vec3, limit: float) -> Nearest:
    return nearest_face(body.record.solid.tree, body.gauge, point, limit, NO_FACE)


@inlined
def wrapping(body: Body, point: Vec3) -> float:
    """The magnitude of the winding number."""
    return abs(winding_number(body.record.solid, map_point(body.to_own, point)))


@out_of_line
def holds(body: Body, point: Vec3) -> bool:
    """Whether the point is in the body's region."""
    if body.region <= OUTSIDE:
        inside = is_inside(body.record.solid, map_point(body.to_own, point))
        return inside == (body.region == INSIDE)
    if body.region <= ANYWHERE:
        return True
    nearest = nearest_to(body, point, np.inf)
    height = dot(sub(point, nearest.point), into_region(body, nearest.face))
    return height >= _SQUARELY * nearest.distance


@out_of_line
def into_region(body: Body, face: int) -> Vec3:
    """The unit normal of a face, in the world, on the side where the region is."""
    side = -1.0 if body.gauge.placement.mirrored else 1.0
    if body.region <= OUTSIDE:
        side *= _material_side(body.record, face)
    backward = body.region == OUTSIDE or body.region == BEHIND
    return scaled(normal_of(corners_of(body, face)), -side if backward else side)


@inlined
def _material_side(record: Record, face: int) -> int:
    """A face's winding does not tell: a whole shell may be inside out."""
    tree = open_tree(record.solid.tree)
    sides = array_at(record.sides, (len(tree.faces),), np.int8)
    if sides[face] == 0:
        a, b, c = triangle = face_corners(tree.vertices, tree.faces, face)
        middle = scaled(add(add(a, b), c), 1 / 3)
        step = greater(_JUST_OFF / tree.frame.scale, _CLEAR_OF_ROUNDING * magnitude(middle))
        sides[face] = (
            -1 if is_inside(record.solid, along(middle, normal_of(triangle), -step)) else 1
        )
    return int(sides[face])
