"""A glTF document with one binary buffer, and the two kinds of file that hold them."""

import json
import struct
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from meshclash.errors import ArgumentError
from meshclash.files.writers.features import Feature
from meshclash.files.writers.output import Output

_COMPONENT_TYPES = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


class GltfAsset:
    """Each method that adds an item to the document returns its index."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self._buffer = bytearray()

    def add(self, kind: str, item: object) -> int:
        self.document.setdefault(kind, []).append(item)
        return len(self.document[kind]) - 1

    def store(self, data: bytes) -> dict[str, int]:
        """Append to the buffer, and return the fields that place a buffer view there."""
        place = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(data)}
        self._buffer += data + bytes(-len(data) % 4)
        return place

    def view(self, data: bytes, **more: int) -> int:
        return self.add("bufferViews", self.store(data) | more)

    def accessor(self, rows: NDArray[Any], kind: str = "<f4", target: int = _VERTEX_BUFFER) -> int:
        count, width = rows.shape
        accessor = {
            "bufferView": self.view(rows.astype(kind).tobytes(), target=target),
            "componentType": _COMPONENT_TYPES[kind],
            "count": count,
            "type": "SCALAR" if width == 1 else f"VEC{width}",
        }
        return self.add("accessors", accessor)

    def positions(self, points: NDArray[Any]) -> int:
        stored = points.astype("<f4")
        finite = np.nan_to_num(stored)  # JSON has no NaN
        bounds = {"min": finite.min(axis=0).tolist(), "max": finite.max(axis=0).tolist()}
        number = self.accessor(stored)
        self.document["accessors"][number].update(bounds)
        return number

    def indices(self, corners: NDArray[Any]) -> int:
        kind = "<u2" if corners.max() < 2**16 - 1 else "<u4"  # 65,535 would restart a strip
        return self.accessor(corners.reshape(-1, 1), kind, _INDEX_BUFFER)

    def as_output(self, name: PurePath, lost: Feature) -> Output:
        """Make a GLB file, or a glTF file with its buffer beside it, as the name's ending says."""
        if name.suffix.lower() == ".glb":
            return Output(self.as_glb(), {}, lost)
        buffer = f"{name.stem}.bin"
        text = json.dumps(self._with_buffer(uri=quote(buffer)), indent=1)
        return Output(text.encode(), {buffer: bytes(self._buffer)} if self._buffer else {}, lost)

    def as_glb(self) -> bytes:
        text = json.dumps(self._with_buffer(), separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        if 28 + len(text) + len(self._buffer) >= 2**32:
            raise ArgumentError("the scene is larger than the 4 GB that a GLB file can hold")
        binary = b""
        if self._buffer:
            binary = struct.pack("<I4s", len(self._buffer), b"BIN") + self._buffer
        size = 20 + len(text) + len(binary)
        return struct.pack("<4sIII4s", b"glTF", 2, size, len(text), b"JSON") + text + binary

    def _with_buffer(self, **more: str) -> dict[str, Any]:
        buffers = {"buffers": [{"byteLength": len(self._buffer), **more}]} if self._buffer else {}
        return self.document | buffers
