"""`Mesh.bvh`: the owner of a BVH's arrays, with methods to inspect and draw it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from meshclash.bvh.build.bounds import choose_local_space
from meshclash.bvh.build.parallel import build
from meshclash.bvh.distance.oriented_slabs import build_slabs
from meshclash.bvh.layout import CHILD_REFS, F32_ROUNDOFF, ROOT, ROOT_OFFSET
from meshclash.bvh.margins.ray import TRAVERSAL_ERROR
from meshclash.bvh.oriented.fitting import attach_oriented_boxes
from meshclash.bvh.ray.exact_hits import FIRST
from meshclash.bvh.ray.queries import as_rays, first_hits
from meshclash.bvh.ray.upright import Target, Upright, build_upright
from meshclash.bvh.refit import corners_in_order, cost, refit
from meshclash.bvh.validate import validate
from meshclash.errors import ArgumentError
from meshclash.geometry.ray_hits import T_ERROR
from meshclash.kernel.arrays import Bools, Floats, Indices, Ints, Singles
from meshclash.kernel.lanes import WIDTH
from meshclash.kernel.lazy import lazy

# A refitted tree is built anew when a ray would enter this many times the boxes that it first did.
_MAX_COST_GROWTH = 1.5
# A face takes about as long to build as an upright tree saves on two rays.
_RAYS_PER_FACE = 2
_MIN_RAYS = 1 << 15
_MIN_BATCH = 256  # a pick never waits for that build


@dataclass(frozen=True)
class BVHStatistics:
    faces: int
    nodes: int
    leaves: int
    depth: int
    bytes: int


class BVH:
    """A mesh's bounding volume hierarchy, with up to eight children to a node and eight faces to a
    leaf.

    Its methods return boxes as (n, 2, 3) minima and maxima in the mesh's coordinates, rounded
    outward.
    """

    _rays_cast = 0

    def __init__(self, vertices: Floats, faces: Indices, bounds: Floats) -> None:
        self._space = choose_local_space(vertices, faces, bounds)
        self._storage = build(vertices, faces, self._space)
        self._handle = self._storage.handle
        self._oriented_boxes = attach_oriented_boxes(self._storage)

    def __repr__(self) -> str:
        return f"<BVH: {len(self._storage.faces)} faces, depth {self.depth}>"

    @property
    def depth(self) -> int:
        """The depth of the deepest leaf. The root is at depth 0."""
        return int(self._handle["depth"][0])

    @property
    def statistics(self) -> BVHStatistics:
        storage = self._storage
        size = storage.nodes.nbytes + storage.leaves.nbytes + storage.order.nbytes
        size += 0 if self._oriented_boxes is None else self._oriented_boxes.nbytes
        leaves = int(np.count_nonzero(self._child_refs() < 0))
        return BVHStatistics(
            len(storage.faces), len(storage.nodes) - ROOT, leaves, self.depth, size
        )

    def boxes(self, depth: int) -> Floats:
        """Return the boxes at a depth and the leaves above it, which together cover the mesh."""
        if not isinstance(depth, Integral) or depth < 0:
            raise ArgumentError(f"depth must be a whole number, 0 or more, not {depth!r}")
        children = self._root()
        for _ in range(min(depth, self.depth)):
            leaves = children[self._child_refs()[children] < 0]
            children = np.concatenate([leaves, self._children_of(children)])
        return self._bounds(children)

    def visited(self, origin: ArrayLike, direction: ArrayLike) -> Floats:
        """Return the boxes that one ray enters on its way to its first hit, from the root down."""
        shape, rays = as_rays(origin, direction, math.inf)
        if shape:
            raise ArgumentError(f"origin and direction must have shape (3,), not {(*shape, 3)}")
        far = first_hits(self._as_target, rays, 1, FIRST)["t"][0] * (1.0 + T_ERROR)
        levels = self._entered_boxes(rays.origins[0], rays.directions[0], far)
        return np.concatenate([np.empty((0, 2, 3)), *levels])

    def validate(self) -> None:
        """Check every child ref, box and leaf, and raise a `MeshclashError` if one is wrong."""
        validate(self._storage, self._space)

    def _refitted(self, vertices: Floats, bounds: Floats) -> "BVH":
        """Return a tree for moved vertices: this one refitted, or a new one if that is slow."""
        faces, tree = self._storage.faces, object.__new__(BVH)
        if not len(faces):
            return BVH(vertices, faces, bounds)
        tree._space = choose_local_space(vertices, faces, bounds)
        tree._storage = refit(self._storage, self._corners, vertices, tree._space)
        tree._handle = tree._storage.handle
        tree._oriented_boxes = attach_oriented_boxes(tree._storage)
        vars(tree).update(_corners=self._corners, _cost_as_built=self._cost_as_built)
        is_fast = cost(tree._handle) <= _MAX_COST_GROWTH * self._cost_as_built
        return tree if is_fast else BVH(vertices, faces, bounds)

    def _target_for(self, ray_count: int) -> Target:
        """Return the tree to cast rays at: an upright one, once enough rays repay building it."""
        if ray_count < _MIN_BATCH:
            return self._as_target
        self._rays_cast += ray_count
        is_many = self._rays_cast >= max(_MIN_RAYS, _RAYS_PER_FACE * len(self._storage.faces))
        is_slow = self._oriented_boxes is not None  # its boxes overlap, so each ray enters many
        return self._upright.target if (is_many or is_slow) and self._upright else self._as_target

    @lazy
    def _as_target(self) -> Target:
        return Target(self._handle)

    @lazy
    def _upright(self) -> Upright | None:
        return build_upright(self._storage)

    @lazy
    def _corners(self) -> Indices:
        return corners_in_order(self._storage)

    @lazy
    def _cost_as_built(self) -> float:
        return cost(self._handle)

    @lazy
    def _slabs(self) -> Singles:
        """The oriented slabs that the mesh-mesh distance search prunes by."""
        return build_slabs(self._handle)

    def _entered_boxes(self, origin: Floats, direction: Floats, far: float) -> Iterator[Floats]:
        """Yield the boxes that a ray enters, level by level, with the traversal's own margin."""
        children = self._root()
        margin = np.array([[-TRAVERSAL_ERROR], [TRAVERSAL_ERROR]]) / self._space.scale
        while len(children):
            bounds = self._bounds(children)
            with np.errstate(all="ignore"):
                crossings = (bounds + margin - origin) / direction
            entry = crossings.min(axis=1).max(axis=1, initial=0.0)
            entered = (entry <= crossings.max(axis=1).min(axis=1, initial=far)) & direction.any()
            yield bounds[entered]
            children = self._children_of(children[entered])

    # The methods below number a child `node * WIDTH + lane`.

    def _root(self) -> Ints:
        return np.array([ROOT_OFFSET] if len(self._storage.faces) else [], np.int64)

    def _child_refs(self) -> Indices:
        return self._storage.nodes.view(np.int32)[:, CHILD_REFS : CHILD_REFS + WIDTH].reshape(-1)

    def _children_of(self, children: Ints) -> Ints:
        refs = self._child_refs()
        nodes = refs[children][refs[children] > 0].astype(np.int64)
        lanes: Ints = (nodes[:, None] * WIDTH + np.arange(WIDTH)).reshape(-1)
        used: Bools = refs[lanes] != 0
        return lanes[used]

    def _bounds(self, children: Ints) -> Floats:
        planes = self._storage.nodes[:, :CHILD_REFS].reshape(-1, 3, 2, WIDTH)
        corners = planes[children // WIDTH, :, :, children % WIDTH].transpose(0, 2, 1)
        # A stored plane is rounded to nearest, so it may be u / 2 inside the true one.
        widened = corners + np.array([[-F32_ROUNDOFF], [F32_ROUNDOFF]])
        bounds: Floats = widened / self._space.scale + np.array(self._space.centre)
        return bounds
