"""The exact tests on the faces that pass a ray's float32 leaf filter.

Candidates are tested in blocks by `quick_hit`, in float64 with an error bound, on the mesh's own
vertices in world space. A block in which that leaves some undecided goes to `doubled_hit`, and the
few that remain to `exact_hit`. All three are in `geometry/ray_hits.py`. Hits whose rounded t are
too close to order are compared exactly too, so the result does not depend on the traversal.

A *part* is one posed tree of a scene. A cast against a single mesh has only part 0, and no pose.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import (
    Leaf,
    Tree,
    face_corners,
    face_vertices,
    filled_lanes,
    open_tree,
    prefetch_corners,
)
from meshclash.bvh.ray.traversal import MAX_WAVEFRONT, clip_far, load_ray
from meshclash.bvh.transform import map_triangle
from meshclash.geometry.ray_hits import (
    T_ERROR,
    Hit,
    Ray,
    doubled_hit,
    exact_hit,
    hit_order,
    quick_hit,
    shares_hit,
    surely_before,
)
from meshclash.kernel.arrays import Floats, Indices, Record, Records
from meshclash.kernel.columns import (
    COLUMNS,
    load_triangle,
    load_vector,
    store_triangle,
    store_vector,
)
from meshclash.kernel.instructions import choose, lowest_bit, prefetch, unsigned
from meshclash.kernel.jit import inlined, out_of_line
from meshclash.kernel.lanes import WIDTH, Mask, append, load, splat, store
from meshclash.kernel.memory import stack_array
from meshclash.kernel.poses import determinant, load_pose
from meshclash.kernel.vectors import Triangle, load3

HIT = np.dtype(
    [
        ("t", np.float64),
        ("u", np.float64),
        ("v", np.float64),
        ("face", np.int32),
        ("part", np.int32),
        ("ray", np.int32),
        ("front", np.bool_),
        ("edges", np.uint8),
    ],
    align=True,
)

# The modes of a cast: the first hit, the first on a front face, any one hit, or every hit. The
# first three keep a ray's hit in its own row of `hits`. `EVERY` appends hits in no order.
FIRST, FIRST_FRONT, ANY, EVERY = range(4)

MAX_CANDIDATES = MAX_WAVEFRONT * WIDTH + WIDTH

# Pairs of a ray and a triangle with their results, one to a column, so that the test vectorises.
_BLOCK = np.dtype(
    [
        *((name, np.float64, (3, COLUMNS)) for name in ("origin", "direction")),
        ("triangle", np.float64, (9, COLUMNS)),
        *((name, np.float64, COLUMNS) for name in ("t_max", "t", "u", "v")),
        *((name, np.int64, COLUMNS) for name in ("front", "edges")),
    ],
    align=True,
)


class RayBatch(NamedTuple):
    """The inputs of a cast, and the array of `HIT` that it fills."""

    handles: Records  # one tree for each part
    poses: Floats  # one for each handle; empty for a single tree in its mesh's own coordinates
    origins: Floats
    directions: Floats
    limits: Floats  # each ray's t_max
    mode: int
    hits: Records


class Candidates(NamedTuple):
    """Pairs of a member and a face that have passed the leaf filter. A member's are adjacent."""

    members: Indices
    faces: Indices


@inlined
def ray_of(batch: RayBatch, index: int) -> Ray:
    row = unsigned(index)
    return Ray(load3(batch.origins, row), load3(batch.directions, row), batch.limits[row])


@inlined
def clipped_ray(batch: RayBatch, index: int) -> Ray:
    """Return a ray, cut off where any hit would certainly come after its best hit so far."""
    ray, best = ray_of(batch, index), batch.hits[unsigned(index)].t
    return Ray(ray.origin, ray.direction, min(ray.t_max, best * (1.0 + 4 * T_ERROR)))


@inlined
def world_triangle(batch: RayBatch, part: int, face: int) -> Triangle:
    """Return a face's corners under its part's pose."""
    tree = _tree_of_part(batch, part)
    corners = face_corners(tree.vertices, tree.faces, face)
    return map_triangle(load_pose(batch.poses, part), corners) if len(batch.poses) else corners


@inlined
def store_hit(row: Record, hit: Hit, ray: int, part: int, face: int) -> None:
    row.t, row.u, row.v, row.front, row.edges = hit
    row.ray, row.part, row.face = ray, part, face


@inlined
def add_candidates(
    candidates: Candidates, count: int, member: int, tree: Tree, leaf: Leaf, chosen: Mask
) -> int:
    store(candidates.members, count, splat(member))
    faces = load(tree.order, leaf.first)
    return append(candidates.faces, count, faces, filled_lanes(leaf) & chosen)


