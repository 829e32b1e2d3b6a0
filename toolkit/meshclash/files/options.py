"""The options of loading. Importing this module loads neither NumPy nor Numba."""

from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from meshclash.errors import ArgumentError
from meshclash.files.units import parse_length, unit_symbol


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    """How to load models. `mc.load` describes each option.

    A reader looks at `split`, `chord_error` and `geometry`. The others are applied to its scene.
    """

    split: bool = False
    units: str | None = None
    assume_units: str | None = None
    align_up: bool = False
    chord_error: str | float | None = None
    geometry: str = "collision"

    def __post_init__(self) -> None:
        for name in ("split", "align_up"):
            if (value := getattr(self, name)) not in (True, False):
                raise ArgumentError(f"{name} must be True or False, not {value!r}")
            vars(self)[name] = bool(value)
        if self.geometry not in ("collision", "visual"):
            raise ArgumentError(f"geometry must be 'collision' or 'visual', not {self.geometry!r}")
        converters = {"units": unit_symbol, "assume_units": unit_symbol, "chord_error": self._chord}
        for name, convert in converters.items():
            if (value := getattr(self, name)) is not None:
                try:
                    vars(self)[name] = convert(value)
                except ArgumentError as error:
                    raise ArgumentError(f"{name}: {error}") from None

    def chord_error_in(self, units: str) -> float | None:
        """Return `chord_error` in `units`, which is the unit of the scene that the reader makes."""
        return None if self.chord_error is None else parse_length(self.chord_error, units)

    def _chord(self, length: str | float) -> str | float:
        """Check a length. A bare number is in the scene's unit, so it takes `units` if given."""
        if not (isinstance(length, str | Real) and parse_length(length, "m") > 0):
            raise ArgumentError(f"it must be a length above 0, such as 0.01mm, not {length!r}")
        try:
            number = float(length)
        except ValueError:
            return length
        return f"{number}{self.units}" if self.units else number


DEFAULT_OPTIONS = LoadOptions()


def changed_options(options: LoadOptions) -> dict[str, Any]:
    """Return the options that differ from their defaults."""
    values = ((each.name, getattr(options, each.name), each.default) for each in fields(options))
    return {name: value for name, value, default in values if value != default}
