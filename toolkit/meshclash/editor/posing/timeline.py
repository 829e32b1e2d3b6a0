"""Shows a clip at any time, plays it, and finds the next clash in it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from meshclash.editor.failures import explain
from meshclash.editor.posing.joints import joint_values
from meshclash.editor.review.background_checks import Review
from meshclash.editor.state.commands import Edits, Select, SetScene, SetStatus
from meshclash.editor.state.document import Document
from meshclash.editor.state.finite import finite_scene
from meshclash.editor.state.history import Snapshot
from meshclash.editor.worker import Worker, checkpoint
from meshclash.kernel.arguments import as_length
from meshclash.scene.animation.clip import named_clip
from meshclash.scene.animation.rig import Moment

if TYPE_CHECKING:
    from meshclash.scene.animation.spans import ClipClashes
    from meshclash.scene.scene import Scene


class Timeline:
    """Frames are posed in the background, since a skin can be slow. Late ones are skipped."""

    def __init__(self, editor: Edits, review: Review) -> None:
        self.playing = False
        self.poser, self.searcher = Worker(self._failed), Worker(self._failed)
        self._editor, self._review = editor, review
        self._wanted: Moment | None = None  # until the scene shows it

    @property
    def moment(self) -> Moment | None:
        """The clip and the time that were last asked for, or `None` if the scene has no clips."""
        scene = self._editor.scene
        shown = self._wanted or scene.moment or next(((name, 0.0) for name in scene.clips), None)
        return Moment(*shown) if shown else None

    def show(self, clip: str, time: float = 0.0) -> None:
        """Go to a time of a clip, in seconds. The frames in a row make one undo step."""
        self._wanted = Moment(
            named_clip(self._editor.scene.clips, clip).name, as_length(time, "time")
        )
        self._pose()

    def toggle(self) -> None:
        """Play the clip in a loop, or pause it."""
        self.playing = not self.playing and self.moment is not None

    def stop(self) -> None:
        self.playing, self._wanted = False, None
        self.poser.stop()

    def advance(self, seconds: float) -> None:
        if self.playing and (moment := self.moment):
            duration = self._editor.scene.clips[moment.clip].duration
            self.show(moment.clip, (moment.time + seconds) % duration if duration else 0.0)

    def move_to_clash(self) -> None:
        """Go to the next time at which a clash begins. After the last, go to the first."""
        if moment := self.moment:
            self.playing, review = False, self._review
            search = partial(
                finite_scene(self._editor.scene).copy().clashes_during,
                moment.clip,
                review.tolerance,
                review.clearance,
                progress=lambda done, total: checkpoint(done / total),
            )
            self.searcher.submit(search, partial(self._arrive, moment.time))

    def _pose(self, *then: Select | SetStatus) -> None:
        if (moment := self._wanted) and (then or not self.poser.busy):
            self.poser.stop()
            scene = self._editor.scene
            done = partial(self._adopt, moment, Snapshot.of(Document(scene)), then)
            self.poser.submit(partial(_posed, scene.copy(), moment), done)

    def _adopt(
        self, moment: Moment, before: Snapshot, then: tuple[Select | SetStatus, ...], posed: Scene
    ) -> None:
        if Snapshot.of(Document(self._editor.scene)) != before:  # the frame lacks an edit
            self._pose(*then)
            return
        if self._wanted == moment:
            self._wanted = None
        status = SetStatus(f"{moment.clip} is at {moment.time:.3f} s")
        self._editor.adjust(SetScene(posed), status, *then, label=f"the clip {moment.clip}")
        self._pose()

    def _arrive(self, now: float, found: ClipClashes) -> None:
        name, spans = found.clip.name, found.spans
        basis = f"Checked at {found.frames:,} frames"
        if any(note.lossy for note in found.notes):
            basis += ", with geometry missing"
        if not spans:
            self._editor.do(SetStatus(f"No clash was found in {name}. {basis}"))
            return
        span = next((span for span in spans if span.begin > now), spans[0])
        text = (
            f"Clash {spans.index(span) + 1:,} of {len(spans):,}: {span.a} and {span.b}, "
            f"from {span.begin:.3f} s to {span.end:.3f} s. {basis}"
        )
        self._wanted = Moment(name, span.begin)
        self._pose(Select([span.a, span.b]), SetStatus(text))

    def _failed(self, error: BaseException) -> None:
        self.stop()
        self._editor.report(f"The clip cannot be played: {explain(error)}")


def _posed(scene: Scene, moment: Moment) -> Scene:
    """Pose a scene, and build what the search for its contacts will need."""
    posed = scene.posed(joint_values(scene) or None, clip=moment.clip, time=moment.time)
    for part in finite_scene(posed):
        if len(part.mesh.faces):
            _ = part.mesh.bounds, part.mesh.bvh
    return posed
