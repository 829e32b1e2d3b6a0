"""Seed the search from the faces of one body that may lie in the other body's region.

For an overlap, these are the faces inside the other part. A depth-first traversal of the body's BVH
finds them. It skips each node whose bounding sphere is wholly outside the other's region. Where a
node is small compared with the best ball so far, one face stands for all the faces under it.
"""

import numpy as np

from meshclash.bvh.layout import (
    CHILD_REFS,
    MAX_DEPTH,
    NODE_WORDS,
    ROOT_OFFSET,
    Tree,
    box_at,
    child_boxes,
    child_ref_at,
    leaf_at,
    open_tree,
)
from meshclash.bvh.relative_transform import (
    RELATIVE_TRANSFORM,
    init_relative_transform,
    separated_in_target,
)
from meshclash.kernel.jit import compiled, inlined, out_of_line
from meshclash.kernel.lane_vectors import Vectors
from meshclash.kernel.lanes import WIDTH, append, lane, lane_numbers, load
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import Pose, map_point, map_vector
from meshclash.kernel.vectors import Vec3, add, greater, length, scaled, sub
from meshclash.scene.clash.depth.ascent import Search
from meshclash.scene.clash.depth.bodies import Body, has_face_within, transform_of
from meshclash.scene.clash.depth.regions import (
    INSIDE,
    ON,
    has_holes,
    in_region,
    needs_inside_test,
    winding_magnitude,
)
from meshclash.scene.clash.depth.seeds import can_stop, seed_face

_STACK_ENTRIES = WIDTH * (MAX_DEPTH + 2)  # each level of the BVH pushes at most WIDTH children

# A sphere counts as clear of an open mesh's holes if the winding number at its centre is this close
# to 0 or 1. By the estimate in `holes.py`, at most 4% of its radius then crosses a hole.
_WINDING_TOLERANCE = 0.02

# A node is small if its radius is under this share of the best radius. Seeds that are so close
# together lead to the same local maximum. With the region ON an ascent cannot leave its face, so
# the node's size is lost from the result, and the share is lower. Both values are heuristics.
_SMALL_NODE, _SMALL_NODE_ON_FACE = 0.3, 0.02


@out_of_line
def seed_surface(search: Search, body_index: int) -> None:
    """Call `seed_face` on the faces of one body that may be in the other's region."""
    body, other = search.bodies[body_index], search.bodies[1 - body_index]
    tree, relative = open_tree(body.boundary), stack_array(1, RELATIVE_TRANSFORM)
    transform = transform_of(body)
    init_relative_transform(relative[0], transform, transform_of(other))
    other_box = box_at(open_tree(other.boundary).nodes, ROOT_OFFSET)
    small_node = _SMALL_NODE_ON_FACE if body.region == ON else _SMALL_NODE
    stack, top = stack_array(_STACK_ENTRIES, np.int32), 1  # of child offsets; see `bvh/layout.py`
    stack[0] = ROOT_OFFSET
    while top and not can_stop(search):
        top -= 1
        child_ref = child_ref_at(tree.child_refs, stack[top])
        centre, radius = _bounding_sphere(tree, transform.to_world, stack[top])
        if _is_outside_region(other, centre, radius):
            continue
        if radius < small_node * search.state.radius:
            seed_face(search, body_index, _any_face(tree, child_ref))
        elif child_ref < 0:  # a leaf
            leaf = leaf_at(child_ref)
            for index in range(leaf.first, leaf.first + leaf.size):
                seed_face(search, body_index, tree.order[index])
        else:
            wanted = load(tree.child_refs, child_ref * NODE_WORDS + CHILD_REFS) != 0
            if other.region == INSIDE:  # then only children that overlap the other's box matter
                boxes = child_boxes(tree.nodes, child_ref)
                wanted &= ~separated_in_target(relative[0], boxes, other_box)
            top = append(stack, top, child_ref * NODE_WORDS + lane_numbers(), wanted)


@inlined
def _is_outside_region(body: Body, centre: Vec3, radius: float) -> bool:
    """Return True if a sphere is wholly outside the body's region, and False if it may not be.

    A sphere that touches no face and crosses no hole is on the same side as its centre.
    """
    if not needs_inside_test(body) or has_face_within(body, centre, radius):
        return False
    if not has_holes(body):
        return not in_region(body, centre)
    number = winding_magnitude(body, centre)
    if body.region == INSIDE:
        return number < _WINDING_TOLERANCE
    return number > 1.0 - _WINDING_TOLERANCE


@inlined
def _bounding_sphere(tree: Tree, to_world: Pose, offset: int) -> tuple[Vec3, float]:
    """Return the centre and radius of a world-space sphere round the box at a child offset."""
    lows, highs = box_at(tree.nodes, offset)
    low, high = _first_lane(lows), _first_lane(highs)
    x, y, z = scaled(sub(high, low), 0.5)
    radius = 0.0
    # The pose may shear the box, so any of its four diagonals can be the longest.
    for diagonal in (x, y, z), (-x, y, z), (x, -y, z), (x, y, -z):
        radius = greater(radius, length(map_vector(to_world, diagonal)))
    return map_point(to_world, scaled(add(low, high), 0.5)), radius


@compiled
def _first_lane(points: Vectors) -> Vec3:
    x, y, z = points
    return np.float64(lane(x, 0)), np.float64(lane(y, 0)), np.float64(lane(z, 0))


@inlined
def _any_face(tree: Tree, child_ref: int) -> int:
    """Return one face from under a child reference, by following the first children."""
    while child_ref > 0:
        child_ref = child_ref_at(tree.child_refs, child_ref * NODE_WORDS)
    return int(tree.order[leaf_at(child_ref).first])
