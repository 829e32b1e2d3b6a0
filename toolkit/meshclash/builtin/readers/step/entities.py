"""The entities of a STEP file (ISO 10303-21). One pass indexes them, and each is parsed on demand.

Every quantifier in the patterns is possessive or ends at the end of the text, so that indexing
takes linear time even in a damaged file.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

from meshclash.builtin.readers._text import strip_bom
from meshclash.plugins import decode_text

# Some exporters do not double an apostrophe, so a string ends only where a parameter can end.
STRING = rb"'(?:[^']++|''|'(?!\s*+[,)]))*+(?:'|\Z)"
_STRING_OR_COMMENT = re.compile(rb"(%s)|/\*.*?(?:\*/|\Z)" % STRING, re.DOTALL)
_STATEMENT = re.compile(rb"\s*+(?:#(\d{1,18})\s*+=\s*+)?((\w*+)(?:[^;']++|%s)*+)(?:;|\Z)" % STRING)
_KEYWORD = re.compile(rb"%s|(\w++)\s*+\(" % STRING)
_REFERENCE = re.compile(rb"%s|#(\d{1,18})" % STRING)
_TOKEN = re.compile(rb"%s|[(),]|[^\s(),']++" % STRING)
_ESCAPE = re.compile(
    r"\\X2\\((?:[0-9A-F]{4})*+)\\X0\\|\\X4\\((?:[0-9A-F]{8})*+)\\X0\\|\\X\\([0-9A-F]{2})"
    r"|\\S\\([ -~])|\\P[A-I]\\|\\(\\)|'(')",
    re.IGNORECASE,
)


class DamageError(ValueError):
    """An entity is missing, or is not what its place in the file requires."""


class _Reference(int):
    """A parameter such as `#12`."""


@dataclass(frozen=True, eq=False)
class Entity:
    """A parsed entity. Its methods return one parameter each, or raise `DamageError`."""

    file: StepFile
    number: int
    records: dict[str, list[Any]]
    """The parameters under each keyword. A complex entity has several keywords."""

    def __str__(self) -> str:
        return f"#{self.number}"

    def is_a(self, *kinds: str) -> bool:
        return any(kind in self.records for kind in kinds)

    def part(self, kind: str) -> Entity:
        """Narrow a complex entity to the parameters of one of its keywords."""
        return replace(self, records={kind: self.records[kind]}) if self.is_a(kind) else self

    def text(self, index: int) -> str:
        """Return a string. One that is absent or unset is empty, since names are optional."""
        try:
            return _decoded(self._parameter(index, bytes))
        except DamageError:
            return ""

    def word(self, index: int) -> str:
        """Return an enumeration's value, such as ".MILLI.", or "$" if the parameter is unset."""
        return str(self._parameter(index, object))

    def real(self, index: int) -> float:
        return float(self._parameter(index, float))

    def reals(self, index: int) -> list[float]:
        return self._list(index, float)

    def reference(self, index: int) -> int:
        return int(self._parameter(index, _Reference))

    def references(self, index: int) -> list[int]:
        return self._list(index, _Reference)

    def follow(self, index: int, *kinds: str) -> Entity:
        """Return the entity that a parameter refers to. It must be one of any `kinds` given."""
        target = self.file[self.reference(index)]
        if kinds and not target.is_a(*kinds):
            raise DamageError(f"{target} is not a {kinds[0]}")
        return target

    def _parameter(self, index: int, kind: type) -> Any:
        values = next(iter(self.records.values()))
        if not -len(values) <= index < len(values) or not isinstance(values[index], kind):
            raise DamageError(f"{self} is malformed")
        return values[index]

    def _list(self, index: int, kind: type) -> list[Any]:
        values: list[Any] = self._parameter(index, list)
        if not all(isinstance(value, kind) for value in values):
            raise DamageError(f"{self} is malformed")
        return values


