"""Keeps the clashes and findings of a scene up to date, in the background, as it is edited."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import numpy as np

from meshclash.editor.failures import explain
from meshclash.editor.review.issues import Issue, PendingClash, identity, parts_of
from meshclash.editor.state.document import Document
from meshclash.editor.state.finite import finite_scene
from meshclash.editor.state.history import Snapshot
from meshclash.editor.state.motions import same_motion
from meshclash.editor.view.picking import same_mesh_and_pose
from meshclash.editor.worker import Worker, checkpoint
from meshclash.scene.index import world_boxes
from meshclash.scene.part import Part, contacts_of
from meshclash.scene.relations import belong_together
from meshclash.scene.scene import Scene

if TYPE_CHECKING:
    from meshclash.finding import Finding
    from meshclash.scene.clash.result import Clash

AnyIssue = TypeVar("AnyIssue", bound=Issue)
Checker: TypeAlias = "Callable[[Scene], tuple[Sequence[Finding], Sequence[str]]]"
"""A function that returns a scene's findings, and a message for each rule that crashed."""

# The contacts of a few moved parts are always listed. Those of more are listed within these limits.
_FEW_PARTS, _MAX_MOVED_PARTS, _MAX_PAIRS = 32, 500, 300
# A long search goes through the parts in batches, and can be stopped between two of them.
_MIN_BATCH, _MAX_BATCHES = 50, 20


