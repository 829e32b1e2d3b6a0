"""A COLLADA document: its elements by id, and the tables of numbers in its sources."""

from urllib.parse import unquote

import numpy as np

from meshclash.builtin.readers._arrays import Array, Floats
from meshclash.builtin.readers._xml import Element, parse_numbers, parse_xml, tag_of
from meshclash.plugins import ReadContext


class Document:
    def __init__(self, context: ReadContext) -> None:
        content = context.read()
        if content.startswith(b"PK\3\4"):
            raise ValueError("it is a zip archive; unpack it first")
        try:
            self.root = parse_xml(context, content)
        except ValueError as error:
            cut = b"<COLLADA" in content and b"</COLLADA>" not in content
            raise ValueError(f"it is {'truncated' if cut else 'not valid'}: {error}") from None
        if tag_of(self.root) != "COLLADA":
            raise ValueError(f"it is not a COLLADA file: its root is <{tag_of(self.root)}>")
        # Exporters give one id to elements of different kinds, so the tag is part of the key.
        self._elements: dict[tuple[str, str], Element] = {}
        for element in self.root.iterfind(".//*[@id]"):
            self._elements.setdefault((tag_of(element), element.get("id")), element)

    def find(self, url: str | None, *tags: str) -> Element | None:
        """Return the element with one of these tags that a URL such as `#wheel` or an id names."""
        name = (url or "").strip().removeprefix("#")
        keys = ((tag, spelling) for tag in tags for spelling in (name, unquote(name)))
        return next((self._elements[key] for key in keys if key in self._elements), None)

    def follow(self, element: Element, attribute: str, *tags: str) -> Element:
        """Return the element that an attribute names, or raise `ValueError`."""
        url = element.get(attribute, "")
        if (target := self.find(url, *tags)) is None:
            place = "in another file" if url.partition("#")[0] and "#" in url else "missing"
            raise invalid(element, f"refers to {url!r}, which is {place}")
        return target

    def table(self, source: Element) -> tuple[Floats, bytes]:
        """Return the rows that a source's accessor takes from its array, and the array's text."""
        accessor = child(source, "technique_common/{*}accessor")
        array = source.find("{*}float_array")
        if array is None:
            array = self.follow(accessor, "source", "float_array")
        # A parameter without a name marks a number to skip. Exporters often get `count` wrong.
        parameters = accessor.findall("{*}param")
        named = [n for n, each in enumerate(parameters) if each.get("name")]
        columns = named or list(range(len(parameters)))
        if not columns:
            raise invalid(accessor, "has no <param>")
        stride = max(whole_number(accessor, "stride"), len(parameters))
        values = numbers(array)[whole_number(accessor, "offset") :]
        starts = np.arange(0, len(values) - columns[-1], stride)
        return values[starts[:, None] + columns], (array.text or "").encode()


def invalid(element: Element, cause: str) -> ValueError:
    """Make an error that names an element and its line."""
    place = f"the <{tag_of(element)}> on line {element.sourceline}"
    return ValueError(f"{place} is not valid: it {cause}")


def child(element: Element, path: str) -> Element:
    if (found := element.find("{*}" + path)) is None:
        raise invalid(element, f"has no <{path.rpartition('}')[2]}>")
    return found


def numbers(element: Element, dtype: type[np.generic] = np.float64, count: int = 0) -> Array:
    """Parse an element's text. If `count` is given, it must have that many numbers."""
    try:
        values = parse_numbers(element.text, dtype)
    except ValueError as error:
        raise invalid(element, str(error)) from None
    if count and len(values) != count:
        raise invalid(element, f"has {len(values)} numbers, not {count}")
    return values


def whole_number(element: Element, attribute: str) -> int:
    """Parse an attribute that is a count or an offset. It is 0 if absent."""
    text = element.get(attribute, "0").strip()
    if not text.isdecimal() or len(text) > 30 or int(text) >= 2**31:
        raise invalid(element, f"has {text[:30]!r} for its {attribute}")
    return int(text)
