"""Previews what `fix` would do to some parts, and applies it as one undo step."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from meshclash.editor.failures import explain
from meshclash.editor.state.commands import Edits, SetMesh, SetStatus
from meshclash.editor.view.drawing import Colors, Drawing, Lines, Triangles
from meshclash.editor.worker import Worker, checkpoint
from meshclash.kernel.arrays import Floats, Ints
from meshclash.mesh.mesh import Mesh
from meshclash.repairs.repair import Repair, describe, repair
from meshclash.scene.part import Part
from meshclash.scene.scene import Scene

MeshMender = Callable[[Mesh, Sequence[Part]], Repair]
"""A function that mends a mesh, given the parts that use it."""

_MAX_DRAWN_PARTS = 50
_OPACITY = 0.4
_UNSEEN = 1e-4  # a vertex that moves by less, relative to the mesh's size, counts as unmoved


class _Change(NamedTuple):
    repair: Repair
    old_edges: Floats  # of the faces that go
    new_faces: Floats
    new_edges: Floats


class Mending:
    """A fix that waits to be applied. A mesh is mended for all its instances, as by `fix`."""

    def __init__(self, editor: Edits) -> None:
        self.mender_for: Callable[[Scene], MeshMender] = lambda _: lambda mesh, _: repair(mesh)
        self.worker = Worker(lambda error: editor.report(f"The fix failed: {explain(error)}"))
        self._editor = editor
        self._changes: dict[Mesh, _Change] = {}
        self._applied: set[Mesh] = set()

    @property
    def fixed_parts(self) -> list[Part]:
        """The parts to which a fix was applied, and not undone."""
        return [p for p in self._editor.scene if p.mesh in self._applied] if self._applied else []

    @property
    def parts(self) -> list[Part]:
        """The parts that the fix would change."""
        return [p for p in self._editor.scene if p.mesh in self._changes] if self._changes else []

    @property
    def summary(self) -> str:
        """What the fix does, as in "deleted 2 duplicate faces, filled 1 hole"."""
        meshes = {part.mesh for part in self.parts}
        return describe(sum((Counter(self._changes[m].repair.changes) for m in meshes), Counter()))

    def preview(self, names: Iterable[str]) -> None:
        """Work out the fix of these parts in the background."""
        scene, mender_for = self._editor.scene.copy(), self.mender_for
        users: dict[Mesh, list[Part]] = {scene[name].mesh: [] for name in names}
        for part in scene:
            users.get(part.mesh, []).append(part)
        self.worker.submit(lambda: _changes_to(users, mender_for(scene)), self._show)

    def apply(self) -> None:
        if parts := self.parts:
            meshes = {part.name: self._changes[part.mesh].repair.mesh for part in parts}
            self._applied.update(meshes.values())
            status, self._changes = SetStatus(f"Fixed: {self.summary}"), {}
            self._editor.do(SetMesh(meshes), status, label="fix")

    def discard(self) -> None:
        self.worker.stop()
        self._changes = {}
        self._editor.do(SetStatus(""))

    def draw(self) -> Iterator[Drawing]:
        """Outline the faces that the fix deletes in red, and fill those that it adds in green."""
        for part in [part for part in self.parts if part.visible][:_MAX_DRAWN_PARTS]:
            change, pose = self._changes[part.mesh], part.pose
            if len(change.old_edges):
                yield Lines(change.old_edges, Colors.RED, pose=pose, width=2.5, on_top=True)
            if len(change.new_faces):
                faces, edges = change.new_faces, change.new_edges
                yield Triangles(faces, Colors.GREEN, pose=pose, opacity=_OPACITY, on_top=True)
                yield Lines(edges, Colors.GREEN, pose=pose, width=1.0, on_top=True)

    def _show(self, outcome: tuple[dict[Mesh, _Change], list[str]]) -> None:
        self._changes, notes = outcome
        found = f"Enter applies this fix, and Escape drops it: {self.summary}"
        text = found if self._changes else "There is nothing here that fix can mend"
        self._editor.do(SetStatus("; ".join([text, *notes])))


def _changes_to(
    users: dict[Mesh, list[Part]], mender: MeshMender
) -> tuple[dict[Mesh, _Change], list[str]]:
    """Return the change to each mesh that has one, and notes on the mends that were not tried."""
    changes, notes = {}, []
    for done, (mesh, parts) in enumerate(users.items()):
        checkpoint(done / len(users))
        mended = mender(mesh, parts)
        notes += [f"in {parts[0].name}, {note}" for note in mended.notes]
        if mended.changes:
            old, new = changed_faces(mesh, mended.mesh)
            changes[mesh] = _Change(mended, _edges_of(old), new, _edges_of(new))
    return changes, notes


def changed_faces(old: Mesh, new: Mesh) -> tuple[Floats, Floats]:
    """Return the (n, 3, 3) faces that go, and those that are added or turned."""
    from scipy.spatial import KDTree

    corners, welded = (mesh.vertices[mesh.faces].reshape(-1, 3) for mesh in (old, new))
    distances, nearest = KDTree(welded).query(corners)
    unmoved = distances <= _UNSEEN * np.linalg.norm(np.ptp(welded, axis=0))
    corners[unmoved] = welded[nearest[unmoved]]
    points, ids = np.unique(np.vstack([corners, welded]), axis=0, return_inverse=True)
    before, after = np.split(ids.reshape(-1, 3), [len(old.faces)])
    deleted = _surplus(np.sort(before, axis=1), np.sort(after, axis=1))
    return points[deleted], points[_surplus(_least_first(after), _least_first(before))]


def _least_first(faces: Ints) -> Ints:
    """Start each face at its least corner, which keeps its winding."""
    return np.take_along_axis(faces, (faces.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)


def _surplus(rows: Ints, others: Ints) -> Ints:
    """Return the distinct rows that occur more often in `rows` than in `others`."""
    distinct, ids = np.unique(np.vstack([rows, others]), axis=0, return_inverse=True)
    weights = np.repeat([1, -1], [len(rows), len(others)])
    return np.asarray(distinct[np.bincount(ids.ravel(), weights) > 0])


def _edges_of(triangles: Floats) -> Floats:
    return triangles[:, [(0, 1), (1, 2), (2, 0)]].reshape(-1, 2, 3)
