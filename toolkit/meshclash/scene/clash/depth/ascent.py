"""Local ascent: move and grow one ball until it is wedged between faces.

This is a cutting-plane method with a trust region. It keeps a short list of obstacles, which are
the triangles that were nearest to the ball at earlier steps. Each step does the following:

1. Replace each obstacle by the plane through its closest point that faces the centre. Find the
   largest ball among those planes (`chebyshev_centre.py`), at most one trust radius away.
2. Query the two BVHs for the true free radius at the new centre. Their nearest faces join the
   obstacles.
3. If the ball has grown and its centre is still in both regions, accept the step and double the
   trust radius. Otherwise stay, and limit the trust radius to that step's length or less.

The ascent ends when the planes promise no more growth. In a mesh with holes, the final ball may
stick out where there is no face. The hole is then closed by a cap, an extra triangle that stays
among the obstacles for the rest of the search (`holes.py`), and the ascent is repeated.

The ball at the start must have its centre in both regions.
"""

from typing import NamedTuple

import numpy as np

from meshclash.bvh.point.closest_point import NO_FACE
from meshclash.geometry.nearest import nearest_on_triangle, rejection
from meshclash.kernel.arrays import Record, Records
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.vectors import (
    Triangle,
    Vec3,
    add,
    greater,
    length,
    lesser,
    load3,
    store3,
    sub,
    unit,
)
from meshclash.scene.clash.depth.bodies import closest_face_to, corners_of
from meshclash.scene.clash.depth.chebyshev_centre import inflate
from meshclash.scene.clash.depth.holes import cap_for, find_leak
from meshclash.scene.clash.depth.regions import (
    ON,
    has_holes,
    in_region,
    needs_inside_test,
    normal_of,
)

# Four planes wedge a ball. The rest of the list saves finding the same faces again.
MAX_OBSTACLES = 24
_MAX_CAPS = 8  # the first obstacles are caps; a ninth cap replaces the oldest

STATE = np.dtype(
    [
        # The best ball so far, with the fields of `Ball`.
        ("centre", np.float64, (1, 3)),
        ("radius", np.float64),
        ("face", np.int64),
        ("futile_ascents", np.int64),  # those that did not improve much on the best ball
        ("cap_count", np.int64),  # all the caps made, including those that were replaced
        ("obstacle_count", np.int64),  # the caps and faces that are in the list
    ],
    align=True,
)

# All of these are heuristics.
_MAX_STEPS = 48  # in one ascent
_MAX_GROWTH = 8.0  # of the radius in one step; it bounds the BVH queries, which keeps them cheap
_QUERY_MARGIN = 1.02  # queries look this far past the promised radius, to find faces about to touch
_BACKTRACK = 0.4  # of a failed step's length, if the step found no new obstacle
_SURE_OVERLAP = 0.9  # two balls overlap, with room for error, within this share of their two radii
_SIGNIFICANT_GROWTH = 1.02  # an ascent that beats the best radius by less counts as futile
_MAX_ASCENTS = 4  # from one start, with one more cap each time; after that the ball is shrunk
_SHRINK = 0.8  # of the radius, at each further attempt
_NEGLIGIBLE = 0.5  # of the smallest trial radius; only a cap or shrinking makes a ball so small
_MAX_ATTEMPTS = 40  # the ascents, then 36 shrinks, which leave 1/3000 of the radius


class Search(NamedTuple):
    """The inputs and the working memory of one call of `largest_ball`."""

    bodies: Records  # two `BODY` records
    min_radius: float  # the radius of the smallest trial ball
    stop_radius: float  # the search ends as soon as it has a larger ball than this
    body_size: float  # the diagonal of the smaller body
    obstacles: Records  # `OBSTACLE` records: caps first, then faces
    state: Record  # a `STATE` record


class Ball(NamedTuple):
    centre: Vec3
    radius: float
    face: int  # the first body's face that holds the centre; read only if its region is ON


@out_of_line
def ascend(search: Search, start: Ball, precision: float) -> None:
    """Grow `start` to a local maximum, and record the result if it is the best ball so far.

    The ascent ends when a step would grow the radius by less than the fraction `precision`.
    """
    state = search.state
    state.futile_ascents += 1  # taken back below, if the ball beats the best one clearly
    ball = start
    for attempt in range(_MAX_ATTEMPTS):
        if attempt < _MAX_ASCENTS:  # The last ball's centre may lie beyond the new cap.
            ball = _local_maximum(search, start, precision)
        else:  # There are too many holes to cap. A smaller ball that fits is better than none.
            ball = Ball(ball.centre, _SHRINK * ball.radius, ball.face)
        if not ball.radius > greater(state.radius, _NEGLIGIBLE * search.min_radius):
            return
        if not _sticks_out(search, ball, attempt < _MAX_ASCENTS):
            state.futile_ascents -= ball.radius > _SIGNIFICANT_GROWTH * state.radius
            state.radius, state.face = ball.radius, ball.face
            store3(state.centre, 0, ball.centre)
            return


@compiled
def clamp_to_face(search: Search, point: Vec3, face: int) -> Vec3:
    """Project `point` onto a face of the first body if its region is ON. Otherwise keep it."""
    if search.bodies[0].region != ON:
        return point
    a, b, c = corners_of(search.bodies[0], face)
    return nearest_on_triangle(point, a, b, c)[0]


