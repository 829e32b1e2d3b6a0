"""The kernels behind `meshclash.gjk`: each answers the rows from `start` to `stop` of a batch.

They check their poses and vectors themselves, since NumPy would take longer over it than the query
does. Each returns how its rows went, and leaves the wording of an error to Python.
"""

import math

from meshclash.convex.bodies import shape_body
from meshclash.convex.casts import cast
from meshclash.convex.epa import signed_distance
from meshclash.convex.gjk import touches
from meshclash.kernel.arrays import Floats
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.poses import Pose, in_range
from meshclash.kernel.poses import checked_pose as checked_pose
from meshclash.kernel.vectors import Vec3, load3, row_of

DONE, BAD_ARGUMENT, BAD_SUPPORT = range(3)

# The columns of an answer. Each query fills as many as it has use for; vectors take three.
VALUE, NORMAL, STEPS, POINT, OTHER_POINT, CONVERGED = 0, 1, 4, 5, 8, 11
VERDICT_COLUMNS, IMPACT_COLUMNS, GAP_COLUMNS = 5, 8, 12


@kernel
def intersect_rows(
    a: int,
    b: int,
    poses_a: Floats,
    poses_b: Floats,
    guesses: Floats,
    tolerance: float,
    answers: Floats,
    start: int,
    stop: int,
) -> int:
    for row in range(start, stop):
        pose_a, pose_b, guess, sound = _load_row(poses_a, poses_b, guesses, row)
        if not sound:
            return BAD_ARGUMENT
        verdict = touches(shape_body(a, pose_a), shape_body(b, pose_b), tolerance, guess)
        if math.isnan(verdict.normal[0]):
            return BAD_SUPPORT
        answers[row, VALUE], answers[row, STEPS] = verdict.hit, verdict.steps
        _store(answers, row, NORMAL, verdict.normal)
    return DONE


@kernel
def distance_rows(
    a: int,
    b: int,
    poses_a: Floats,
    poses_b: Floats,
    guesses: Floats,
    tolerance: float,
    answers: Floats,
    start: int,
    stop: int,
) -> int:
    for row in range(start, stop):
        pose_a, pose_b, guess, sound = _load_row(poses_a, poses_b, guesses, row)
        if not sound:
            return BAD_ARGUMENT
        gap = signed_distance(shape_body(a, pose_a), shape_body(b, pose_b), tolerance, guess)
        if math.isnan(gap.distance):
            return BAD_SUPPORT
        answers[row, VALUE], answers[row, STEPS] = gap.distance, gap.steps
        answers[row, CONVERGED] = gap.converged
        _store(answers, row, NORMAL, gap.normal)
        _store(answers, row, POINT, gap.point_a)
        _store(answers, row, OTHER_POINT, gap.point_b)
    return DONE


@kernel
def cast_rows(
    a: int,
    b: int,
    poses_a: Floats,
    poses_b: Floats,
    displacements: Floats,
    tolerance: float,
    answers: Floats,
    start: int,
    stop: int,
) -> int:
    for row in range(start, stop):
        pose_a, pose_b, displacement, sound = _load_row(poses_a, poses_b, displacements, row)
        if not sound:
            return BAD_ARGUMENT
        mover, target = shape_body(a, pose_a), shape_body(b, pose_b)
        impact = cast(mover, target, displacement, tolerance, math.inf)
        if math.isnan(impact.distance):
            return BAD_SUPPORT
        answers[row, VALUE] = impact.distance
        _store(answers, row, NORMAL, impact.normal)
        _store(answers, row, POINT, impact.point)
    return DONE


@inlined
def _load_row(
    poses_a: Floats, poses_b: Floats, vectors: Floats, row: int
) -> tuple[Pose, Pose, Vec3, bool]:
    pose_a, sound_a = checked_pose(poses_a, row_of(poses_a, row))
    pose_b, sound_b = checked_pose(poses_b, row_of(poses_b, row))
    vector = load3(vectors, row_of(vectors, row))
    return pose_a, pose_b, vector, sound_a & sound_b & in_range(vector)


@inlined
def _store(answers: Floats, row: int, column: int, vector: Vec3) -> None:
    answers[row, column], answers[row, column + 1], answers[row, column + 2] = vector
