"""The strip above the 3D view: the tools, and the settings of the active one."""

from functools import partial

from meshclash.editor import Button, Editor, KeyEvent, Tool
from meshclash_viewers import theme
from meshclash_viewers.keymap import key_title, title_of
from meshclash_viewers.widgets import STRETCH, Kit, Live, Widget


class Toolbar:
    def __init__(self, kit: Kit, editor: Editor) -> None:
        self._kit, self._editor = kit, editor
        self.live = [Live(self._state, self._build)]
        self.widget = kit.panel(self.live[0].widget, margins=(0, 7))

    def _state(self) -> object:
        tool = self._editor.tool
        return tool and (tool.name, self._editor.tool_settings[tool.name].choices)

    def _build(self) -> Widget:
        kit, editor = self._kit, self._editor
        lasting = [self._button(tool) for tool in editor.tools.values() if not tool.instant]
        instant = [self._button(tool) for tool in editor.tools.values() if tool.instant]
        settings = kit.controls(editor.tool_settings[editor.tool.name]) if editor.tool else []
        controls = editor.tool.controls if editor.tool else ()
        if buttons := [self._key_button(each) for each in controls if isinstance(each, Button)]:
            settings.append(kit.row(*buttons, spacing=3))
        tools = kit.row(*lasting, 4, *instant, spacing=3)
        return kit.row(tools, *settings, STRETCH, spacing=14)

    def _key_button(self, button: Button) -> Widget:
        press = partial(self._editor.send, KeyEvent(button.key))
        tip = f"{button.help}  ({key_title(button.key)})"
        return self._kit.button(title_of(button.name), press, tip=tip)

    def _button(self, tool: Tool) -> Widget:
        active = self._editor.tool is not None and self._editor.tool.name == tool.name
        tip = f"{tool.help}  ({key_title(tool.key)})" if tool.key else tool.help
        use = partial(self._editor.use_tool, tool.name)
        return self._kit.button(
            title_of(tool.name), use, theme.ACCENT if active else theme.BUTTON, tip=tip
        )
