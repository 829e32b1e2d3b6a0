"""The material libraries of OBJ files: base colours, and which images are there."""

import re
from collections.abc import Sequence

from meshclash.files.context import ReadContext
from meshclash.files.text import decoded, plain_text
from meshclash.files.textures import Materials
from meshclash.mesh.material import Material

_MAPS = ("map_", "bump", "disp", "decal", "norm", "refl")
# What may stand before an image's name: `-s 2 2 1`, `-clamp on`, `-imfchan r`.
_OPTIONS = re.compile(r"(-(imfchan|type) +\S+ +|-[a-z]+ +(([-+]?[\d.]+|on|off) +)+)*")

Statements = dict[str, str]


def read_materials(
    context: ReadContext, libraries: Sequence[str], names: Sequence[str]
) -> tuple[list[Material], list[int]]:
    """The materials that `names` ask for, and the place of each name among them."""
    defined: dict[str, Statements] = {}
    absent = []
    for library in _file_names(libraries):
        try:
            defined |= _definitions(context.read(library))
        except ValueError as error:
            context.note(f"its materials were left out: {error}")
            absent.append(library)
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    maker = Materials(context)
    materials = [
        _material(maker, name, defined[name])
        if name in defined
        else maker.make(name, (1, 1, 1), other_files=absent)
        for name in numbers
    ]
    return materials, [numbers[name] for name in names]


def _file_names(libraries: Sequence[str]) -> list[str]:
    """One statement may list several files, and a file's name may have spaces."""
    split = (re.split(r'(?i)(?<=\.mtl)"? +', each) for each in libraries if each)
    return list(dict.fromkeys(name.strip('"') for names in split for name in names))


def _definitions(content: bytes) -> dict[str, Statements]:
    defined: dict[str, Statements] = {}
    current: Statements = {}
    for line in plain_text(content).splitlines():
        keyword, _, rest = decoded(line).partition(" ")
        if keyword.lower() == "newmtl":
            current = defined[rest.strip()] = {}
        else:
            current[keyword.lower()] = rest.strip()
    return defined


def _material(maker: Materials, name: str, statements: Statements) -> Material:
    images = {
        keyword: _OPTIONS.sub("", value, count=1).strip('"')
        for keyword, value in statements.items()
        if keyword.startswith(_MAPS) and value
    }
    base = images.pop("map_kd", None)
    # Programs that export a texture write a grey or black beside it, which viewers ignore.
    color = _numbers(statements.get("kd", ""), 3) if base is None else [1.0] * 3
    opacity = _numbers(statements.get("d", ""), 1)
    return maker.make(name, color + opacity, base, list(images.values()))


def _numbers(text: str, count: int) -> list[float]:
    """Where there are too few, the first stands for all; where there are none, 1 does."""
    try:
        numbers = [float(word) for word in text.split()[:count]]
    except ValueError:
        numbers = []
    return numbers if len(numbers) == count else (numbers[:1] or [1.0]) * count
