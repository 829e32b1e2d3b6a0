"""Units of length: their symbols, names and sizes."""

import math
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


def unit_symbol(name: str) -> str:
    """Return the symbol of a unit, given its symbol or its name: "Millimetres" is "mm"."""
    symbol = _SPELLINGS.get(name.strip().casefold()) if isinstance(name, str) else None
    if symbol is None:
        raise ArgumentError(f"unknown unit {name!r}; use one of {', '.join(METRES)}")
    return symbol


def in_units(symbol: str | None) -> str:
    """Return the phrase "in mm" for a message. Inches are spelled out."""
    return "in inches" if symbol == "in" else f"in {symbol}"


def unit_of_size(metres: float) -> str | None:
    """Return the symbol of the unit that is this many metres, to float32 precision, or `None`."""
    matches = (name for name, size in METRES.items() if math.isclose(size, metres, rel_tol=1e-6))
    return next(matches, None)


def unit_factor(source: str, target: str) -> float:
    """Return the factor that converts a length from `source` units to `target` units."""
    return float(unit_ratio(source, target))


def unit_ratio(source: str, target: str) -> Fraction:
    return METRES[unit_symbol(source)] / METRES[unit_symbol(target)]
