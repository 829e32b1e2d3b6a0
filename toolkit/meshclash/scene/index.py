"""What a scene keeps so that a query need not visit every part. All of it is made on first use."""

from collections.abc import Mapping, Sequence

import numpy as np

from meshclash.broadphase.tree import AABBTree
from meshclash.bvh.layout import HANDLE
from meshclash.kernel.arrays import Floats, Ints
from meshclash.scene.part import Part, handle_of

_ALL_BUT_NODES = [name for name in HANDLE.names or () if name != "nodes"]


class PartTable:
    """The parts in their order, as arrays for kernels. A handle is blank until it is needed."""

    def __init__(self, parts: list[Part], ids: Mapping[str, int]) -> None:
        self.parts = parts
        self.rows = {part.name: row for row, part in enumerate(parts)}
        self.poses = np.array([part.pose for part in parts] or [np.eye(4)])
        self.visible = np.array([part.visible for part in parts], np.bool_)
        self.needed = np.zeros(len(parts), np.bool_)  # a ray has reached it, so it should be opened
        self.handles = np.zeros(len(self.poses), HANDLE)
        leaves = np.array([ids[part.name] for part in parts], np.int64)
        by_id = np.argsort(leaves)
        self.directory = np.stack([leaves[by_id], by_id])  # the tree's ids, sorted, over their rows

    def rows_of(self, ids: Ints) -> Ints:
        """From ids in the scene's tree."""
        rows: Ints = self.directory[1, self.directory[0].searchsorted(ids)]
        return rows

    def open(self, rows: Ints) -> None:
        """Fill these rows' handles, building the trees that don't exist yet."""
        for row in set(rows[self.handles["nodes"][rows] == 0].tolist()):
            self.needed[row] = False
            handle = handle_of(self.parts[row])[0]
            # Another thread takes a handle to be whole once it has `nodes`, so they come last.
            self.handles[_ALL_BUT_NODES][row] = handle[_ALL_BUT_NODES]
            self.handles["nodes"][row] = handle["nodes"]

    def replace(self, part: Part) -> None:
        row = self.rows[part.name]
        if part.mesh is not self.parts[row].mesh:
            self.handles[row], self.needed[row] = 0, False
        self.parts[row], self.poses[row], self.visible[row] = part, part.pose, part.visible


class PartIndex:
    """Follows a scene's own dictionary of parts, and is told of each change to it."""

    def __init__(self, parts: Mapping[str, Part]) -> None:
        self._parts = parts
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

    def added(self, part: Part) -> None:
        self._table = None
        if self._tree is not None:
            self._ids[part.name] = self._tree.insert(world_boxes([part])[0], part.name)

    def removed(self, part: Part) -> None:
        self._table = None
        if self._tree is not None:
            self._tree.remove(self._ids.pop(part.name))

    def replaced(self, part: Part) -> None:
        if self._tree is not None:
            self._tree.update(self._ids[part.name], world_boxes([part])[0])
        if self._table is not None:
            self._table.replace(part)


def world_boxes(parts: Sequence[Part]) -> Floats:
    """(n, 2, 3): round each part's own box.

    They are summed in the order that world coordinates are, and rounding is monotonic, so no
    vertex is ever outside.
    """
    poses = np.array([part.pose[:3] for part in parts]).reshape(-1, 1, 3, 4)
    bounds = np.array([part.mesh.bounds for part in parts]).reshape(-1, 2, 1, 3)
    terms = np.sort(poses[..., :3] * bounds, axis=1)
    boxes: Floats = ((terms[..., 0] + terms[..., 1]) + terms[..., 2]) + poses[..., 3]
    return boxes
