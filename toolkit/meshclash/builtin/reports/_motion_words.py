"""What the text and HTML reports say of a motion."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product

from meshclash.builtin.reports._clash_groups import FACET_REMEDY
from meshclash.plugins import MotionClash, MotionResult, format_length, format_point, pluralize

_MAX_NAMED = 10
_CONTACT_PRECISION = 1e-6
_FIXED = "Parts that are fixed to each other were not checked; `meshclash collide` checks them."
_JOINED = "Links that share a joint were not checked; --related checks them."
_FAULTS = {
    "contact": "come into contact",
    "overlapping": "overlap",
    "enclosed": "lie one inside the other",
    "duplicate": "are the same surface",
    "touching": "cannot be judged",
}


def chief_fault(result: MotionResult) -> MotionClash:
    """Return the first fault. One that is only a lack of clearance gives way to any other."""
    return min(result.clashes, key=lambda clash: clash.kind == "near")


def headline(result: MotionResult) -> str:
    if result.clashes:
        first = chief_fault(result)
        # Parts that coincide or enclose each other at their worst began by overlapping.
        grew = first.kind in ("enclosed", "duplicate") and first.seen_at != first.t
        kind = "overlapping" if grew else first.kind
        verb = _FAULTS.get(kind) or f"come within {_length(result, result.clearance)}"
        text = f"{first.a} and {first.b} {verb} at {result.motion.describe(first.t)}"
    elif result.frames is not None:
        text = f"No clashes in {pluralize(result.frames, 'frame')}"
    elif result.meeting_at_start:
        count = len(result.meeting_at_start)
        meet = f"{pluralize(count, 'pair')} {'meets' if count == 1 else 'meet'} at the start"
        text = f"No clashes found, but {meet}{' and had to be sampled' * result.sampled}"
    else:
        gap = result.clearance
        text = f"Proved clear{f' by {_length(result, gap)}' if gap else ''} all the way"
    return text if result.complete else f"Not everything could be read. In the rest: {text}"


def extent(result: MotionResult) -> str:
    pairs = [] if result.pairs is None else [pluralize(result.pairs, "pair")]
    return ", ".join([pluralize(len(result.scene), "part"), *pairs, result.motion.summary])


def when(clash: MotionClash, result: MotionResult) -> str:
    describe = result.motion.describe
    return describe(clash.t) + ("" if clash.until is None else f" to {describe(clash.until)}")


def where(clash: MotionClash, result: MotionResult) -> str:
    """Give a fault's place and size, as in "2 mm deep at (1, 0, 0) mm, at 0.4 s"."""
    scene, size = result.scene, clash.depth or clash.gap
    # A contact is found just before it happens, so a floor at 0 would be hit at 3.2e-08.
    noise = 0 if size else _CONTACT_PRECISION * max(map(abs, clash.point))
    point = [0 if abs(value) < noise else value for value in clash.point]
    text = f"at {format_point(point, scene.units, scene.display_units, size=size)}"
    if size:
        text = f"{_length(result, size)} {'deep' if clash.depth else 'apart'} {text}"
    if clash.seen_at != clash.t:
        text += f", at {result.motion.describe(clash.seen_at)}"
    return text


def remedy(clashes: Sequence[MotionClash]) -> str:
    if any(clash.faceted for clash in clashes):
        return FACET_REMEDY
    return "Change the parts or the motion. If a pair is meant to meet, --ignore A,B leaves it out."


def least_clearance(result: MotionResult) -> str:
    if (least := result.least_clearance) is None:
        return ""
    others = " of the pairs that start apart" if result.meeting_at_start else ""
    pair = f"between {least.a} and {least.b}, at {result.motion.describe(least.t)}"
    return f"The least clearance{others} is {_length(result, least.distance)}, {pair}"


def unchecked(result: MotionResult) -> list[str]:
    """List the kinds of pairs that were left out, and how to check them."""
    scene, lines = result.scene, []
    joined = [pair for j in scene.all_joints.values() for pair in product(j.mounted_on, j.moves)]
    if result.pairs is not None:
        others = scene.ignored.union(map(frozenset, [*joined, *scene.checked_pairs()]))
        lines += [_FIXED] if len(others) < math.comb(len(scene), 2) else []
    return [*lines, _JOINED] if joined and not result.options["related"] else lines


def limits(result: MotionResult) -> list[str]:
    """List what was not proved."""
    lines = []
    failed = {(clash.a, clash.b): clash.t for clash in result.clashes}
    # A pair that fails at the very start is among the faults, and needs no note.
    meetings = [each for each in result.meeting_at_start if failed.get((each.a, each.b)) != 0]
    for a, b, samples, parted, rigid in meetings[:_MAX_NAMED]:
        judged = f"judged at {pluralize(samples, 'sample')}"
        if parted is not None:
            rest = f"They were {judged} until they part, at {result.motion.describe(parted)}, "
            rest += "and are covered by the proof from there."
        elif (a, b) in failed:
            rest = "They were followed only to their first fault."
        elif rigid:
            rest = "They only touch, and stay as they are to each other."
        else:
            rest = f"They never part, so they were only {judged}; nothing is proved between those."
        lines.append(f"{a} and {b} meet at the start. {rest}")
    if (more := len(meetings) - _MAX_NAMED) > 0:
        lines.append(f"The JSON report has {more:,} more that meet at the start.")
    if result.truncated:
        lines.append("There are later contacts, which are not listed.")
    if result.frames is not None:
        lines.append(
            f"The clip was checked frame by frame, at {result.rate:g} frames a second or more "
            f"({result.frames:,} in all). A clash between two frames can be missed."
        )
    if result.deforming:
        first, *others = result.deforming
        parts = f"{first} and {len(others):,} more deform" if others else f"{first} deforms"
        lines.append(f"{parts}. A part that runs into itself is not found.")
    return lines


def _length(result: MotionResult, value: float) -> str:
    return format_length(value, result.scene.units, result.scene.display_units)
