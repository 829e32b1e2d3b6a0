"""An SVG plot of the closest pairs' distances over a motion.

The curves are sampled, and pass through the times that the check found. The vertical scale is a
square root, so that a gap of 1 mm shows beside one of 100 mm.
"""

import html
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from meshclash.plugins import MotionResult, escape_controls, format_length, unit_factor

_SAMPLES = 240
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 900, 90, 870, 40, 300
_LEGEND_TOP, _LEGEND_STEP = 375, 24
_TICK_SPACING = 22
_COLORS = ("--plain", "--doubtful", "--good", "--trouble", "--faint")


class _Scales(NamedTuple):
    first: float  # the position at the start of the motion
    last: float
    highest: float  # distance

    def x(self, position: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * (position - self.first) / (self.last - self.first)

    def y(self, distance: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * math.sqrt(min(distance / self.highest, 1))


def clearance_chart(result: MotionResult) -> str:
    """Return the SVG element, or "" if there is nothing to plot."""
    motion, pairs = result.motion, result.closest_pairs[: len(_COLORS)]
    found = [t for c in result.clashes for t in (c.t, c.seen_at, c.until) if t is not None]
    found += [result.least_clearance.t] if result.least_clearance else []
    times = np.union1d(np.linspace(0, motion.duration, _SAMPLES + 1), found).tolist()
    positions = [motion.position(t) for t in times]
    if not pairs or positions[0] == positions[-1]:
        return ""
    curves = [motion.distances(a, b, times) for a, b in pairs]
    finite = (each for curve in curves for each in curve if math.isfinite(each))
    if not (highest := max(max(finite, default=0), result.clearance)):
        return ""
    scales = _Scales(positions[0], positions[-1], highest)
    shapes = [*_position_axis(scales, motion.measure), *_distance_axis(scales, result)]
    for row, ((a, b), curve, color) in enumerate(zip(pairs, curves, _COLORS)):
        points = " ".join(f"{scales.x(p):.1f},{scales.y(d):.1f}" for p, d in zip(positions, curve))
        y = _LEGEND_TOP + _LEGEND_STEP * row
        shapes += [_line(points, color, 2.5), _line(f"{_LEFT},{y} {_LEFT + 30},{y}", color, 4)]
        shapes.append(_text(_LEFT + 40, y, f"{a} and {b}", "start"))
    shapes += _marks(scales, result)
    height = _LEGEND_TOP + _LEGEND_STEP * len(pairs)
    return (
        f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" font-size="16" fill="currentColor" '
        f'aria-label="The distances of the closest pairs over the motion">{"".join(shapes)}</svg>'
    )


def _position_axis(scales: _Scales, measure: str) -> Iterator[str]:
    low, high = sorted((scales.first, scales.last))
    step = next(size for size in _round_sizes(high - low) if 4 * size <= high - low)
    # The margin keeps a tick at an end that rounding has moved.
    for index in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1):
        x = scales.x(index * step)
        yield _line(f"{x:.1f},{_TOP} {x:.1f},{_BOTTOM}", "--rule", 1)
        yield _text(x, _BOTTOM + 18, f"{index * step:.12g}", "middle")
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 44, measure, "middle")


def _distance_axis(scales: _Scales, result: MotionResult) -> Iterator[str]:
    units, shown = result.scene.units, result.scene.display_units
    factor = unit_factor(shown, units) if units and shown else 1.0
    ticks: list[float] = []
    for size in _round_sizes(scales.highest / factor):
        if (y := scales.y(size * factor)) > _BOTTOM - _TICK_SPACING:
            break
        if not ticks or y >= scales.y(ticks[-1]) + _TICK_SPACING:
            ticks.append(size * factor)
    for distance in (*ticks, 0.0):
        y = scales.y(distance)
        yield _line(f"{_LEFT},{y:.1f} {_RIGHT},{y:.1f}", "--rule" if distance else "--faint", 1)
        yield _text(_LEFT - 8, y, format_length(distance, units, shown), "end")
    yield _text(0, 12, "Distance, on a square-root scale", "start")


def _marks(scales: _Scales, result: MotionResult) -> Iterator[str]:
    """Draw the required clearance, and a dot where each fault begins."""
    if clearance := result.clearance:
        y = scales.y(clearance)
        yield _line(f"{_LEFT},{y:.1f} {_RIGHT},{y:.1f}", "--bad", 1.5, dashes="6 5")
        yield _text(_RIGHT, 12, "The dashed line is the required clearance", "end")
    for clash in result.clashes:
        if (clash.a, clash.b) in result.closest_pairs[: len(_COLORS)]:
            x = scales.x(result.motion.position(clash.t))
            y = scales.y(clash.gap if clash.seen_at == clash.t else clearance)
            yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="5" style="fill: var(--bad)"/>'


def _round_sizes(limit: float) -> Iterator[float]:
    """Yield 5, 2 and 1 times the powers of ten, from `limit` downwards."""
    exponent = math.floor(math.log10(limit))
    while True:
        yield from (size for digit in (5, 2, 1) if (size := digit * 10.0**exponent) <= limit)
        exponent -= 1


def _line(points: str, color: str, width: float, dashes: str = "none") -> str:
    style = f"fill: none; stroke: var({color}); stroke-width: {width}; stroke-dasharray: {dashes}"
    return f'<polyline points="{points}" stroke-linejoin="round" style="{style}"/>'


def _text(x: float, y: float, text: str, anchor: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" dominant-baseline="middle"'
    return f"<text {place}>{html.escape(escape_controls(text))}</text>"
