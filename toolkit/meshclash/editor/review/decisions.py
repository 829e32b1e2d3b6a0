"""The decisions of a review. They are kept in the same baseline file that `collide` reads."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

from meshclash.editor.failures import explain
from meshclash.editor.review.background_checks import Review
from meshclash.editor.review.issues import Issue, identity
from meshclash.editor.worker import Worker
from meshclash.errors import ArgumentError, MeshclashError
from meshclash.files.clash_baseline.document import Acceptance, ClashBaseline
from meshclash.files.clash_baseline.review import ClashReview, ClashStatus, Decision
from meshclash.files.clash_baseline.search import ClashSearch
from meshclash.scene.clash.result import Clash

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene

_Outcome = tuple[dict[Hashable, Decision], list[Acceptance]]


class Decisions:
    """Compares the clashes with a baseline in the background, and writes each decision at once.

    `resolved` lists the accepted clashes that are gone.
    """

    def __init__(self, scene: Scene, review: Review, report: Callable[[str], None]) -> None:
        self.baseline: ClashBaseline | None = None
        self.resolved: list[Acceptance] = []
        self.revision = 0  # incremented whenever a status may have changed
        self.worker = Worker(self._failed)
        self._scene, self._review, self._report = scene, review, report
        self._decisions: dict[Hashable, Decision] = {}
        self._compared: object = None

    def use_baseline(self, path: str | os.PathLike[str]) -> None:
        """Read a baseline. If there is no such file, the first accepted clash makes it."""
        baseline = _read(Path(path).absolute())
        if baseline.accepted:
            ClashReview(self._scene, [], baseline)  # this refuses one that does not fit the scene
        self.baseline = baseline
        self.refresh()

    def try_baseline(self, path: Path) -> None:
        """Use a baseline that was not asked for just now. If it is faulty, only report that."""
        try:
            self.use_baseline(path)
        except MeshclashError as error:
            self._report(f"The baseline is not used: {error}")

    def of(self, issue: Issue) -> Decision | None:
        """Return what the baseline says of a clash that is more than touching."""
        return self._decisions.get(identity(issue)) if needs_review(issue) else None

    def status(self, clash: Issue) -> ClashStatus:
        decision = self.of(clash)
        return (decision and decision.status) or "new"

    def accept(self, clashes: Sequence[Clash], reason: str) -> None:
        """Write clashes to the baseline, with the reason why they are meant."""
        if not reason.strip():
            raise ArgumentError("a clash is accepted with a reason, which says why it is meant")
        self._write(self._latest(clashes).accepting(clashes, reason.strip()))

    def revoke(self, clashes: Sequence[Clash]) -> None:
        """Take clashes out of the baseline."""
        self._write(self._latest(clashes).revoking(clashes))

    def obstacle(self) -> str | None:
        """Return why the baseline cannot be changed now, if it cannot."""
        if not _is_fully_read(self._scene):
            return "not all of the geometry could be read"
        return None if self._review.clashes_complete else "the search for clashes has not finished"

    def refresh(self) -> None:
        """Start a comparison, if the search has finished and there is anything new to compare."""
        if not self._review.clashes_complete:
            if self.resolved:  # an edit may have brought one of them back
                self._keep_outcome((self._decisions, []))
            self._compared = None
        elif self.baseline and (state := (self._review.clashes, self.baseline)) != self._compared:
            self._compared = state
            self._compare(self.baseline)

    def _compare(self, baseline: ClashBaseline) -> None:
        if baseline.accepted:
            faults = self._faults()
            compare = partial(self._comparison, self._scene.copy(), faults, baseline)
            self.worker.submit(lambda: _outcome(compare(), faults), self._keep_outcome)
        else:  # every clash is new
            self.worker.stop()
            self._keep_outcome(({}, []))

    def _faults(self) -> list[Clash]:
        return [clash for clash in self._review.clashes if not clash.passes]

    def _comparison(
        self, scene: Scene, faults: Sequence[Clash], baseline: ClashBaseline
    ) -> ClashReview:
        search = ClashSearch(tolerance=self._review.tolerance, clearance=self._review.clearance)
        return ClashReview(scene, faults, baseline, search, complete=_is_fully_read(scene))

    def _latest(self, clashes: Sequence[Clash]) -> ClashReview:
        """Compare with the file as it is now, so that what others have written to it is kept."""
        if self.baseline is None:
            raise ArgumentError("there is no baseline to keep the decision in; choose one first")
        if obstacle := self.obstacle():
            raise ArgumentError(f"the baseline was not changed, because {obstacle}")
        faults = self._faults()
        if not set(faults).issuperset(clashes):
            raise ArgumentError("the baseline was not changed, because the clash has changed")
        return self._comparison(self._scene, faults, _read(self.baseline.path))

    def _write(self, baseline: ClashBaseline) -> None:
        baseline.write()
        self.baseline = baseline
        self.refresh()

    def _keep_outcome(self, outcome: _Outcome) -> None:
        self._decisions, self.resolved = outcome
        self.revision += 1

    def _failed(self, error: BaseException) -> None:
        self._keep_outcome(({}, []))
        self._report(f"The baseline could not be applied: {explain(error)}")


def needs_review(issue: Issue | None) -> TypeGuard[Clash]:
    return isinstance(issue, Clash) and not issue.passes


def _outcome(comparison: ClashReview, faults: Sequence[Clash]) -> _Outcome:
    return {identity(clash): comparison[clash] for clash in faults}, comparison.resolved


def _read(path: Path) -> ClashBaseline:
    return ClashBaseline.read(path) if os.path.lexists(path) else ClashBaseline(path=path)


def _is_fully_read(scene: Scene) -> bool:
    return not any(note.lossy for note in scene.notes)
