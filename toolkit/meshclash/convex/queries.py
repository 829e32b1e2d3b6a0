"""The public queries on convex shapes."""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from meshclash.convex.batches import (
    BAD_SUPPORT,
    DISTANCE_COLUMNS,
    IMPACT_COLUMNS,
    INTERSECTION_COLUMNS,
    VALUE,
    cast_rows,
    distance_rows,
    intersect_rows,
)
from meshclash.convex.bodies import DEFAULT_TOLERANCE
from meshclash.convex.results import Cast, Intersection, Separation, SimpleCast
from meshclash.convex.shapes import SUPPORT_FAILED, Convex, Sphere
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import (
    MAX_MAGNITUDE,
    as_floats,
    as_length,
    as_poses,
    as_stack,
    broadcast,
    require_finite,
)
from meshclash.kernel.arrays import Floats
from meshclash.kernel.threads import run_chunks

_CHUNK = 512
_IDENTITY = np.eye(4)
_NO_GUESS = np.zeros(3)
_ONE_IDENTITY, _ONE_NO_GUESS = _IDENTITY[None], _NO_GUESS[None]  # each view takes 0.1 µs to make
_POINT = Sphere(0.0)


def intersects(
    a: Convex,
    b: Convex,
    pose_a: ArrayLike | None = None,
    pose_b: ArrayLike | None = None,
    *,
    tolerance: float | None = None,
    guess: ArrayLike | None = None,
) -> Intersection:
    """Test whether two shapes overlap or touch. They touch if they come within `tolerance`.

    Poses are (4, 4) or (n, 4, 4). `tolerance` is a length, by default 1e-9 of the smaller shape's
    size. `guess`, (3,) or (n, 3), is a direction to try first, such as an earlier result's
    `vector`.
    """
    guess = _NO_GUESS if guess is None else guess
    return Intersection(
        *_run(intersect_rows, INTERSECTION_COLUMNS, a, b, pose_a, pose_b, guess, "guess", tolerance)
    )


def distance(
    a: Convex,
    b: Convex,
    pose_a: ArrayLike | None = None,
    pose_b: ArrayLike | None = None,
    *,
    tolerance: float | None = None,
    guess: ArrayLike | None = None,
) -> Separation:
    """Find the distance between two shapes and their closest points, or their penetration depth.

    The arguments are those of `intersects`. A result that `converged` is within `tolerance`.
    """
    guess = _NO_GUESS if guess is None else guess
    return Separation(
        *_run(distance_rows, DISTANCE_COLUMNS, a, b, pose_a, pose_b, guess, "guess", tolerance)
    )


def shapecast(
    a: Convex,
    b: Convex,
    displacement: ArrayLike,
    pose_a: ArrayLike | None = None,
    pose_b: ArrayLike | None = None,
    *,
    tolerance: float | None = None,
) -> Cast:
    """Find the first contact of a with b, as a moves by `displacement`, (3,) or (n, 3).

    A grazing contact counts, and so does one at the very end. Shapes that touch from the start hit
    at distance 0 with a zero normal. With a zero displacement, this is `intersects`.
    """
    return Cast(*_cast(a, b, displacement, pose_a, pose_b, tolerance))


def shapecast_simple(
    a: Convex,
    b: Convex,
    displacement: ArrayLike,
    pose_a: ArrayLike | None = None,
    pose_b: ArrayLike | None = None,
    *,
    tolerance: float | None = None,
) -> SimpleCast:
    """Run `shapecast`, and return only `hit` and `distance`."""
    return SimpleCast(*_cast(a, b, displacement, pose_a, pose_b, tolerance))


def raycast(
    origin: ArrayLike,
    displacement: ArrayLike,
    shape: Convex,
    pose: ArrayLike | None = None,
    *,
    tolerance: float | None = None,
) -> Cast:
    """Find where the segment from `origin` to `origin + displacement` first hits a shape.

    This is `shapecast` of a point. A ray with a NaN or an infinity misses.
    """
    _require_shape(shape, "shape")
    origins, moves = as_stack(origin, "origin", (3,)), as_stack(displacement, "displacement", (3,))
    with contextlib.suppress(ArgumentError):  # most rays are valid, and the kernel checks faster
        return Cast(*_cast(_POINT, shape, moves, _translations(origins), pose, tolerance))
    finite_origins, finite_moves = np.isfinite(origins), np.isfinite(moves)
    origins = require_finite(np.where(finite_origins, origins, 0.0), "origin")
    moves = np.where(finite_moves, moves, 0.0)
    broadcast(origin=(origins, 1), displacement=(moves, 1), pose=(as_poses(pose, "pose"), 2))
    answers, leading = _cast(_POINT, shape, moves, _translations(origins), pose, tolerance)
    invalid = ~np.broadcast_to((finite_origins & finite_moves).all(axis=-1), leading).ravel()
    answers[invalid], answers[invalid, VALUE] = np.nan, np.inf
    return Cast(answers, leading)


