"""What an overlay implements, and what it is given."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, TypeVar

from meshclash.editor.controls import Control
from meshclash.editor.memo import Memo
from meshclash.editor.review.issues import Issue, PendingClash
from meshclash.editor.tool import SceneContext
from meshclash.editor.view.drawing import Drawing
from meshclash.editor.view.picking import Pick

if TYPE_CHECKING:
    from meshclash.finding import Finding
    from meshclash.scene.part import Part

Value = TypeVar("Value")


def _with_meetings_keyword(cls: type[Value]) -> type[Value]:
    """Let the constructor, and so `dataclasses.replace`, take `pending_clashes` as `meetings`."""
    original = cls.__init__

    @functools.wraps(original)
    def init(self: Value, **fields: object) -> None:
        if "meetings" in fields:
            fields["pending_clashes"] = fields.pop("meetings")
        original(self, **fields)

    cls.__init__ = init  # type: ignore[assignment, method-assign]
    return cls


@_with_meetings_keyword
@dataclass(frozen=True, kw_only=True)
class OverlayContext(SceneContext):
    """What an overlay is given to draw from."""

    picks: Sequence[Pick] = ()
    """The most recent picks, oldest first."""
    pending_clashes: Sequence[PendingClash] = ()
    """The contacts of moved parts that have not been classified yet."""
    findings: Sequence[Finding] = ()
    focus: Issue | None = None
    """The clash, pending clash or finding that the user is looking at."""
    faded: frozenset[str] = frozenset()
    """The parts that are drawn faintly or left out, so that the focus can be seen."""
    _memo: Memo = field(default_factory=Memo, repr=False)

    @property
    def meetings(self) -> Sequence[PendingClash]:
        """An alias of `pending_clashes`."""
        return self.pending_clashes

    @property
    def subjects(self) -> list[Part]:
        """The parts to draw on: the selection, or else all parts, without hidden or faded ones."""
        parts = self.selected or self.scene
        return [part for part in parts if part.visible and part.name not in self.faded]

    def cached(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Return `make()`, or reuse the value that the previous `draw` call cached under `key`.

        A mesh or a part makes a good key.
        """
        return self._memo.cached(key, make)


class Overlay(Protocol):
    """Draws over the scene. Derive from this class to get the defaults."""

    name: str
    help: str = ""
    """What it shows, in one line."""
    shown: bool = False
    """Whether it is on when the editor opens."""
    follows_camera: bool = False
    """Whether to draw again when only the camera has moved."""
    controls: Sequence[Control] = ()

    def draw(self, context: OverlayContext) -> Iterable[Drawing]:
        """Return the drawings. This runs on a background thread whenever `context` changes."""
