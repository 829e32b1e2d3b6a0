"""Builds Open3D's widgets in the editor's style."""

import textwrap
from bisect import bisect
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from open3d.visualization import gui

from meshclash.editor import Choice, Color, Slider, Switch
from meshclash.editor.controls import ControlValues, Setting
from meshclash.plugins import escape_controls
from meshclash_viewers import fonts, theme
from meshclash_viewers.keymap import title_of

Widget = Any
Action = Callable[[], object]
STRETCH = object()
_MAX_TEXT_LENGTH = 2000
_VALUE_POINTS = 235
_TOOLTIP_COLUMNS = 70


class Kit:
    """Makes the widgets of one window. Sizes are in points, which it scales to the screen.

    A widget's callback is queued in `actions` until Open3D has finished its frame, because
    replacing a widget from inside its own callback crashes the process.
    """

    def __init__(self, scaling: float, font_ids: fonts.FontIds, after_typing: Action) -> None:
        self.actions: deque[Action] = deque()
        self.fonts = font_ids
        self.scaling = scaling
        self._after_typing = after_typing

    def pixels(self, points: float) -> int:
        return round(points * self.scaling)

    def later(self, action: Callable[..., object]) -> Callable[..., None]:
        return lambda *arguments: self.actions.append(partial(action, *arguments))

    def _typed(self, action: Callable[[Any], object]) -> Callable[..., None]:
        """Make the callback of a widget that keeps the keyboard to itself while it is active."""
        return self.later(lambda value: (self._after_typing(), action(value)))

    def fitted(self, text: str, points: float, *, keep_end: bool = True) -> str:
        """Shorten `text` to fit. By default the middle is cut, since names differ at their ends."""
        text = escape_controls(text)
        if fonts.width_of(text[:_MAX_TEXT_LENGTH]) <= points:
            return text

        def cut(kept: int) -> str:
            tail = kept // 2 * keep_end
            return f"{text[: kept - tail]}...{text[len(text) - tail :]}"

        return cut(_longest_fit(cut, min(len(text), _MAX_TEXT_LENGTH), points))

    def title(self, text: str, points: float) -> Widget:
        """Make a large label. Text that it could not show whole gets plain lines instead."""
        if fonts.width_of(text) * fonts.TITLE_SCALE > points or not text.isascii():
            return self.column(*map(self.label, _wrapped(text, points)), spacing=0)
        return self.label(text, font=self.fonts.title)

    def label(self, text: str, color: Color = theme.TEXT, *, font: int | None = None) -> Widget:
        label = gui.Label(escape_controls(text)[:_MAX_TEXT_LENGTH])
        label.text_color = theme.as_gui(color)
        if font is not None:
            label.font_id = font
        return label

    def caption(self, text: str, color: Color = theme.QUIET, tip: str = "") -> Widget:
        """Make a label that is level with the text of a button or field beside it."""
        label = self.label(text, color)
        label.tooltip = _tooltip(tip)
        return self.column(3, label, spacing=0)

    def heading(self, text: str) -> Widget:
        return self.label(text.upper(), theme.QUIET, font=self.fonts.heading)

    def button(
        self,
        text: str,
        action: Action,
        color: Color = theme.BUTTON,
        *,
        tip: str = "",
        slim: bool = False,
    ) -> Widget:
        button = gui.Button(
            escape_controls(text).replace("##", "# #")
        )  # ImGui hides what follows ##
        button.horizontal_padding_em, button.vertical_padding_em = (0.25, 0) if slim else (0.5, 0.1)
        button.background_color, button.tooltip = theme.as_gui(color), _tooltip(tip)
        button.set_on_clicked(self.later(action))
        return button

    def checkbox(
        self, text: str, checked: bool, action: Callable[[bool], object], tip: str = ""
    ) -> Widget:
        box = gui.Checkbox(escape_controls(text))
        box.checked, box.tooltip = checked, escape_controls(tip)
        box.set_on_checked(self.later(action))
        return box

    def field(
        self, action: Callable[[str], object], placeholder: str = "", tip: str = ""
    ) -> Widget:
        field = gui.TextEdit()
        field.placeholder_text, field.tooltip = placeholder, tip
        field.set_on_value_changed(self._typed(action))
        return field

    def choice(
        self,
        choices: Sequence[str],
        chosen: str,
        action: Callable[[str], object],
        points: float = _VALUE_POINTS,
    ) -> Widget:
        box = gui.Combobox()
        for each in choices:
            box.add_item(self.fitted(each, points))
        box.selected_index = choices.index(chosen)
        box.set_on_selection_changed(self.later(lambda _, index: action(choices[index])))
        return box

    def slider(
        self, low: float, high: float, action: Callable[[float], object], *, whole: bool = False
    ) -> Widget:
        slider = gui.Slider(gui.Slider.INT if whole else gui.Slider.DOUBLE)
        slider.set_limits(np.float32(low), np.float32(high))
        # The slider's float32 value can exceed the true limits.
        slider.set_on_value_changed(self._typed(lambda to: action(min(max(to, low), high))))
        return slider

    def row(
        self, *children: object, spacing: float = 6, margins: tuple[float, float] = (0, 0)
    ) -> Widget:
        return self._filled(gui.Horiz(self.pixels(spacing), self._margins(*margins)), children)

    def column(
        self, *children: object, spacing: float = 5, margins: tuple[float, float] = (0, 0)
    ) -> Widget:
        return self._filled(gui.Vert(self.pixels(spacing), self._margins(*margins)), children)

    def panel(
        self, *children: object, color: Color = theme.PANEL, margins: tuple[float, float] = (12, 8)
    ) -> Widget:
        """Make a column that scrolls when needed. Only inside one do buttons have no border."""
        panel = gui.ScrollableVert(self.pixels(6), self._margins(*margins))
        panel.background_color = theme.as_gui(color)
        return self._filled(panel, children)

    def table(self, rows: Mapping[str, str]) -> Widget:
        cells = []
        for name, value in rows.items():
            for index, line in enumerate(_wrapped(value, _VALUE_POINTS)):
                cells += [self.label(" " if index else f"{name}   ", theme.QUIET), self.label(line)]
        return self._filled(gui.VGrid(2), tuple(cells))

    def controls(self, values: ControlValues) -> list[Widget]:
        return [self._control(control, values) for control in values.controls.values()]

    def _control(self, control: Setting, values: ControlValues) -> Widget:
        """Make a named switch, slider or choice that sets its own entry of `values`."""
        name, value = title_of(control.name), values[control.name]
        assign = partial(values.__setitem__, control.name)
        match control:
            case Switch():
                return self.checkbox(name, value, assign, control.help)
            case Slider():
                widget = self.slider(control.low, control.high, assign, whole=control.whole)
                set_slider(widget, value)
            case Choice():
                widget = self.choice(control.choices, value, assign)
        widget.tooltip = escape_controls(control.help)
        return self.row(self.caption(name), widget)

    def _margins(self, across: float, down: float) -> Any:
        return gui.Margins(*(self.pixels(each) for each in (across, down, across, down)))

    def _filled(self, layout: Widget, children: tuple[object, ...]) -> Widget:
        """Add children to a layout. An integer is a fixed space, and `STRETCH` a flexible one."""
        for child in children:
            if child is STRETCH:
                layout.add_stretch()
            elif isinstance(child, int):
                layout.add_fixed(max(self.pixels(child), 1))  # a space of zero would stretch
            else:
                layout.add_child(child)
        return layout