@inlined
def prefetch_faces(batch: RayBatch, states: Record, candidates: Candidates, count: int) -> None:
    for row in range(count):
        tree = tree_of(batch, states, candidates.members[row])
        prefetch(tree.faces, 3 * candidates.faces[row] + 1)  # the middle of its three indices


@inlined
def confirm_hits(
    batch: RayBatch,
    states: Record,
    world_rays: Record,
    candidates: Candidates,
    count: int,
    found: int,
) -> int:
    """Test the first `count` candidates, and return `found` plus the hits appended."""
    if not states.expects_ties:
        return _test_all(batch, states, world_rays, candidates, count, found)
    # A ray through a vertex has all the faces around it as candidates, and the lowest one wins. So
    # that one is tested first, and its hit may then rule out the others.
    lowest = Candidates(stack_array(MAX_WAVEFRONT, np.int32), stack_array(MAX_WAVEFRONT, np.int32))
    others = Candidates(
        stack_array(MAX_CANDIDATES, np.int32), stack_array(MAX_CANDIDATES, np.int32)
    )
    rays = _separate_lowest(candidates, count, lowest, others)
    for waiting, size in ((lowest, rays), (others, count - rays)):
        kept = _drop_losers(batch, states, waiting, size, candidates)
        _test_all(batch, states, world_rays, candidates, kept, found)
    return found


@inlined
def _separate_lowest(
    candidates: Candidates, count: int, lowest: Candidates, others: Candidates
) -> int:
    """Copy each member's lowest face to one list and its others to another. Count the members."""
    rays, previous, least = 0, -1, 0
    for row in range(count):
        member, face = candidates.members[row], candidates.faces[row]
        _put(others, row - rays, member, max(face, least))  # overwritten if it is a member's first
        least = choose(member == previous, min(face, least), face)
        rays, previous = rays + (member != previous), member
        _put(lowest, rays - 1, member, least)
    return rays


@inlined
def _drop_losers(
    batch: RayBatch, states: Record, candidates: Candidates, count: int, kept: Candidates
) -> int:
    """Copy all but the faces around a vertex at which a lower one was hit. Return their number."""
    size = 0
    for row in range(count):
        member, face = candidates.members[row], candidates.faces[row]
        i = unsigned(member)
        vertex, (a, b, c) = (
            states.hit_vertex[i],
            face_vertices(tree_of(batch, states, member).faces, face),
        )
        _put(kept, size, member, face)
        size += (face < states.hit_face[i]) | ((a != vertex) & (b != vertex) & (c != vertex))
    return size


@inlined
def _put(candidates: Candidates, row: int, member: int, face: int) -> None:
    candidates.members[unsigned(row)], candidates.faces[unsigned(row)] = member, face


@out_of_line
def _test_all(
    batch: RayBatch,
    states: Record,
    world_rays: Record,
    candidates: Candidates,
    count: int,
    found: int,
) -> int:
    """Test in blocks. The next block's vertices are prefetched, so their cache misses overlap."""
    block, (members, faces) = stack_array(1, _BLOCK)[0], candidates
    for row in range(min(count, COLUMNS)):
        prefetch_corners(tree_of(batch, states, members[row]), faces[row])
    for first in range(0, count, COLUMNS):
        size = min(COLUMNS, count - first)
        for column in range(size):
            row = unsigned(first + column)
            later = unsigned(min(first + column + COLUMNS, count - 1))
            prefetch_corners(tree_of(batch, states, members[later]), faces[later])
            i = unsigned(members[row])
            triangle = world_triangle(batch, states.part[i], faces[row])
            _store_pair(block, column, load_ray(world_rays, members[row]), triangle)
        if _test_block(block, size):
            _retest_block(block)
        for column in range(size):
            row = unsigned(first + column)
            found = _report(
                batch, states, world_rays, members[row], faces[row], _resolve(block, column), found
            )
    return found


@inlined
def tree_of(batch: RayBatch, states: Record, member: int) -> Tree:
    return _tree_of_part(batch, states.part[unsigned(member)])


@inlined
def _tree_of_part(batch: RayBatch, part: int) -> Tree:
    """Open a part's tree. In a cast at a single mesh, the compiler drops the look-up of `part`."""
    return open_tree(batch.handles[unsigned(choose(len(batch.poses) > 0, part, 0))])


@inlined
def _store_pair(block: Record, column: int, ray: Ray, triangle: Triangle) -> None:
    store_vector(block.origin, column, ray.origin)
    store_vector(block.direction, column, ray.direction)
    store_triangle(block.triangle, column, triangle)
    block.t_max[unsigned(column)] = ray.t_max


