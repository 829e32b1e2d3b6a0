"""The details of what is selected, picked and looked at."""

from functools import partial
from typing import get_args

import meshclash as mc
from meshclash.editor import Editor, Move, PendingClash, Pick, SetIgnored, headline
from meshclash.editor.review.decisions import needs_review
from meshclash.editor.review.issues import Issue
from meshclash.editor.state.pose_fields import PoseFields, Quantity, with_number
from meshclash.errors import ArgumentError
from meshclash.files.units import format_length, format_point, parse_length
from meshclash.plugins import Finding, coordinates, pluralize
from meshclash.repairs.repair import MENDED_RULES
from meshclash.scene.part import Part
from meshclash_viewers import theme
from meshclash_viewers.keymap import title_of
from meshclash_viewers.panels.decision import DecisionForm
from meshclash_viewers.widgets import STRETCH, Action, Kit, Live, Widget

_NAME_POINTS, _TITLE_POINTS = 62, 305

_Units = tuple[str | None, str | None]  # the scene's own unit, and the one that people are shown


class Inspector:
    def __init__(self, kit: Kit, editor: Editor, list_notes: Action) -> None:
        self._kit, self._editor, self._list_notes = kit, editor, list_notes
        # The pose's fields are never rebuilt, so that Tab can move from one to the next.
        self._fields = {
            (quantity, axis): kit.field(partial(self._set_number, quantity, axis))
            for quantity in get_args(Quantity)
            for axis in range(3)
        }
        self._pose = kit.column(*map(self._pose_row, get_args(Quantity)), spacing=3)
        decision = DecisionForm(kit, editor)
        self.live = [
            Live(self._focus_state, self._build_focus_title),
            decision.live,
            Live(self._focus_state, self._build_focus),
            Live(self._selection_state, self._build_selection),
            Live(lambda: editor.document.picks[-1:], self._build_pick),
        ]
        title, _, focus, selection, pick = (each.widget for each in self.live)
        self.widget = kit.panel(
            title, decision.widget, focus, selection, self._pose, pick, color=theme.RAISED
        )

    def _focus_state(self) -> object:
        focus = self._editor.focus
        # It is compared by identity, since a clash holds arrays.
        return id(focus), focus, self._editor.decisions.revision

    def _build_focus_title(self) -> Widget:
        kit, issue = self._kit, self._editor.focus
        if issue is None:
            return None
        summary = headline(issue, *_units(self._editor))
        title = kit.label(title_of(summary.kind), summary.color, font=kit.fonts.title)
        if isinstance(issue, Finding):
            return kit.row(title, STRETCH, *[self._fix_button()] * (issue.rule in MENDED_RULES))
        ignore = partial(self._editor.do, SetIgnored(issue.a, issue.b), label="ignore")
        tip = "Leave the pair out of every search of this scene, however deep it gets."
        return kit.row(title, STRETCH, kit.button("Ignore this pair", ignore, tip=tip, slim=True))

    def _build_focus(self) -> Widget:
        kit, issue = self._kit, self._editor.focus
        if isinstance(issue, Finding):
            return kit.column(kit.label(issue.message), kit.label(issue.remedy, theme.QUIET), 6)
        return (
            None if issue is None else kit.column(kit.table(_clash_facts(self._editor, issue)), 6)
        )

    def _selected(self) -> list[Part]:
        return [self._editor.scene[name] for name in self._editor.selection.parts]

    def _selection_state(self) -> object:
        editor = self._editor
        modes = editor.focus is None, editor.preparation.ready
        files = editor.scene.notes, editor.decisions.baseline
        return self._selected(), editor.selection, len(editor.scene), modes, files

    def _build_selection(self) -> Widget:
        kit, editor, parts = self._kit, self._editor, self._selected()
        self._pose.visible = len(parts) == 1
        if len(parts) == 1:
            self._show_pose(parts[0])
        elif not parts and editor.focus is not None:
            return None
        name = parts[0].name if len(parts) == 1 else pluralize(len(parts), "part")
        title = kit.title(name if parts else "Scene", _TITLE_POINTS)
        return kit.column(title, kit.table(_part_facts(editor, parts)), self._buttons(parts))

    def _buttons(self, selected: list[Part]) -> Widget:
        kit, scene = self._kit, self._editor.scene
        buttons = [self._fix_button()] if len(scene) else []
        if scene.notes and not selected:
            buttons.append(kit.button(pluralize(len(scene.notes), "note"), self._list_notes))
        return kit.row(*buttons, STRETCH, spacing=3)

    def _fix_button(self) -> Widget:
        tip = "Show what fix would do, before anything is changed.  (K)"
        return self._kit.button("Preview the fix", self._editor.preview_fix, tip=tip)

    def _pose_row(self, quantity: Quantity) -> Widget:
        kit = self._kit
        name = kit.caption(quantity.capitalize())
        name.preferred_width = kit.pixels(_NAME_POINTS)
        return kit.row(name, *(self._fields[quantity, axis] for axis in range(3)), spacing=3)

    def _show_pose(self, part: Part) -> None:
        values = PoseFields.of(part.pose)
        for (quantity, axis), field in self._fields.items():
            field.text_value = f"{getattr(values, quantity)[axis] + 0.0:.6g}"
            unit = {"position": self._editor.scene.units, "rotation": "degrees"}.get(quantity)
            field.tooltip = f"{quantity.capitalize()} {'xyz'[axis]}" + (
                f", in {unit}" if unit else ""
            )

    def _set_number(self, quantity: Quantity, axis: int, text: str) -> None:
        editor = self._editor
        if len(parts := self._selected()) != 1:
            return
        self._show_pose(part := parts[0])
        # The text is rounded, so keep the exact value.
        if text == self._fields[quantity, axis].text_value:
            return
        value = parse_length(text, editor.scene.units) if quantity == "position" else _number(text)
        editor.do(Move({part.name: with_number(part.pose, quantity, axis, value)}), label=quantity)

    def _build_pick(self) -> Widget:
        kit, picks = self._kit, self._editor.document.picks
        if not picks:
            return None
        return kit.column(
            4, kit.heading("Last hit"), kit.table(_pick_facts(picks[-1], _units(self._editor)))
        )