def _translations(shifts: Floats) -> Floats:
    poses = np.empty((*shifts.shape[:-1], 4, 4))
    poses[...], poses[..., :3, 3] = _IDENTITY, shifts
    return poses


def _cast(
    a: Convex,
    b: Convex,
    move: ArrayLike,
    pose_a: ArrayLike | None,
    pose_b: ArrayLike | None,
    tolerance: float | None,
) -> tuple[Floats, tuple[int, ...]]:
    return _run(cast_rows, IMPACT_COLUMNS, a, b, pose_a, pose_b, move, "displacement", tolerance)


def _run(
    rows: Callable[..., int],
    columns: int,
    a: Convex,
    b: Convex,
    pose_a: ArrayLike | None,
    pose_b: ArrayLike | None,
    vector: ArrayLike,
    vector_name: str,
    tolerance: float | None,
) -> tuple[Floats, tuple[int, ...]]:
    """Run a kernel of `batches.py`. Return its result rows and the arguments' leading axes."""
    if not (isinstance(a, Convex) and isinstance(b, Convex)):
        _require_shape(a, "a")
        _require_shape(b, "b")
    at_a, at_b = a._address, b._address
    if tolerance is None:
        tolerance = DEFAULT_TOLERANCE
    elif not (type(tolerance) is float and 0.0 <= tolerance <= MAX_MAGNITUDE):
        tolerance = as_length(tolerance, "tolerance")
    pose_a = _IDENTITY if pose_a is None else as_floats(pose_a, "pose_a")
    pose_b = _IDENTITY if pose_b is None else as_floats(pose_b, "pose_b")
    vector = _NO_GUESS if vector is _NO_GUESS else as_floats(vector, vector_name)
    leading: tuple[int, ...] = ()
    if pose_a.shape == pose_b.shape == (4, 4) and vector.shape == (3,):
        answers = np.empty((1, columns))
        poses_a = _ONE_IDENTITY if pose_a is _IDENTITY else pose_a[None]
        poses_b = _ONE_IDENTITY if pose_b is _IDENTITY else pose_b[None]
        vectors = _ONE_NO_GUESS if vector is _NO_GUESS else vector[None]
        fault = rows(at_a, at_b, poses_a, poses_b, vectors, tolerance, answers, 0, 1)
    else:
        pose_a, pose_b = as_stack(pose_a, "pose_a", (4, 4)), as_stack(pose_b, "pose_b", (4, 4))
        vector = as_stack(vector, vector_name, (3,))
        leading, stacks = broadcast(
            pose_a=(pose_a, 2), pose_b=(pose_b, 2), **{vector_name: (vector, 1)}
        )
        answers = np.empty((math.prod(leading), columns))
        work = functools.partial(rows, at_a, at_b, *stacks, tolerance, answers)
        fault = max(run_chunks(work, len(answers), _CHUNK))
    if fault:
        _raise_error(fault, pose_a, pose_b, vector, vector_name)
    return answers, leading


def _require_shape(shape: object, name: str) -> None:
    if not isinstance(shape, Convex):
        hint = ": use its convex_hull" if hasattr(type(shape), "convex_hull") else ""
        raise ArgumentError(f"{name} must be a convex shape, not {type(shape).__name__}{hint}")


def _raise_error(fault: int, pose_a: Floats, pose_b: Floats, vector: Floats, name: str) -> NoReturn:
    if fault == BAD_SUPPORT:
        raise ArgumentError(SUPPORT_FAILED)
    as_poses(pose_a, "pose_a")
    as_poses(pose_b, "pose_b")
    require_finite(vector, name)
    raise ArgumentError("pose_a or pose_b is singular: it flattens the shape")