@inlined
def _load_pair(block: Record, column: int) -> tuple[Ray, Triangle]:
    origin, direction = load_vector(block.origin, column), load_vector(block.direction, column)
    ray = Ray(origin, direction, block.t_max[unsigned(column)])
    return ray, load_triangle(block.triangle, column)


@out_of_line
def _test_block(block: Record, size: int) -> bool:
    """Run the float64 test on every column. Return whether it left a t as NaN, or undecided."""
    undecided = False
    for column in range(COLUMNS):
        ray, triangle = _load_pair(block, column)
        hit = quick_hit(ray, triangle)
        _store_result(block, column, hit)
        undecided |= math.isnan(hit.t) & (column < size)
    return undecided


@out_of_line
def _retest_block(block: Record) -> None:
    """Run the double-double test on the undecided columns."""
    for column in range(COLUMNS):
        ray, triangle = _load_pair(block, column)
        hit, known = doubled_hit(ray, triangle), _load_result(block, column)
        _store_result(block, column, choose(math.isnan(known.t), hit, known))


@inlined
def _store_result(block: Record, column: int, hit: Hit) -> None:
    i = unsigned(column)
    block.t[i], block.u[i], block.v[i], block.front[i], block.edges[i] = hit


@inlined
def _load_result(block: Record, column: int) -> Hit:
    i = unsigned(column)
    return Hit(block.t[i], block.u[i], block.v[i], block.front[i] != 0, block.edges[i])


@inlined
def _resolve(block: Record, column: int) -> Hit:
    """Return a column's result, by exact arithmetic if the block's tests could not decide it."""
    hit = _load_result(block, column)
    if math.isnan(hit.t):
        ray, triangle = _load_pair(block, column)
        return exact_hit(ray, triangle)
    return hit


@inlined
def _report(
    batch: RayBatch,
    states: Record,
    world_rays: Record,
    member: int,
    face: int,
    hit: Hit,
    found: int,
) -> int:
    """Store a hit as the mode asks, shorten the ray, and return the new count of appended hits."""
    index, part = states.ray[unsigned(member)], states.part[unsigned(member)]
    if len(batch.poses) and determinant(load_pose(batch.poses, part)) < 0.0:
        # A mirror reverses the order of the corners, but a face's front is still its outside.
        hit = Hit(hit.t, hit.u, hit.v, not hit.front, hit.edges)
    if hit.t == math.inf or (batch.mode == FIRST_FRONT and not hit.front):
        return found
    if batch.mode == EVERY:
        if found < len(batch.hits):
            store_hit(batch.hits[found], hit, index, part, face)
        return found + 1
    best = batch.hits[unsigned(index)]
    if surely_before(hit.t, best.t) or (
        batch.mode != ANY and precedes(batch, hit.t, part, face, best)
    ):
        store_hit(best, hit, index, part, face)
        if hit.edges & (hit.edges - 1):  # on two edges
            _note_vertex(batch, states, member, face, hit.edges)
    # One hit settles the mode `ANY`, and a far limit of -inf ends that ray's traversal.
    clip_far(states, world_rays, member, -math.inf if batch.mode == ANY else best.t)
    return found


@inlined
def _note_vertex(batch: RayBatch, states: Record, member: int, face: int, edges: int) -> None:
    i, faces = unsigned(member), tree_of(batch, states, member).faces
    states.hit_vertex[i] = faces[unsigned(face), unsigned(lowest_bit(~edges))]
    states.hit_face[i], states.expects_ties = face, True


@inlined
def precedes(batch: RayBatch, t: float, part: int, face: int, other: Record) -> bool:
    """Return whether a hit comes before another hit of the same ray.

    At the same point the lower part comes first, and then the lower face.
    """
    if surely_before(other.t, t):
        return False
    order = 0 if _ties_with(batch, part, face, other) else exact_order(batch, t, part, face, other)
    return order < 0 if order else (part, face) < (other.part, other.face)


@inlined
def _ties_with(batch: RayBatch, part: int, face: int, other: Record) -> bool:
    """Return whether a face shares, by its indices, the vertex or edge at which another was hit."""
    faces = _tree_of_part(batch, part).faces
    return part == other.part and shares_hit(
        other.edges, face_vertices(faces, other.face), face_vertices(faces, face)
    )


@out_of_line
def exact_order(batch: RayBatch, t: float, part: int, face: int, other: Record) -> int:
    """Return -1, 0 or 1 as a hit is before, at or after another hit of the same ray."""
    triangle = world_triangle(batch, part, face)
    other_triangle = world_triangle(batch, other.part, other.face)
    if shares_hit(other.edges, other_triangle, triangle):
        return 0
    return hit_order(ray_of(batch, other.ray), t, triangle, other.t, other_triangle)
