"""The tools of one editor: which is active, their settings, and the guard around each call."""

from collections.abc import Callable, Iterable
from copy import deepcopy

from meshclash.editor.controls import ControlValues
from meshclash.editor.events import Event, StartEvent
from meshclash.editor.failures import PLUGIN_ERRORS, checked_drawings, explain, valid_plugins
from meshclash.editor.state.commands import Edits, SetStatus
from meshclash.editor.tool import Tool, ToolContext
from meshclash.editor.view.drawing import Drawing
from meshclash.errors import NotFoundError


class ToolHost:
    """Passes events to the tools, and their commands to the editor. It reports a tool's errors."""

    def __init__(
        self,
        tools: Iterable[Tool],
        editor: Edits,
        make_context: Callable[[ControlValues, Event | None], ToolContext],
    ) -> None:
        self.tools: dict[str, Tool] = {t.name: t for t in valid_plugins(tools, Tool, editor.report)}
        self.settings = {name: ControlValues(tool.controls) for name, tool in self.tools.items()}
        self.active: Tool | None = None
        self._editor, self._make_context = editor, make_context
        self._failed_to_draw: Tool | None = None

    def choose(self, name: str) -> None:
        """Make a fresh copy of a tool the active one, or run it once if it is an instant tool."""
        if name not in self.tools:
            raise NotFoundError(f"there is no tool named {name!r}")
        try:
            tool = deepcopy(self.tools[name])
        except PLUGIN_ERRORS as error:
            self._editor.report(f"The tool {name!r} cannot be copied: {explain(error)}")
            return
        if not tool.instant:
            self.active = tool
            self._editor.do(SetStatus(""))
        self._run(tool, StartEvent())

    def choose_first(self) -> None:
        if first := next((name for name, tool in self.tools.items() if not tool.instant), None):
            self.choose(first)

    def name_for_key(self, key: str) -> str | None:
        return next((name for name, tool in self.tools.items() if tool.key == key), None)

    def send(self, event: Event) -> bool:
        """Give the active tool an event, and return whether it answered with a command."""
        return self.active is not None and self._run(self.active, event)

    def draw(self) -> list[Drawing]:
        # A tool whose `draw` failed is not asked again, since it would fail in every frame.
        if (tool := self.active) is None or tool is self._failed_to_draw:
            return []
        try:
            return checked_drawings(tool.draw(self._make_context(self.settings[tool.name], None)))
        except PLUGIN_ERRORS as error:
            self._editor.report(f"The tool {tool.name!r} failed to draw: {explain(error)}")
            self._failed_to_draw = tool
            return []

    def _run(self, tool: Tool, event: Event) -> bool:
        try:
            context = self._make_context(self.settings[tool.name], event)
            if commands := list(tool.handle(context) or ()):
                self._editor.do(*commands, label=tool.name)
        except PLUGIN_ERRORS as error:
            self._editor.report(f"The tool {tool.name!r} failed: {explain(error)}")
            return False
        return bool(commands)
