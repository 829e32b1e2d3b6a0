"""A slider for each joint, and a timeline for the clips."""

import math
from functools import partial

from meshclash.editor import Editor
from meshclash.files.units import unit_factor
from meshclash_viewers import theme
from meshclash_viewers.panels.paged_list import PagedList
from meshclash_viewers.widgets import STRETCH, Kit, Live, Widget, set_slider

_NAME_POINTS, _CLIP_POINTS = 105, 150
_JOINT_HEIGHT, _TIMELINE_HEIGHT = 54, 95
_SLIDER_HELP = "Ctrl + click to type a value."


class MotionPanel:
    """A slider is rebuilt only with its page, since that would interrupt its drag."""

    def __init__(self, kit: Kit, editor: Editor) -> None:
        self._kit, self._editor = kit, editor
        self._sliders: dict[str, Widget] = {}
        self._joints = PagedList(
            kit, lambda: list(editor.scene.joints), self._joint_row, lambda _: None, self._look
        )
        self._time_slider: Widget | None = None
        clip, buttons = (
            Live(self._clip_state, self._build_clip),
            Live(
                lambda: (editor.timeline, editor.timeline.playing, list(editor.scene.clips)),
                self._build_buttons,
            ),
        )
        values = Live(lambda: (self._values(), editor.timeline.moment), self._show_values)
        self.live = [clip, buttons, self._joints.live, values]
        # In a panel that scrolls, a slider's track would be invisible.
        self.widget = kit.column(clip.widget, buttons.widget, self._joints.widget, margins=(12, 8))
        self.widget.background_color = theme.as_gui(theme.PANEL)

    @property
    def wanted(self) -> bool:
        return bool(self._editor.scene.joints or self._editor.scene.clips)

    def fit(self, points: float) -> None:
        self._joints.fit(points - _TIMELINE_HEIGHT, _JOINT_HEIGHT)

    def _clip_state(self) -> object:
        timeline = self._editor.timeline
        return (moment := timeline.moment) and (timeline, moment.clip, self._editor.scene.clips)

    def _build_clip(self) -> Widget:
        kit, clips, moment = self._kit, self._editor.scene.clips, self._editor.timeline.moment
        self._time_slider = None
        if moment is None:
            return None
        show = self._editor.timeline.show
        choice = kit.choice(list(clips), moment.clip, show, _CLIP_POINTS)
        slider = kit.slider(0, clips[moment.clip].duration, partial(show, moment.clip))
        self._time_slider, slider.tooltip = slider, f"In seconds. {_SLIDER_HELP}"
        set_slider(slider, moment.time)
        return kit.column(kit.row(kit.caption("Clip"), choice), slider)

    def _build_buttons(self) -> Widget:
        kit, editor = self._kit, self._editor
        if not editor.scene.clips:
            return None
        text = "Pause" if editor.timeline.playing else "Play"
        play = kit.button(text, editor.timeline.toggle, tip="Space")
        tip = "Go to the next time at which two parts begin to clash."
        jump = kit.button("Next clash >|", editor.timeline.move_to_clash, tip=tip)
        return kit.column(kit.row(play, STRETCH, jump), 6)

    def _look(self, name: str) -> object:
        joint = self._editor.scene.joints[name]
        return self._editor.posing, name, joint.lower, joint.upper, self._unit(name)

    def _unit(self, name: str) -> tuple[str, float]:
        """Return the unit of a joint's slider, and how many of it make one of the joint's."""
        scene = self._editor.scene
        if scene.joints[name].turns:
            return "deg", math.degrees(1)
        if scene.units and scene.display_units:
            unit = "mm" if scene.display_units == "m" else scene.display_units  # it has 3 decimals
            return unit, unit_factor(scene.units, unit)
        return "", 1.0

    def _joint_row(self, name: str) -> Widget:
        kit, posing, (unit, factor) = self._kit, self._editor.posing, self._unit(name)
        low, high = posing.range_of(name)
        slider = self._sliders[name] = kit.slider(
            low * factor, high * factor, lambda to: posing.set_joint(name, to / factor)
        )
        set_slider(slider, self._editor.scene.joints[name].value * factor)
        slider.tooltip = _SLIDER_HELP
        buttons = (
            kit.button(
                text,
                partial(posing.move_to_contact, name, upward=upward),
                tip=f"Move towards the {end} limit, as far as the first contact.",
                slim=True,
            )
            for text, upward, end in (("|< Hit", False, "lower"), ("Hit >|", True, "upper"))
        )
        title = kit.caption(kit.fitted(name, _NAME_POINTS), theme.TEXT, tip=name)
        heading = kit.row(title, kit.caption(unit), STRETCH, *buttons, spacing=3)
        return kit.column(heading, slider, 3, spacing=2)

    def _values(self) -> dict[str, float]:
        return {name: joint.value for name, joint in self._editor.scene.joints.items()}

    def _show_values(self) -> None:
        """Make the sliders follow an undo or a jump."""
        if self._time_slider and (moment := self._editor.timeline.moment):
            set_slider(self._time_slider, moment.time)
        for name, value in self._values().items():
            if name in self._sliders:
                set_slider(self._sliders[name], value * self._unit(name)[1])
