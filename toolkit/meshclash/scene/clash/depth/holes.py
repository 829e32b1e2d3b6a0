"""Detect a ball that sticks out of an open mesh through a hole, where no face stops it.

The inside of an open mesh is where its generalised winding number exceeds 0.5 in magnitude
(Jacobson, Kavan and Sorkine-Hornung, 2013). Across a hole, the inside therefore ends at the surface
where the winding number is 0.5. That surface is known only implicitly.

The winding number is smooth within a ball that touches no face, so its gradient points towards
that surface. We test the point of the ball that lies in that direction. If the point is outside the
region, bisection finds the surface, and a triangle tangent to it there becomes a cap for the hole.
Only a few points are tested, so a ball with holes on every side can stick out unnoticed.
"""

from meshclash.kernel.jit import compiled, out_of_line
from meshclash.kernel.vectors import ZERO, Triangle, Vec3, along, cross, scaled, unit
from meshclash.scene.clash.depth.bodies import Body
from meshclash.scene.clash.depth.regions import INSIDE, in_region, winding_magnitude

# The points tested lie this fraction of the radius under the ball's surface. That keeps them clear
# of the faces that touch the ball, where the winding number jumps. The value is a heuristic.
_INSET = 2.0**-12

# The fraction of its radius by which a ball may stick out and pass: the inset, doubled for safety.
# The search takes this much off its result.
UNDETECTED_PROTRUSION = 2 * _INSET

# A ball is not tested if the winding number at its centre is this close to an integer. A round hole
# of radius a, whose edge touches a unit ball, shifts that number by a^2 / 4 and lets the ball stick
# out by a^2 / 2. So the ball sticks out by 2e-4 at most, which is under UNDETECTED_PROTRUSION.
_INTEGER_TOLERANCE = 1e-4

_MAX_PROBES = 4  # points tested, each along the gradient at the last one; a heuristic
_BISECTIONS = 36  # these locate the surface to 2^-36 of the radius, far finer than the inset


@out_of_line
def find_leak(body: Body, centre: Vec3, radius: float) -> tuple[bool, Vec3]:
    """Return whether the ball sticks out of the body's region, and if so a point where it does."""
    number, point = winding_magnitude(body, centre), centre
    if abs(number - round(number)) > _INTEGER_TOLERANCE:
        for _ in range(_MAX_PROBES):
            point = along(centre, _outward_direction(body, point, radius), (1.0 - _INSET) * radius)
            if not in_region(body, point):
                return True, point
    return False, point


@out_of_line
def cap_for(body: Body, centre: Vec3, radius: float, leak: Vec3) -> Triangle:
    """Return a cap for the hole that lies between a ball's centre and a point from `find_leak`."""
    point = _bisect(body, centre, leak)
    return _tangent_triangle(point, _outward_direction(body, point, radius), radius)


@out_of_line
def _outward_direction(body: Body, point: Vec3, radius: float) -> Vec3:
    """Return the unit vector that leaves the region fastest, from forward differences."""
    step = 0.5 * _INSET * radius  # a finite difference stays within the ball
    here, gradient = winding_magnitude(body, point), ZERO
    for axis in (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0):
        gradient = along(gradient, axis, winding_magnitude(body, along(point, axis, step)) - here)
    return scaled(unit(gradient), -1.0 if body.region == INSIDE else 1.0)


@compiled
def _bisect(body: Body, inner: Vec3, outer: Vec3) -> Vec3:
    """Return a point just within the region's boundary, between a point in it and one out of it."""
    for _ in range(_BISECTIONS):
        middle = along(scaled(inner, 0.5), outer, 0.5)
        inner, outer = (middle, outer) if in_region(body, middle) else (inner, middle)
    return inner


@compiled
def _tangent_triangle(point: Vec3, normal: Vec3, radius: float) -> Triangle:
    """Return a triangle that covers the disc with the given centre, unit normal and radius."""
    x = unit(cross(normal, (1.0, 0.0, 0.0) if abs(normal[0]) < 0.5 else (0.0, 1.0, 0.0)))
    y, base = cross(normal, x), along(point, x, -radius)
    return along(point, x, 2 * radius), along(base, y, 2 * radius), along(base, y, -2 * radius)
