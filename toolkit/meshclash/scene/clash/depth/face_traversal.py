"""A walk over the faces of one body that may lie in the other's region."""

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
from meshclash.bvh.point.closest_point import NO_FACE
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
from meshclash.scene.clash.depth.bodies import Body, nearest_to, placement_of
from meshclash.scene.clash.depth.regions import INSIDE, ON, OUTSIDE, has_holes, holds, wrapping
from meshclash.scene.clash.depth.seeds import is_over, seed_face

_STACK_ENTRIES = WIDTH * (MAX_DEPTH + 2)
_NO_HOLE_NEAR = 0.02  # a winding number this near to a whole one

# Of a patch of faces that is smaller than this share of the best radius, one face will do.
_SPECK, _SPECK_ON_FACE = 0.3, 0.02


@out_of_line
def seed_surface(search: Search, host: int) -> None:
    body, other = search.bodies[host], search.bodies[1 - host]
    tree, maps = open_tree(body.solid.tree), stack_array(1, RELATIVE_TRANSFORM)
    transform = placement_of(body)
    init_relative_transform(maps[0], transform, placement_of(other))
    other_box = box_at(open_tree(other.solid.tree).nodes, ROOT_OFFSET)
    speck = _SPECK_ON_FACE if body.region == ON else _SPECK
    places, top = stack_array(_STACK_ENTRIES, np.int32), 1
    places[0] = ROOT_OFFSET
    while top and not is_over(search):
        top -= 1
        link = child_ref_at(tree.child_refs, places[top])
        centre, radius = _ball_round(tree, transform.to_world, places[top])
        if _is_beside_region(other, centre, radius):
            continue
        if radius < speck * search.progress.radius:
            seed_face(search, host, _any_face(tree, link))
        elif link < 0:
            leaf = leaf_at(link)
            for slot in range(leaf.first, leaf.first + leaf.size):
                seed_face(search, host, tree.order[slot])
        else:
            wanted = load(tree.child_refs, link * NODE_WORDS + CHILD_REFS) != 0
            if other.region == INSIDE:
                wanted &= ~separated_in_target(maps[0], child_boxes(tree.nodes, link), other_box)
            top = append(places, top, link * NODE_WORDS + lane_numbers(), wanted)


@inlined
def _is_beside_region(body: Body, centre: Vec3, radius: float) -> bool:
    """Whether a ball lies wholly out of the body's region."""
    if body.region > OUTSIDE or nearest_to(body, centre, radius).face != NO_FACE:
        return False
    if not has_holes(body):
        return not holds(body, centre)
    number = wrapping(body, centre)
    return number < _NO_HOLE_NEAR if body.region == INSIDE else number > 1.0 - _NO_HOLE_NEAR


@inlined
def _ball_round(tree: Tree, to_world: Pose, place: int) -> tuple[Vec3, float]:
    lows, highs = box_at(tree.nodes, place)
    low, high = _first_of(lows), _first_of(highs)
    x, y, z = scaled(sub(high, low), 0.5)
    radius = 0.0
    for diagonal in (x, y, z), (-x, y, z), (x, -y, z), (x, y, -z):
        radius = greater(radius, length(map_vector(to_world, diagonal)))
    return map_point(to_world, scaled(add(low, high), 0.5)), radius


@compiled
def _first_of(points: Vectors) -> Vec3:
    x, y, z = points
    return np.float64(lane(x, 0)), np.float64(lane(y, 0)), np.float64(lane(z, 0))


@inlined
def _any_face(tree: Tree, link: int) -> int:
    while link > 0:
        link = child_ref_at(tree.child_refs, link * NODE_WORDS)
    return int(tree.order[leaf_at(link).first])
