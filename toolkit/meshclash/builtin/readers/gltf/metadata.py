"""The metadata of glTF nodes, from their `extras`."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from meshclash.builtin.readers.gltf.document import Json

_ID_KEYS = ("id", "globalid", "guid", "uniqueid", "uuid")


def node_metadata(node: Json, mesh: Json) -> dict[str, str]:
    """Return the mesh's name and the `extras` of the mesh and of its node, which take priority."""
    name = {"mesh": str(mesh["name"])} if mesh.get("name") else {}
    return name | dict(_flattened(mesh.get("extras"))) | dict(_flattened(node.get("extras")))


def with_unique_ids(parts: Sequence[dict[str, str]]) -> list[dict[str, str]]:
    """Give each part's metadata an "id", if one of its keys holds an id that no other part has.

    Baselines know a part by its id, and programs copy `extras` when they copy an object. So a
    repeated "id" is kept as "extras.id".
    """
    ids = [_stated_id(metadata) for metadata in parts]
    counts = Counter(ids)
    return [
        metadata | {"id": stated}
        if stated and counts[stated] == 1
        else {"extras.id" if key == "id" else key: value for key, value in metadata.items()}
        for metadata, stated in zip(parts, ids)
    ]


def _stated_id(metadata: dict[str, str]) -> str:
    lower = {key.lower(): value for key, value in metadata.items()}
    return next((lower[key] for key in _ID_KEYS if key in lower), "")


def _flattened(extras: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield the text, numbers and truth values in `extras`, with nested keys joined by dots."""
    if isinstance(extras, dict):
        for name, value in extras.items():
            yield from _flattened(value, f"{key}.{name}" if key else name)
    elif isinstance(extras, str | int | float):
        yield key or "extras", extras if isinstance(extras, str) else json.dumps(extras)
