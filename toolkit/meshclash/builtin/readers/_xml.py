"""Parsing XML safely, and the numbers in it."""

import re
from typing import Any

import numpy as np
from lxml import etree

from meshclash.builtin.readers._arrays import Array
from meshclash.builtin.readers._numbers import parse_words
from meshclash.builtin.readers._text import note_encoding, standard_nans
from meshclash.plugins import ReadContext, decode_text

Element = Any  # lxml ships no types

_QUOTED_NON_ASCII = re.compile(rb'="([^"<]*[\x80-\xff][^"<]*)"')


def parse_xml(context: ReadContext, content: bytes) -> Element:
    """Return the root element, without comments. Raises `ValueError` with the parser's message.

    No entity, DTD or URL is loaded. Some exporters declare UTF-8 and write their own code page, so
    a document with invalid bytes is decoded as other names are.
    """
    try:
        try:
            return _parsed(content)
        except etree.XMLSyntaxError as error:
            if "encoding" not in error.msg.lower():
                raise
        root = _parsed(decode_text(content).encode(), "utf-8")
    except etree.XMLSyntaxError as error:
        raise ValueError(error.msg) from None
    note_encoding(context, _QUOTED_NON_ASCII.findall(content))
    return root


def _parsed(content: bytes, encoding: str | None = None) -> Element:
    # Without `huge_tree`, libxml2 refuses a list of numbers of more than 10 MB.
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
        huge_tree=True,
    )
    root = etree.fromstring(content.lstrip(), parser)
    # An element's text stops at an entity that was not expanded, so numbers would be lost.
    if root.getroottree().docinfo.doctype and (entities := list(root.iter(etree.Entity))):
        raise ValueError(f"it uses the entity {entities[0].text}, which meshclash does not expand")
    return root


def tag_of(element: Element) -> str:
    """Return an element's tag without its namespace."""
    return str(element.tag).rpartition("}")[2]


def parse_numbers(text: str | None, dtype: type[np.generic] = np.float64) -> Array:
    """Parse numbers that whitespace separates. Raises `ValueError` with the likely cause."""
    if not text or text.isspace():
        return np.empty(0, dtype)
    try:
        return parse_words(standard_nans(text.encode()), dtype)
    except ValueError:
        if re.search(r"\d,\d", text):
            raise ValueError("has a decimal comma; export the file with decimal points") from None
        kind = "a whole number" if issubclass(dtype, np.integer) else "a number"
        raise ValueError(f"has a value that is not {kind}") from None
