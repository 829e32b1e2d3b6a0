"""The memory layout of the BVH: eight children to a node and up to eight faces to a leaf.

Nodes and leaves are stored as structures of arrays, so one SIMD instruction works on all eight.
They hold float32 coordinates in the tree's *local space*, `(vertex - centre) * scale`, which is
within [-1, 1]. Queries use these only to discard faces. The faces that remain are tested in
float64, on the mesh's own vertices.

A node is eight rows of eight 32-bit words, with one lane for each child:

    min x, max x, min y, max y, min z, max z, child refs, sizes

A child's box is thus stored in its parent. A *child offset* names one child. It is the index of its
word in the first row, `node * NODE_WORDS + lane`. The root is node 1. It has no parent, so node 0
exists only to hold the root's box and ref, at `ROOT_OFFSET`.

A *child ref* is 0 for no child, positive for the index of a node, and negative for a leaf. A leaf's
ref encodes its size and its first *primitive index*. Primitive indices number the faces in the
order of the leaves, and `Tree.order` maps them to the mesh's face indices.

A leaf is nine rows of `size` floats, one row for each coordinate of each corner. The rows have no
padding, so a load of eight lanes finds unrelated finite numbers in the lanes past `size`.
"""

from typing import NamedTuple

import numpy as np

from meshclash.kernel.arrays import Floats, Indices, Record, Singles
from meshclash.kernel.instructions import prefetch, unsigned
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Triangles, Vectors
from meshclash.kernel.lanes import WIDTH, Lanes, Mask, lane_numbers, load, splat, store
from meshclash.kernel.memory import CACHE_LINE, array_at
from meshclash.kernel.vectors import Triangle, Vec3, scaled, sub

NODE_WORDS = 8 * WIDTH
AXIS_WORDS = 2 * WIDTH  # the lower bounds along one axis, then the upper
UPPER = WIDTH
CHILD_REFS = 6 * WIDTH
# A child's size is the sum of its extents along x, y and z, or -1 for a leaf. A traversal of two
# trees descends into the child with the larger size.
SIZES = 7 * WIDTH

NO_CHILD = 0  # a child ref
ROOT = 1
ROOT_OFFSET = 0
FACE_WORDS = 9
ORIENTED_WORDS = 12 * WIDTH  # the oriented boxes of a node's children

MAX_FACES = 1 << 27  # so that child offsets and child refs fit in an int32
MAX_DEPTH = 48
LEAF_WORDS = WIDTH * FACE_WORDS  # the size of a full leaf
LINE_WORDS = CACHE_LINE // 4  # the size of a cache line
STACK_SIZE = WIDTH * (MAX_DEPTH + 1)  # for a depth-first traversal that stores eight lanes at once
F32_ROUNDOFF = 2.0**-24  # the largest relative error of one rounding to float32

# A handle holds the addresses and sizes of a tree's arrays, so a kernel can take an array of trees.
HANDLE = np.dtype(
    [
        *((address, np.int64) for address in ("nodes", "leaves", "order", "vertices", "faces")),
        ("oriented_boxes", np.int64),  # an address too, or 0 if the tree has none
        *((count, np.int64) for count in ("node_count", "face_count", "vertex_count", "depth")),
        ("centre", np.float64, 3),
        ("scale", np.float64),
    ],
    align=True,
)


class LocalSpace(NamedTuple):
    centre: Vec3
    scale: float  # a power of two


class Tree(NamedTuple):
    nodes: Singles
    child_refs: Indices  # the same memory as `nodes`
    leaves: Singles
    order: Indices  # the face index for each primitive index
    vertices: Floats
    faces: Indices
    space: LocalSpace
    oriented_boxes: Singles  # empty unless the faces are long slivers (`oriented/`)


class Leaf(NamedTuple):
    first: int  # a primitive index
    size: int


@inlined
def open_tree(handle: Record) -> Tree:
    """Return the arrays behind a handle. The compiler removes those that the caller doesn't use."""
    words, count = (handle.node_count * NODE_WORDS,), handle.face_count
    oriented_nodes = handle.node_count * (handle.oriented_boxes != 0)
    return Tree(
        array_at(handle.nodes, words, np.float32),
        array_at(handle.nodes, words, np.int32),
        array_at(handle.leaves, (count * FACE_WORDS + WIDTH,), np.float32),
        array_at(handle.order, (count + WIDTH,), np.int32),
        array_at(handle.vertices, (handle.vertex_count, 3), np.float64),
        array_at(handle.faces, (count, 3), np.int32),
        LocalSpace((handle.centre[0], handle.centre[1], handle.centre[2]), handle.scale),
        array_at(handle.oriented_boxes, (oriented_nodes * ORIENTED_WORDS,), np.float32),
    )


