"""The dynamic AABB tree."""

import math
import threading
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from meshclash.broadphase import cursors, edit, inspection, stacked
from meshclash.broadphase.boxes import as_box, as_boxes
from meshclash.broadphase.build import build
from meshclash.broadphase.nodes import MAX_DEPTH, NODE, NONE, resized
from meshclash.errors import ArgumentError, MeshclashError, NotFoundError
from meshclash.kernel.arguments import as_floats, as_stack, broadcast
from meshclash.kernel.arrays import Floats, Ints, Records

Value = TypeVar("Value")


class TreeChangedError(MeshclashError, RuntimeError):
    """A query's iterator was advanced after the tree had changed."""


class RayRows(NamedTuple):
    """The result of `AABBTree.raycast_many`, with a row for each box that a ray hits."""

    rows: Ints  # (k, 2): the ray's index and the box's id
    t: Floats  # (k,): where the ray enters the box


class AABBTree(Generic[Value]):
    """A dynamic tree of boxes that can be inserted, moved and removed, each with a value.

    Bounds are (2, 3), the minimum and the maximum, and are stored exactly as given. Boxes are
    closed: touching counts. Ids count up from 0 and are never issued twice. A call that raises
    leaves the tree as it was.
    """

    def __init__(self) -> None:
        self._nodes: Records = np.zeros(0, NODE)
        self._root = NONE
        self._free: list[int] = []
        self._leaves: dict[int, int] = {}  # each id's node, in the order of the ids
        self._values: dict[int, Any] = {}
        self._issued = 0
        self._edits = 0
        self._lock = threading.RLock()  # kernels run without the GIL

    def __len__(self) -> int:
        return len(self._leaves)

    def __iter__(self) -> Iterator[int]:
        """Iterate over the ids, in order."""
        return iter(list(self._leaves))

    def __contains__(self, id: object) -> bool:
        return _is_id(id) and id in self._leaves

    def __repr__(self) -> str:
        return f"<AABBTree of {len(self)} boxes>"

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            state = {name: item for name, item in vars(self).items() if name != "_lock"}
            return state | {n: state[n].copy() for n in ("_nodes", "_free", "_leaves", "_values")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())
        self._nodes = resized(self._nodes, len(self._nodes))

    def bounds(self, id: int) -> Floats:
        with self._lock:
            return inspection.bounds_of(self._nodes, self._leaf(id))

    def value(self, id: int) -> Value:
        with self._lock:
            self._leaf(id)
            value: Value = self._values[id]
            return value

    def insert(self, bounds: ArrayLike, value: Value | None = None) -> int:
        """Add a box, and return its id."""
        return self._insert(as_box(bounds), [value])[0]

    def insert_many(self, bounds: ArrayLike, values: Iterable[Value] | None = None) -> Ints:
        """Add (n, 2, 3) boxes, and return their (n,) ids. Values default to `None`."""
        boxes = as_boxes(bounds)
        if not isinstance(values, Iterable | None):
            raise ArgumentError(f"values must be one value for each box, not {values!r}")
        listed = [None] * len(boxes) if values is None else list(values)
        if len(listed) != len(boxes):
            raise ArgumentError(f"there are {len(listed)} values for {len(boxes)} boxes")
        ids = self._insert(boxes, listed)
        return np.arange(ids.start, ids.stop, dtype=np.int64)

    def update(self, id: int, bounds: ArrayLike) -> None:
        """Give a box new bounds. It keeps its id and its value."""
        self._move([id], as_box(bounds))

    def update_many(self, ids: Iterable[int], bounds: ArrayLike) -> None:
        """Update (n,) ids to (n, 2, 3) bounds. If an id is repeated, its last bounds are kept."""
        boxes = as_boxes(bounds)
        listed = ids.tolist() if isinstance(ids, np.ndarray) else ids
        listed = list(listed) if isinstance(listed, Iterable) else [listed]
        if len(listed) != len(boxes):
            raise ArgumentError(f"there are {len(listed)} ids for {len(boxes)} boxes")
        self._move(listed, boxes)

    def remove(self, id: int) -> Value:
        """Take a box out, and return its value."""
        with self._lock:
            leaf = self._leaf(id)
            branch = int(self._nodes["parent"][leaf])
            self._edits += 1
            self._root = edit.remove_leaf(self._nodes, leaf)
            self._free += [leaf] if branch == NONE else [leaf, branch]
            del self._leaves[id]
            value: Value = self._values.pop(id)
            return value

    def overlaps(self, bounds: ArrayLike) -> Iterator[tuple[int, Value]]:
        """Iterate lazily over the id and value of each box that overlaps `bounds`."""
        return self._overlaps(as_box(bounds).copy(), self._edits)

    def raycast(
        self, origin: ArrayLike, direction: ArrayLike, t_max: float = math.inf
    ) -> Iterator[tuple[int, Value, float]]:
        """Iterate lazily over the id, value and entry t of each box on a ray, nearest first.

        The t is in units of `direction`, and is 0 from inside. A ray with a NaN, an infinity or no
        direction hits nothing.
        """
        ray = as_stack(origin, "origin", (3,)), as_stack(direction, "direction", (3,))
        limit = _as_limits(t_max)
        if ray[0].ndim > 1 or ray[1].ndim > 1 or limit.ndim:
            raise ArgumentError("raycast takes one origin, direction and t_max; see raycast_many")
        return self._raycast(np.array(ray), float(limit), self._edits)

    def overlaps_many(self, bounds: ArrayLike) -> Ints:
        """Return the sorted (k, 2) rows of a query's index and an id, for (n, 2, 3) query boxes."""
        boxes = as_boxes(bounds)
        with self._lock:
            return stacked.overlapping_ids(self._nodes, self._root, boxes, self._issued)

    def raycast_many(
        self, origins: ArrayLike, directions: ArrayLike, t_max: ArrayLike = math.inf
    ) -> RayRows:
        """Cast (n, 3) rays, which broadcast. The hits are sorted by ray, then t, then id."""
        shape, rays = broadcast(
            origins=(as_stack(origins, "origins", (3,)), 1),
            directions=(as_stack(directions, "directions", (3,)), 1),
            t_max=(_as_limits(t_max), 0),
        )
        with self._lock:
            hits = stacked.entered_ids(self._nodes, self._root, math.prod(shape), *rays)
        return RayRows(np.stack([hits["ray"], hits["id"]], axis=1), hits["t"].copy())

    def pairs(self) -> Ints:
        """Return the sorted (k, 2) ids of all boxes that overlap each other, the lower first."""
        with self._lock:
            ids = np.fromiter(self._leaves, np.int64, len(self))
            leaves = np.fromiter(self._leaves.values(), np.int64, len(self))
            return ids[stacked.overlapping_leaves(self._nodes, self._root, leaves)]

    def ancestors(self, id: int) -> Floats:
        """Return the (k, 2, 3) bounds of the branches above a box, from parent to root."""
        with self._lock:
            path = [self._leaf(id)]
            while (parent := int(self._nodes["parent"][path[-1]])) != NONE:
                path.append(parent)
            return inspection.bounds_of(self._nodes, path)[1:]

    def boxes_by_depth(self) -> list[Floats]:
        """List the (k, 2, 3) bounds of the nodes at each depth, starting at the root."""
        with self._lock:
            levels = inspection.levels(self._nodes, self._root)
            return [inspection.bounds_of(self._nodes, level) for level in levels]

    def statistics(self) -> inspection.TreeStatistics:
        with self._lock:
            return inspection.statistics(self._nodes, self._root)

    def validate(self) -> None:
        """Check every parent, child, height and box. Raise a `MeshclashError` at a fault."""
        with self._lock:
            inspection.validate(self._nodes, self._root, self._leaves, self._free)

    def _leaf(self, id: int) -> int:
        if not _is_id(id):
            raise NotFoundError(f"id must be an integer that insert returned, not {id!r}")
        if id not in self._leaves:
            fate = "has been removed" if 0 <= id < self._issued else "was never issued"
            raise NotFoundError(f"id {id} {fate}")
        return self._leaves[id]

    def _insert(self, boxes: Floats, values: list[Any]) -> range:
        with self._lock:
            ids = range(self._issued, self._issued + len(boxes))
            if not ids:
                return ids
            free = np.array(self._allocate(2 * len(ids)), np.int64).reshape(-1, 2)
            leaves = free[:, 0]
            self._edits += 1
            if self._root == NONE:
                self._free.append(int(free[0, 1]))  # n leaves have n - 1 branches
            if self._root == NONE and len(ids) > 1:
                self._root = build(self._nodes, free, boxes, ids.start)
                leaves = leaves[np.argsort(self._nodes["id"][leaves])]
            else:
                self._root = edit.insert_leaves(self._nodes, self._root, free, boxes, ids.start)
            self._issued = ids.stop
            self._leaves.update(zip(ids, leaves.tolist()))
            self._values.update(zip(ids, values))
            return ids

    def _allocate(self, count: int) -> list[int]:
        if count > len(self._free):
            old = len(self._nodes)
            self._nodes = resized(self._nodes, old + max(old, count))
            self._free[:0] = reversed(range(old, len(self._nodes)))
        taken = self._free[-count:][::-1]
        del self._free[-count:]
        return taken

    def _move(self, ids: list[int], boxes: Floats) -> None:
        with self._lock:
            leaves = np.array([self._leaf(id) for id in ids], np.int64)
            self._edits += 1
            self._root = edit.move_leaves(self._nodes, self._root, leaves, boxes)

    def _overlaps(self, box: Floats, edits: int) -> Iterator[tuple[int, Value]]:
        stack = np.empty(MAX_DEPTH + 1, np.int64)
        stack[0], size = self._root, int(self._root != NONE)
        while True:
            with self._lock:
                self._require_unchanged(edits)
                id, size = cursors.next_overlap(self._nodes, box, stack, size)
                if id == NONE:
                    return
                value = self._values[id]
            yield id, value

    def _raycast(self, ray: Floats, t_max: float, edits: int) -> Iterator[tuple[int, Value, float]]:
        heap = np.empty(len(self) + 1, cursors.HEAP_ENTRY)  # queued subtrees are disjoint
        heap[0], size = (0.0, self._root), int(self._root != NONE)
        while True:
            with self._lock:
                self._require_unchanged(edits)
                id, t, size = cursors.next_entered(self._nodes, ray, t_max, heap, size)
                if id == NONE:
                    return
                value = self._values[id]
            yield id, value, t

    def _require_unchanged(self, edits: int) -> None:
        if edits != self._edits:
            raise TreeChangedError("the tree changed during a query; take list(...) of it first")


def storage_of(tree: AABBTree[Any]) -> tuple[Records, int]:
    """Return the nodes and the root, for a kernel of this package that walks the tree itself.

    They are valid until the tree next changes. The root of an empty tree is NONE, and a depth-first
    stack of MAX_DEPTH + 1 nodes cannot overflow. `nodes.py` has the fields and the helpers.
    """
    return tree._nodes, tree._root


def _is_id(id: object) -> bool:
    return type(id) is int or (isinstance(id, Integral) and not isinstance(id, bool))


def _as_limits(t_max: ArrayLike) -> Floats:
    limits = as_floats(t_max, "t_max")
    if not (limits >= 0).all():
        raise ArgumentError(f"t_max must be 0 or more, not {limits[~(limits >= 0)][0]}")
    return limits
