"""Where a ball leaves an open mesh through a hole, with no face to stop it.

The inside ends there at a film, on which the winding number is one half. Within a ball that meets
no face the winding number is smooth, so its slope leads to the film.
"""

from meshclash.kernel.jit import compiled, out_of_line
from meshclash.kernel.vectors import ZERO, Triangle, Vec3, along, cross, scaled, unit
from meshclash.scene.clash.depth.bodies import Body
from meshclash.scene.clash.depth.regions import INSIDE, holds, wrapping

_WHOLE = 1e-4  # this near to a whole number, a ball sticks out by twice that share at most
_SKIN = 2.0**-12  # of the radius: what is left out, to keep clear of the faces that touch the ball
UNSEEN = 2 * _SKIN  # of the radius: how far a ball may stick out and not be caught
_AIMS = 4
_HALVINGS = 36


@out_of_line
def find_film(body: Body, centre: Vec3, radius: float) -> tuple[bool, Triangle]:
    """Whether the ball sticks out of the region, and if so a triangle that shuts it in there."""
    number = wrapping(body, centre)
    if abs(number - round(number)) > _WHOLE:
        point, step = centre, 0.5 * _SKIN * radius
        for _ in range(_AIMS):
            point = along(centre, _way_out(body, point, step), (1.0 - _SKIN) * radius)
            if not holds(body, point):
                point = _last_held(body, centre, point)
                return True, _triangle_at(point, _way_out(body, point, step), radius)
    return False, (ZERO, ZERO, ZERO)


@out_of_line
def _way_out(body: Body, point: Vec3, step: float) -> Vec3:
    here, slope = wrapping(body, point), ZERO
    for axis in (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0):
        slope = along(slope, axis, wrapping(body, along(point, axis, step)) - here)
    return scaled(unit(slope), -1.0 if body.region == INSIDE else 1.0)


@compiled
def _last_held(body: Body, held: Vec3, beyond: Vec3) -> Vec3:
    for _ in range(_HALVINGS):
        middle = along(scaled(held, 0.5), beyond, 0.5)
        held, beyond = (middle, beyond) if holds(body, middle) else (held, middle)
    return held


@compiled
def _triangle_at(point: Vec3, normal: Vec3, radius: float) -> Triangle:
    """It covers the disc of that radius."""
    x = unit(cross(normal, (1.0, 0.0, 0.0) if abs(normal[0]) < 0.5 else (0.0, 1.0, 0.0)))
    y, base = cross(normal, x), along(point, x, -radius)
    return along(point, x, 2 * radius), along(base, y, 2 * radius), along(base, y, -2 * radius)
