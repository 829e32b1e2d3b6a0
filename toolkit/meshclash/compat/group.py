"""A manager's objects in a dynamic AABB tree, and the searches on two such groups."""

import itertools
import sys
import threading
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from meshclash.broadphase.edit import remove_leaf
from meshclash.broadphase.nodes import NODE, NONE, resized
from meshclash.bvh.distance.mesh_mesh import DISTANCE_ROW
from meshclash.compat.data import DistanceData, Names
from meshclash.compat.objects import CollisionObject, Geometry, are_nested, overlap_of
from meshclash.compat.records import BAD_POSE, place
from meshclash.compat.search import COLUMNS, find_collisions, find_nearest
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_floats, as_pose
from meshclash.kernel.arrays import Records

Pair = tuple[CollisionObject, CollisionObject]

_IDENTITY = np.eye(4)
_FIRST_ROWS = 256


class Group:
    """Named objects, each of which is added, moved or removed in logarithmic time."""

    def __init__(self) -> None:
        self.objects: dict[Hashable, CollisionObject] = {}
        self._by_rank: dict[int, CollisionObject] = {}
        self._ranks = itertools.count()
        self._nodes: Records = np.empty(2, NODE)
        self._root = NONE
        self._free = [0, 1]  # the nodes that are not in the tree
        self._rows = np.empty((_FIRST_ROWS, COLUMNS), np.int64)  # what a search finds
        self._lock = threading.RLock()  # kernels run without the GIL

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the tree and the records, which hold addresses."""
        return {"objects": [(o.name, o.geometry, o.poses[0]) for o in self.objects.values()]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Group.__init__(self)
        for arguments in state["objects"]:
            self.add(*arguments)

    def named(self, name: Hashable) -> CollisionObject:
        if (item := self.objects.get(name)) is None:
            raise ArgumentError(f"the collision manager has no object named {name!r}")
        return item

    def add(self, name: Hashable, geometry: Geometry, pose: ArrayLike | None) -> CollisionObject:
        """Add an object. If it replaces one of the same name, it takes that one's rank."""
        with self._lock:
            if len(self._free) < 2:
                count = len(self._nodes)
                self._nodes = resized(self._nodes, 2 * count)
                self._free += range(count, 2 * count)
            old, (branch, leaf) = self.objects.get(name), self._free[-2:]
            item = CollisionObject(name, geometry, old.rank if old else next(self._ranks), leaf)
            self._place(item, branch, pose)
            del self._free[-2 if self.objects else -1 :]  # the first leaf needs no branch
            if old:
                self._unlink(old)
            self.objects[name] = self._by_rank[item.rank] = item
            return item

    def move(self, name: Hashable, pose: ArrayLike) -> None:
        with self._lock:
            self._place(self.named(name), NONE, pose)

    def remove(self, name: Hashable) -> None:
        with self._lock:
            self._unlink(item := self.named(name))
            del self.objects[name], self._by_rank[item.rank]

    def collisions(self, other: "Group | None", every: bool) -> list[Pair]:
        """Return the pairs that collide, in no order; unless `every` is set, at most one.

        With no `other` group, each pair is of this group's objects, the earlier first.
        """
        pairs = []
        for a, b, is_sure in self._search(find_collisions, other, None, bool(every)):
            if is_sure or are_nested(a, b):
                pairs.append((a, b))
                if not every:
                    break
        return pairs

    def nearest(self, other: "Group | None", name: Hashable = None) -> tuple[Names, DistanceData]:
        """Find the closest pair. With no `other` group, `name` may choose the second object."""
        rows = np.empty(1, DISTANCE_ROW)
        (a, b, _), *unsettled = self._search(find_nearest, other, name, rows)
        row: Any = rows.item()
        distance, point_a, point_b, *faces = row
        names = (a.name, b.name) if a else (None, None)
        best = DistanceData(names, faces, (point_a, point_b), min(distance, sys.float_info.max))
        order = (distance, b.rank, a.rank) if a else (distance, 0, 0)
        for a, b, intersect in unsettled:
            found = overlap_of(a, b, bool(intersect))
            if found and (found.distance, b.rank, a.rank) <= order:
                names, best, order = (a.name, b.name), found, (found.distance, b.rank, a.rank)
        return names, best

    def _search(
        self, find: Callable[..., int], other: "Group | None", name: Hashable, argument: Any
    ) -> list[tuple[Any, Any, int]]:
        """Run a kernel of `search.py`, and return its rows with objects in place of ranks."""
        within, other = other is None, other or self
        first, second = (self, other) if id(self) < id(other) else (other, self)
        with first._lock, second._lock:  # always in one order, so that threads cannot deadlock
            nodes, start = other._nodes, other._root if name is None else other.named(name).leaf
            count = find(self._nodes, self._root, nodes, start, within, argument, self._rows)
            if not count:
                return []
            if count > len(self._rows):
                self._rows = np.empty((2 * count, COLUMNS), np.int64)
                find(self._nodes, self._root, nodes, start, within, argument, self._rows)
            ours, theirs = self._by_rank.get, other._by_rank.get
            return [(ours(a), theirs(b), is_sure) for a, b, is_sure in self._rows[:count].tolist()]

    def _place(self, item: CollisionObject, branch: int, pose: ArrayLike | None) -> None:
        matrix = _IDENTITY if pose is None else as_floats(pose, "transform")
        root = BAD_POSE
        if matrix.shape == (4, 4):
            root = place(self._nodes, self._root, item.leaf, branch, item.address, matrix[None])
        if root == BAD_POSE:
            as_pose(matrix, "transform")  # which says what is wrong
            raise ArgumentError("transform is singular: it flattens the shape")
        self._root = root

    def _unlink(self, item: CollisionObject) -> None:
        branch = int(self._nodes["parent"][item.leaf])
        self._root = remove_leaf(self._nodes, item.leaf)
        self._free += [item.leaf] if branch == NONE else [item.leaf, branch]