class Live:
    """A widget that is rebuilt by `build` whenever the value of `state()` changes.

    `build` may return `None` to show nothing.
    """

    def __init__(self, state: Callable[[], object], build: Callable[[], Widget]) -> None:
        self.widget = gui.WidgetProxy()
        self._state, self._build = state, build
        self._shown: object = object()

    def refresh(self) -> bool:
        """Rebuild the widget if its state has changed, and return whether it was rebuilt."""
        if (state := self._state()) == self._shown:
            return False
        self._shown = state
        built = self._build()
        self.widget.set_widget(gui.Vert() if built is None else built)
        self.widget.visible = built is not None
        return True


def set_slider(slider: Widget, value: float) -> None:
    """Show a value. Were it not a float32, Open3D would report its rounding as a user's move."""
    slider.double_value = np.float32(value)


def _wrapped(text: str, points: float) -> list[str]:
    """Break text into lines that fit, after a space where one is near."""
    rest, lines = escape_controls(text)[:_MAX_TEXT_LENGTH], []
    while fonts.width_of(rest) > points:
        end = _longest_fit(partial(_head, rest), len(rest), points)
        end = rest.rfind(" ", end // 2, end) + 1 or end
        lines.append(rest[:end])
        rest = rest[end:]
    return [*lines, rest]


def _head(text: str, count: int) -> str:
    return text[:count]


def _longest_fit(text_of: Callable[[int], str], most: int, points: float) -> int:
    """Return the greatest count, from 2 to `most`, whose text is no wider than `points`."""
    fitting = bisect(range(2, most + 1), points, key=lambda count: fonts.width_of(text_of(count)))
    return max(fitting + 1, 2)


def _tooltip(text: str) -> str:
    return textwrap.fill(escape_controls(text)[:_MAX_TEXT_LENGTH], _TOOLTIP_COLUMNS)