@inlined
def to_local(space: LocalSpace, point: Vec3) -> Vec3:
    """Map a point to local space. Both steps are monotonic, so boxes that overlap still do."""
    return scaled(sub(point, space.centre), space.scale)


@inlined
def vertex_at(vertices: Floats, index: int) -> Vec3:
    row = unsigned(index)
    return vertices[row, 0], vertices[row, 1], vertices[row, 2]


@inlined
def face_vertices(faces: Indices, face: int) -> tuple[int, int, int]:
    row = unsigned(face)
    return faces[row, 0], faces[row, 1], faces[row, 2]


@inlined
def face_corners(vertices: Floats, faces: Indices, face: int) -> Triangle:
    row = unsigned(face)
    return (
        vertex_at(vertices, faces[row, 0]),
        vertex_at(vertices, faces[row, 1]),
        vertex_at(vertices, faces[row, 2]),
    )


@inlined
def prefetch_corners(tree: Tree, face: int) -> None:
    for corner in range(3):
        x = 3 * tree.faces[unsigned(face), corner]
        prefetch(tree.vertices, x)
        prefetch(tree.vertices, x + 2)  # one vertex in four lies across two cache lines


@inlined
def child_ref_at(child_refs: Indices, offset: int) -> int:
    return int(child_refs[unsigned(offset + CHILD_REFS)])


@inlined
def child_refs_of(tree: Tree, node: int) -> Lanes:
    return load(tree.child_refs, node * NODE_WORDS + CHILD_REFS)


@inlined
def leaf_ref(leaf: Leaf) -> int:
    return ~(leaf.first * WIDTH + leaf.size - 1)


@inlined
def leaf_at(ref: int) -> Leaf:
    code = ~ref
    return Leaf(code >> 3, (code & 7) + 1)


@inlined
def leaf_at_offset(tree: Tree, offset: int) -> Leaf:
    return leaf_at(child_ref_at(tree.child_refs, offset))


@inlined
def child_boxes(nodes: Singles, node: int) -> tuple[Vectors, Vectors]:
    """Return the children's minima and maxima. An empty lane has an inverted, infinite box."""
    x = node * NODE_WORDS
    y, z = x + AXIS_WORDS, x + 2 * AXIS_WORDS
    low = load(nodes, x), load(nodes, y), load(nodes, z)
    return low, (load(nodes, x + UPPER), load(nodes, y + UPPER), load(nodes, z + UPPER))


@inlined
def box_at(nodes: Singles, offset: int) -> tuple[Vectors, Vectors]:
    """Return one child's minimum and maximum, repeated in every lane."""
    return _splat_vector(nodes, offset, AXIS_WORDS), _splat_vector(
        nodes, offset + UPPER, AXIS_WORDS
    )


@inlined
def filled_lanes(leaf: Leaf) -> Mask:
    return lane_numbers() < leaf.size


@inlined
def row_start(leaf: Leaf, corner: int, axis: int) -> int:
    """Return the index in `Tree.leaves` of the row for one coordinate of one corner."""
    return FACE_WORDS * leaf.first + (3 * corner + axis) * leaf.size


@inlined
def leaf_triangles(leaves: Singles, leaf: Leaf) -> Triangles:
    return _corners(leaves, leaf, 0), _corners(leaves, leaf, 1), _corners(leaves, leaf, 2)


@inlined
def leaf_triangle(leaves: Singles, leaf: Leaf, index: int) -> Triangles:
    """Return one of a leaf's triangles, repeated in every lane."""
    return (
        _splat_vector(leaves, row_start(leaf, 0, 0) + index, leaf.size),
        _splat_vector(leaves, row_start(leaf, 1, 0) + index, leaf.size),
        _splat_vector(leaves, row_start(leaf, 2, 0) + index, leaf.size),
    )


@inlined
def store_leaf(leaves: Singles, first: int, triangles: Triangles) -> None:
    """Write eight triangles as a full leaf."""
    for corner, (x, y, z) in ((0, triangles[0]), (1, triangles[1]), (2, triangles[2])):
        row = row_start(Leaf(first, WIDTH), corner, 0)
        store(leaves, row, x)
        store(leaves, row + WIDTH, y)
        store(leaves, row + 2 * WIDTH, z)


@inlined
def _corners(leaves: Singles, leaf: Leaf, corner: int) -> Vectors:
    x = row_start(leaf, corner, 0)
    return load(leaves, x), load(leaves, x + leaf.size), load(leaves, x + 2 * leaf.size)


@inlined
def _splat_vector(words: Singles, x: int, step: int) -> Vectors:
    y, z = x + step, x + 2 * step
    return splat(words[unsigned(x)]), splat(words[unsigned(y)]), splat(words[unsigned(z)])
