"""The first filter of the self-intersection search: a 2D test with one plane for each leaf pair.

Two leaves of a smooth surface are nearly flat together, so one projection separates nearly all
their faces. Projecting them, and finding their edges, is then done once for the pair. That leaves
half the work for each *row*, which is one triangle of a leaf against all of the other leaf.

The leaves of a batch's pair i are `flat[2 * i]` and `flat[2 * i + 1]`. A row is numbered
`WIDTH * its leaf + its triangle`.
"""

import numpy as np

from meshclash.bvh.collide.traversal import BATCH, split_row
from meshclash.bvh.layout import (
    LEAF_WORDS,
    Leaf,
    Tree,
    box_at,
    filled_lanes,
    leaf_at_offset,
    leaf_triangle,
    leaf_triangles,
    store_leaf,
)
from meshclash.bvh.margins.collide import storage_error
from meshclash.bvh.sat_filters import (
    Boxes,
    Triangles2D,
    VertexIds,
    boxes_separated,
    edge_test_margin,
    normals,
    project_to_2d,
    separated_in_2d,
)
from meshclash.kernel.arrays import Indices, Record, Records
from meshclash.kernel.instructions import choose, count_bits, unsigned
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Vectors, bounds_of
from meshclash.kernel.lanes import (
    WIDTH,
    Lanes,
    Mask,
    append,
    bits,
    lane_numbers,
    load,
    splat,
    store,
)

FLAT_LEAVES = 2 * BATCH
FLAT_LEAF = np.dtype(
    [
        ("corners", np.float32, LEAF_WORDS),  # these two hold a `Triangles2D`
        ("edges", np.float32, LEAF_WORDS),
        ("margin", np.float32, WIDTH),
        ("partners", np.uint16, WIDTH),  # for each row, as bits, the lanes that are not separated
        ("first", np.int64),  # these two are the `Leaf`
        ("size", np.int64),
    ],
    align=True,
)


@inlined
def flatten_pair(
    tree: Tree, ids: Indices, pair: Record, flat: Records, index: int, rows: Indices, count: int
) -> int:
    """Project a batch's leaf pair, and append its rows. Return their new count."""
    leaf_a, leaf_b = leaf_at_offset(tree, pair.a), leaf_at_offset(tree, pair.b)
    box_a, box_b = box_at(tree.nodes, pair.a), box_at(tree.nodes, pair.b)
    normal = normals(leaf_triangle(tree.leaves, leaf_a, 0))
    margin = edge_test_margin(box_a, box_b, storage_error(splat(1.0)))
    near_a = _flatten(tree, ids, leaf_a, normal, margin, box_b, flat[unsigned(2 * index)])
    near_b = _flatten(tree, ids, leaf_b, normal, margin, box_a, flat[unsigned(2 * index + 1)])
    # Within one leaf, a triangle is only tested against later ones, so the last has no partner.
    near_a &= lane_numbers() < leaf_a.size - (pair.a == pair.b)
    fewer_in_b = count_bits(bits(near_b)) < count_bits(bits(near_a))
    first_row = WIDTH * (2 * index + fewer_in_b)
    return append(rows, count, first_row + lane_numbers(), choose(fewer_in_b, near_b, near_a))


@inlined
def keep_unseparated(flat: Records, rows: Indices, kept: Indices) -> int:
    """Set each row's `partners`, and copy the rows that have some to `kept`. Return their count."""
    count, full = 0, Leaf(0, WIDTH)
    for row in rows:
        leaf, index = split_row(row)
        own, other = flat[unsigned(leaf)], flat[unsigned(leaf ^ 1)]
        a = Triangles2D(
            leaf_triangle(own.corners, full, index), leaf_triangle(own.edges, full, index)
        )
        b = Triangles2D(leaf_triangles(other.corners, full), leaf_triangles(other.edges, full))
        first_partner = choose(own.first == other.first, index + 1, 0)
        partners = (1 << other.size) - (1 << first_partner)
        partners &= ~bits(separated_in_2d(a, b, load(own.margin, 0)))
        own.partners[unsigned(index)], kept[unsigned(count)] = partners, row
        count += partners != 0
    return count


@inlined
def leaf_ids(ids: Indices, leaf: Leaf) -> VertexIds:
    return load(ids[0], leaf.first), load(ids[1], leaf.first), load(ids[2], leaf.first)


@inlined
def _flatten(
    tree: Tree, ids: Indices, leaf: Leaf, normal: Vectors, margin: Lanes, other: Boxes, out: Record
) -> Mask:
    """Store a leaf's projection. Return its triangles that overlap the other leaf's box."""
    triangles = leaf_triangles(tree.leaves, leaf)
    projected = project_to_2d(triangles, leaf_ids(ids, leaf), normal, margin)
    store_leaf(out.corners, 0, projected.corners)
    store_leaf(out.edges, 0, projected.edges)
    store(out.margin, 0, margin)
    out.first, out.size = leaf.first, leaf.size
    return filled_lanes(leaf) & ~boxes_separated(bounds_of(triangles), other)
