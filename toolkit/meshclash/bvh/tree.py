"""The static triangle hierarchy, as a user looks at it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from meshclash.bvh.build.bounds import choose_local_space
from meshclash.bvh.build.parallel import build
from meshclash.bvh.layout import CHILD_REFS, F32_ROUNDOFF, ROOT, ROOT_OFFSET
from meshclash.bvh.ray.exact_hits import FIRST
from meshclash.bvh.ray.queries import as_rays, first_hits
from meshclash.errors import ArgumentError
from meshclash.kernel.arrays import Bools, Floats, Indices, Ints
from meshclash.kernel.lanes import WIDTH


@dataclass(frozen=True)
class BVHStatistics:
    faces: int
    nodes: int
    leaves: int
    depth: int
    bytes: int


class BVH:
    """A mesh's tree, with up to eight children to a node and eight faces to a leaf.

    Its boxes, (n, 2, 3) minima and maxima in the mesh's coordinates, are rounded outward.
    """

    def __init__(self, vertices: Floats, faces: Indices, bounds: Floats) -> None:
        self._space = choose_local_space(vertices, faces, bounds)
        self._storage = build(vertices, faces, self._space)
        self._handle = self._storage.handle

    def __repr__(self) -> str:
        return f"<BVH: {len(self._storage.faces)} faces, depth {self.depth}>"

    @property
    def depth(self) -> int:
        """That of the deepest leaf. The root is at depth 0."""
        return int(self._handle["depth"][0])

    @property
    def statistics(self) -> BVHStatistics:
        storage = self._storage
        size = storage.nodes.nbytes + storage.leaves.nbytes + storage.order.nbytes
        leaves = int(np.count_nonzero(self._links() < 0))
        return BVHStatistics(
            len(storage.faces), len(storage.nodes) - ROOT, leaves, self.depth, size
        )

    def boxes(self, depth: int) -> Floats:
        """The boxes at a depth, with the leaves that end above it: together they cover the mesh."""
        if not isinstance(depth, Integral) or depth < 0:
            raise ArgumentError(f"depth must be a whole number, 0 or more, not {depth!r}")
        children = self._root()
        for _ in range(min(depth, self.depth)):
            leaves = children[self._links()[children] < 0]
            children = np.concatenate([leaves, self._opened(children)])
        return self._bounds(children)

    def visited(self, origin: ArrayLike, direction: ArrayLike) -> Floats:
        """The boxes that one ray enters on its way to its first hit, from the root down."""
        shape, rays = as_rays(origin, direction, math.inf)
        if shape:
            raise ArgumentError(f"origin and direction must have shape (3,), not {(*shape, 3)}")
        reach = first_hits(self._handle, rays, 1, FIRST)["t"][0]
        levels = self._entered(rays.origins[0], rays.directions[0], reach)
        return np.concatenate([np.empty((0, 2, 3)), *levels])

    def _entered(self, origin: Floats, direction: Floats, reach: float) -> Iterator[Floats]:
        children, error_bound = self._root(), 2.0**-20 / self._space.scale
        while len(children):
            bounds = self._bounds(children)
            with np.errstate(all="ignore"):
                crossings = (
                    bounds + np.array([[-error_bound], [error_bound]]) - origin
                ) / direction
            entry = crossings.min(axis=1).max(axis=1, initial=0.0)
            met = (entry <= crossings.max(axis=1).min(axis=1, initial=reach)) & direction.any()
            yield bounds[met]
            children = self._opened(children[met])

    # A child is numbered `node * WIDTH + lane` here.

    def _root(self) -> Ints:
        return np.array([ROOT_OFFSET] if len(self._storage.faces) else [], np.int64)

    def _links(self) -> Indices:
        return self._storage.nodes.view(np.int32)[:, CHILD_REFS : CHILD_REFS + WIDTH].reshape(-1)

    def _opened(self, children: Ints) -> Ints:
        links = self._links()
        nodes = links[children][links[children] > 0].astype(np.int64)
        lanes: Ints = (nodes[:, None] * WIDTH + np.arange(WIDTH)).reshape(-1)
        used: Bools = links[lanes] != 0
        return lanes[used]

    def _bounds(self, children: Ints) -> Floats:
        planes = self._storage.nodes[:, :CHILD_REFS].reshape(-1, 3, 2, WIDTH)
        corners = planes[children // WIDTH, :, :, children % WIDTH].transpose(0, 2, 1)
        widened = corners + np.array([[-F32_ROUNDOFF], [F32_ROUNDOFF]])
        bounds: Floats = widened / self._space.scale + np.array(self._space.centre)
        return bounds