class StepFile:
    """A file's entities, by number."""

    def __init__(self, content: bytes) -> None:
        # A line break means nothing, even inside a number or a string.
        content = strip_bom(content).translate(None, b"\r\n")
        if b"ISO-10303-21" not in content[:4096].upper():
            raise ValueError("it is not a STEP file: it does not start with ISO-10303-21")
        if b"END-ISO-10303-21" not in content:
            raise ValueError("it is truncated: it ends before END-ISO-10303-21")
        if b"/*" in content:
            content = _STRING_OR_COMMENT.sub(rb"\1", content)
        self.texts: dict[int, bytes] = {}
        """What follows each entity's `=`."""
        self.redefined: list[int] = []
        """The numbers that the file gives to two different entities."""
        self._parsed: dict[int, Entity] = {}
        self._numbers: dict[bytes, list[int]] = defaultdict(list)
        for match in _STATEMENT.finditer(content):
            digits, text, keyword = match.groups()
            if not digits:
                continue
            number = int(digits)
            if number not in self.texts:
                self.texts[number] = text
                for each in [keyword] if keyword else set(_KEYWORD.findall(text)):
                    self._numbers[each.upper()].append(number)
            elif text != self.texts[number]:
                self.redefined.append(number)

    def __getitem__(self, number: int) -> Entity:
        if number not in self._parsed:
            if number not in self.texts:
                raise DamageError(f"#{number} is missing")
            try:
                self._parsed[number] = Entity(self, number, _records(self.texts[number]))
            except ValueError:
                raise DamageError(f"#{number} is malformed") from None
        return self._parsed[number]

    def numbers(self, *kinds: str) -> list[int]:
        """Return the numbers of the entities of these kinds, without parsing them."""
        found = (number for kind in kinds for number in self._numbers.get(kind.encode(), ()))
        return list(dict.fromkeys(found))

    def references(self, number: int) -> list[int]:
        """Return the numbers that an entity refers to, in order, without parsing it."""
        text = self.texts.get(number, b"")
        return [int(each) for each in _REFERENCE.findall(text) if each] if b"#" in text else []

    def users(self, *kinds: str, position: int | None = None) -> dict[int, list[int]]:
        """Map each number to the entities of these kinds that refer to it.

        `position` counts an entity's references, and restricts the map to that one.
        """
        users = defaultdict(list)
        for number in self.numbers(*kinds):
            targets = self.references(number)
            for target in targets if position is None else targets[position : position + 1]:
                users[target].append(number)
        return users

    def closure(self, roots: Iterable[int], skipped: Collection[int] = ()) -> set[int]:
        """Return the roots and all the numbers that they lead to, missing ones included."""
        reached = set(roots)
        pending = list(reached)
        while pending:
            for target in self.references(pending.pop()):
                if target not in reached and target not in skipped:
                    reached.add(target)
                    pending.append(target)
        return reached


def _records(text: bytes) -> dict[str, list[Any]]:
    """Parse `KIND(...)`, or a complex entity, `(KIND(...) KIND(...))`."""
    items = _nested_lists(text)
    if len(items) == 1 and isinstance(items[0], list):
        items = items[0]
    kinds, parameters = items[::2], items[1::2]
    if not items or [type(item) for item in items] != [str, list] * len(parameters):
        raise ValueError
    return dict(zip(kinds, parameters))


def _nested_lists(text: bytes) -> list[Any]:
    """Parse strings as bytes, numbers as floats, and keywords and enumerations as `str`."""
    stack: list[list[Any]] = [[]]
    record_depth = 2 if text.startswith(b"(") else 1
    previous = b""
    for token in _TOKEN.findall(text):
        if token == b"(":
            stack.append([])
        elif token == b")" and len(stack) > 1:
            values = stack.pop()
            stack[-1].append(values)
            # A typed parameter, such as LENGTH_MEASURE(1.), stands for its value.
            before = stack[-1][-2] if len(stack) > record_depth and len(stack[-1]) > 1 else None
            if isinstance(before, str) and before[0].isalpha():
                stack[-1][-2:] = values[:1]
        elif token != b",":
            if previous not in (b"", b"(", b")", b","):
                raise ValueError
            stack[-1].append(_value(token))
        previous = token
    (items,) = stack
    return items


def _value(token: bytes) -> object:
    if token.startswith(b"'"):
        return token[1:-1]
    if token.startswith(b"#"):
        return _Reference(token[1:])
    if token[:1] in b"$*" or token[:1].isalpha() or (token[1:2].isalpha() and token[:1] == b"."):
        return token.decode().upper()
    if not math.isfinite(number := float(token)):
        raise ValueError
    return number


def _decoded(string: bytes) -> str:
    return _ESCAPE.sub(_unescaped, decode_text(string))


def _unescaped(match: re.Match[str]) -> str:
    utf16, utf32, latin, shifted, backslash, apostrophe = match.groups()
    for digits, encoding in (utf16, "utf-16-be"), (utf32, "utf-32-be"), (latin, "latin-1"):
        if digits:
            return bytes.fromhex(digits).decode(encoding, errors="replace")
    return chr(ord(shifted) + 128) if shifted else backslash or apostrophe or ""
