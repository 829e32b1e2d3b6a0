"""The kernels behind `meshclash.gjk`. Each answers the rows from `start` to `stop` of a batch.

They check their poses and vectors themselves, because NumPy would take longer over that than the
query does. Each returns a status code, and `queries.py` turns a failure into an error message.
"""

import math

from meshclash.convex.bodies import shape_body
from meshclash.convex.casts import cast
from meshclash.convex.epa import signed_distance
from meshclash.convex.gjk import gjk_intersect
from meshclash.kernel.arrays import Floats
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.poses import Pose, checked_pose, in_range
from meshclash.kernel.vectors import Vec3, load3, row_of

DONE, BAD_ARGUMENT, BAD_SUPPORT = range(3)

# The columns of a result row. A vector takes three, and each query uses only the first so many.
# VALUE is the hit flag, the signed distance, or the distance travelled.
VALUE, NORMAL, STEPS, POINT, OTHER_POINT, CONVERGED = 0, 1, 4, 5, 8, 11
INTERSECTION_COLUMNS, IMPACT_COLUMNS, DISTANCE_COLUMNS = 5, 8, 12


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
        pose_a, pose_b, guess, valid = _load_row(poses_a, poses_b, guesses, row)
        if not valid:
            return BAD_ARGUMENT
        result = gjk_intersect(shape_body(a, pose_a), shape_body(b, pose_b), tolerance, guess)
        if math.isnan(result.normal[0]):
            return BAD_SUPPORT
        answers[row, VALUE], answers[row, STEPS] = result.hit, result.steps
        _store(answers, row, NORMAL, result.normal)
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
        pose_a, pose_b, guess, valid = _load_row(poses_a, poses_b, guesses, row)
        if not valid:
            return BAD_ARGUMENT
        result = signed_distance(shape_body(a, pose_a), shape_body(b, pose_b), tolerance, guess)
        if math.isnan(result.distance):
            return BAD_SUPPORT
        answers[row, VALUE], answers[row, STEPS] = result.distance, result.steps
        answers[row, CONVERGED] = result.converged
        _store(answers, row, NORMAL, result.normal)
        _store(answers, row, POINT, result.point_a)
        _store(answers, row, OTHER_POINT, result.point_b)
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
        pose_a, pose_b, displacement, valid = _load_row(poses_a, poses_b, displacements, row)
        if not valid:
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
    pose_a, valid_a = checked_pose(poses_a, row_of(poses_a, row))
    pose_b, valid_b = checked_pose(poses_b, row_of(poses_b, row))
    vector = load3(vectors, row_of(vectors, row))
    return pose_a, pose_b, vector, valid_a & valid_b & in_range(vector)


@inlined
def _store(answers: Floats, row: int, column: int, vector: Vec3) -> None:
    answers[row, column], answers[row, column + 1], answers[row, column + 2] = vector
