"""The narrow phase between two meshes: exact tests on the face pairs that the SAT filters left.

Candidates are mapped to world coordinates in float64, a group at a time. A branch-free test with an
error bound classifies most of them. The rest, such as faces that touch, go to the exact test of
Guigue and Devillers (2003) in `geometry/triangle_triangle.py`.
"""

import numpy as np

from meshclash.bvh.collide.pair_list import append_pair
from meshclash.bvh.collide.traversal import BATCH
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
from meshclash.kernel.lanes import WIDTH
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import Pose
from meshclash.kernel.vectors import Triangle

NARROW_PHASE_BATCH = 64  # the narrow phase waits for this many candidates
MAX_CANDIDATES = NARROW_PHASE_BATCH + BATCH * WIDTH * WIDTH + WIDTH

# A group has one pair in each column, so that the compiler can vectorise the loop over them.
_GROUP = np.dtype(
    [("a", np.float64, (9, COLUMNS)), ("b", np.float64, (9, COLUMNS)), ("kind", np.int64, COLUMNS)],
    align=True,
)


@inlined
def narrow_phase(
    trees: tuple[Tree, Tree],
    poses: tuple[Pose, Pose],
    candidates: tuple[Indices, Indices],
    pose_index: int,
    keys: Ints,
    count: int,
) -> int:
    """Append the candidates that intersect to `keys`, and return the new count.

    `candidates` holds primitive indices in each tree, and is overwritten.
    """
    group, (a, b), size = stack_array(1, _GROUP)[0], trees, len(candidates[0])
    faces_a, faces_b = _to_face_indices(a, candidates[0]), _to_face_indices(b, candidates[1])
    for first in range(0, size, COLUMNS):
        used = min(COLUMNS, size - first)
        for column in range(used):
            pair = unsigned(first + column)
            ahead = unsigned(min(first + column + COLUMNS, size - 1))
            prefetch_corners(a, faces_a[ahead])
            prefetch_corners(b, faces_b[ahead])
            store_triangle(group.a, column, face_corners(a.vertices, a.faces, faces_a[pair]))
            store_triangle(group.b, column, face_corners(b.vertices, b.faces, faces_b[pair]))
        _filter_group(group, poses[0], poses[1])
        for column in range(used):
            pair, kind = unsigned(first + column), group.kind[column]
            if kind == UNSURE:
                kind = _classify(load_triangle(group.a, column), load_triangle(group.b, column))
            count = append_pair(keys, count, pose_index, faces_a[pair], faces_b[pair], kind)
    return count


@inlined
def _to_face_indices(tree: Tree, primitives: Indices) -> Indices:
    """Replace primitive indices by face indices, in place."""
    for index in range(len(primitives)):
        primitives[index] = face = tree.order[unsigned(primitives[index])]
        prefetch(tree.faces, 3 * face + 1)
    return primitives


@out_of_line
def _filter_group(group: Record, pose_a: Pose, pose_b: Pose) -> None:
    """Map a group's triangles to world space, and classify the pairs that are not near a tie."""
    for column in range(COLUMNS):
        a = map_triangle(pose_a, load_triangle(group.a, column))
        b = map_triangle(pose_b, load_triangle(group.b, column))
        store_triangle(group.a, column, a)
        store_triangle(group.b, column, b)
        group.kind[column] = filter_intersection(a, b)


@inlined
def _classify(a: Triangle, b: Triangle) -> int:
    """Classify a pair exactly. A face of zero area intersects nothing."""
    kind = classify_intersection(a, b)
    return APART if kind == TOUCHING and (is_degenerate(a) or is_degenerate(b)) else kind
