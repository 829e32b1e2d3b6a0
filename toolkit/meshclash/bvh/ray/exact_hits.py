"""Deciding in float64, and exactly where need be, on the faces that a flight could not rule out."""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import Tree, face_corners, open_tree, prefetch_corners
from meshclash.bvh.ray.traversal import course_of, shorten
from meshclash.bvh.transform import map_triangle
from meshclash.geometry.ray_hits import (
    T_ERROR,
    Hit,
    Ray,
    exact_hit,
    hit_order,
    quick_hit,
    surely_before,
)
from meshclash.kernel.arrays import Floats, Indices, Record, Records
from meshclash.kernel.columns import (
    COLUMNS,
    load_triangle,
    load_vector,
    store_triangle,
    store_vector,
)
from meshclash.kernel.instructions import prefetch, unsigned
from meshclash.kernel.jit import inlined, out_of_line
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import determinant, load_pose
from meshclash.kernel.vectors import Triangle, load3

HIT = np.dtype(
    [
        ("t", np.float64),
        ("u", np.float64),
        ("v", np.float64),
        ("face", np.int32),
        ("part", np.int32),
        ("ray", np.int32),
        ("front", np.bool_),
        ("on_edge", np.bool_),
    ],
    align=True,
)

# What is wanted of each ray. The first three write its own row of `hits`; EVERY appends.
FIRST, FIRST_FRONT, ANY, EVERY = range(4)

_TRIALS = np.dtype(
    [
        *((name, np.float64, (3, COLUMNS)) for name in ("origin", "direction")),
        ("triangle", np.float64, (9, COLUMNS)),
        *((name, np.float64, COLUMNS) for name in ("t_max", "t", "u", "v")),
        ("front", np.int64, COLUMNS),
    ],
    align=True,
)


class RayBatch(NamedTuple):
    handles: Records
    poses: Floats  # one for each handle, or none for one tree as it stands
    origins: Floats
    directions: Floats
    limits: Floats
    wanted: int
    hits: Records


@inlined
def ray_of(cast: RayBatch, index: int) -> Ray:
    row = unsigned(index)
    return Ray(load3(cast.origins, row), load3(cast.directions, row), cast.limits[row])


@inlined
def unsettled(cast: RayBatch, index: int) -> Ray:
    """A ray, cut off where a hit would surely come after the best that it has."""
    ray, best = ray_of(cast, index), cast.hits[unsigned(index)].t
    return Ray(ray.origin, ray.direction, min(ray.t_max, best * (1.0 + 4 * T_ERROR)))


@inlined
def triangle_of(cast: RayBatch, part: int, face: int) -> Triangle:
    """In the world."""
    tree = open_tree(cast.handles[unsigned(part)])
    corners = face_corners(tree.vertices, tree.faces, face)
    return map_triangle(load_pose(cast.poses, part), corners) if len(cast.poses) else corners


@inlined
def record(row: Record, hit: Hit, ray: int, part: int, face: int) -> None:
    row.t, row.u, row.v, row.front, row.on_edge = hit
    row.ray, row.part, row.face = ray, part, face


@out_of_line
def decide(
    cast: RayBatch, flights: Record, courses: Record, numbers: Indices, slots: Indices, found: int
) -> int:
    """Try each numbered flight on its slot. Returns how many hits EVERY has found by now."""
    trials, faces, count = stack_array(1, _TRIALS)[0], slots, len(slots)
    # Three loads in a chain lead to a corner. Taken a link at a time, many chains overlap.
    for row in range(count):
        tree = _tree_of(cast, flights, numbers[row])
        faces[row] = face = tree.order[unsigned(slots[row])]
        prefetch(tree.faces, 3 * face + 1)
    for first in range(0, count, COLUMNS):
        size = min(COLUMNS, count - first)
        for trial in range(size):
            row, later = unsigned(first + trial), unsigned(min(first + trial + COLUMNS, count - 1))
            prefetch_corners(_tree_of(cast, flights, numbers[later]), faces[later])
            i = unsigned(numbers[row])
            triangle = triangle_of(cast, flights.part[i], faces[row])
            _set_trial(trials, trial, course_of(courses, numbers[row]), triangle)
        _run_trials(trials)
        for trial in range(size):
            row = unsigned(first + trial)
            found = _conclude(
                cast, flights, courses, numbers[row], faces[row], _outcome(trials, trial), found
            )
    return found


@inlined
def _tree_of(cast: RayBatch, flights: Record, flight: int) -> Tree:
    return open_tree(cast.handles[unsigned(flights.part[unsigned(flight)])])


@inlined
def _set_trial(trials: Record, trial: int, ray: Ray, triangle: Triangle) -> None:
    store_vector(trials.origin, trial, ray.origin)
    store_vector(trials.direction, trial, ray.direction)
    store_triangle(trials.triangle, trial, triangle)
    trials.t_max[unsigned(trial)] = ray.t_max


@inlined
def _trial(trials: Record, trial: int) -> tuple[Ray, Triangle]:
    origin, direction = load_vector(trials.origin, trial), load_vector(trials.direction, trial)
    ray = Ray(origin, direction, trials.t_max[unsigned(trial)])
    return ray, load_triangle(trials.triangle, trial)


@out_of_line
def _run_trials(trials: Record) -> None:
    for trial in range(COLUMNS):
        ray, triangle = _trial(trials, trial)
        hit = quick_hit(ray, triangle)
        trials.t[trial], trials.u[trial], trials.v[trial], trials.front[trial], _ = hit


@inlined
def _outcome(trials: Record, trial: int) -> Hit:
    i = unsigned(trial)
    if math.isnan(trials.t[i]):
        ray, triangle = _trial(trials, trial)
        return exact_hit(ray, triangle)
    return Hit(trials.t[i], trials.u[i], trials.v[i], trials.front[i] != 0, False)


@inlined
def _conclude(
    cast: RayBatch, flights: Record, courses: Record, flight: int, face: int, hit: Hit, found: int
) -> int:
    index, part = flights.ray[unsigned(flight)], flights.part[unsigned(flight)]
    if len(cast.poses) and determinant(load_pose(cast.poses, part)) < 0.0:
        hit = Hit(hit.t, hit.u, hit.v, not hit.front, hit.on_edge)  # a mirror keeps the outside
    if hit.t == math.inf or (cast.wanted == FIRST_FRONT and not hit.front):
        return found
    if cast.wanted == EVERY:
        if found < len(cast.hits):
            record(cast.hits[found], hit, index, part, face)
        return found + 1
    best = cast.hits[unsigned(index)]
    if surely_before(hit.t, best.t) or (
        cast.wanted != ANY and precedes(cast, hit.t, part, face, best)
    ):
        record(best, hit, index, part, face)
    shorten(flights, courses, flight, -math.inf if cast.wanted == ANY else best.t)
    return found


@inlined
def precedes(cast: RayBatch, t: float, part: int, face: int, other: Record) -> bool:
    """Whether a hit comes before another of its ray. At one point, the lower index does."""
    if surely_before(other.t, t):
        return False
    order = order_of(cast, t, part, face, other)
    return order < 0 if order else (part, face) < (other.part, other.face)


@out_of_line
def order_of(cast: RayBatch, t: float, part: int, face: int, other: Record) -> int:
    triangle, rival = triangle_of(cast, part, face), triangle_of(cast, other.part, other.face)
    return hit_order(ray_of(cast, other.ray), t, triangle, other.t, rival)
