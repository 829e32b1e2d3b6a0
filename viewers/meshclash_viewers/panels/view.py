"""The standard views, the projection, and how the parts around a chosen clash are shown."""

from functools import partial

from meshclash.editor import Editor, KeyEvent
from meshclash.editor.view.viewport import STANDARD_VIEWS
from meshclash_viewers.keymap import key_title
from meshclash_viewers.widgets import STRETCH, Kit, Live, Widget

_VIEWS_IN_A_ROW = 3


class ViewOptions:
    def __init__(self, kit: Kit, editor: Editor) -> None:
        self._kit, self._editor = kit, editor
        self.live = [Live(lambda: (editor.camera.ortho, editor.fades), self._build_switches)]
        buttons = [
            kit.button(view.name, partial(editor.send, KeyEvent(key)), tip=key_title(key))
            for key, view in STANDARD_VIEWS.items()
        ]
        buttons.append(kit.button("Frame all", editor.fly_to_all, tip="Home"))
        rows = (
            kit.row(*buttons[start : start + _VIEWS_IN_A_ROW], STRETCH, spacing=3)
            for start in range(0, len(buttons), _VIEWS_IN_A_ROW)
        )
        self.widget = kit.panel(*rows, 6, self.live[0].widget)

    def _build_switches(self) -> Widget:
        kit, editor = self._kit, self._editor
        return kit.column(
            kit.checkbox("Orthographic", editor.camera.ortho, editor.set_ortho, "5"),
            kit.checkbox(
                "Fade around a clash",
                editor.fades,
                editor.set_fading,
                "If this is off, the other parts are hidden.  (T)",
            ),
        )
