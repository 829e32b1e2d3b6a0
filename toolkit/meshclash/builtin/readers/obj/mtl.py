"""The material libraries of OBJ files: their base colours and the images that they name."""

import posixpath
import re
from collections.abc import Sequence

from meshclash import Material
from meshclash.builtin.readers._text import decode_name, normalize_text
from meshclash.plugins import MaterialLoader, ReadContext

_MAPS = ("map_", "bump", "disp", "decal", "norm", "refl")
# An option of a map, such as `-s 2 2 1`, `-clamp on` or `-imfchan r`. Options belong before the
# image's name, but some exporters write them after it.
_VALUE = r"(?:[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|on|off)"
_ARGUMENTS = (
    r"(?:imfchan|type|colorspace) ++\S+",
    rf"[ost](?: ++{_VALUE}){{1,3}}",
    rf"mm(?: ++{_VALUE}){{1,2}}",
    rf"[a-z]+ ++{_VALUE}",
)
_OPTION = f"-(?:{'|'.join(_ARGUMENTS)})"
_MAP = re.compile(rf"(?:{_OPTION} +)*(?P<image>.*?)(?: ++{_OPTION}){{0,12}}", re.IGNORECASE)

Statements = dict[str, str]


def read_materials(
    context: ReadContext, libraries: Sequence[str], names: Sequence[str]
) -> tuple[list[Material], list[int]]:
    """Return the distinct materials that `names` refer to, and each name's index among them."""
    defined: dict[str, tuple[str, Statements]] = {}  # with the folder of each one's library
    absent = []
    for library in _file_names(libraries):
        try:
            folder = posixpath.dirname(library.replace("\\", "/"))
            found = _definitions(context.read(library))
            defined |= {name: (folder, statements) for name, statements in found.items()}
        except ValueError as error:
            context.note(f"its materials were left out: {error}")
            absent.append(library)
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    if defined and not absent and (unknown := [name for name in numbers if name not in defined]):
        context.note(f"its material {unknown[0]!r} is in none of its MTL files")
    loader = MaterialLoader(context)
    materials = [
        _material(context, loader, name, *defined[name])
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


def _material(
    context: ReadContext, loader: MaterialLoader, name: str, folder: str, statements: Statements
) -> Material:
    images = {
        keyword: _image_path(context, folder, given["image"].strip('"'))
        for keyword, value in statements.items()
        if keyword.startswith(_MAPS) and keyword != "map_aat" and value
        if (given := _MAP.fullmatch(value))
    }
    base = images.pop("map_kd", None)
    # Exporters write a grey or black Kd beside a texture, and viewers ignore it.
    color = _numbers(statements.get("kd", ""), 3) if base is None else [1.0] * 3
    opacity = _numbers(statements.get("d", ""), 1)
    return loader.make(name, color + opacity, base, list(images.values()))


def _image_path(context: ReadContext, folder: str, image: str) -> str:
    """Return the path of an image that lies beside its library, or else beside the model."""
    if not folder:
        return image
    beside_library = posixpath.join(folder, image)
    try:
        return beside_library if context.locate(beside_library).is_file() else image
    except (ValueError, OSError):
        return image


def _numbers(text: str, count: int) -> list[float]:
    """Parse `count` numbers. If there are too few, repeat the first, or 1 if there is none."""
    try:
        numbers = [float(word) for word in text.split()[:count]]
    except ValueError:
        numbers = []
    return numbers if len(numbers) == count else (numbers[:1] or [1.0]) * count
