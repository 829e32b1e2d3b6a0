"""The narrow phase within one mesh, where a shared vertex or edge is no intersection."""

from meshclash.bvh.collide.narrow_phase import narrow_phase
from meshclash.bvh.collide.pair_list import append_pair
from meshclash.bvh.layout import Tree, face_corners
from meshclash.bvh.transform import identity
from meshclash.geometry.triangle_triangle import (
    APART,
    classify_beyond_edge,
    classify_beyond_vertex,
    is_degenerate,
    side_of,
)
from meshclash.kernel.arrays import Indices, Ints
from meshclash.kernel.instructions import choose, count_bits, lowest_bit, unsigned
from meshclash.kernel.jit import inlined
from meshclash.kernel.vectors import Triangle, rotated


@inlined
def narrow_phase_within(
    tree: Tree, ids: Indices, candidates: tuple[Indices, Indices], keys: Ints, count: int
) -> int:
    """Append the candidates that intersect to `keys`, and return the new count.

    `candidates` holds primitive indices, and is overwritten. Neighbours are classified here, and
    the rest as between two meshes.
    """
    (first, second), rest = candidates, 0
    for index in range(len(first)):
        a, b = first[index], second[index]
        a, b = choose(tree.order[unsigned(a)] < tree.order[unsigned(b)], (a, b), (b, a))
        shared_a, shared_b = _shared_bits(ids, a, b)
        if shared_a:
            face_a, face_b = tree.order[unsigned(a)], tree.order[unsigned(b)]
            corners_a = face_corners(tree.vertices, tree.faces, face_a)
            corners_b = face_corners(tree.vertices, tree.faces, face_b)
            kind = _classify_neighbours(corners_a, shared_a, corners_b, shared_b)
            count = append_pair(keys, count, 0, face_a, face_b, kind)
        else:
            first[unsigned(rest)], second[unsigned(rest)] = a, b
            rest += 1
    poses = identity(), identity()
    return narrow_phase((tree, tree), poses, (first[:rest], second[:rest]), 0, keys, count)


@inlined
def _shared_bits(ids: Indices, primitive_a: int, primitive_b: int) -> tuple[int, int]:
    """Return, with one bit for each corner, the corners of each face that the other has too."""
    shared_a = shared_b = 0
    for i in range(3):
        for j in range(3):
            same = ids[i, unsigned(primitive_a)] == ids[j, unsigned(primitive_b)]
            shared_a, shared_b = shared_a | same << i, shared_b | same << j
    return shared_a, shared_b


@inlined
def _classify_neighbours(a: Triangle, shared_a: int, b: Triangle, shared_b: int) -> int:
    """A face of zero area intersects nothing, and a face does not intersect its own duplicate."""
    shared = count_bits(shared_a)
    if shared == 3 or shared != count_bits(shared_b):  # the counts differ if a vertex is repeated
        return APART
    if shared == 1:
        kind = classify_beyond_vertex(
            rotated(a, lowest_bit(shared_a)), rotated(b, lowest_bit(shared_b))
        )
    else:
        apex = rotated(b, lowest_bit(~shared_b))[0]  # b's corner opposite the shared edge
        if side_of(a, apex):  # the usual case, at a sharp edge
            return APART
        kind = classify_beyond_edge(rotated(a, (lowest_bit(~shared_a) + 1) % 3), apex)
    return APART if kind == APART or is_degenerate(a) or is_degenerate(b) else kind
