"""The places that a search climbs from: beside every contact, and on every buried face.

Each is first tried with a ball somewhat smaller than the best so far. That is quick, and most fail.
"""

from meshclash.bvh.point.closest_point import NO_FACE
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
from meshclash.scene.clash.depth.ascent import Ball, Search, clear_of_films, climb, confined
from meshclash.scene.clash.depth.bodies import corners_of, nearest_to
from meshclash.scene.clash.depth.regions import ON, holds, into_region, normal_of

_PRECISION = 2e-3
_FIT = 0.9  # of a trial ball's radius must be free: a rough surface cuts into any that it bears

# A trial ball's share of the best radius rises as climbs come to nothing. Or else each of the
# countless places along an even overlap would be climbed.
_FIRST_SHARE, _LAST_SHARE = 0.2, 1.15
_PATIENCE = 16.0

_SAMPLES_PER_AREA = 32.0  # on a square as wide as the smaller body
_MOST_SAMPLES = 12.0  # on a face
_STRIDES = 0.7548776662466927, 0.5698402909980532  # Roberts's R2 sequence, which spreads evenly


@out_of_line
def seed_contact(search: Search, face_a: int, face_b: int, point: Vec3) -> None:
    """Try the wedge between two faces that meet at `point`."""
    a, b = search.bodies[0], search.bodies[1]
    radius, first, second = _trial_radius(search), corners_of(a, face_a), corners_of(b, face_b)
    off_b = into_region(b, face_b)
    # A face that hardly passes the other's plane bounds no room here; its neighbours may.
    if _reach(first, point, off_b) < radius:
        return
    if a.region == ON:
        way = rejection(off_b, normal_of(first))
    else:
        off_a = into_region(a, face_a)
        way = scaled(add(off_a, off_b), 0.5) if _reach(second, point, off_a) >= radius else ZERO
    if dot(way, way) > 0.0:
        centre = confined(search, along(point, way, radius / dot(way, way)), face_a)
        _try(search, Ball(centre, radius, face_a), 0)


@out_of_line
def seed_face(search: Search, host: int, face: int) -> None:
    """Try balls that rest on a face of body `host`, or are centred on it; more on a large face."""
    body = search.bodies[host]
    a, b, c = corners = corners_of(body, face)
    ab, ac, on_face = sub(b, a), sub(c, a), body.region == ON
    area = 0.5 * length(cross(scaled(ab, 1.0 / search.span), scaled(ac, 1.0 / search.span)))
    way = ZERO if on_face else into_region(body, face)
    samples = 1 + int(lesser(area * _SAMPLES_PER_AREA, _MOST_SAMPLES))
    for sample in range(-3 if on_face else 0, samples):
        u, v = (1 / 3 + sample * _STRIDES[0]) % 1.0, (1 / 3 + sample * _STRIDES[1]) % 1.0
        u, v = (u, v) if u + v <= 1.0 else (1.0 - u, 1.0 - v)
        point = corners[sample + 3] if sample < 0 else along(along(a, ab, u), ac, v)
        radius = _trial_radius(search)
        _try(search, Ball(along(point, way, radius), radius, face), host)


@inlined
def is_over(search: Search) -> bool:
    return bool(search.progress.radius > search.enough)


@compiled
def _trial_radius(search: Search) -> float:
    hope = _PATIENCE / (_PATIENCE + search.progress.misses)
    share = _LAST_SHARE + (_FIRST_SHARE - _LAST_SHARE) * hope
    return greater(share * search.progress.radius, search.floor)


@out_of_line
def _try(search: Search, ball: Ball, host: int) -> None:
    """The other body comes first, as the likelier to object."""
    needed = _FIT * ball.radius
    if is_over(search) or clear_of_films(search, ball.centre, needed) < needed:
        return
    for index in (1 - host, host):
        body = search.bodies[index]
        if body.region != ON and (
            nearest_to(body, ball.centre, needed).face != NO_FACE or not holds(body, ball.centre)
        ):
            return
    climb(search, ball, _PRECISION)


@compiled
def _reach(triangle: Triangle, origin: Vec3, direction: Vec3) -> float:
    a, b, c = sub(triangle[0], origin), sub(triangle[1], origin), sub(triangle[2], origin)
    return greater(greater(dot(a, direction), dot(b, direction)), dot(c, direction))