def _units(editor: Editor) -> _Units:
    return editor.scene.units, editor.scene.display_units


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ArgumentError(f"{text!r} is not a number") from None


def _part_facts(editor: Editor, selected: list[Part]) -> dict[str, str]:
    parts, units = selected or editor.scene.parts, _units(editor)
    faces = sum(len(part.mesh.faces) for part in parts)
    vertices = sum(len(part.mesh.vertices) for part in parts)
    facts = {} if selected else {"Parts": f"{len(parts):,}", "Unit": units[1] or "not stated"}
    if len(selected) == 1:
        facts |= _identity_facts(selected[0])
    elif not selected and (baseline := editor.decisions.baseline):
        facts |= {"Baseline": baseline.path.name, "Accepted": f"{len(baseline.accepted):,}"}
    facts["Mesh"] = f"{pluralize(faces, 'face')}, {vertices:,} vertices"
    if faces and editor.preparation.ready:  # it computes the bounds in the background
        bounds = mc.Scene(parts).bounds
        facts["Bounds"] = " \N{MULTIPLICATION SIGN} ".join(
            format_length(extent, *units) for extent in bounds[1] - bounds[0]
        )
    if chosen := sum(map(len, editor.selection.faces.values())):
        facts["Selected"] = pluralize(chosen, "face")
    return facts


def _identity_facts(part: Part) -> dict[str, str]:
    facts = {"Path": "/".join(part.path)}
    facts |= {
        key.capitalize(): part.metadata[key] for key in ("id", "class") if key in part.metadata
    }
    return facts | ({"File": part.source.path.name} if part.source else {})


def _decision_facts(editor: Editor, clash: Issue) -> dict[str, str]:
    if not needs_review(clash):
        return {}
    facts: dict[str, str] = {"Status": editor.decisions.status(clash)}
    if (decision := editor.decisions.of(clash)) and (was := decision.was):
        if decision.status == "worse":
            size = format_length(was.gap if was.kind == "near" else was.depth, *_units(editor))
            facts["Was"] = f"{was.kind}, {size} {'apart' if was.kind == 'near' else 'deep'}"
        facts["Reason"] = decision.reason or "none was given"
    return facts


def _clash_facts(editor: Editor, clash: "mc.Clash | PendingClash") -> dict[str, str]:
    units, (a, b) = _units(editor), (_place_of(editor.scene[name]) for name in (clash.a, clash.b))
    facts = {"Part": a, "Other part": b, **_decision_facts(editor, clash)}
    if not isinstance(clash, PendingClash):
        measure = {"Gap": clash.gap} if clash.kind == "near" else {"Depth": clash.depth}
        lengths = measure | {"Tolerance": clash.tolerance}
        facts |= {name: format_length(value, *units) for name, value in lengths.items()}
        facts["At"] = format_point(clash.point, *units)
        if clash.caveat:
            facts["Caveat"] = clash.caveat
        if clash.faceted:
            facts["Facet error"] = format_length(clash.facet_error, *units)
    return facts | {"Contacts": pluralize(len(clash.contacts.pairs), "pair") + " of faces"}


def _place_of(part: Part) -> str:
    return "/".join((*part.path[:-1], part.name))


def _pick_facts(pick: Pick, units: _Units) -> dict[str, str]:
    if pick.on_cap:
        return {"Cut face": f"of {pick.part}", "Point": format_point(pick.point, *units)}
    facts = {"Face": f"{pick.source.mesh.source_face[pick.face]} of {pick.part}"}
    if pick.vertices:
        facts["Vertex" if len(pick.vertices) == 1 else "Edge"] = " to ".join(
            map(str, pick.vertices)
        )
    facts["Point"] = format_point(pick.point, *units)
    short = {
        "Normal": pick.normal,
        "Barycentric": pick.barycentric,
        "UV": pick.uv,
        "Colour": pick.color,
    }
    return facts | {name: coordinates(v.round(3)) for name, v in short.items() if v is not None}
