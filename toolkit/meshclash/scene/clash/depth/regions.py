"""Where a ball may lie: a region of each of two bodies."""

import numpy as np

from meshclash.bvh.layout import face_corners, open_tree
from meshclash.bvh.point.winding_number import is_inside, winding_number
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.memory import array_at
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
from meshclash.scene.clash.depth.bodies import Body, corners_of, in_own_frame, nearest_to

INSIDE, OUTSIDE = 0, 1
ON = 2  # the centre is on a face, and the body is no obstacle. Only the first body takes this
ANYWHERE = 3
IN_FRONT, BEHIND = 4, 5  # squarely over or under the nearest face: for sheets

_SQUARELY = 0.999  # the cosine of the angle to a face's normal
_JUST_OFF = 2.0**-26  # of a mesh's size
_CLEAR_OF_ROUNDING = 2.0**-46


@inlined
def has_holes(body: Body) -> bool:
    """Whether its region is bounded by more than its faces."""
    return bool(body.region <= OUTSIDE and body.solid.rim.face_count > 0)


@compiled
def normal_of(triangle: Triangle) -> Vec3:
    a, b, c = triangle
    return unit(cross(unit(sub(b, a)), sub(c, a)))


@out_of_line
def wrapping(body: Body, point: Vec3) -> float:
    """The magnitude of the winding number."""
    return abs(winding_number(body.solid, in_own_frame(body, point)))


@out_of_line
def holds(body: Body, point: Vec3) -> bool:
    """Whether the point is in the body's region."""
    if body.region <= OUTSIDE:
        inside = is_inside(body.solid, in_own_frame(body, point))
        return bool(inside == (body.region == INSIDE))
    if body.region <= ANYWHERE:
        return True
    nearest = nearest_to(body, point, np.inf)
    height = dot(sub(point, nearest.point), into_region(body, nearest.face))
    return bool(height >= _SQUARELY * nearest.distance - 4 * EPSILON * body.world_size)


@out_of_line
def into_region(body: Body, face: int) -> Vec3:
    """The unit normal of a face, in the world, on the side where the region is."""
    side = -1.0 if body.mirrored else 1.0
    if body.region <= OUTSIDE:
        side *= _material_side(body, face)
    backward = body.region == OUTSIDE or body.region == BEHIND
    return scaled(normal_of(corners_of(body, face)), -side if backward else side)


@inlined
def _material_side(body: Body, face: int) -> int:
    """A face's winding does not tell: a whole shell may be inside out."""
    tree = open_tree(body.solid.tree)
    sides = array_at(body.sides, (len(tree.faces),), np.int8)
    if sides[face] == 0:
        a, b, c = triangle = face_corners(tree.vertices, tree.faces, face)
        middle = scaled(add(add(a, b), c), 1 / 3)
        step = greater(_JUST_OFF / tree.space.scale, _CLEAR_OF_ROUNDING * magnitude(middle))
        sides[face] = -1 if is_inside(body.solid, along(middle, normal_of(triangle), -step)) else 1
    return int(sides[face])
