"""Regions: the sets of points, relative to one body, where the ball's centre is allowed to be.

In every region but ON, the ball must also stay clear of the body's faces.
"""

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
from meshclash.scene.clash.depth.bodies import Body, closest_face_to, corners_of, to_mesh_space

INSIDE, OUTSIDE = 0, 1
ON = 2  # on a face of the body; only the first of the two bodies may have this region
ANYWHERE = 3  # on either side of the faces
IN_FRONT, BEHIND = 4, 5  # along the normal of the nearest face, or against it; for sheets

# A point is in front of a face or behind it only within 2.6 degrees of the normal. This excludes
# the points beyond a sheet's boundary, which are on neither side. The angle is a heuristic.
_MIN_COSINE = 0.999

# To learn which side of a face the material is on, we test a point just behind the face. The offset
# is this fraction of the mesh's size: the square root of float64's precision, and so far from both
# the rounding error and the thickness of any real wall.
_PROBE_OFFSET = 2.0**-26
# Far from the origin the offset is at least this fraction of the coordinates: 128 roundings.
_MIN_PROBE_OFFSET = 2.0**-46


@inlined
def needs_inside_test(body: Body) -> bool:
    return bool(body.region == INSIDE or body.region == OUTSIDE)


@inlined
def has_holes(body: Body) -> bool:
    """Return whether the region also ends at holes, where the winding number is 0.5."""
    return bool(needs_inside_test(body) and body.solid.boundary.face_count > 0)


@compiled
def normal_of(triangle: Triangle) -> Vec3:
    a, b, c = triangle
    return unit(cross(unit(sub(b, a)), sub(c, a)))


@out_of_line
def winding_magnitude(body: Body, point: Vec3) -> float:
    return abs(winding_number(body.solid, to_mesh_space(body, point)))


@out_of_line
def in_region(body: Body, point: Vec3) -> bool:
    """Return whether a world point is in the region. For ON, the caller keeps it on its face."""
    if needs_inside_test(body):
        inside = is_inside(body.solid, to_mesh_space(body, point))
        return bool(inside == (body.region == INSIDE))
    if body.region == ON or body.region == ANYWHERE:
        return True
    nearest = closest_face_to(body, point, np.inf)
    offset = dot(sub(point, nearest.point), normal_into_region(body, nearest.face))
    # The last term allows for the four roundings in a world coordinate.
    return bool(offset >= _MIN_COSINE * nearest.distance - 4 * EPSILON * body.world_size)


@out_of_line
def normal_into_region(body: Body, face: int) -> Vec3:
    """Return a face's unit normal in world space, turned to point into the body's region."""
    side = -1.0 if body.mirrored else 1.0  # 1 is along the normal of the face's world corners
    if needs_inside_test(body):
        side *= _material_side(body, face)
    backward = body.region == OUTSIDE or body.region == BEHIND
    return scaled(normal_of(corners_of(body, face)), -side if backward else side)


@inlined
def _material_side(body: Body, face: int) -> int:
    """Return 1 if the material is in front of a face, or -1 if it is behind.

    This takes an inside test. The face's winding is no guide, since a shell may be inside out.
    """
    tree = open_tree(body.boundary)
    sides = array_at(body.material_sides, (len(tree.faces),), np.int8)
    if sides[face] == 0:
        a, b, c = triangle = face_corners(tree.vertices, tree.faces, face)
        middle = scaled(add(add(a, b), c), 1 / 3)
        step = greater(_PROBE_OFFSET / tree.space.scale, _MIN_PROBE_OFFSET * magnitude(middle))
        sides[face] = -1 if is_inside(body.solid, along(middle, normal_of(triangle), -step)) else 1
    return int(sides[face])
