"""The Chebyshev centre of a few half-spaces: the centre of the largest ball that they all contain.

That is a linear program in the centre and the radius (Boyd and Vandenberghe, Convex Optimization,
section 8.5.1). It is solved here by steepest ascent on the least distance to the planes, because
that moves the centre no further than it must, and the planes are only accurate nearby.

The ball grows in place until it touches a plane. From then on its centre moves with the velocity v,
the shortest vector in the convex hull of the touching planes' normals, which is found as in GJK.
Each of those normals n has n . v = |v|^2, so the radius grows at the rate |v|^2. Whenever another
plane is touched, v is updated: that is a pivot. When v is zero, the normals surround the ball and
it is wedged.
"""

from typing import NamedTuple

import numpy as np

from meshclash.geometry.nearest import nearest_on_triangle
from meshclash.kernel.arrays import Record, Records
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.vectors import ZERO, Triangle, Vec3, along, dot, greater, length, lesser

# A triangle, and the plane through its closest point that faces the ball's centre. The triangle
# lies wholly behind that plane, so a ball that clears the plane clears the triangle.
OBSTACLE = np.dtype(
    [
        ("corners", np.float64, (3, 3)),
        ("normal", np.float64, 3),  # towards the centre; at most 1 long
        ("distance", np.float64),  # from the centre
        ("key", np.int64),  # identifies a face: 2 * its index + its body's index
    ],
    align=True,
)

_MAX_PIVOTS = 24  # changes of direction; one for each obstacle that the list can hold

# Rates are dot products of vectors at most 1 long, so their rounding errors are a few times 1e-16.
# A rate under this counts as zero.
_MIN_RATE = 1e-14


class InflatedBall(NamedTuple):
    shift: Vec3  # of the centre
    radius: float


@out_of_line
def inflate(obstacles: Records, radius: float, max_radius: float, max_shift: float) -> InflatedBall:
    """Grow a ball that clears the obstacles' planes until it is wedged or reaches either limit."""
    shift, active, velocity, rate = ZERO, (ZERO, ZERO, ZERO), ZERO, np.inf
    for pivot in range(_MAX_PIVOTS):
        growth = rate if pivot else 1.0  # before the first contact any rate will do
        time = lesser(max_shift / length(velocity), (max_radius - radius) / growth)

        # The ratio test: which plane does the ball touch next, and when?
        blocker = -1
        for index in range(len(obstacles)):
            normal = _normal(obstacles[index])
            closing_speed = growth - dot(normal, velocity)
            clearance = greater(obstacles[index].distance + dot(normal, shift) - radius, 0.0)
            if closing_speed > _MIN_RATE and clearance < time * closing_speed:
                time, blocker = clearance / closing_speed, index

        shift, radius = along(shift, velocity, time), radius + time * growth
        max_shift -= time * length(velocity)
        if blocker < 0:
            break
        normal = _normal(obstacles[blocker])
        active, velocity = _steepest_ascent(active if pivot else (normal, normal, normal), normal)
        # Each new plane must lower the rate. If it does not, four normals surround the ball.
        if not _MIN_RATE < dot(velocity, velocity) < rate:
            break
        rate = dot(velocity, velocity)
    return InflatedBall(shift, radius)


@inlined
def _normal(obstacle: Record) -> Vec3:
    return obstacle.normal[0], obstacle.normal[1], obstacle.normal[2]


@compiled
def _steepest_ascent(active: Triangle, normal: Vec3) -> tuple[Triangle, Vec3]:
    """Add `normal` to the normals of the touching planes. Return the new set and the velocity.

    The velocity is the point nearest to the origin on the triangles that `normal` forms with two
    active normals. A normal with no weight in it leaves the set, and a copy of `normal` fills in.
    """
    kept, velocity = (normal, normal, normal), normal
    for index in range(3):
        a, b = active[index], active[(index + 1) % 3]
        nearest, weights = nearest_on_triangle(ZERO, normal, a, b)
        if dot(nearest, nearest) < dot(velocity, velocity):
            kept = normal, a if weights[1] > 0.0 else normal, b if weights[2] > 0.0 else normal
            velocity = nearest
    return kept, velocity