@compiled
def distance_to_caps(search: Search, point: Vec3, limit: float) -> float:
    """Return the distance from `point` to the nearest cap, or `limit` if that is less."""
    for index in range(min(search.state.cap_count, _MAX_CAPS)):
        limit = lesser(limit, length(_offset_from(search.obstacles[index], point)))
    return limit


@inlined
def _local_maximum(search: Search, start: Ball, precision: float) -> Ball:
    """Run the steps that the top of this file lists, starting with only the caps as obstacles."""
    state, centre, face = search.state, start.centre, start.face
    state.obstacle_count = min(state.cap_count, _MAX_CAPS)
    radius = _free_radius(search, centre, _MAX_GROWTH * start.radius)[0]
    trust_radius = search.body_size
    for _ in range(_MAX_STEPS):
        _update_planes(search, centre, face)
        obstacles = search.obstacles[: state.obstacle_count]
        shift, promised = inflate(obstacles, radius, _MAX_GROWTH * radius, trust_radius)
        if not promised > radius * (1.0 + precision) or radius > search.stop_radius:
            break
        target = clamp_to_face(search, add(centre, shift), face)
        free, found_obstacle = _free_radius(search, target, _QUERY_MARGIN * promised)
        may_be_disjoint = length(sub(target, centre)) > _SURE_OVERLAP * (radius + free)
        if free > radius and _stays_in_regions(search, target, may_be_disjoint):
            centre, radius, trust_radius = target, free, 2.0 * trust_radius
        else:
            trust_radius = length(shift) * (1.0 if found_obstacle else _BACKTRACK)
    return Ball(centre, radius, face)


@inlined
def _stays_in_regions(search: Search, point: Vec3, may_be_disjoint: bool) -> bool:
    """Return whether the new centre `point` is in both regions, given that the old centre was.

    If the old and the new ball overlap, no face lies between their centres. The inside test is
    then skipped for a region that only faces bound: INSIDE or OUTSIDE of a closed mesh.
    """
    for body in search.bodies:
        is_sealed = needs_inside_test(body) and not (has_holes(body) or body.has_slits)
        if (may_be_disjoint or not is_sealed) and not in_region(body, point):
            return False
    return True


@out_of_line
def _free_radius(search: Search, point: Vec3, limit: float) -> tuple[float, bool]:
    """Return the distance from `point` to the nearest face or cap, or `limit` if that is less.

    Each body's nearest face joins the obstacles. The second result says whether either was new.
    """
    free, found_obstacle = distance_to_caps(search, point, limit), False
    for index in range(2):
        body = search.bodies[index]
        if body.region != ON:
            nearest = closest_face_to(body, point, limit)
            if nearest.face != NO_FACE:
                free = lesser(free, nearest.distance)
                key = 2 * nearest.face + index  # distinct for the faces of both bodies
                found_obstacle |= _add_obstacle(search, key, corners_of(body, nearest.face))
    return free, found_obstacle


@inlined
def _add_obstacle(search: Search, key: int, triangle: Triangle) -> bool:
    """Add a face, or return False if it is listed already. A full list drops its furthest face."""
    state, obstacles = search.state, search.obstacles
    row = first_face = min(state.cap_count, _MAX_CAPS)
    for index in range(first_face, state.obstacle_count):
        if obstacles[index].key == key:
            return False
        row = index if obstacles[index].distance > obstacles[row].distance else row
    if state.obstacle_count < MAX_OBSTACLES:
        row = state.obstacle_count
        state.obstacle_count += 1
    obstacles[row].key, obstacles[row].distance = key, 0.0
    _set_corners(obstacles[row], triangle)
    return True


@inlined
def _update_planes(search: Search, centre: Vec3, face: int) -> None:
    """Set each obstacle's distance from `centre`, and the gradient of that distance.

    If the centre must stay on `face`, the gradient is projected onto that face's plane.
    """
    on_face = search.bodies[0].region == ON
    face_normal = normal_of(corners_of(search.bodies[0], face)) if on_face else (0.0, 0.0, 0.0)
    for index in range(search.state.obstacle_count):
        obstacle = search.obstacles[index]
        offset = _offset_from(obstacle, centre)
        obstacle.distance = length(offset)
        normal = obstacle.normal
        normal[0], normal[1], normal[2] = rejection(unit(offset), face_normal)


@inlined
def _sticks_out(search: Search, ball: Ball, add_cap: bool) -> bool:
    """Return whether the ball sticks out through a hole. A cap costs ten times as much to find."""
    for body in search.bodies:
        if has_holes(body):
            sticks_out, leak = find_leak(body, ball.centre, ball.radius)
            if sticks_out and add_cap:
                cap = cap_for(body, ball.centre, ball.radius, leak)
                _set_corners(search.obstacles[search.state.cap_count % _MAX_CAPS], cap)
                search.state.cap_count += 1
            if sticks_out:
                return True
    return False


@compiled
def _offset_from(obstacle: Record, point: Vec3) -> Vec3:
    """Return the vector from the closest point of the obstacle's triangle to `point`."""
    a, b, c = load3(obstacle.corners, 0), load3(obstacle.corners, 1), load3(obstacle.corners, 2)
    return sub(point, nearest_on_triangle(point, a, b, c)[0])


@compiled
def _set_corners(obstacle: Record, triangle: Triangle) -> None:
    for corner in range(3):
        store3(obstacle.corners, corner, triangle[corner])
