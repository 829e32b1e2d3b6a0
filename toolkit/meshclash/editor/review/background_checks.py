"""The clashes and findings of a scene that keeps changing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from meshclash.editor.failures import explain
from meshclash.editor.review.issues import Issue, PendingClash, identity, parts_of
from meshclash.editor.state.document import Document
from meshclash.editor.state.finite import finite_scene
from meshclash.editor.state.history import Snapshot
from meshclash.editor.view.picking import same_place
from meshclash.editor.worker import Worker
from meshclash.scene.scene import Scene

if TYPE_CHECKING:
    from meshclash.finding import Finding
    from meshclash.scene.clash.result import Clash
    from meshclash.scene.part import Part

Listed = TypeVar("Listed", bound=Issue)
Checker: TypeAlias = "Callable[[Scene], tuple[Sequence[Finding], Sequence[str]]]"
"""Gives a scene's findings, and a message for each rule that crashed."""

_MOST_FOLLOWED = 32  # with more parts on the move, their contacts wait for the drag's end


class Review:
    """Judges the scene in the background, and meanwhile offers only what is still true.

    After a part moves, its clashes and findings go at once and its `pending_clashes` take their place,
    until `judge` has run again. `tolerance` and `clearance` are those of `Scene.clashes`.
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
        self._twin = Scene()  # the worker's own, which remembers the pairs that it has judged
        self._judged: tuple[dict[str, Part], Sequence[Clash]] | None = None
        self._checked: tuple[dict[str, Part], Sequence[Finding]] | None = None
        self._asked: tuple[dict[str, Part], object] = {}, None

    @property
    def meetings(self) -> list[PendingClash]:
        """An alias of `pending_clashes`."""
        return self.pending_clashes

    @property
    def busy(self) -> bool:
        return any(worker.busy for worker in self.workers)

    @property
    def judged(self) -> bool:
        """Whether any search for clashes has come to an end. Until then, no list proves a thing."""
        return self._judged is not None

    @property
    def checked(self) -> bool:
        """The same for findings."""
        return self._checked is not None

    @property
    def issues(self) -> list[Issue]:
        """Those that need a cure first, and last the parts that only touch."""
        touching = [clash for clash in self.clashes if clash.kind == "touching"]
        others = [clash for clash in self.clashes if clash.kind != "touching"]
        return [*others, *self.pending_clashes, *self.findings, *touching]

    def judge(self, scene: Scene) -> None:
        """Start on the scene as it is now, unless nothing that matters has changed."""
        parts = _by_name(scene)
        terms = self.tolerance, self.clearance, frozenset(scene.ignored)
        moved = _changed(self._asked[0], scene) or len(parts) != len(self._asked[0])
        if moved or terms != self._asked[1]:
            state = Snapshot.of(Document(finite_scene(scene)))
            search = partial(self._find_clashes, state, self.tolerance, self.clearance)
            self.workers[0].submit(search, partial(self._accept_clashes, parts))
        if (moved or self._asked[1] is None) and self._checker:
            check = partial(self._checker, scene.copy())
            self.workers[1].submit(check, partial(self._accept_findings, parts))
        self._asked = parts, terms

    def follow(self, scene: Scene) -> None:
        """Bring the lists up to date with the scene. Quick enough for each step of a drag."""
        checked, findings = self._checked or ({}, ())
        moved = _changed(checked, scene) if findings else set()
        self.findings = list(_untouched(findings, scene, moved))
        if self._judged is None:  # the kernels may still be compiling
            return
        moved = _changed(self._judged[0], scene)
        self.clashes = list(_untouched(self._judged[1], scene, moved))
        pending: dict[frozenset[str], PendingClash] = {}
        finite = finite_scene(scene)
        for name in sorted(moved) if len(moved) <= _MOST_FOLLOWED else ():
            for other, contacts in finite.contacts(name).items():
                pending.setdefault(frozenset((name, other)), PendingClash(name, other, contacts))
        self.pending_clashes = [each for pair, each in pending.items() if pair not in scene.ignored]

    def _find_clashes(
        self, state: Snapshot, tolerance: float | None, clearance: float
    ) -> Sequence[Clash]:
        state.restore_scene(self._twin)
        _warm_up(self._twin)
        return self._twin.clashes(tolerance=tolerance, clearance=clearance)

    def _accept_clashes(self, parts: dict[str, Part], clashes: Sequence[Clash]) -> None:
        self._judged = parts, clashes

    def _accept_findings(
        self, parts: dict[str, Part], result: tuple[Sequence[Finding], Sequence[str]]
    ) -> None:
        self._checked = parts, result[0]
        for crash in result[1]:
            self._report(crash)


def _warm_up(scene: Scene) -> None:
    """Build the trees and load the kernels here, so that the first click does not wait for them."""
    for part in {part.mesh: part for part in scene if len(part.mesh.faces)}.values():
        scene.pick(part.bounds.mean(axis=0), (0, 0, 1))


def _by_name(scene: Scene) -> dict[str, Part]:
    return {part.name: part for part in scene}


def _changed(before: dict[str, Part], scene: Scene) -> set[str]:
    """The parts that are new, or have moved."""
    return {p.name for p in scene if p.name not in before or not same_place(before[p.name], p)}


def _untouched(issues: Iterable[Listed], scene: Scene, moved: set[str]) -> Iterable[Listed]:
    for issue in issues:
        still = all(name in scene and name not in moved for name in parts_of(issue))
        if still and identity(issue) not in scene.ignored:
            yield issue
