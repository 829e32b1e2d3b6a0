"""Keeps the clashes and findings of a scene up to date, in the background, as it is edited."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from meshclash.editor.failures import explain
from meshclash.editor.review.issues import Issue, PendingClash, identity, parts_of
from meshclash.editor.state.document import Document
from meshclash.editor.state.finite import finite_scene
from meshclash.editor.state.history import Snapshot
from meshclash.editor.view.picking import same_mesh_and_pose
from meshclash.editor.worker import Worker
from meshclash.scene.scene import Scene

if TYPE_CHECKING:
    from meshclash.finding import Finding
    from meshclash.scene.clash.result import Clash
    from meshclash.scene.part import Part

AnyIssue = TypeVar("AnyIssue", bound=Issue)
Checker: TypeAlias = "Callable[[Scene], tuple[Sequence[Finding], Sequence[str]]]"
"""A function that returns a scene's findings, and a message for each rule that crashed."""

_MAX_MOVED_PARTS = 32  # if more parts than this have moved, no pending clashes are computed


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
        self.workers = (
            Worker(lambda error: report(f"The search for clashes failed: {explain(error)}")),
            Worker(lambda error: report(f"The check failed: {explain(error)}")),
        )
        self._checker, self._report = checker, report
        # The clash worker has a scene of its own, which caches the pairs that it has classified.
        self._worker_scene = Scene()
        # The latest results and the latest request, each with the parts as they were then.
        self._clash_result: tuple[dict[str, Part], Sequence[Clash]] | None = None
        self._finding_result: tuple[dict[str, Part], Sequence[Finding]] | None = None
        self._request: tuple[dict[str, Part], object] = {}, None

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
    def findings_known(self) -> bool:
        """Whether a check has finished. Until then, an empty `findings` means nothing."""
        return self._finding_result is not None

    @property
    def issues(self) -> list[Issue]:
        """All issues: first those that need fixing, and last the pairs that only touch."""
        touching = [clash for clash in self.clashes if clash.kind == "touching"]
        others = [clash for clash in self.clashes if clash.kind != "touching"]
        return [*others, *self.pending_clashes, *self.findings, *touching]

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
        self._request = parts, options

    def update(self, scene: Scene) -> None:
        """Bring the lists up to date with the scene. This is fast enough for each drag step."""
        checked_parts, findings = self._finding_result or ({}, ())
        moved = _changed(checked_parts, scene) if findings else set()
        self.findings = list(_still_valid(findings, scene, moved))
        if self._clash_result is None:  # the kernels may still be compiling
            return
        moved = _changed(self._clash_result[0], scene)
        self.clashes = list(_still_valid(self._clash_result[1], scene, moved))
        pending: dict[frozenset[str], PendingClash] = {}
        finite = finite_scene(scene)
        for name in sorted(moved) if len(moved) <= _MAX_MOVED_PARTS else ():
            for other, contacts in finite.contacts(name).items():
                pending.setdefault(frozenset((name, other)), PendingClash(name, other, contacts))
        self.pending_clashes = [each for pair, each in pending.items() if pair not in scene.ignored]

    def _find_clashes(
        self, state: Snapshot, tolerance: float | None, clearance: float
    ) -> Sequence[Clash]:
        state.restore_scene(self._worker_scene)
        _warm_up(self._worker_scene)
        return self._worker_scene.clashes(tolerance=tolerance, clearance=clearance)

    def _accept_clashes(self, parts: dict[str, Part], clashes: Sequence[Clash]) -> None:
        self._clash_result = parts, clashes

    def _accept_findings(
        self, parts: dict[str, Part], result: tuple[Sequence[Finding], Sequence[str]]
    ) -> None:
        self._finding_result = parts, result[0]
        for crash in result[1]:
            self._report(crash)


def _warm_up(scene: Scene) -> None:
    """Build the BVHs and load the kernels, so that the first click does not wait for them."""
    for part in {part.mesh: part for part in scene if len(part.mesh.faces)}.values():
        scene.pick(part.bounds.mean(axis=0), (0, 0, 1))


def _by_name(scene: Scene) -> dict[str, Part]:
    return {part.name: part for part in scene}


def _changed(before: dict[str, Part], scene: Scene) -> set[str]:
    """Return the names of the parts that are new or have moved since `before`."""
    return {
        p.name for p in scene if p.name not in before or not same_mesh_and_pose(before[p.name], p)
    }


def _still_valid(issues: Iterable[AnyIssue], scene: Scene, moved: set[str]) -> Iterable[AnyIssue]:
    for issue in issues:
        unchanged = all(name in scene and name not in moved for name in parts_of(issue))
        if unchanged and identity(issue) not in scene.ignored:
            yield issue
