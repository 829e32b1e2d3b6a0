"""The window's modal dialogs: questions, messages and file choosers."""

import textwrap
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from open3d.visualization import gui

from meshclash_viewers import theme
from meshclash_viewers.widgets import STRETCH, Action, Kit, Widget

_LINE_LENGTH = 78
_KEY_COLUMNS = 3


class Dialogs:
    """Shows one dialog at a time. A new dialog replaces the one that is open."""

    def __init__(self, kit: Kit, window: Any) -> None:
        self.current: Widget | None = None
        self._kit, self._window = kit, window

    def close(self) -> None:
        if self.current is not None:
            self._window.close_dialog()
            self.current = None

    def ask(self, title: str, text: str, answers: Mapping[str, Action | None]) -> None:
        """Show a question. The last answer is highlighted, and a `None` action only closes it."""
        lines = (line for each in text.split("\n") for line in textwrap.wrap(each, _LINE_LENGTH))
        self._show(title, self._kit.column(*map(self._kit.label, lines), spacing=0), answers)

    def list_keys(self, groups: Mapping[str, Iterable[tuple[str, str]]]) -> None:
        kit = self._kit
        columns: list[list[Widget]] = [[] for _ in range(_KEY_COLUMNS)]
        heights = [0] * _KEY_COLUMNS
        for name, group in groups.items():
            keys, shortest = dict(group), heights.index(min(heights))
            columns[shortest].append(kit.column(kit.heading(name), kit.table(keys)))
            heights[shortest] += len(keys)
        stacks = (kit.column(*column, spacing=10) for column in columns)
        self._show("Mouse and keys", kit.row(*stacks, spacing=16), {"Close": None})

    def file_to_open(
        self, title: str, folder: Path, endings: Iterable[str], done: Callable[[Path], object]
    ) -> None:
        dialog = self._file_dialog(gui.FileDialog.OPEN, title, folder, done)
        # Open3D matches only the last ending of a name.
        dialog.add_filter(
            " ".join({"." + e.rpartition(".")[2] for e in endings}), "Files that can be opened"
        )
        dialog.add_filter("", "All files")
        self._open(dialog)

    def file_to_write(
        self, title: str, default: Path, ending: str, done: Callable[[Path], object]
    ) -> None:
        """Ask for a file to write, and for confirmation if it already exists."""

        def confirm(path: Path) -> None:
            if not path.name.lower().endswith(ending):
                path = path.with_name(path.name.removesuffix(Path("_" + ending).suffix) + ending)
            if path.exists():
                answers = {"Cancel": None, "Replace": lambda: done(path)}
                self.ask("Replace the file?", f"{path} already exists.", answers)
            else:
                done(path)

        self.file_to_use(title, default, confirm)

    def file_to_use(self, title: str, default: Path, done: Callable[[Path], object]) -> None:
        """Ask for a file, which may or may not exist."""
        dialog = self._file_dialog(gui.FileDialog.SAVE, title, default, done)
        _enable_all(dialog)  # otherwise Save is disabled until the suggested name is edited
        self._open(dialog)

    def _file_dialog(
        self, mode: Any, title: str, start: Path, done: Callable[[Path], object]
    ) -> Widget:
        dialog = gui.FileDialog(mode, title, self._window.theme)
        dialog.set_path(str(start))
        dialog.set_on_cancel(self._kit.later(self.close))
        dialog.set_on_done(self._kit.later(lambda path: self._answer(lambda: done(Path(path)))))
        return dialog

    def _show(self, title: str, body: Widget, answers: Mapping[str, Action | None]) -> None:
        kit, main = self._kit, list(answers)[-1]
        buttons = (
            kit.button(
                text, partial(self._answer, action), theme.ACCENT if text == main else theme.BUTTON
            )
            for text, action in answers.items()
        )
        heading = kit.label(title, font=kit.fonts.title)
        content = kit.column(
            heading, body, kit.row(STRETCH, *buttons), spacing=12, margins=(18, 16)
        )
        dialog = gui.Dialog(title)
        dialog.add_child(content)
        self._open(dialog)

    def _open(self, dialog: Widget) -> None:
        self.close()
        self._window.show_dialog(dialog)
        self.current = dialog

    def _answer(self, action: Action | None) -> None:
        self.close()
        if action:
            action()


def _enable_all(widget: Widget) -> None:
    widget.enabled = True
    for child in widget.get_children():
        _enable_all(child)
