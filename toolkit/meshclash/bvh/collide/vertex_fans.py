"""Cull the face pairs of large vertex fans in the self-intersection search.

Where many triangles share one vertex, as at a cone's tip, all their boxes overlap, and the search
would take quadratic time. We cull those pairs by the directions in which they leave the vertex.

A child of a node is a *fan* if all faces under it share one vertex, its *hub*. It gets a box around
the unit vectors along its edges from the hub, so its faces lie in the cone that this box spans.
Two fans are separated if all directions of the first point up along some normal, all those of the
second point down, and the first hub is not below the second. They can then share only a hub.

The test is in float64, in the mesh's own coordinates. `margins/collide.py` derives its margins.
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
from meshclash.bvh.margins.collide import FAN_DIRECTION_ERROR, HUB_ORDER_ERROR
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
    rotated,
    store3,
    sub,
    unit,
)

# There is one record for each child of each node. `directions` is the box's minimum and maximum.
FAN = np.dtype([("hub", np.int64), ("directions", np.float64, (2, 3))], align=True)

_NO_HUB = -1
_MIN_VALENCE = 512  # with fewer faces at every vertex, testing all their pairs is quick enough
_SAMPLE_STEP = 16  # the valences are first estimated from one face in this many

# The normal is tilted toward the first hub by this much, far more than its own rounding, so that
# the order of the hubs can be proved. The tilt affects only how often the test succeeds.
_TILT = 2.0**-40


def find_fans(handle: Records, ids: Indices) -> Records:
    """Return a (nodes, WIDTH) array of `FAN`, or an empty one if no vertex has a high valence."""
    sample = ids[:, :-WIDTH:_SAMPLE_STEP].reshape(-1)
    if np.bincount(sample).max(initial=0) * _SAMPLE_STEP < _MIN_VALENCE:
        return np.empty((0, WIDTH), FAN)
    fans = np.empty((handle["node_count"][0], WIDTH), FAN)
    fans["hub"], fans["directions"] = _NO_HUB, [[math.inf], [-math.inf]]
    _fit_fans(handle, ids, np.bincount(ids.reshape(-1)), fans)
    return fans


@inlined
def fans_separated(fans: Records, vertices: Floats, offset_a: int, offset_b: int) -> bool:
    """Test whether two children are fans that have no point in common, except a shared hub."""
    a = fans[offset_a // NODE_WORDS, offset_a % NODE_WORDS]
    b = fans[offset_b // NODE_WORDS, offset_b % NODE_WORDS]
    if a.hub == _NO_HUB or b.hub == _NO_HUB or offset_a == offset_b:
        return False
    line = unit(sub(vertex_at(vertices, b.hub), vertex_at(vertices, a.hub)))  # zero for one hub
    normal = along(sub(_mean_direction(a, line), _mean_direction(b, line)), line, -_TILT)
    (centre_a, radius_a), (centre_b, radius_b) = _project(a, normal), _project(b, normal)
    hubs_in_order = dot(normal, line) <= -HUB_ORDER_ERROR * dot(line, line)
    return hubs_in_order and centre_a > radius_a and centre_b < -radius_b


@compiled
def _mean_direction(fan: Record, line: Vec3) -> Vec3:
    """Return the centre of a fan's directions, made perpendicular to `line` and normalised."""
    centre = add(load3(fan.directions, 0), load3(fan.directions, 1))
    return unit(along(centre, line, -dot(centre, line)))


@compiled
def _project(fan: Record, normal: Vec3) -> tuple[float, float]:
    """Return twice the centre and twice the radius of the direction box's projection."""
    low, high = load3(fan.directions, 0), load3(fan.directions, 1)
    return dot(add(low, high), normal), dot(sub(high, low), absolute(normal))


@kernel
def _fit_fans(handles: Records, ids: Indices, valences: Ints, fans: Records) -> None:
    """Fill `fans` bottom up. A node always comes after its parent in memory."""
    tree = open_tree(handles[0])
    for node in range(len(fans) - 1, ROOT - 1, -1):
        for child in range(WIDTH):
            ref = child_ref_at(tree.child_refs, node * NODE_WORDS + child)
            if ref < 0:
                _fit_leaf(fans[node, child], tree, ids, valences, leaf_at(ref))
            elif ref > 0:
                _fit_node(fans[node, child], tree, fans[ref], ref)


@compiled
def _fit_leaf(fan: Record, tree: Tree, ids: Indices, valences: Ints, leaf: Leaf) -> None:
    """Make the leaf a fan if all its faces have the first face's vertex of highest valence."""
    hub = ids[0, leaf.first]
    for corner in (1, 2):
        if valences[ids[corner, leaf.first]] > valences[hub]:
            hub = ids[corner, leaf.first]
    for primitive in range(leaf.first, leaf.first + leaf.size):
        corner = 0 if ids[0, primitive] == hub else 1 if ids[1, primitive] == hub else 2
        if ids[corner, primitive] != hub:
            return
        apex, b, c = rotated(face_corners(tree.vertices, tree.faces, tree.order[primitive]), corner)
        p, q = unit(sub(b, apex)), unit(sub(c, apex))
        _include(fan, lowest(p, q), highest(p, q), FAN_DIRECTION_ERROR)
    fan.hub = hub


@compiled
def _fit_node(fan: Record, tree: Tree, children: Records, node: int) -> None:
    """Make the node a fan if all its children are fans with one hub."""
    for child in range(WIDTH):
        if child_ref_at(tree.child_refs, node * NODE_WORDS + child):
            if children[child].hub != children[0].hub:
                return
            box = children[child].directions
            _include(fan, load3(box, 0), load3(box, 1), 0.0)
    fan.hub = children[0].hub


@compiled
def _include(fan: Record, low: Vec3, high: Vec3, margin: float) -> None:
    """Grow a fan's direction box to hold another box, padded by `margin`."""
    padding = margin, margin, margin
    store3(fan.directions, 0, lowest(load3(fan.directions, 0), sub(low, padding)))
    store3(fan.directions, 1, highest(load3(fan.directions, 1), add(high, padding)))
