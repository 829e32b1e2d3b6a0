"""The bars and panels that surround the 3D view, and their layout."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

from open3d.visualization import gui

from meshclash.editor import Editor, Viewport
from meshclash.plugins import escape_controls
from meshclash_viewers import theme
from meshclash_viewers.dialogs import Dialogs
from meshclash_viewers.files.actions import FileActions
from meshclash_viewers.input import Input
from meshclash_viewers.keymap import key_title
from meshclash_viewers.panels.about import About
from meshclash_viewers.panels.inspector import Inspector
from meshclash_viewers.panels.issues import IssueList
from meshclash_viewers.panels.motion import MotionPanel
from meshclash_viewers.panels.notices import Notices
from meshclash_viewers.panels.outliner import Outliner
from meshclash_viewers.panels.overlays import OverlayList
from meshclash_viewers.panels.toolbar import Toolbar
from meshclash_viewers.panels.view import ViewOptions
from meshclash_viewers.widgets import STRETCH, Action, Kit, Live, Widget
from meshclash_viewers.workspace import Workspace

_LEFT_POINTS, _RIGHT_POINTS, _BAR_POINTS, _STATUS_POINTS = 250, 350, 38, 30
_TITLE_POINTS = 200
_SMALLEST_VIEW = 64
_ISSUES_SHARE = 0.54  # the issue list's share of the right panel's height


class Entry(NamedTuple):
    name: str
    key: str
    action: Action


Menu = list[list[Entry]]
"""Groups of buttons. The last group goes at the far right."""


class Panel(Protocol):
    widget: Widget
    live: list[Live]


class Chrome:
    """The bars and panels of one window.

    An editor has a toolbar, tabs at the left, and its issues and inspector at the right. A viewport
    that has `help` or `controls` gets a tab of its own, which comes first.
    """

    def __init__(
        self,
        kit: Kit,
        viewport: Viewport,
        menu: Menu,
        keys: Input,
        progress: Callable[[], str],
        dialogs: Dialogs,
        files: FileActions | None,
    ) -> None:
        self._kit, self._viewport, self._progress = kit, viewport, progress
        self._tabs: dict[str, Panel] = {}
        self._toolbar: Panel | None = None
        self._right: Sequence[Panel] = ()
        self._notices: Notices | None = None
        if viewport.help or viewport.controls:
            self._tabs["About"] = About(kit, viewport)
        if isinstance(viewport, Editor):
            self._tabs |= {
                "Parts": Outliner(kit, viewport, keys),
                "Motion": MotionPanel(kit, viewport),
                "Overlays": OverlayList(kit, viewport),
                "View": ViewOptions(kit, viewport),
            }
            self._toolbar = Toolbar(kit, viewport)
            self._notices = Notices(kit, viewport, dialogs, files)
            inspector = Inspector(kit, viewport, self._notices.list_notes)
            self._right = IssueList(kit, viewport), inspector
        self._tab = next(iter(self._tabs), "")
        self._status_points = 600.0
        name = Live(
            lambda: self.title,
            lambda: kit.caption(kit.fitted(self._name, _TITLE_POINTS), tip=self._name),
        )
        tabs = Live(lambda: (self._tab, self._tabs_offered()), self._build_tabs)
        self._status_line = status = Live(self._status, self._build_status)
        groups = [kit.row(*map(self._menu_button, group), spacing=0) for group in menu]
        brand = kit.label("meshclash", font=kit.fonts.title)
        top = kit.row(brand, *groups[:-1], STRETCH, name.widget, groups[-1], spacing=18)
        self._top = kit.panel(top, color=theme.BAR, margins=(12, 7))
        self._tab_bar = kit.panel(tabs.widget, margins=(6, 7))
        self._bottom = kit.panel(status.widget, color=theme.BAR, margins=(12, 2))
        panels = [*self._tabs.values(), *self._right, *filter(None, [self._toolbar])]
        self._live = [name, tabs, status, *(live for panel in panels for live in panel.live)]
        self.widgets = [self._top, self._tab_bar, self._bottom, *(p.widget for p in panels)]
        if self._notices:
            self._live += self._notices.live
            self.widgets += self._notices.widgets
        self.refresh()

    @property
    def title(self) -> str:
        return f"{escape_controls(self._name)} - meshclash"

    def refresh(self) -> bool:
        """Update the panels from the viewport. Return whether anything was rebuilt."""
        return any([live.refresh() for live in self._live])  # noqa: C419, as all must run

    def refresh_status(self) -> bool:
        """Update only the status line, whose progress changes without any event."""
        return self._status_line.refresh()

    def lay_out(self, whole: Any) -> Any:
        """Place the panels in the window's rectangle, and return what is left for the view."""
        pixels = self._kit.pixels
        bar, status = pixels(_BAR_POINTS), pixels(_STATUS_POINTS)
        left, right = (
            pixels(_LEFT_POINTS) * bool(self._tabs),
            pixels(_RIGHT_POINTS) * bool(self._right),
        )
        top = whole.y + bar
        height = max(whole.height - bar - status, bar + _SMALLEST_VIEW)
        width = max(whole.width - left - right, _SMALLEST_VIEW)
        self._top.frame = gui.Rect(0, whole.y, whole.width, bar)
        self._bottom.frame = gui.Rect(0, top + height, whole.width, status)
        self._status_points = whole.width / pixels(1) - 290
        strip = bar if self._toolbar else 0
        self._tab_bar.frame, self._tab_bar.visible = gui.Rect(0, top, left, bar), bool(strip)
        if self._toolbar:
            self._toolbar.widget.frame = gui.Rect(left, top, width + right, bar)
        top, height = top + strip, height - strip
        for panel in self._tabs.values():
            self._place(panel, gui.Rect(0, top, left, height))
        split = round(height * _ISSUES_SHARE)
        for panel, (y, rows) in zip(self._right, ((0, split), (split, height - split))):
            self._place(panel, gui.Rect(left + width, top + y, right, rows))
        if self._notices:
            self._notices.lay_out(left, top, width)
        return gui.Rect(left, top, width, height)

    def _place(self, panel: Panel, frame: Any) -> None:
        """Set a panel's frame. If its height has changed, fit its list to that."""
        resized = frame.height != panel.widget.frame.height
        if resized and isinstance(panel, Outliner | IssueList | MotionPanel):
            self._kit.later(panel.fit)(frame.height / self._kit.scaling)
        panel.widget.frame = frame

    @property
    def _name(self) -> str:
        viewport = self._viewport
        return viewport.title + " *" * (isinstance(viewport, Workspace) and viewport.modified)

    def _menu_button(self, entry: Entry) -> Widget:
        return self._kit.button(entry.name, entry.action, theme.BAR, tip=key_title(entry.key))

    def _tabs_offered(self) -> list[str]:
        tabs = self._tabs.items()
        return [name for name, panel in tabs if not isinstance(panel, MotionPanel) or panel.wanted]

    def _build_tabs(self) -> Widget:
        buttons, offered = [], self._tabs_offered()
        if offered and self._tab not in offered:
            self._tab = offered[0]
        for name, panel in self._tabs.items():
            panel.widget.visible = name == self._tab
        for name in offered:
            color = theme.BUTTON if name == self._tab else theme.PANEL
            buttons.append(self._kit.button(name, partial(setattr, self, "_tab", name), color))
        return self._kit.row(*buttons, STRETCH, spacing=0)

    def _status(self) -> tuple[str, str, float]:
        return self._viewport.status(), self._progress(), self._status_points

    def _build_status(self) -> Widget:
        kit, viewport, (text, progress, room) = self._kit, self._viewport, self._status()
        cells = [
            kit.caption(kit.fitted(text, room), theme.TEXT, tip=text),
            STRETCH,
            kit.caption(progress),
        ]
        if progress and isinstance(viewport, Editor) and viewport.stoppable:
            cells.append(kit.button("Stop", viewport.stop, tip=key_title("ctrl+."), slim=True))
        return kit.row(*cells)