class Review:
    """Searches for clashes and findings in the background, and lists only those still valid.

    When a part moves, its clashes and findings are dropped at once. Its contacts are listed in
    `pending_clashes` until the next search ends. `tolerance` and `clearance` are the arguments of
    `Scene.clashes`.
    """

    def __init__(self, checker: Checker | None, report: Callable[[str], None]) -> None:
        self.tolerance: float | None = None
        self.clearance = 0.0
        self.clashes: list[Clash] = []
        self.pending_clashes: list[PendingClash] = []
        self.findings: list[Finding] = []
        self.finds_pending = True  # false while the kernels for it are not ready
        self.workers = (
            Worker(lambda error: report(f"The search for clashes failed: {explain(error)}")),
            Worker(lambda error: report(f"The check failed: {explain(error)}")),
        )
        self._checker, self._report = checker, report
        # The clash worker has a scene of its own, which caches the pairs that it has classified.
        self._worker_scene = Scene()
        self._worker_clashes: dict[Hashable, Clash] = {}
        # The latest results and the latest request, each with the parts as they were then.
        self._clash_result: tuple[dict[str, Part], Sequence[Clash]] | None = None
        self._finding_result: tuple[dict[str, Part], Sequence[Finding]] | None = None
        self._request: tuple[dict[str, Part], object] = {}, None
        self._stopped = False
        self._moved: set[str] = set()  # since the latest search
        # What `clashes` and `findings` were last filtered by. During a drag it stays the same.
        self._filtered_by: object = None
        self._ranked: tuple[list[Issue], list[Issue]] = [], []
        self._by_identity: dict[Hashable, Issue] = {}

    @property
    def meetings(self) -> list[PendingClash]:
        """An alias of `pending_clashes`."""
        return self.pending_clashes

    @property
    def busy(self) -> bool:
        return any(worker.busy for worker in self.workers)

    @property
    def clashes_known(self) -> bool:
        """Whether a clash search has finished. Until then, an empty `clashes` means nothing."""
        return self._clash_result is not None

    @property
    def clashes_complete(self) -> bool:
        """Whether `clashes` is the whole result for the scene as it is now."""
        return self.clashes_known and not (self._moved or self.workers[0].busy or self._stopped)

    @property
    def findings_known(self) -> bool:
        """Whether a check has finished. Until then, an empty `findings` means nothing."""
        return self._finding_result is not None

    @property
    def stopped(self) -> bool:
        """Whether the user stopped the work. The lists may then be incomplete until `start`."""
        return self._stopped

    @property
    def issues(self) -> list[Issue]:
        """All issues, worst first: clashes, facet overlaps, findings, and pairs that only touch."""
        faults, touching = self._ranked
        return [*faults, *self.pending_clashes, *self.findings, *touching]

    def find(self, key: Hashable) -> Issue | None:
        """Return the issue that has this `identity`, if it still exists."""
        pending = (each for each in self.pending_clashes if identity(each) == key)
        return self._by_identity.get(key) or next(pending, None)

    def overlapping_pairs(self) -> list[tuple[str, ...]]:
        """Return the pairs that may share a volume, without the facet overlaps."""
        deep = [c for c in self.clashes if c.kind not in ("touching", "near") and not c.faceted]
        return [*map(parts_of, deep), *map(parts_of, self.pending_clashes)]

    def progress(self) -> str:
        search, check = self.workers
        return search.progress("Looking for clashes") or check.progress("Checking the meshes")

    def stop(self) -> None:
        """Stop the search and the check. The next `start` takes up both again."""
        if self.busy:
            self._stopped, self._request = True, ({}, None)
        for worker in self.workers:
            worker.stop()

    def start(self, scene: Scene) -> None:
        """Start the clash search and the check, each only if its inputs have changed."""
        parts = _by_name(scene)
        options = self.tolerance, self.clearance, frozenset(scene.ignored)
        moved = _changed(self._request[0], scene) or len(parts) != len(self._request[0])
        if moved or options != self._request[1]:
            state = Snapshot.of(Document(finite_scene(scene)))
            search = partial(self._find_clashes, state, self.tolerance, self.clearance)
            self.workers[0].submit(search, partial(self._accept_clashes, parts))
        if (moved or self._request[1] is None) and self._checker:
            check = partial(self._checker, scene.copy())
            self.workers[1].submit(check, partial(self._accept_findings, parts))
        self._request, self._stopped = (parts, options), False

    def update(self, scene: Scene, finite: Scene | None = None) -> None:
        """Bring the lists up to date, quickly enough for each drag step. See `finite_scene`."""
        checked_parts, findings = self._finding_result or ({}, ())
        searched_parts, clashes = self._clash_result or ({}, ())
        unchecked, moved = _changed(checked_parts, scene), _changed(searched_parts, scene)
        self._moved = moved
        state = findings, clashes, unchecked, moved, list(_by_name(scene)), set(scene.ignored)
        if state != self._filtered_by:
            self._filtered_by = state
            self.findings = list(_still_valid(findings, scene, unchecked))
            self.clashes = list(_still_valid(clashes, scene, moved))
            self._rank()
        self.pending_clashes = []
        if self.clashes_known and self.finds_pending and 0 < len(moved) <= _MAX_MOVED_PARTS:
            finite = finite_scene(scene) if finite is None else finite
            self.pending_clashes = self._find_pending(finite, searched_parts, clashes)

    def _find_pending(
        self, scene: Scene, searched: dict[str, Part], clashes: Sequence[Clash]
    ) -> list[PendingClash]:
        """List the moved parts' contacts. Parts that moved as one have no new ones."""
        moved = [scene[name] for name in sorted(self._moved)]
        faults = {identity(c) for c in clashes if c.a in self._moved and not c.passes}
        bodies = _rigid_bodies(searched, moved)
        pairs = [
            (a, b)
            for a, b in _near_pairs(scene, moved)
            if bodies[a.name] != bodies.get(b.name) or frozenset((a.name, b.name)) in faults
        ]
        if len(moved) > _FEW_PARTS and len(pairs) > _MAX_PAIRS:
            return []
        return [
            PendingClash(a.name, b.name, contacts)
            for a, b in pairs
            if (contacts := contacts_of(a, b))
            and not (belong_together(a, b) or scene.ignores(a.name, b.name))
        ]

    def _rank(self) -> None:
        faults = [clash for clash in self.clashes if not clash.passes]
        touching = [clash for clash in self.clashes if clash.passes]
        self._ranked = [*sorted(faults, key=lambda clash: clash.faceted)], [*touching]
        issues: list[Issue] = [*self.clashes, *self.findings]
        self._by_identity = {identity(issue): issue for issue in reversed(issues)}

    def _find_clashes(
        self, state: Snapshot, tolerance: float | None, clearance: float
    ) -> Sequence[Clash]:
        scene, before = self._worker_scene, _by_name(self._worker_scene)
        state.restore_scene(scene)
        repeated = bool(self._worker_clashes) and len(_changed(before, scene)) <= _MIN_BATCH
        names = [] if repeated or len(scene) <= _MIN_BATCH else [part.name for part in scene]
        batch = max(_MIN_BATCH, len(names) // _MAX_BATCHES)
        for start in range(0, len(names), batch):  # the scene caches each batch's verdicts
            checkpoint(start / len(names))
            scene.clashes(tolerance, clearance, parts=names[start : start + batch])
        return self._measured(scene.clashes(tolerance, clearance))

    def _measured(self, clashes: Sequence[Clash]) -> list[Clash]:
        """Compute what the list needs of each new clash, and reuse the objects of known ones."""
        scene = self._worker_scene
        known: dict[Hashable, Clash] = {}
        for clash in clashes:
            key = scene[clash.a], scene[clash.b], clash.kind, clash.tolerance
            known[key] = self._worker_clashes.get(key, clash)
            if clash.kind == "overlapping":
                checkpoint(1.0)
                _ = known[key].faceted
        self._worker_clashes = known
        return list(known.values())

    def _accept_clashes(self, parts: dict[str, Part], clashes: Sequence[Clash]) -> None:
        self._clash_result = parts, clashes

    def _accept_findings(
        self, parts: dict[str, Part], result: tuple[Sequence[Finding], Sequence[str]]
    ) -> None:
        self._finding_result = parts, result[0]
        for crash in result[1]:
            self._report(crash)


def _by_name(scene: Scene) -> dict[str, Part]:
    return {part.name: part for part in scene}


def _changed(before: dict[str, Part], scene: Scene) -> set[str]:
    """Return the names of the parts that are new or have moved since `before`."""
    return {
        p.name for p in scene if p.name not in before or not same_mesh_and_pose(before[p.name], p)
    }


def _near_pairs(scene: Scene, moved: Sequence[Part]) -> Iterator[tuple[Part, Part]]:
    """Yield each pair whose boxes overlap once, with a moved part first."""
    table, order = scene._index.table, {part.name: row for row, part in enumerate(moved)}
    rows, ids = scene.tree.overlaps_many(world_boxes(moved)).T
    for row, other in sorted(zip(rows.tolist(), table.rows_of(ids).tolist())):
        if order.get(table.parts[other].name, len(moved)) > row:
            yield moved[row], table.parts[other]


def _rigid_bodies(before: dict[str, Part], moved: Sequence[Part]) -> dict[str, str]:
    """Map each moved part's name to that of the first part which has made the same motion."""
    bodies = {part.name: part.name for part in moved}
    rigid = [p for p in moved if p.name in before and before[p.name].mesh is p.mesh]
    if not rigid:
        return bodies
    motions = np.array([p.pose for p in rigid]) @ np.linalg.inv(
        [before[p.name].pose for p in rigid]
    )
    left = np.arange(len(rigid))
    while len(left):
        first = left[0]
        together = same_motion(motions[first], motions[left]) | (left == first)
        bodies |= {rigid[row].name: rigid[first].name for row in left[together]}
        left = left[~together]
    return bodies


def _still_valid(issues: Iterable[AnyIssue], scene: Scene, moved: set[str]) -> Iterable[AnyIssue]:
    for issue in issues:
        unchanged = all(name in scene and name not in moved for name in parts_of(issue))
        if unchanged and identity(issue) not in scene.ignored:
            yield issue
