"""The material libraries of OBJ files: their base colours and the images that they name."""

import re
from collections.abc import Sequence

from meshclash import Material
from meshclash.builtin.readers._text import decode_name, normalize_text
from meshclash.plugins import MaterialLoader, ReadContext

_MAPS = ("map_", "bump", "disp", "decal", "norm", "refl")
# The options that may precede an image's name: `-s 2 2 1`, `-clamp on`, `-imfchan r`.
_OPTIONS = re.compile(r"(-(imfchan|type) +\S+ +|-[a-z]+ +(([-+]?[\d.]+|on|off) +)+)*")

Statements = dict[str, str]


def read_materials(
    context: ReadContext, libraries: Sequence[str], names: Sequence[str]
) -> tuple[list[Material], list[int]]:
    """Return the distinct materials that `names` refer to, and each name's index among them."""
    defined: dict[str, Statements] = {}
    absent = []
    for library in _file_names(libraries):
        try:
            defined |= _definitions(context.read(library))
        except ValueError as error:
            context.note(f"its materials were left out: {error}")
            absent.append(library)
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    loader = MaterialLoader(context)
    materials = [
        _material(loader, name, defined[name])
        if name in defined
        else loader.make(name, (1, 1, 1), other_files=absent)
        for name in numbers
    ]
    return materials, [numbers[name] for name in names]


def _file_names(libraries: Sequence[str]) -> list[str]:
    """Split `mtllib` arguments into file names, which may themselves contain spaces."""
    split = (re.split(r'(?i)(?<=\.mtl)"? +', each) for each in libraries if each)
    return list(dict.fromkeys(name.strip('"') for names in split for name in names))


def _definitions(content: bytes) -> dict[str, Statements]:
    defined: dict[str, Statements] = {}
    current: Statements = {}
    for line in normalize_text(content).splitlines():
        keyword, _, rest = decode_name(line).partition(" ")
        if keyword.lower() == "newmtl":
            current = defined[rest.strip()] = {}
        else:
            current[keyword.lower()] = rest.strip()
    return defined


def _material(loader: MaterialLoader, name: str, statements: Statements) -> Material:
    images = {
        keyword: _OPTIONS.sub("", value, count=1).strip('"')
        for keyword, value in statements.items()
        if keyword.startswith(_MAPS) and value
    }
    base = images.pop("map_kd", None)
    # Exporters write a grey or black Kd beside a texture, and viewers ignore it.
    color = _numbers(statements.get("kd", ""), 3) if base is None else [1.0] * 3
    opacity = _numbers(statements.get("d", ""), 1)
    return loader.make(name, color + opacity, base, list(images.values()))


def _numbers(text: str, count: int) -> list[float]:
    """Parse `count` numbers. If there are too few, repeat the first, or 1 if there is none."""
    try:
        numbers = [float(word) for word in text.split()[:count]]
    except ValueError:
        numbers = []
    return numbers if len(numbers) == count else (numbers[:1] or [1.0]) * count
