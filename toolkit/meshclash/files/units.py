"""Lengths, angles and places as people write and read them, with the units that `scene` defines."""

import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction

from meshclash.errors import ArgumentError
from meshclash.scene.units import METRES, unit_factor, unit_of_size, unit_ratio, unit_symbol

__all__ = [
    "METRES",
    "format_joint_value",
    "format_length",
    "format_point",
    "parse_angle",
    "parse_length",
    "unit_factor",
    "unit_in",
    "unit_of_size",
    "unit_symbol",
    "with_shared_unit",
]

_RADIANS = {"rad": 1.0, "radians": 1.0}
_RADIANS |= dict.fromkeys(("deg", "degrees", "\N{DEGREE SIGN}"), math.pi / 180)

# The counts of digits are bounded, so that a number is quick to match and to make a fraction of.
_NUMBER = r"[-+]?(?:\d{1,400}+(?:\.\d{0,400}+)?|\.\d{1,400}+)(?:[eE][-+]?\d{1,3})?"
_QUANTITY = re.compile(rf"({_NUMBER})\s*([^\d\s.,]*)")


def parse_length(text: str | float, units: str | None) -> float:
    """Convert a length such as "0.1mm" to a model's `units`. A bare number is in those already."""
    match = _QUANTITY.fullmatch(str(text).strip())
    if match is None or not abs(float(match[1])) < 1e200:
        raise ArgumentError(f"{text!r} is not a length; write it like 0.1 or 0.1mm")
    number, unit = match.groups()
    if not unit:
        return float(number)
    unit = unit_symbol(unit)
    if units is None:
        raise ArgumentError(
            f"{text!r} has a unit, but the model does not say what its own unit is; "
            "give a bare number in the model's coordinates, or state its unit with --assume-units"
        )
    return float(Fraction(number) * unit_ratio(unit, units))


def parse_angle(text: str) -> float:
    """Convert an angle such as "90deg" to radians. A bare number is in radians already."""
    match = _QUANTITY.fullmatch(text.strip())
    unit = match and (match[2].lower() or "rad")
    if match is None or unit not in _RADIANS or not abs(float(match[1])) < 1e200:
        raise ArgumentError(f"{text!r} is not an angle; write it like 90deg, or 1.57 in radians")
    return float(match[1]) * _RADIANS[unit]


def unit_in(text: str) -> str | None:
    """Return the unit that a quantity is written with, "" if it is bare, and `None` for a word."""
    match = _QUANTITY.fullmatch(text.strip())
    return match and match[2]


def with_shared_unit(texts: Sequence[str]) -> list[str]:
    """Give bare numbers the unit of the others, so that 30:120deg starts at 30 degrees."""
    unit = next(filter(None, map(unit_in, reversed(texts))), "")
    return [text + unit if unit_in(text) == "" else text for text in texts]


def format_length(value: float, units: str | None, display_units: str | None = None) -> str:
    """Format a length to three significant digits, in `display_units` if that is given.

    Metres, feet and yards give way to a smaller unit that suits the length: 0.0003 m is "0.3 mm".
    Without `display_units`, any metric unit does.
    """
    if units is None:
        return _digits(value)
    shown = unit_symbol(display_units or units)
    size = abs(value * unit_factor(units, shown))
    if shown in ("ft", "yd") and size < 1:
        shown = "in"
    elif shown.endswith("m") and (display_units is None or shown == "m") and math.isfinite(size):
        metres = float(f"{size * float(METRES[shown]):.3g}")
        shown = "m" if metres >= 1 else "mm" if metres >= 1e-5 or metres == 0 else "um"
    return f"{_digits(value * unit_factor(units, shown))} {_printed(shown)}"


def format_point(
    point: Iterable[float],
    units: str | None = None,
    display_units: str | None = None,
    *,
    size: float | None = None,
) -> str:
    """Format a place in `display_units`, or else in `units`: "(10, 2.5, 0) mm".

    A coordinate has six significant digits, and more where it needs them to show thousandths of
    the unit, or hundredths of `size`. That is the size of what is at the place, in `units`.
    """
    shown = units and unit_symbol(display_units or units)
    factor = unit_factor(units, shown) if units and shown else 1.0
    values = [float(value) * factor for value in point]
    step = min(1e-3, size * factor / 100) if size and size > 0 else 1e-3
    noise = 1e-12 * max((abs(value) for value in values if math.isfinite(value)), default=0)
    texts = ["0" if abs(value) <= noise else _down_to(value, step) for value in values]
    return f"({', '.join(texts)}){f' {_printed(shown)}' if shown else ''}"


def format_joint_value(
    value: float, turns: bool, units: str | None, display_units: str | None = None
) -> str:
    """Format a joint's value to six digits, as a flag takes it: "61.8554deg" or "12.5mm"."""
    if turns:
        return f"{math.degrees(value) + 0.0:.6g}deg"
    shown = units and unit_symbol(display_units or units)
    factor = unit_factor(units, shown) if units and shown else 1.0
    return f"{value * factor + 0.0:.6g}{shown or ''}"


def _down_to(value: float, step: float) -> str:
    """Format with six significant digits, or as many up to 15 as it takes to show `step`."""
    if not math.isfinite(value):
        return str(value)
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(step)) + 1
    return f"{value:.{min(max(digits, 6), 15)}g}"


def _printed(symbol: str) -> str:
    return "\N{MICRO SIGN}m" if symbol == "um" else symbol


def _digits(value: float) -> str:
    return f"{value:.0f}" if 999.5 <= abs(value) < 1e7 else f"{value + 0.0:.3g}"
