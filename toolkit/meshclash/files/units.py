"""Units of length: their symbols, and lengths as people write and read them."""

import math
import re
from fractions import Fraction

from meshclash.errors import ArgumentError

# Fractions, so that a conversion is rounded once and 0.1 mm in millimetres is exactly 0.1.
METRES = {
    "nm": Fraction(1, 10**9),
    "um": Fraction(1, 10**6),
    "mm": Fraction(1, 1000),
    "cm": Fraction(1, 100),
    "dm": Fraction(1, 10),
    "m": Fraction(1),
    "km": Fraction(1000),
    "thou": Fraction(254, 10**7),
    "in": Fraction(254, 10**4),
    "ft": Fraction(3048, 10**4),
    "yd": Fraction(9144, 10**4),
}
_PREFIXES = {
    "nano": "n",
    "micro": "u",
    "milli": "m",
    "centi": "c",
    "deci": "d",
    "": "",
    "kilo": "k",
}
_SPELLINGS = {
    **{symbol: symbol for symbol in METRES},
    **{
        word + metre: prefix + "m"
        for word, prefix in _PREFIXES.items()
        for metre in ("meter", "meters", "metre", "metres")
    },
    **dict.fromkeys(("\N{GREEK SMALL LETTER MU}m", "micron", "microns"), "um"),
    **dict.fromkeys(("mil", "mils"), "thou"),
    **dict.fromkeys(("inch", "inches", '"'), "in"),
    **dict.fromkeys(("foot", "feet", "'"), "ft"),
    **dict.fromkeys(("yard", "yards"), "yd"),
}
_LENGTH = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)\s*([^\d\s.,]*)")


def unit_symbol(name: str) -> str:
    """Return the symbol of a unit, given its symbol or its name: "Millimetres" is "mm"."""
    symbol = _SPELLINGS.get(name.casefold())
    if symbol is None:
        raise ArgumentError(f"unknown unit {name!r}; use one of {', '.join(METRES)}")
    return symbol


def unit_of_size(metres: float) -> str | None:
    """Return the symbol of the unit that is this many metres, to float32 precision, or `None`."""
    matches = (name for name, size in METRES.items() if math.isclose(size, metres, rel_tol=1e-6))
    return next(matches, None)


def unit_factor(source: str, target: str) -> float:
    """Return the factor that converts a length from `source` units to `target` units."""
    return float(_ratio(source, target))


def parse_length(text: str | float, units: str | None) -> float:
    """Convert a length such as "0.1mm" to a model's `units`. A bare number is in those already."""
    match = _LENGTH.fullmatch(str(text).strip())
    if match is None or not abs(float(match[1])) < 1e200:
        raise ArgumentError(f"{text!r} is not a length; write it like 0.1 or 0.1mm")
    number, unit = match.groups()
    if not unit:
        return float(number)
    unit = unit_symbol(unit)
    if units is None:
        raise ArgumentError(
            f"{text!r} has a unit, but the model does not say what its own unit is; "
            "give a bare number in the model's coordinates"
        )
    return float(Fraction(number) * _ratio(unit, units))


def format_length(value: float, units: str | None) -> str:
    """Format to three significant digits in a suitable unit: 0.0003 m is "0.3 mm"."""
    if units is None:
        return _digits(value)
    unit = unit_symbol(units)
    if unit.endswith("m") and math.isfinite(value):
        size = abs(float(f"{value * float(METRES[unit]):.3g}"))
        shown = "m" if size >= 1 else "mm" if size >= 1e-5 or size == 0 else "um"
    else:
        shown = "in" if unit in ("ft", "yd") and abs(value) < 1 else unit
    symbol = "\N{MICRO SIGN}m" if shown == "um" else shown
    return f"{_digits(value * unit_factor(unit, shown))} {symbol}"


def _ratio(source: str, target: str) -> Fraction:
    return METRES[unit_symbol(source)] / METRES[unit_symbol(target)]


def _digits(value: float) -> str:
    return f"{value:.0f}" if 999.5 <= abs(value) < 1e7 else f"{value + 0.0:.3g}"
