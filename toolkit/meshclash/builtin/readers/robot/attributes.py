"""Reading the attributes of a robot's XML elements, with errors that name the line."""

import math
import re
from collections.abc import Sequence

import numpy as np

from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers._xml import Element, parse_numbers, parse_xml, tag_of
from meshclash.plugins import ReadContext

INCLUDED_FROM = "included-from"  # an attribute that we add, with the name of the element's file

_MAX_LISTED = 5
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_PREFIX = re.compile(rb"[<\s]([A-Za-z_]\w*):[A-Za-z_]")
_DECLARED_PREFIX = re.compile(rb"xmlns:(\w+)")
_ROOT_TAG = re.compile(rb"<(?:robot|mujoco|mujocoinclude)(?=[\s/>])")


def parse_document(context: ReadContext, content: bytes) -> Element:
    """Parse XML as ROS and MuJoCo do, which allow "--" in comments and undeclared prefixes."""
    content = _COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), content)
    declared = {b"xml", b"xmlns", *_DECLARED_PREFIX.findall(content)}
    missing = set(_PREFIX.findall(content)) - declared
    declarations = b"".join(b' xmlns:%b="urn:%b"' % (prefix, prefix) for prefix in missing)
    content = _ROOT_TAG.sub(lambda tag: tag[0] + declarations, content, count=1)
    try:
        return parse_xml(context, content)
    except ValueError as error:
        raise ValueError(f"its XML is cut short or malformed: {error}") from None


def invalid(element: Element, cause: str) -> ValueError:
    """Return an error about an element. It names the file too, if that is an included one."""
    name = f" {element.get('name')!r}" if element.get("name") else ""
    file = f" of {file_of(element)}" if file_of(element) else ""
    return ValueError(f"line {element.sourceline}{file}: <{tag_of(element)}>{name} {cause}")


def file_of(element: Element) -> str | None:
    """Return the included file that an element came from, if any."""
    names = (each.get(INCLUDED_FROM) for each in (element, *element.iterancestors()))
    return next(filter(None, names), None)


def choice(element: Element, key: str, allowed: Sequence[str]) -> str:
    """Return an attribute that is one of `allowed`. The first is the default."""
    if (text := element.get(key, allowed[0])) not in allowed:
        raise invalid(element, f"has the unknown {key} {text!r}")
    return str(text)


def required(element: Element, key: str) -> str:
    if not (text := element.get(key)):
        raise invalid(element, f"has no {key}")
    return str(text)


def numbers(element: Element, key: str, counts: Sequence[int] | None = None) -> Floats:
    """Return an attribute's finite numbers. `counts` lists how many there may be."""
    text = required(element, key)
    quoted = f'{key}="{text[:60]}"'
    try:
        values = parse_numbers(text)
    except ValueError as error:
        raise invalid(element, f"{error}: {quoted}") from None
    if not np.isfinite(values).all():
        raise invalid(element, f"has a NaN or an infinity: {quoted}")
    if counts is not None and len(values) not in counts:
        wanted = " or ".join(map(str, counts))
        raise invalid(element, f"has {len(values)} numbers in {quoted}, and needs {wanted}")
    return values


def vector(element: Element | None, key: str, default: Sequence[float]) -> Floats:
    """Return as many numbers as `default` has, or `default` if the attribute is absent."""
    if element is None or not element.get(key):
        return np.array(default, float)
    return numbers(element, key, [len(default)])


def number(element: Element | None, key: str, default: float) -> float:
    return float(vector(element, key, [default])[0])


def direction(element: Element, key: str, values: Floats) -> Floats:
    """Scale values that came from the attribute `key` to unit length."""
    if not (length := math.hypot(*values)):
        raise invalid(element, f"has no direction in its {key}")
    return values / length


def listed(names: Sequence[str]) -> str:
    """Quote the first few names, for a note."""
    more = f" and {len(names) - _MAX_LISTED:,} more" if len(names) > _MAX_LISTED else ""
    return ", ".join(map(repr, names[:_MAX_LISTED])) + more
