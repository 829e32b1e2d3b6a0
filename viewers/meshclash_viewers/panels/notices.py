"""The strips at the top of the 3D view: lost geometry, other notes, a changed file, a fix."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from open3d.visualization import gui

from meshclash.editor import Colors, Editor
from meshclash.plugins import pluralize
from meshclash.scene.note import Note
from meshclash_viewers import fonts, theme
from meshclash_viewers.dialogs import Dialogs
from meshclash_viewers.files.actions import FileActions
from meshclash_viewers.widgets import STRETCH, Action, Kit, Live, Widget
from meshclash_viewers.workspace import Workspace

_STRIP_POINTS = 30
_BUTTON_PADDING_POINTS, _MARGIN_POINTS = 22, 30
_MAX_LISTED_NOTES = 12


class Notices:
    """The strip for lost geometry cannot be closed. The one for the other notes can."""

    def __init__(
        self, kit: Kit, editor: Editor, dialogs: Dialogs, files: FileActions | None
    ) -> None:
        self._kit, self._editor, self._dialogs, self._files = kit, editor, dialogs, files
        self._dismissed: Sequence[Note] = ()
        self._width_points = 400.0
        self._strips = {
            Live(partial(self._fitted, state), build): color
            for state, build, color in (
                (self._losses, self._build_losses, Colors.RED),
                (self._notes, self._build_notes, Colors.GREY),
                (self._changed_files, self._build_changed_files, Colors.YELLOW),
                (self._fix, self._build_fix, Colors.GREEN),
                (self._unsaved_fixes, self._build_unsaved_fixes, Colors.BLUE),
            )
        }
        self.live = list(self._strips)
        self.widgets = [
            kit.panel(live.widget, color=theme.muted(color), margins=(10, 3))
            for live, color in self._strips.items()
        ]

    def lay_out(self, x: int, y: int, width: int) -> None:
        """Stack the strips that have something to say, from the view's top left corner."""
        height = self._kit.pixels(_STRIP_POINTS)
        if (points := width / self._kit.scaling) != self._width_points:
            self._kit.later(setattr)(self, "_width_points", points)
        for live, widget in zip(self.live, self.widgets):
            widget.visible = live.widget.visible
            widget.frame = gui.Rect(x, y, width, height * widget.visible)
            y += widget.frame.height

    def list_notes(self) -> None:
        notes = sorted(self._editor.scene.notes, key=lambda note: not note.lossy)
        lines = [f"{'Lost: ' * note.lossy}{_short(note)}" for note in notes[:_MAX_LISTED_NOTES]]
        if more := len(notes) - len(lines):
            lines.append(f"There are {more:,} more. The command check lists them all.")
        self._dialogs.ask("What was assumed or left out", "\n".join(lines), {"Close": None})

    def _fitted(self, state: Action) -> object:
        return state(), self._width_points

    def _losses(self) -> list[Note]:
        return [note for note in self._editor.scene.notes if note.lossy]

    def _notes(self) -> list[Note]:
        notes = [note for note in self._editor.scene.notes if not note.lossy]
        return [] if notes == self._dismissed else notes

    def _changed_files(self) -> list[Path]:
        return self._editor.changed_files if isinstance(self._editor, Workspace) else []

    def _fix(self) -> tuple[list[str], str]:
        mending = self._editor.mending
        return [part.name for part in mending.parts], mending.summary

    def _unsaved_fixes(self) -> list[Path]:
        return self._editor.unsaved_fixes if isinstance(self._editor, Workspace) else []

    def _build_losses(self) -> Widget:
        if not (losses := self._losses()):
            return None
        text = f"Geometry is missing. {_short(losses[0])}"
        return self._strip(text, {_notes_title(losses): self.list_notes})

    def _build_notes(self) -> Widget:
        if not (notes := self._notes()):
            return None
        dismiss = partial(setattr, self, "_dismissed", notes)
        return self._strip(_short(notes[0]), {_notes_title(notes): self.list_notes, "OK": dismiss})

    def _build_changed_files(self) -> Widget:
        if not (self._files and (paths := self._changed_files())):
            return None
        text = f"Changed on disk: {', '.join(path.name for path in paths)}"
        return self._strip(text, {"Reload now": self._files.reload})

    def _build_fix(self) -> Widget:
        mending, (names, summary) = self._editor.mending, self._fix()
        if not names:
            return None
        subject = names[0] if len(names) == 1 else pluralize(len(names), "part")
        answers: dict[str, Action] = {"Apply": mending.apply, "Drop": mending.discard}
        return self._strip(f"Fix of {subject}: {summary}", answers)

    def _build_unsaved_fixes(self) -> Widget:
        if not (self._files and (models := self._unsaved_fixes())):
            return None
        save = partial(self._files.save_fixed, models[0])
        return self._strip(f"Fixed here, not in {models[0].name}", {"Save a fixed copy": save})

    def _strip(self, text: str, actions: dict[str, Action]) -> Widget:
        kit = self._kit
        taken = sum(fonts.width_of(name) + _BUTTON_PADDING_POINTS for name in actions)
        shown = kit.fitted(text, self._width_points - taken - _MARGIN_POINTS, keep_end=False)
        buttons = (kit.button(name, action) for name, action in actions.items())
        return kit.row(kit.caption(shown, theme.TEXT, tip=text), STRETCH, *buttons)


def _short(note: Note) -> str:
    return f"{Path(note.path).name}: {note.message}"


def _notes_title(notes: Sequence[Note]) -> str:
    return "Details" if len(notes) == 1 else f"All {len(notes):,}"
