"""Parsing a PLY header, and splitting each element's records into groups of the same layout.

Records with list properties vary in length. Those whose lists have the same lengths form a table,
which NumPy can parse in one call.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from meshclash.builtin.readers._arrays import Ints, group_rows
from meshclash.builtin.readers._text import Lines, decode_name, normalize_text

ByteOrder = Literal["little", "big"]

_FORMATS: dict[str, ByteOrder | None] = {
    "ascii": None,
    "binary_little_endian": "little",
    "binary_big_endian": "big",
}
TYPES: dict[str, np.dtype[Any]] = {
    name: np.dtype(code)
    for code, names in {
        "i1": ("char", "int8"),
        "u1": ("uchar", "uint8"),
        "i2": ("short", "int16"),
        "u2": ("ushort", "uint16"),
        "i4": ("int", "int32"),
        "u4": ("uint", "uint32"),
        "i8": ("int64",),
        "u8": ("uint64",),
        "f2": ("float16",),
        "f4": ("float", "float32"),
        "f8": ("double", "float64"),
    }.items()
    for name in names
}
_SIZES = {name: kind.itemsize for name, kind in TYPES.items()}


class Property(NamedTuple):
    name: str
    type: str
    length_type: str | None = None
    """For a list, the type of the count that precedes its items."""


@dataclass
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)


class RecordGroup(NamedTuple):
    """Records of one element whose lists have the same lengths."""

    rows: Ints  # the records' numbers within the element
    data: bytes | memoryview


@dataclass
class Header:
    size: int  # in bytes
    format: str = ""
    elements: dict[str, Element] = field(default_factory=dict)
    images: list[str] = field(default_factory=list)

    @property
    def byte_order(self) -> ByteOrder | None:
        return _FORMATS[self.format]


def read_header(content: bytes) -> Header:
    if not re.match(rb"(?i)\s*ply\s", content):
        raise ValueError("it is not a PLY file: it does not start with 'ply'")
    end = re.search(rb"(?i)[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r)", content)
    if end is None:
        raise ValueError("it is truncated: its header lacks 'end_header'")
    header, lines = Header(end.end()), Lines(normalize_text(content[: end.end()]))
    properties = None
    for row in range(1, len(lines)):
        line = decode_name(lines[row])
        match line.lower().split():
            case ["format", name, *_] if name in _FORMATS:
                header.format = name
            case ["element", name, count] if (
                re.fullmatch(r"\d{1,30}", count) and name not in header.elements
            ):
                header.elements[name] = Element(name, int(count))
                properties = header.elements[name].properties
            case ["property", kind, name] if properties is not None and kind in _SIZES:
                properties.append(Property(name, kind))
            case ["property", "list", length, kind, name] if (
                properties is not None and _SIZES.keys() >= {length, kind}
            ):
                properties.append(Property(name, kind, length))
            case ["comment", "texturefile", _, *_]:
                header.images.append(line.split(None, 2)[2])
            case ["format" | "element" | "property", *_]:
                raise lines.error(row, "is not valid in a PLY header")
    if not header.format:
        raise ValueError("its header does not give its format")
    header.elements = {name: each for name, each in header.elements.items() if each.count}
    if bare := [name for name, each in header.elements.items() if not each.properties]:
        raise ValueError(f"its element {bare[0]!r} has no properties")
    return header


def text_groups(header: Header, lines: Lines) -> dict[str, list[RecordGroup]]:
    elements = header.elements.values()
    declared = " and ".join(f"{each.count:,} {each.name} records" for each in elements)
    lines.require_count(sum(each.count for each in elements), declared)
    groups, first = {}, 0
    for element in elements:
        rows = np.arange(first, first + element.count)
        lengths, words = [], np.zeros(element.count, np.int64)
        for each in element.properties:
            if each.length_type:
                lengths.append(lines.whole_numbers(rows, words))
                words += lengths[-1]
            words += 1
        cause = f"does not fit what the header says of a {element.name}"
        lines.require(rows, lines.word_counts[rows] == words, cause)
        keys = np.unique(lengths, axis=1, return_inverse=True)[1].ravel() if lengths[1:] else words
        groups[element.name] = [
            RecordGroup(each, lines.text(rows[each])) for each in group_rows(keys)
        ]
        first += element.count
    return groups


def binary_groups(header: Header, content: bytes) -> dict[str, list[RecordGroup]]:
    assert header.byte_order is not None
    groups, start = {}, header.size
    for element in header.elements.values():
        groups[element.name] = _element_groups(element, content, start, header.byte_order)
        start += sum(len(group.data) for group in groups[element.name])
    if content[start:].strip(b"\0\r\n \x1a"):
        raise ValueError(f"it has {len(content) - start:,} bytes more than its header accounts for")
    return groups


def _element_groups(
    element: Element, content: bytes, start: int, order: ByteOrder
) -> list[RecordGroup]:
    property_sizes = [
        (_SIZES.get(each.length_type or "", 0), _SIZES[each.type]) for each in element.properties
    ]
    truncated = ValueError(f"it is truncated: it ends among its {element.name} records")

    def measure(start: int) -> tuple[int, tuple[int, ...]]:
        """Return a record's size, and the offsets in it of the bytes of its lists' lengths."""
        end, length_bytes = start, list[int]()
        for length_size, item_size in property_sizes:
            items = int.from_bytes(content[end : end + length_size], order) if length_size else 1
            length_bytes += range(end - start, end - start + length_size)
            end += length_size + items * item_size
        if end > len(content):
            raise truncated
        return end - start, tuple(length_bytes)

    # Usually every record has the first one's layout, and then no loop over them is needed.
    size, length_bytes = measure(start)
    end = start + size * element.count
    if end <= len(content):
        data = memoryview(content)[start:end]
        lengths = np.frombuffer(data, np.uint8).reshape(-1, size)[:, list(length_bytes)]
        if np.all(lengths == lengths[0]):
            return [RecordGroup(np.arange(element.count), data)]
    smallest_record = sum(length or item for length, item in property_sizes)
    if start + element.count * smallest_record > len(content):
        raise truncated
    records = defaultdict(list)
    for row in range(element.count):
        size, length_bytes = measure(start)
        records[size, length_bytes].append((row, content[start : start + size]))
        start += size
    return [
        RecordGroup(np.array([row for row, _ in each]), b"".join(record for _, record in each))
        for each in records.values()
    ]
