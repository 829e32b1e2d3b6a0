"""Getting an IFC file's text, in the form that IfcOpenShell reads without loss."""

import re

from meshclash.builtin.readers._archive import Archive
from meshclash.plugins import ReadContext, decode_text

_START, _END = "ISO-10303-21", "END-ISO-10303-21"
_MARGIN = 1 << 16  # room for comments before the start, and for a signature after the end
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
# An escape of ISO 10303-21, as the first group, or else a backslash that should have been doubled.
_BACKSLASH = re.compile(
    r"(\\\\|\\S\\.|\\P[A-I]\\|\\X\\[0-9A-Fa-f]{2}|\\X[24]\\[0-9A-Fa-f]*\\X0\\)|\\"
)


def read_text(context: ReadContext) -> str:
    """Return the model as ASCII text. Raises `ValueError` unless it is whole."""
    is_archive = context.path.suffix.lower() == ".ifczip"
    text = decode_text(_unzipped(context) if is_archive else context.read()).rstrip("\0")
    start = text.find(_START, 0, _MARGIN)
    if start < 0:
        raise ValueError(f"it is not an IFC file in the text format, which starts with {_START}")
    # IfcOpenShell opens a truncated file without an error.
    end = text.rfind(_END, max(0, len(text) - _MARGIN))
    if end < 0:
        raise ValueError(f"it is cut short: it does not end with {_END}")
    if "\0" in text:
        raise ValueError("it is damaged: it has null bytes in its text")
    # Exporters leave the backslashes of a path as they are, and IfcOpenShell then refuses the file.
    text = _BACKSLASH.sub(lambda found: found[1] or "\\\\", f"{text[start:end]}{_END};")
    return text if text.isascii() else _NOT_ASCII.sub(_escaped, text)


def _unzipped(context: ReadContext) -> bytes:
    archive = Archive(context)
    names = [name for name in archive.names() if name.lower().endswith(".ifc")]
    models = [name for name in names if not name.startswith("__MACOSX/")]
    if len(models) != 1:
        raise ValueError(f"the archive must hold one .ifc file, but it holds {len(models)}")
    return archive.read(models[0])


def _escaped(letters: re.Match[str]) -> str:
    """Write letters as the standard asks. Many exporters do not, and IfcOpenShell drops them."""
    return "\\X4\\" + "".join(f"{ord(letter):08X}" for letter in letters[0]) + "\\X0\\"
