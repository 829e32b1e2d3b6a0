"""Inserting, moving and removing leaves, after Catto, "Dynamic BVH", GDC 2019.

Insertion and rotations follow the surface area heuristic (SAH). Catto rotates for area alone, which
lets nested or identical boxes grow a chain. Here a rotation must also keep the heights of siblings
within MAX_SKEW, so the depth is logarithmic for any input. The kernels return the new root.
"""

import math

from meshclash.broadphase.boxes import Box, area, load_box, union
from meshclash.broadphase.nodes import MAX_SKEW, NONE, box_of, is_leaf, set_box, set_leaf
from meshclash.kernel.arrays import Floats, Ints, Records
from meshclash.kernel.jit import compiled, inlined, kernel, out_of_line
from meshclash.kernel.vectors import sub

# Boxes around collinear points have no area, so the cost includes a little of the edge lengths.
_LENGTH_WEIGHT = 2.0**-10


@kernel
def insert_leaves(nodes: Records, root: int, free: Ints, boxes: Floats, first_id: int) -> int:
    """Insert boxes. `free` has two unused nodes for each: its leaf, and the leaf's new parent."""
    for index in range(len(boxes)):
        set_leaf(nodes[free[index, 0]], load_box(boxes, index), first_id + index)
        root = attach_leaf(nodes, root, free[index, 0], free[index, 1])
    return root


@kernel
def move_leaves(nodes: Records, root: int, leaves: Ints, boxes: Floats) -> int:
    for index, leaf in enumerate(leaves):
        root = move_leaf(nodes, root, leaf, load_box(boxes, index))
    return root


@inlined
def move_leaf(nodes: Records, root: int, leaf: int, box: Box) -> int:
    moved = box != box_of(nodes[leaf])
    set_box(nodes[leaf], box)
    if not moved:
        return root
    branch = int(nodes[leaf].parent)
    return attach_leaf(nodes, _detach(nodes, leaf), leaf, branch)


@kernel
def remove_leaf(nodes: Records, leaf: int) -> int:
    """Unlink a leaf and its parent. The caller adds both to the free list."""
    return _detach(nodes, leaf)


@out_of_line
def attach_leaf(nodes: Records, root: int, leaf: int, branch: int) -> int:
    if root == NONE:
        nodes[leaf].parent = NONE
        return leaf
    sibling = _best_sibling(nodes, root, box_of(nodes[leaf]))
    _replace(nodes, nodes[sibling].parent, sibling, branch)
    nodes[branch].left, nodes[branch].right = sibling, leaf
    nodes[branch].height = nodes[sibling].height
    nodes[sibling].parent = nodes[leaf].parent = branch
    return _update_ancestors(nodes, branch)


@out_of_line
def _detach(nodes: Records, leaf: int) -> int:
    branch = nodes[leaf].parent
    if branch == NONE:
        return NONE
    sibling, above = _other_child(nodes, branch, leaf), nodes[branch].parent
    _replace(nodes, above, branch, sibling)
    return sibling if above == NONE else _update_ancestors(nodes, above)


@compiled
def _best_sibling(nodes: Records, root: int, box: Box) -> int:
    """Descend greedily by SAH cost, and return the cheapest sibling on the way that keeps balance.

    Pairing with a node costs the new branch's area, plus the growth of each of its ancestors.
    """
    best, best_cost = root, math.inf
    index, inherited = root, 0.0
    while inherited < best_cost:
        node = nodes[index]
        joined = _cost(union(box_of(node), box))
        if node.height <= MAX_SKEW and inherited + joined <= best_cost:
            best, best_cost = index, inherited + joined
        if is_leaf(node):
            break
        inherited += joined - _cost(box_of(node))
        left_wins = _cost_lower_bound(nodes, node.left, box) <= _cost_lower_bound(
            nodes, node.right, box
        )
        index = node.left if left_wins else node.right
    return best


@inlined
def _cost_lower_bound(nodes: Records, index: int, box: Box) -> tuple[float, float, int]:
    """Return the least cost of pairing at or under a node, then its area and height for ties."""
    own = box_of(nodes[index])
    size, joined = _cost(own), _cost(union(own, box))
    least = joined if is_leaf(nodes[index]) else joined - size + min(size, _cost(box))
    return least, size, nodes[index].height


@inlined
def _cost(box: Box) -> float:
    x, y, z = sub(box.high, box.low)
    return area(box) + _LENGTH_WEIGHT * (x + y + z) ** 2


@out_of_line
def _update_ancestors(nodes: Records, branch: int) -> int:
    """Rotate and refit from a branch up to the root."""
    while True:
        rotate_and_refit(nodes, branch)
        if nodes[branch].parent == NONE:
            return branch
        branch = nodes[branch].parent


@compiled
def rotate_and_refit(nodes: Records, branch: int) -> None:
    """Update a branch after one of its children has changed."""
    _rotate(nodes, branch)
    _refit(nodes, branch)


@compiled
def _rotate(nodes: Records, branch: int) -> None:
    """Swap a child with one of its sibling's children, if that saves area or restores balance.

    The branch's height may change by at most 1 from its value before the edit. Its parent is then
    at most 1 out of balance, and lifting the taller grandchild always corrects that.
    """
    node = nodes[branch]
    balanced = abs(nodes[node.left].height - nodes[node.right].height) <= MAX_SKEW
    best_growth = 0.0 if balanced else math.inf
    sink = rise = NONE
    for child, other in ((node.left, node.right), (node.right, node.left)):
        if is_leaf(nodes[other]):
            continue
        left, right = nodes[other].left, nodes[other].right
        for nephew, stays in ((left, right), (right, left)):
            joined = union(box_of(nodes[child]), box_of(nodes[stays]))
            growth = _cost(joined) - _cost(box_of(nodes[other]))
            if growth < best_growth and _keeps_balance(nodes, branch, child, nephew, stays):
                best_growth, sink, rise = growth, child, nephew
    if sink != NONE:
        lower = nodes[rise].parent
        _replace(nodes, branch, sink, rise)
        _replace(nodes, lower, rise, sink)
        _refit(nodes, lower)


@inlined
def _keeps_balance(nodes: Records, branch: int, sinks: int, rises: int, stays: int) -> bool:
    lower = 1 + max(nodes[sinks].height, nodes[stays].height)
    return bool(
        abs(nodes[sinks].height - nodes[stays].height) <= MAX_SKEW
        and abs(lower - nodes[rises].height) <= MAX_SKEW
        and abs(1 + max(lower, nodes[rises].height) - nodes[branch].height) <= 1
    )


@inlined
def _refit(nodes: Records, branch: int) -> None:
    node = nodes[branch]
    left, right = nodes[node.left], nodes[node.right]
    set_box(node, union(box_of(left), box_of(right)))
    node.height = 1 + max(left.height, right.height)


@inlined
def _replace(nodes: Records, parent: int, old: int, new: int) -> None:
    nodes[new].parent = parent
    if parent == NONE:
        return
    if nodes[parent].left == old:
        nodes[parent].left = new
    else:
        nodes[parent].right = new


@inlined
def _other_child(nodes: Records, branch: int, child: int) -> int:
    return int(nodes[branch].left + nodes[branch].right - child)
