"""The part of the inspector in which a clash is accepted with a reason."""

from functools import partial

from meshclash.editor import Editor
from meshclash.editor.review.decisions import needs_review
from meshclash_viewers import theme
from meshclash_viewers.widgets import STRETCH, Kit, Live, Widget


class DecisionForm:
    def __init__(self, kit: Kit, editor: Editor) -> None:
        self._kit, self._editor = kit, editor
        # The field is never rebuilt, so that a reason can serve for one clash after another.
        self._reason = kit.field(lambda _: None, "Why is this clash meant?")
        self._reason.set_on_text_changed(kit.later(partial(setattr, editor, "reason")))
        self.live = Live(self._state, self._build)
        self.widget = kit.column(self._reason, self.live.widget, spacing=3)

    def _state(self) -> tuple[str, str | None, int] | None:
        """Return the clash's status, what prevents a decision, and its group's open clashes."""
        editor = self._editor
        if not needs_review(focus := editor.focus):
            return None
        decisions = editor.decisions
        return (
            decisions.status(focus),
            decisions.obstacle(),
            len(editor.listing.open_in_group(focus)),
        )

    def _build(self) -> Widget:
        kit, editor, state = self._kit, self._editor, self._state()
        self.widget.visible = state is not None
        if state is None:
            return None
        status, obstacle, in_group = state
        self._reason.visible = status != "accepted" and not obstacle
        if obstacle:
            return kit.label(f"Nothing can be decided: {obstacle}.", theme.QUIET)
        buttons = []
        if status != "accepted":
            tip = "Write this clash to the baseline, with the reason.  (A)"
            buttons.append(kit.button("Accept", editor.accept_focus, theme.ACCENT, tip=tip))
        if status != "accepted" and in_group > 1:
            accept_all = partial(editor.accept_focus, with_group=True)
            buttons.append(kit.button(f"Accept all {in_group:,} in its group", accept_all))
        if status != "new":
            tip = "Take this clash out of the baseline.  (Shift+A)"
            buttons.append(kit.button("Revoke", editor.revoke_focus, tip=tip))
        return kit.row(*buttons, STRETCH, spacing=3)
