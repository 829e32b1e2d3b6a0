"""Finding the value of the wrong JSON type that made a glTF document unreadable.

The search runs only after a failure. So it costs a sound file nothing, and a wrong value that is
never read does no harm.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# A key has the same type wherever it stands, so the types are listed by key.
_KEYS = {
    "an object": "asset attributes extensions pbrMetallicRoughness baseColorTexture sparse target",
    "a list of objects": "accessors animations buffers bufferViews channels images materials "
    "meshes nodes primitives samplers scenes skins targets textures",
    "a list of numbers": "baseColorFactor children joints matrix max min rotation scale "
    "translation weights",
    "a list of strings": "extensionsRequired extensionsUsed",
    "a number": "bufferView componentType input material mesh mode output",
    "a string": "interpolation path type uri",
}
_TYPES = {key: kind for kind, keys in _KEYS.items() for key in keys.split()}
_TYPES_UNDER = {
    ("scenes", "nodes"): "a list of numbers",
    ("sparse", "indices"): "an object",
    ("sparse", "values"): "an object",
    ("normalTexture", "scale"): "a number",
    ("bufferViews", "target"): "a number",
}
_CLASSES: dict[str, Any] = {"object": dict, "number": int | float, "string": str}


@contextmanager
def naming_wrong_types(document: dict[str, Any]) -> Iterator[None]:
    """Replace an error that Python raises in the block with one that names the value at fault."""
    try:
        yield
    except (TypeError, AttributeError, LookupError):
        if fault := next(_faults(document), None):
            raise ValueError(f"its {fault}") from None
        raise


def _faults(table: dict[str, Any], parent: str = "") -> Iterator[str]:
    for key, value in table.items():
        listed = _TYPES_UNDER.get((parent, key), _TYPES.get(key))
        # What an extension holds is up to it, but for the attributes of GPU instances.
        kind = "an object" if parent == "extensions" else listed
        if kind and not _is_a(kind, value):
            yield f"{key} is not {kind}"
        elif kind == "a list of objects":
            for index, item in enumerate(value):
                yield from (f"{key}[{index}].{fault}" for fault in _faults(item, key))
        elif kind == "an object" and (parent != "extensions" or "attributes" in value):
            yield from (f"{key}.{fault}" for fault in _faults(value, key))


def _is_a(kind: str, value: object) -> bool:
    wanted = _CLASSES[kind.split()[-1].removesuffix("s")]
    if kind.startswith("a list"):
        return isinstance(value, list) and all(isinstance(item, wanted) for item in value)
    return isinstance(value, wanted)
