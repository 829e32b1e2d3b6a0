"""Deciding exactly, in world coordinates, on the pairs of faces that float32 could not part."""

import numpy as np

from meshclash.bvh.collide.pair_list import note
from meshclash.bvh.layout import Tree, face_corners, prefetch_corners
from meshclash.bvh.transform import map_triangle
from meshclash.geometry.triangle_filter import UNSURE, filter_intersection
from meshclash.geometry.triangle_triangle import (
    APART,
    TOUCHING,
    classify_intersection,
    is_degenerate,
)
from meshclash.kernel.arrays import Indices, Ints, Record
from meshclash.kernel.columns import COLUMNS, load_triangle, store_triangle
from meshclash.kernel.instructions import prefetch, unsigned
from meshclash.kernel.jit import inlined, out_of_line
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import Pose
from meshclash.kernel.vectors import Triangle

_TRIALS = np.dtype(
    [("a", np.float64, (9, COLUMNS)), ("b", np.float64, (9, COLUMNS)), ("kind", np.int64, COLUMNS)],
    align=True,
)


@inlined
def decide(
    trees: tuple[Tree, Tree],
    poses: tuple[Pose, Pose],
    slots: tuple[Indices, Indices],
    number: int,
    keys: Ints,
    count: int,
) -> int:
    """Note those of the pairs of slots that meet at pose `number`. Returns the new count."""
    trials, (a, b), size = stack_array(1, _TRIALS)[0], trees, len(slots[0])
    faces_a, faces_b = _to_faces(a, slots[0]), _to_faces(b, slots[1])
    for first in range(0, size, COLUMNS):
        group = min(COLUMNS, size - first)
        for trial in range(group):
            row, later = unsigned(first + trial), unsigned(min(first + trial + COLUMNS, size - 1))
            prefetch_corners(a, faces_a[later])
            prefetch_corners(b, faces_b[later])
            store_triangle(trials.a, trial, face_corners(a.vertices, a.faces, faces_a[row]))
            store_triangle(trials.b, trial, face_corners(b.vertices, b.faces, faces_b[row]))
        _run_trials(trials, poses[0], poses[1])
        for trial in range(group):
            row, kind = unsigned(first + trial), trials.kind[trial]
            if kind == UNSURE:
                kind = _exactly(load_triangle(trials.a, trial), load_triangle(trials.b, trial))
            count = note(keys, count, number, faces_a[row], faces_b[row], kind)
    return count


@inlined
def _to_faces(tree: Tree, slots: Indices) -> Indices:
    for row in range(len(slots)):
        slots[row] = face = tree.order[unsigned(slots[row])]
        prefetch(tree.faces, 3 * face + 1)
    return slots


@out_of_line
def _run_trials(trials: Record, pose_a: Pose, pose_b: Pose) -> None:
    for trial in range(COLUMNS):
        a = map_triangle(pose_a, load_triangle(trials.a, trial))
        b = map_triangle(pose_b, load_triangle(trials.b, trial))
        store_triangle(trials.a, trial, a)
        store_triangle(trials.b, trial, b)
        trials.kind[trial] = filter_intersection(a, b)


@inlined
def _exactly(a: Triangle, b: Triangle) -> int:
    """Faces of no area meet nothing."""
    kind = classify_intersection(a, b)
    return APART if kind == TOUCHING and (is_degenerate(a) or is_degenerate(b)) else kind
