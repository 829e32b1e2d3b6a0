"""From one ball to the largest near it.

The faces met so far stand in as planes, among which the ball is inflated. The trees then say what
room there really is at the new place, and which face was in the way: a cutting-plane method.
"""

from typing import NamedTuple

import numpy as np

from meshclash.bvh.point.closest_point import NO_FACE
from meshclash.geometry.nearest import nearest_on_triangle, rejection
from meshclash.kernel.arrays import Record, Records
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.vectors import Triangle, Vec3, add, length, lesser, load3, store3, sub, unit
from meshclash.scene.clash.depth.bodies import corners_of, nearest_to
from meshclash.scene.clash.depth.chebyshev_centre import inflate
from meshclash.scene.clash.depth.holes import find_film
from meshclash.scene.clash.depth.regions import ON, OUTSIDE, has_holes, holds, normal_of

MOST_WALLS = 24  # films first, then faces
PROGRESS = np.dtype(
    [
        ("centre", np.float64, (1, 3)),  # of the best ball so far
        ("radius", np.float64),
        ("face", np.int64),
        ("misses", np.int64),  # climbs that came to nothing much better
        ("films", np.int64),
        ("walls", np.int64),
    ],
    align=True,
)

_MOST_FILMS = 8
_FILM_ROUNDS = 4
_MOST_ATTEMPTS = 40
_RETREAT = 0.8
_MOST_STEPS = 48
_GROWTH = 8.0  # in one step
_WORTHWHILE = 1.02
_WELL_WITHIN = 0.9


class Search(NamedTuple):
    bodies: Records  # two
    floor: float  # no smaller radius is looked for
    enough: float  # any larger radius ends the search
    span: float  # the size of the smaller body
    walls: Records
    progress: Record


class Ball(NamedTuple):
    centre: Vec3
    radius: float
    face: int  # of the first body, if the centre must stay on it


@out_of_line
def climb(search: Search, start: Ball, precision: float) -> None:
    """Keep the largest ball near `start` if it is the best yet. Gains under `precision` end it."""
    progress = search.progress
    progress.misses += 1
    ball = start
    for attempt in range(_MOST_ATTEMPTS):
        if attempt < _FILM_ROUNDS:
            ball = _ascend(search, start, precision)
        else:  # among holes on every side, a smaller ball is better than none
            ball = Ball(ball.centre, _RETREAT * ball.radius, ball.face)
        if not ball.radius > progress.radius:
            return
        if not _mend_leak(search, ball):
            progress.misses -= ball.radius > _WORTHWHILE * progress.radius
            progress.radius, progress.face = ball.radius, ball.face
            store3(progress.centre, 0, ball.centre)
            return


@compiled
def confined(search: Search, point: Vec3, face: int) -> Vec3:
    if search.bodies[0].region != ON:
        return point
    a, b, c = corners_of(search.bodies[0], face)
    return nearest_on_triangle(point, a, b, c)[0]


@compiled
def clear_of_films(search: Search, point: Vec3, limit: float) -> float:
    for index in range(min(search.progress.films, _MOST_FILMS)):
        limit = lesser(limit, length(_offset_from(search.walls[index], point)))
    return limit


@inlined
def _ascend(search: Search, start: Ball, precision: float) -> Ball:
    progress, centre, face = search.progress, start.centre, start.face
    progress.walls = min(progress.films, _MOST_FILMS)
    radius, stride = _survey(search, centre, _GROWTH * start.radius)[0], search.span
    for _ in range(_MOST_STEPS):
        _face_walls(search, centre, face)
        shift, promised = inflate(search.walls[: progress.walls], radius, _GROWTH * radius, stride)
        if not promised > radius * (1.0 + precision) or radius > search.enough:
            break
        target = confined(search, add(centre, shift), face)
        room, learnt = _survey(search, target, _WORTHWHILE * promised)
        # Balls that overlap have no face between them, so they are in the same region.
        leap = length(sub(target, centre)) > _WELL_WITHIN * (radius + room)
        if room > radius and _still_held(search, target, leap):
            centre, radius, stride = target, room, 2.0 * stride
        else:
            stride = length(shift) * (1.0 if learnt else 0.4)
    return Ball(centre, radius, face)


@inlined
def _still_held(search: Search, point: Vec3, leap: bool) -> bool:
    for body in search.bodies:
        if (leap or body.region > OUTSIDE or has_holes(body)) and not holds(body, point):
            return False
    return True


@out_of_line
def _survey(search: Search, point: Vec3, limit: float) -> tuple[float, bool]:
    """The room at a point, up to `limit`, and whether a face that bounds it is a new wall."""
    room, learnt = clear_of_films(search, point, limit), False
    for index in range(2):
        body = search.bodies[index]
        if body.region != ON:
            nearest = nearest_to(body, point, limit)
            if nearest.face != NO_FACE:
                room = lesser(room, nearest.distance)
                learnt |= _add_wall(
                    search, 2 * nearest.face + index, corners_of(body, nearest.face)
                )
    return room, learnt


@inlined
def _add_wall(search: Search, key: int, triangle: Triangle) -> bool:
    """False if it is there already. If room runs out, it takes the place of the furthest."""
    progress, walls = search.progress, search.walls
    place = min(progress.films, _MOST_FILMS)
    for index in range(place, progress.walls):
        if walls[index].key == key:
            return False
        place = index if walls[index].distance > walls[place].distance else place
    if progress.walls < MOST_WALLS:
        place = progress.walls
        progress.walls += 1
    walls[place].key, walls[place].distance = key, 0.0
    _set_corners(walls[place], triangle)
    return True


@inlined
def _face_walls(search: Search, centre: Vec3, face: int) -> None:
    """Turn each wall's plane to the centre. On a face, only the slope along the face counts."""
    on_face = search.bodies[0].region == ON
    barred = normal_of(corners_of(search.bodies[0], face)) if on_face else (0.0, 0.0, 0.0)
    for index in range(search.progress.walls):
        wall = search.walls[index]
        offset = _offset_from(wall, centre)
        wall.distance = length(offset)
        wall.normal[0], wall.normal[1], wall.normal[2] = rejection(unit(offset), barred)


@inlined
def _mend_leak(search: Search, ball: Ball) -> bool:
    """If the ball sticks out through a hole, wall that off for the rest of the search."""
    for body in search.bodies:
        if has_holes(body):
            leaks, film = find_film(body, ball.centre, ball.radius)
            if leaks:
                _set_corners(search.walls[search.progress.films % _MOST_FILMS], film)
                search.progress.films += 1
                return True
    return False


@compiled
def _offset_from(wall: Record, point: Vec3) -> Vec3:
    a, b, c = load3(wall.corners, 0), load3(wall.corners, 1), load3(wall.corners, 2)
    return sub(point, nearest_on_triangle(point, a, b, c)[0])


@compiled
def _set_corners(wall: Record, triangle: Triangle) -> None:
    for corner in range(3):
        store3(wall.corners, corner, triangle[corner])
