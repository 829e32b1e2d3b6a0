"""A scene's broad phase: an AABB tree over its parts, and their data as arrays for kernels.

Both are built on first use.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from meshclash.broadphase.tree import AABBTree
from meshclash.bvh.layout import HANDLE
from meshclash.kernel.arrays import Floats, Ints
from meshclash.scene.part import Part, handle_of

_ALL_BUT_NODES = [name for name in HANDLE.names or () if name != "nodes"]


class PartTable:
    """Arrays with one row for each part, in the scene's order.

    A part's BVH is built only when a ray first enters its box. Until then its row of `handles` is
    zero. The ray kernel marks such rows in `needed`, and the caller fills them with `open`.
    """

    def __init__(self, parts: list[Part], ids: Mapping[str, int]) -> None:
        self.parts = parts
        self.rows = {part.name: row for row, part in enumerate(parts)}
        self.poses = np.array([part.pose for part in parts] or [np.eye(4)])
        self.visible = np.array([part.visible for part in parts], np.bool_)
        self.needed = np.zeros(len(parts), np.bool_)
        self.handles = np.zeros(len(self.poses), HANDLE)
        leaves = np.array([ids[part.name] for part in parts], np.int64)
        by_id = np.argsort(leaves)
        # (2, n): the ids of the AABB tree's leaves in ascending order, and the row of each.
        self.directory = np.stack([leaves[by_id], by_id])

    def rows_of(self, ids: Ints) -> Ints:
        """Convert ids of leaves in the scene's AABB tree to rows."""
        rows: Ints = self.directory[1, self.directory[0].searchsorted(ids)]
        return rows

    def open(self, rows: Ints) -> None:
        """Fill these rows' handles, building the BVHs that don't exist yet."""
        for row in set(rows[self.handles["nodes"][rows] == 0].tolist()):
            self.needed[row] = False
            handle = handle_of(self.parts[row])[0]
            # Other threads take a handle to be complete once `nodes` is set, so it is written last.
            self.handles[_ALL_BUT_NODES][row] = handle[_ALL_BUT_NODES]
            self.handles["nodes"][row] = handle["nodes"]

    def replace(self, part: Part) -> None:
        row = self.rows[part.name]
        if part.mesh is not self.parts[row].mesh:
            self.handles[row], self.needed[row] = 0, False
        self.parts[row], self.poses[row], self.visible[row] = part, part.pose, part.visible


class PartIndex:
    """The tree and the table for a scene's dictionary of parts. The scene reports each change."""

    def __init__(self, parts: dict[str, Part]) -> None:
        self._parts = parts
        self._ranks: dict[str, int] = {}  # ascending in the scene's order; empty until needed
        self._ids: dict[str, int] = {}
        self._tree: AABBTree[str] | None = None
        self._table: PartTable | None = None

    @property
    def tree(self) -> AABBTree[str]:
        if self._tree is None:
            tree: AABBTree[str] = AABBTree()
            ids = tree.insert_many(world_boxes(list(self._parts.values())), self._parts)
            self._tree, self._ids = tree, dict(zip(self._parts, ids.tolist()))
        return self._tree

    @property
    def table(self) -> PartTable:
        if self._table is None:
            _ = self.tree
            self._table = PartTable(list(self._parts.values()), self._ids)
        return self._table

    def near(self, part: Part) -> list[Part]:
        """Return the other parts whose boxes meet this one's, in the scene's order."""
        if not self._ranks:
            self._ranks = {name: rank for rank, name in enumerate(self._parts)}
        ids = self.tree.overlaps_many(world_boxes([part]))[:, 1].tolist()
        names = sorted(map(self.tree.value, ids), key=self._ranks.__getitem__)
        return [self._parts[name] for name in names if name != part.name]

    def added(self, part: Part) -> None:
        self._table = None
        if self._ranks and next(reversed(self._parts)) == part.name:
            self._ranks[part.name] = next(reversed(self._ranks.values())) + 1
        else:
            self._ranks = {}
        if self._tree is not None:
            self._ids[part.name] = self._tree.insert(world_boxes([part])[0], part.name)

    def removed(self, part: Part) -> None:
        self._table = None
        self._ranks.pop(part.name, None)
        if self._tree is not None:
            self._tree.remove(self._ids.pop(part.name))

    def replaced(self, old: Part, part: Part) -> None:
        moved = part.mesh is not old.mesh or part.pose.tobytes() != old.pose.tobytes()
        if self._tree is not None and moved:
            self._tree.update(self._ids[part.name], world_boxes([part])[0])
        if self._table is not None:
            self._table.replace(part)


def world_boxes(parts: Sequence[Part]) -> Floats:
    """Return the world-space box round each part's transformed mesh box, (n, 2, 3).

    This is Arvo's method. The products are summed in the same order as in a world coordinate, and
    rounding is monotonic, so no vertex is ever outside its box.
    """
    poses = np.array([part.pose[:3] for part in parts]).reshape(-1, 1, 3, 4)
    bounds = np.array([part.mesh.bounds for part in parts]).reshape(-1, 2, 1, 3)
    products = np.sort(poses[..., :3] * bounds, axis=1)
    boxes: Floats = ((products[..., 0] + products[..., 1]) + products[..., 2]) + poses[..., 3]
    return boxes
