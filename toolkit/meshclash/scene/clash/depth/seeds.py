"""Seeds: the trial balls from which the search starts its local ascents.

A seed is placed in the wedge between two intersecting faces, or on one face. An ascent starts only
if the trial ball fits there. That test costs about two closest-point queries of short range, and
most seeds fail it. The trial radius is a share of the best radius so far, so the test gets stricter
as the search goes on.
"""

from meshclash.geometry.nearest import rejection
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.vectors import (
    ZERO,
    Triangle,
    Vec3,
    add,
    along,
    cross,
    dot,
    greater,
    length,
    lesser,
    scaled,
    sub,
)
from meshclash.scene.clash.depth.ascent import Ball, Search, ascend, clamp_to_face, distance_to_caps
from meshclash.scene.clash.depth.bodies import corners_of, has_face_within
from meshclash.scene.clash.depth.regions import ON, in_region, normal_into_region, normal_of

# An ascent from a seed only has to rank its local maximum, so it stops at this relative growth.
# It is a fifth of the 1% that the tests allow a depth to be short by.
_PRECISION = 2e-3

# A trial ball fits if this share of its radius is free. It is under 1 because a ball that rests on
# one face of a concave surface is cut by the neighbouring faces. The value is a heuristic.
_FIT = 0.9

# The trial radius rises from the first share of the best radius to the last as ascents prove
# futile. Otherwise an overlap of even thickness would start an ascent at each of its faces.
# _FIT * _LAST_SHARE is just over 1, so in the end a seed must beat the best ball as it stands.
_FIRST_SHARE, _LAST_SHARE = 0.2, 1.15
_PATIENCE = 16.0  # the number of futile ascents at which the share is halfway; a heuristic

# A face gets one seed, and more in proportion to its area. Both numbers are heuristics.
_SAMPLES_PER_AREA = 32.0  # on a square whose side is the smaller body's diagonal
_MAX_EXTRA_SAMPLES = 12.0
_R2_STEPS = 0.7548776662466927, 0.5698402909980532  # Roberts's low-discrepancy R2 sequence


@out_of_line
def seed_contact(search: Search, face_a: int, face_b: int, point: Vec3) -> None:
    """Try a ball in the wedge between two faces, one of each body, that intersect at `point`."""
    a, b = search.bodies[0], search.bodies[1]
    radius, first, second = _trial_radius(search), corners_of(a, face_a), corners_of(b, face_b)
    into_b = normal_into_region(b, face_b)
    # A face that passes the other's plane by less than the radius makes too small a wedge.
    if _extent_along(first, point, into_b) < radius:
        return
    if a.region == ON:
        direction = rejection(into_b, normal_of(first))  # within face_a, away from face_b
    else:
        into_a = normal_into_region(a, face_a)
        is_deep = _extent_along(second, point, into_a) >= radius
        direction = scaled(add(into_a, into_b), 0.5) if is_deep else ZERO  # the wedge's bisector
    # In both cases direction . into_b = |direction|^2, so this centre is `radius` from the planes.
    if dot(direction, direction) > 0.0:
        centre = along(point, direction, radius / dot(direction, direction))
        _try_seed(search, Ball(clamp_to_face(search, centre, face_a), radius, face_a), 0)


@out_of_line
def seed_face(search: Search, body_index: int, face: int) -> None:
    """Try balls that rest on a face, or that are centred on it if the body's region is ON."""
    body = search.bodies[body_index]
    a, b, c = corners = corners_of(body, face)
    ab, ac, on_face = sub(b, a), sub(c, a), body.region == ON
    scale = 1.0 / search.body_size
    area = 0.5 * length(cross(scaled(ab, scale), scaled(ac, scale)))
    direction = ZERO if on_face else normal_into_region(body, face)
    samples = 1 + int(lesser(area * _SAMPLES_PER_AREA, _MAX_EXTRA_SAMPLES))
    # Samples -3 to -1 are the face's corners, and sample 0 is its centroid.
    for sample in range(-3 if on_face else 0, samples):
        u, v = (1 / 3 + sample * _R2_STEPS[0]) % 1.0, (1 / 3 + sample * _R2_STEPS[1]) % 1.0
        u, v = (u, v) if u + v <= 1.0 else (1.0 - u, 1.0 - v)  # fold the square onto the triangle
        point = corners[sample + 3] if sample < 0 else along(along(a, ab, u), ac, v)
        radius = _trial_radius(search)
        _try_seed(search, Ball(along(point, direction, radius), radius, face), body_index)


@inlined
def seed_point(search: Search, point: Vec3) -> None:
    """Try the smallest ball at a point that the caller chose. Neither region may be ON."""
    _try_seed(search, Ball(point, search.min_radius, 0), 0)


@inlined
def can_stop(search: Search) -> bool:
    """Return whether the best ball is already as large as the caller needs."""
    return bool(search.state.radius > search.stop_radius)


@compiled
def _trial_radius(search: Search) -> float:
    weight = _PATIENCE / (_PATIENCE + search.state.futile_ascents)
    share = _LAST_SHARE + (_FIRST_SHARE - _LAST_SHARE) * weight
    return greater(share * search.state.radius, search.min_radius)


@out_of_line
def _try_seed(search: Search, ball: Ball, body_index: int) -> None:
    """Start an ascent from a ball that was placed on the body `body_index`, if the ball fits."""
    needed = _FIT * ball.radius
    if can_stop(search) or distance_to_caps(search, ball.centre, needed) < needed:
        return
    for index in (1 - body_index, body_index):  # the other body is the likelier to reject it
        body = search.bodies[index]
        if body.region != ON and (
            has_face_within(body, ball.centre, needed) or not in_region(body, ball.centre)
        ):
            return
    ascend(search, ball, _PRECISION)


@compiled
def _extent_along(triangle: Triangle, origin: Vec3, direction: Vec3) -> float:
    """Return how far the triangle extends from `origin` along the unit vector `direction`."""
    a, b, c = sub(triangle[0], origin), sub(triangle[1], origin), sub(triangle[2], origin)
    return greater(greater(dot(a, direction), dot(b, direction)), dot(c, direction))
