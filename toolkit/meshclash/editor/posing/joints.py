"""Poses the scene by its joints, and finds the first contact on the way to a joint's limit."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from meshclash.editor.failures import explain
from meshclash.editor.state.commands import Edits, Select, SetScene, SetStatus
from meshclash.editor.state.finite import finite_scene
from meshclash.editor.view.drawing import Colors, Drawing, Label, Points
from meshclash.editor.worker import Worker
from meshclash.files.units import format_length
from meshclash.motion.joint import Joint, JointLimitWarning
from meshclash.scene.index import world_boxes

if TYPE_CHECKING:
    from meshclash.motion.first_contact import FirstContact
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene


class Posing:
    """What the sliders of the joints do. The changes that one slider makes are one undo step."""

    def __init__(self, editor: Edits) -> None:
        self.worker = Worker(
            lambda error: editor.report(f"The search for a contact failed: {explain(error)}")
        )
        self._editor = editor
        # The marks of the latest contact, which are shown while the parts stay as they were.
        self._marks: tuple[list[Part], list[Drawing]] = [], []

    def range_of(self, name: str) -> tuple[float, float]:
        """Return a joint's limits. One that it lacks is half a turn, or the scene's size, away."""
        scene = self._editor.scene
        joint = scene.joints[name]
        if math.isfinite(joint.upper - joint.lower):
            return joint.lower, joint.upper
        reach = math.pi if joint.turns else _size_of(scene)
        middle = min(max(0.0, joint.lower), joint.upper)
        lower = joint.lower if math.isfinite(joint.lower) else middle - reach
        return lower, joint.upper if math.isfinite(joint.upper) else middle + reach

    def set_joint(self, name: str, value: float) -> None:
        """Move one joint to a value in radians, or in the scene's unit. The others stay."""
        scene = self._editor.scene
        # The sliders show the limits, and a model may start with another joint beyond its own.
        with warnings.catch_warnings(action="ignore", category=JointLimitWarning):
            posed = scene.posed(joint_values(scene) | {name: value})
        status = SetStatus(f"{name} is at {self._text(scene.joints[name], value)}")
        self._editor.adjust(SetScene(posed), status, label=f"the move of {name}")

    def move_to_contact(self, name: str, *, upward: bool) -> None:
        """Move a joint towards one end of its range, as far as the first contact."""
        scene = finite_scene(self._editor.scene).copy()
        start, limit = joint_values(scene), self.range_of(name)[upward]
        search = partial(scene.first_contact, start, start | {name: limit})
        self.worker.submit(search, partial(self._arrive, self._editor.scene.parts, name))

    def draw(self) -> Iterator[Drawing]:
        parts, marks = self._marks
        if marks and parts == self._editor.scene.parts:
            yield from marks

    def _arrive(self, parts: list[Part], name: str, contact: FirstContact) -> None:
        editor, scene = self._editor, self._editor.scene
        if parts != scene.parts:
            editor.do(SetStatus("The search for a contact was dropped, as the scene has changed"))
            return
        value = float(contact.configuration[list(scene.joints).index(name)])
        place, pair = self._text(scene.joints[name], value), [str(contact.a), str(contact.b)]
        self.set_joint(name, value)
        if contact.hit:
            text = f"{pair[0]} meets {pair[1]} with {name} at {place}"
            marks: list[Drawing] = [
                Points(contact.point, Colors.RED, size=14, on_top=True),
                Label(contact.point, f"first contact, at {place}"),
            ]
            editor.do(Select(pair))
            self._marks = scene.parts, marks
        else:
            text = f"No new contact on the way of {name} to {place}"
        editor.do(SetStatus(text + _unchecked(contact.meeting_at_start)))

    def _text(self, joint: Joint, value: float) -> str:
        if joint.turns:
            return f"{math.degrees(value):.2f}\N{DEGREE SIGN}"
        return format_length(value, self._editor.scene.units, self._editor.scene.display_units)


def joint_values(scene: Scene) -> dict[str, float]:
    return {name: joint.value for name, joint in scene.joints.items()}


def _size_of(scene: Scene) -> float:
    return float(np.linalg.norm(np.ptp(world_boxes(finite_scene(scene).parts), axis=(0, 1))))


def _unchecked(pairs: list[tuple[str, str]]) -> str:
    if not pairs:
        return ""
    more = f", and {len(pairs) - 1:,} more" if len(pairs) > 1 else ""
    return f". Not checked, as they met at the start: {' and '.join(pairs[0])}{more}"
