"""The options of rules."""

import math
import re
from dataclasses import KW_ONLY, dataclass
from typing import Generic, TypeVar

from meshclash.errors import ArgumentError
from meshclash.files.units import parse_length

Value = TypeVar("Value", bool, int, float, str)

_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Option(Generic[Value]):
    """A rule's option, which the config sets by `name`. Its type is that of its `default`."""

    name: str
    default: Value
    help: str
    _: KW_ONLY
    minimum: float = 0.0
    maximum: float = math.inf
    choices: tuple[str, ...] = ()
    regex: bool = False
    length: bool = False
    """Whether the value is a length, such as 0.1 or "0.1mm". `RuleContext.length` reads it."""
    parts: bool = False
    """Whether a `regex` option also takes a pattern of parts, such as "*_nut"."""
    share: bool = False
    """Whether a `length` may also be a share of the part's diagonal, such as "0.1%"."""

    def parse(self, value: object) -> Value:
        """Convert `value` to this option's type, or raise an `ArgumentError` if it is invalid."""
        kind = type(self.default)
        if kind is float and type(value) is int:
            value = float(value)
        if self.length and type(value) in (int, float):
            value = str(value)
        if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
            raise self._invalid(_TYPE_NAMES[kind], value)
        if isinstance(value, str):
            self._check_text(value)
        elif not isinstance(value, bool):
            self._check_number(value)
        return value

    def _check_number(self, value: float) -> None:
        if not self.minimum <= value <= self.maximum or value == math.inf:
            end = f"to {self.maximum:g}" if self.maximum < math.inf else "up"
            raise self._invalid(f"a finite number from {self.minimum:g} {end}", value)

    def _check_text(self, value: str) -> None:
        if self.choices and value not in self.choices:
            raise self._invalid(f"one of {', '.join(self.choices)}", value)
        if self.length and not (_is_length(value) or (self.share and share_in(value) is not None)):
            share = ', or a share of the diagonal, such as "0.1%"' if self.share else ""
            raise self._invalid(f'a length from 0 up, such as 0.1 or "0.1mm"{share}', value)
        if self.regex:
            try:
                re.compile(value.replace("*", ".*") if self.parts else value)
            except re.error as error:
                raise self._invalid(f"a regular expression ({error})", value) from None

    def _invalid(self, expected: str, value: object) -> ArgumentError:
        return ArgumentError(f"{self.name} must be {expected}, not {value!r}")


def unit_of_length(text: str) -> str:
    """Return the unit that a length is written with, or "" for a bare number or a share."""
    match = re.search(r"[^\d.\s%]+$", text.strip())
    return match[0] if match else ""


def share_in(text: str) -> float | None:
    """Return the share that a percentage such as "0.1%" stands for, or `None` for other text."""
    match = re.fullmatch(r"((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*%", text.strip())
    return float(match[1]) / 100 if match else None


def _is_length(text: str) -> bool:
    try:
        return parse_length(text, "m") >= 0
    except ArgumentError:
        return False
