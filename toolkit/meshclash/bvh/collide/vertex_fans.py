"""Parting the faces of great fans, whose boxes all meet at the hub.

A child whose faces all have one corner, its hub, gets a box round the directions that lead from
the hub into them. Two such children meet at a hub alone if a plane through both hubs parts their
directions.
"""

import math

import numpy as np

from meshclash.bvh.layout import (
    NODE_WORDS,
    ROOT,
    Leaf,
    Tree,
    child_ref_at,
    face_corners,
    leaf_at,
    open_tree,
    vertex_at,
)
from meshclash.geometry.triangle_triangle import rotated
from meshclash.kernel.arrays import Floats, Indices, Ints, Record, Records
from meshclash.kernel.jit import compiled, inlined, kernel
from meshclash.kernel.lanes import WIDTH
from meshclash.kernel.vectors import (
    Vec3,
    absolute,
    add,
    along,
    dot,
    highest,
    load3,
    lowest,
    store3,
    sub,
    unit,
)

# Fans are (nodes, WIDTH) of these. The box is round the unit vectors along the edges at the hub.
FAN = np.dtype([("hub", np.int64), ("directions", np.float64, (2, 3))], align=True)

_NO_HUB = -1
_SAMPLE_STEP = 16
_GREAT = 512  # faces at one vertex; with fewer, trying every pair is quick enough
_MARGIN = 2.0**-40  # far above the rounding of unit vectors


def find_fans(handle: Records, labels: Indices) -> Records:
    """Empty for the usual mesh, which has no great fan."""
    sample = labels[:, :-WIDTH:_SAMPLE_STEP].reshape(-1)
    if np.bincount(sample).max(initial=0) * _SAMPLE_STEP < _GREAT:
        return np.empty((0, WIDTH), FAN)
    fans = np.empty((handle["node_count"][0], WIDTH), FAN)
    fans["hub"], fans["directions"] = _NO_HUB, [[math.inf], [-math.inf]]
    _describe(handle, labels, np.bincount(labels.reshape(-1)), fans)
    return fans


@inlined
def fanned_apart(fans: Records, vertices: Floats, place_a: int, place_b: int) -> bool:
    a = fans[place_a // NODE_WORDS, place_a % NODE_WORDS]
    b = fans[place_b // NODE_WORDS, place_b % NODE_WORDS]
    if a.hub == _NO_HUB or b.hub == _NO_HUB or place_a == place_b:
        return False
    line = unit(sub(vertex_at(vertices, b.hub), vertex_at(vertices, a.hub)))
    # The plane leans a little, so that rounding cannot put either hub on the wrong side.
    normal = along(sub(_bearing(a, line), _bearing(b, line)), line, -_MARGIN)
    (middle_a, reach_a), (middle_b, reach_b) = _heights(a, normal), _heights(b, normal)
    leans = dot(normal, line) <= -0.5 * _MARGIN * dot(line, line)
    return leans and middle_a > reach_a and middle_b < -reach_b


@compiled
def _bearing(fan: Record, line: Vec3) -> Vec3:
    """The middle direction, as seen along a line."""
    middle = add(load3(fan.directions, 0), load3(fan.directions, 1))
    return unit(along(middle, line, -dot(middle, line)))


@compiled
def _heights(fan: Record, normal: Vec3) -> tuple[float, float]:
    """Twice the middle and twice the reach of the directions' box along a normal."""
    low, high = load3(fan.directions, 0), load3(fan.directions, 1)
    return dot(add(low, high), normal), dot(sub(high, low), absolute(normal))


@kernel
def _describe(handles: Records, labels: Indices, valences: Ints, fans: Records) -> None:
    """From the last node back, since children come after their parents."""
    tree = open_tree(handles[0])
    for node in range(len(fans) - 1, ROOT - 1, -1):
        for child in range(WIDTH):
            link = child_ref_at(tree.child_refs, node * NODE_WORDS + child)
            if link < 0:
                _describe_leaf(fans[node, child], tree, labels, valences, leaf_at(link))
            elif link > 0:
                _describe_node(fans[node, child], tree, fans[link], link)


@compiled
def _describe_leaf(fan: Record, tree: Tree, labels: Indices, valences: Ints, leaf: Leaf) -> None:
    hub = labels[0, leaf.first]
    for corner in (1, 2):
        if valences[labels[corner, leaf.first]] > valences[hub]:
            hub = labels[corner, leaf.first]
    for slot in range(leaf.first, leaf.first + leaf.size):
        corner = 0 if labels[0, slot] == hub else 1 if labels[1, slot] == hub else 2
        if labels[corner, slot] != hub:
            return
        apex, b, c = rotated(face_corners(tree.vertices, tree.faces, tree.order[slot]), corner)
        p, q = unit(sub(b, apex)), unit(sub(c, apex))
        _widen(fan, lowest(p, q), highest(p, q), _MARGIN)
    fan.hub = hub


@compiled
def _describe_node(fan: Record, tree: Tree, children: Records, node: int) -> None:
    for child in range(WIDTH):
        if child_ref_at(tree.child_refs, node * NODE_WORDS + child):
            if children[child].hub != children[0].hub:
                return
            _widen(
                fan, load3(children[child].directions, 0), load3(children[child].directions, 1), 0.0
            )
    fan.hub = children[0].hub


@compiled
def _widen(fan: Record, low: Vec3, high: Vec3, margin: float) -> None:
    margins = margin, margin, margin
    store3(fan.directions, 0, lowest(load3(fan.directions, 0), sub(low, margins)))
    store3(fan.directions, 1, highest(load3(fan.directions, 1), add(high, margins)))
