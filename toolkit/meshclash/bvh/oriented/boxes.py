"""The layout of a BVH's oriented boxes, and the separating axis test on eight pairs at once.

A box is the points `centre + r length + s width + t height`, with r, s and t in [-1, 1]. An affine
map keeps that form, although it may shear the box. A node's boxes are twelve rows of eight
float32s, for those four vectors in the tree's local space, with one lane for each child.
"""

from typing import NamedTuple

from meshclash.bvh.layout import NODE_WORDS, ORIENTED_WORDS, Tree, box_at, child_boxes
from meshclash.bvh.margins.oriented import oriented_margin
from meshclash.bvh.sat_filters import Boxes
from meshclash.kernel.arrays import Singles
from meshclash.kernel.instructions import unsigned
from meshclash.kernel.jit import compiled, inlined
from meshclash.kernel.lane_vectors import Vectors, dots
from meshclash.kernel.lanes import WIDTH, Lanes, Mask, load, splat
from meshclash.kernel.vectors import add, cross, scaled, sub

VECTOR_WORDS = 3 * WIDTH


class OrientedBoxes(NamedTuple):
    centre: Vectors
    length: Vectors  # half of the edge that runs along the faces
    width: Vectors
    height: Vectors  # half of the edge along their normal


@inlined
def either_is_oriented(a: Tree, b: Tree) -> bool:
    return len(a.oriented_boxes) + len(b.oriented_boxes) > 0


@inlined
def first_word(offset: int) -> int:
    """Return where a child offset's box starts: the index of its centre's x."""
    return offset // NODE_WORDS * ORIENTED_WORDS + (offset & (WIDTH - 1))


@inlined
def child_oriented_boxes(tree: Tree, node: int) -> OrientedBoxes:
    """Return the boxes of a node's children. A tree with none gives its axis-aligned ones."""
    if not len(tree.oriented_boxes):
        return _from_corners(child_boxes(tree.nodes, node))
    words, at = tree.oriented_boxes, node * ORIENTED_WORDS
    return OrientedBoxes(
        _load_vector(words, at),
        _load_vector(words, at + VECTOR_WORDS),
        _load_vector(words, at + 2 * VECTOR_WORDS),
        _load_vector(words, at + 3 * VECTOR_WORDS),
    )


@inlined
def oriented_box_at(tree: Tree, offset: int) -> OrientedBoxes:
    """Return one child's box, repeated in every lane."""
    if not len(tree.oriented_boxes):
        return _from_corners(box_at(tree.nodes, offset))
    words, at = tree.oriented_boxes, first_word(offset)
    return OrientedBoxes(
        _splat_vector(words, at),
        _splat_vector(words, at + VECTOR_WORDS),
        _splat_vector(words, at + 2 * VECTOR_WORDS),
        _splat_vector(words, at + 3 * VECTOR_WORDS),
    )


@inlined
def oriented_boxes_separated(a: OrientedBoxes, b: OrientedBoxes, error_bound: Lanes) -> Mask:
    """Test whether two boxes in one space are disjoint. `error_bound` is as in `sat_filters.py`."""
    separated = splat(0) != 0
    for axis in separating_axes(a, b):
        separated |= gap_along(axis, a, b) > oriented_margin(axis, error_bound)
    return separated


@inlined
def separating_axes(a: OrientedBoxes, b: OrientedBoxes) -> tuple[Vectors, ...]:
    """Return the five of the usual fifteen axes that part long boxes: skew, stacked or abreast."""
    return (
        cross(a.length, b.length),
        cross(a.length, a.width),
        cross(b.length, b.width),
        cross(a.length, a.height),
        cross(b.length, b.height),
    )


@inlined
def other_axes(a: OrientedBoxes, b: OrientedBoxes) -> tuple[Vectors, ...]:
    """Return the other ten, which part two stacks of plates that face each other with edges."""
    sides = cross(a.width, a.height), cross(b.width, b.height)
    with_length = cross(a.length, b.width), cross(a.length, b.height)
    return sides + with_length + across_edges(b, a.width) + across_edges(b, a.height)


@inlined
def across_edges(boxes: OrientedBoxes, vector: Vectors) -> tuple[Vectors, ...]:
    return cross(boxes.length, vector), cross(boxes.width, vector), cross(boxes.height, vector)


@compiled
def gap_along(axis: Vectors, a: OrientedBoxes, b: OrientedBoxes) -> Lanes:
    """Return the distance between two boxes' projections, negative if they overlap."""
    return abs(dots(axis, sub(b.centre, a.centre))) - (radius(a, axis) + radius(b, axis))


@compiled
def radius(boxes: OrientedBoxes, axis: Vectors) -> Lanes:
    """Return half the length of each box's projection on an axis."""
    along_length, along_width = abs(dots(axis, boxes.length)), abs(dots(axis, boxes.width))
    return along_length + along_width + abs(dots(axis, boxes.height))


@inlined
def _from_corners(boxes: Boxes) -> OrientedBoxes:
    (low, high), zero = boxes, splat(0.0)
    x, y, z = scaled(sub(high, low), 0.5)
    centre = scaled(add(low, high), 0.5)
    return OrientedBoxes(centre, (x, zero, zero), (zero, y, zero), (zero, zero, z))


@inlined
def _load_vector(words: Singles, x: int) -> Vectors:
    return load(words, x), load(words, x + WIDTH), load(words, x + 2 * WIDTH)


@inlined
def _splat_vector(words: Singles, x: int) -> Vectors:
    y, z = x + WIDTH, x + 2 * WIDTH
    return splat(words[unsigned(x)]), splat(words[unsigned(y)]), splat(words[unsigned(z)])
